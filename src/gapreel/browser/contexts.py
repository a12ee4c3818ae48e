"""Private browser contexts: one for each session that asks, for as long as it is in use."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from gapreel.browser.browser import Browser
from gapreel.browser.tab import Tab
from gapreel.recording.caller import Caller


class PrivateContexts:
    def __init__(self, tabs: Mapping[str, Tab]) -> None:
        self._tabs = tabs
        self._ids: dict[tuple[Browser, str, str], str] = {}
        self._kept: set[str | None] = set()

    async def of_session(self, browser: Browser, caller: Caller) -> str:
        key = (browser, caller.name, caller.session)
        if key not in self._ids:
            made = await browser.root.send("Target.createBrowserContext")
            self._ids.setdefault(key, made["browserContextId"])
            await browser.root.send("Browser.setDownloadBehavior", {"behavior": "deny", **made})
        return self._ids[key]

    def is_private(self, tab: Tab) -> bool:
        return tab.context in self._ids.values()

    def keep(self, tab: Tab) -> Callable[[], None]:
        """Its cookies last, even with no tab left, until the returned function is called."""
        self._kept.add(tab.context)

        def let_go() -> None:
            self._kept.discard(tab.context)
            self.dispose_if_unused(tab)

        return let_go

    def dispose_if_unused(self, tab: Tab) -> None:
        in_use = self._kept | {each.context for each in self._tabs.values()}
        for key, context in list(self._ids.items()):
            if context == tab.context and context not in in_use:
                del self._ids[key]
                tab.browser.root.post("Target.disposeBrowserContext", {"browserContextId": context})
