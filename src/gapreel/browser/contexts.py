"""Private browser contexts: one for each session that asks, for as long as it is in use."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from gapreel.browser.browser import Browser
from gapreel.browser.tab import Tab
from gapreel.recording.caller import Caller


class PrivateContexts:
    def __init__(self, tabs: Mapping[str, Tab]) -> None:
        self._tabs = tabs
        self._sessions: dict[str | None, tuple[Browser, str, str] | None] = {}
        """By context. One that has just been made belongs to none."""
        self._kept: set[str | None] = set()

    async def of_session(self, browser: Browser, caller: Caller) -> str:
        key = (browser, caller.name, caller.session)
        if key not in self._sessions.values():
            self.give(browser, caller, await self.create(browser))
        return next(str(context) for context, its in self._sessions.items() if its == key)

    async def create(self, browser: Browser) -> str:
        made = await browser.root.send("Target.createBrowserContext")
        await browser.root.send("Browser.setDownloadBehavior", {"behavior": "deny", **made})
        self._sessions[made["browserContextId"]] = None
        return str(made["browserContextId"])

    def give(self, browser: Browser, caller: Caller, context: str | None) -> None:
        self._sessions[context] = (browser, caller.name, caller.session)

    def is_private(self, tab: Tab) -> bool:
        return tab.context in self._sessions

    def keep(self, tab: Tab) -> Callable[[], None]:
        """Its cookies last, even with no tab left, until the returned function is called."""
        self._kept.add(tab.context)

        def let_go() -> None:
            self._kept.discard(tab.context)
            self.dispose_if_unused(tab)

        return let_go

    def dispose_if_unused(self, tab: Tab) -> None:
        in_use = self._kept | {each.context for each in self._tabs.values()}
        if self.is_private(tab) and tab.context not in in_use:
            del self._sessions[tab.context]
            disposed = {"browserContextId": tab.context}
            tab.browser.root.post("Target.disposeBrowserContext", disposed)
