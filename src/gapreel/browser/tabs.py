"""Every connected browser's tabs, and which session holds which."""

from __future__ import annotations

import asyncio
import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from gapreel.browser import page_scripts
from gapreel.browser.browser import Browser
from gapreel.browser.contexts import PrivateContexts
from gapreel.browser.driver import Driver
from gapreel.browser.site_policy import SitePolicy
from gapreel.browser.strays import Strays
from gapreel.browser.tab import Hold, Tab
from gapreel.recording.caller import Caller
from gapreel_sdk.cdp.sessions import CdpError, Json, Tasks
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import Page

MOST_TABS_EACH = 20
IDLE_S = 2 * 3600
VIEWPORT = (1280, 720)

Watcher = Callable[[str, Tab], None]
"""Hears `held`, `current`, `used`, `barred` and `released`."""


class Tabs:
    def __init__(self, site_policy: SitePolicy) -> None:
        self.site_policy = site_policy
        self.driver = Driver()
        self.all: dict[str, Tab] = {}
        """By ref. Of a session's tabs, the last is its current one."""
        self.contexts = PrivateContexts(self.all)
        self.watchers: list[Watcher] = []
        self.equipment: list[Callable[[Tab, Page], None]] = []
        """Each is called as Playwright gets a held tab, before any call uses it."""
        self._by_target: dict[tuple[Browser, str], Tab] = {}
        self._numbers = itertools.count(1)
        self._tasks = Tasks()
        self._strays = Strays()

    def follow(self, browser: Browser) -> None:
        def changed(event: Json) -> None:
            if tab := self._by_target.get((browser, event["targetInfo"]["targetId"])):
                tab.info = event["targetInfo"]

        def lost(_: Json) -> None:
            for key in [key for key in self._by_target if key[0] is browser]:
                self._gone(*key)

        root = browser.root
        root.on("Target.targetCreated", lambda event: self._seen(browser, event["targetInfo"]))
        root.on("Target.targetInfoChanged", changed)
        root.on("Target.targetDestroyed", lambda event: self._gone(browser, event["targetId"]))
        root.on("Target.targetCrashed", lambda event: self._crashed(browser, event["targetId"]))
        root.on("Fetch.requestPaused", lambda event: self._tasks.spawn(self._judge(browser, event)))
        root.on("close", lost)

    def of_browser(self, browser: Browser) -> list[Tab]:
        return [tab for tab in self.all.values() if tab.browser is browser]

    def of_hold(self, hold: Hold | None) -> list[Tab]:
        return [tab for tab in self.all.values() if hold and tab.hold is hold]

    def of_session(self, caller: Caller) -> list[Tab]:
        return [tab for tab in self.all.values() if tab.hold and tab.hold.is_of(caller)]

    def find(self, caller: Caller, ref: str | None) -> Tab:
        """The session's own tab of that name, or its current one."""
        own = self.of_session(caller)
        if tab := next((tab for tab in reversed(own) if ref in (None, tab.ref)), None):
            tab.used_at = time.monotonic()
            self._tell("used", tab)
            return tab
        raise GapreelError(
            "no_tab",
            f"This session has no tab{f' {ref}' if ref else ''}; it may have been closed.",
            f"Use one of {', '.join(tab.ref for tab in own)}."
            if own
            else "Open one with browser_navigate or browser_tab_new.",
        )

    async def page(self, tab: Tab) -> Page:
        """Playwright's, once the tab is ready to be driven."""
        driving = tab.driving
        if not driving or (driving.done() and (driving.cancelled() or driving.exception())):
            driving = tab.driving = asyncio.create_task(self._drive(tab))
        await asyncio.wait([driving])
        if driving.cancelled() or driving.exception():
            cause = "It was let go." if driving.cancelled() else str(driving.exception())
            raise GapreelError(
                "browser_failed" if tab.hold else "no_tab",
                f"{tab.ref} cannot be driven. {cause.splitlines()[0][:300]}",
                "Open another with browser_tab_new.",
            )
        return driving.result()

    async def refresh(self, tabs: list[Tab]) -> None:
        """The browser does not announce a title that changes by itself."""
        for tab in tabs:
            if tab.browser.is_managed:
                with suppress(CdpError):
                    asked = {"targetId": tab.target_id}
                    known = await tab.browser.root.send("Target.getTargetInfo", asked)
                    tab.info = {**tab.info, "title": known["targetInfo"]["title"]}

    async def open(self, browser: Browser, hold: Hold, *, private: bool = False) -> Tab:
        """An empty tab, which becomes its session's current one."""
        caller = hold.caller
        if len(self.of_session(caller)) >= MOST_TABS_EACH:
            raise GapreelError(
                "too_large",
                f"This session has {MOST_TABS_EACH} tabs already.",
                "Close one with browser_tab_close.",
            )
        try:
            context = await self.contexts.of_session(browser, caller) if private else None
            tab = await self.create(browser, context)
        except CdpError as error:
            raise GapreelError(
                "browser_failed", f"No tab opened. {error}", "Try again.", "safe"
            ) from None
        self.take(tab, hold)
        return tab

    async def create(self, browser: Browser, context: str | None) -> Tab:
        asked: Json = {"url": "about:blank", "newWindow": browser.is_managed}
        asked |= {"browserContextId": context} if context else {}
        target_id = (await browser.root.send("Target.createTarget", asked))["targetId"]
        if not (tab := self._by_target.get((browser, target_id))):
            raise CdpError("The new tab closed at once.")
        return tab

    def take(self, tab: Tab, hold: Hold) -> None:
        self.release(tab)
        tab.hold, tab.used_at = hold, time.monotonic()
        tab.driving = asyncio.create_task(self._drive(tab))
        # Whoever waits for it is told of a failure, and nobody may.
        tab.driving.add_done_callback(lambda task: task.cancelled() or task.exception())
        idle = self._tasks.spawn(self._until_idle(tab))
        tab.releases.append(idle.cancel)
        self._tell("held", tab)
        self.make_current(tab)

    def make_current(self, tab: Tab) -> None:
        self.all[tab.ref] = self.all.pop(tab.ref)
        if not tab.browser.is_managed:
            # A tab that is not in front draws nothing. Each managed one has a window of its own.
            tab.browser.root.post("Target.activateTarget", {"targetId": tab.target_id})
        self._tell("current", tab)

    def release(self, tab: Tab) -> None:
        """End the hold and leave the tab open."""
        hold = tab.hold
        if not hold:
            return
        was_current = self.of_session(hold.caller)[-1:] == [tab]
        if tab.scripted and not hold.caller.is_owner:
            tab.left_scripted_at = tab.url
        self._tell("released", tab)
        if tab.driving:
            tab.driving.cancel()
        tab.hold = tab.driving = tab.barrier = None
        while tab.releases:
            tab.releases.pop()()
        if was_current and (left := self.of_session(hold.caller)):
            self.make_current(tab.opener if tab.opener in left else left[-1])

    def close(self, tab: Tab) -> None:
        tab.browser.root.post("Target.closeTarget", {"targetId": tab.target_id})
        self._gone(tab.browser, tab.target_id)

    async def enforce(self, name: str, scopes: set[str]) -> None:
        """Take away the tabs that this caller has lost the scope for, and end its scripts."""

        def is_lost(tab: Tab) -> bool:
            if not (tab.hold and tab.hold.caller.name == name):
                return False
            lacks_users = tab.is_users and "browser:user_tabs" not in scopes
            return "browser:browse" not in scopes or lacks_users

        # A page can open a popup while it is being taken away.
        while lost := list(filter(is_lost, self.all.values())):
            await asyncio.gather(*map(self._take_away, lost))

    async def end_scripts_left_behind(self) -> None:
        """In the tabs that were given back to the user, and still show the same page."""
        left = [tab for tab in self.all.values() if tab.left_scripted_at == tab.url]
        await asyncio.gather(*map(page_scripts.load_afresh, left))

    async def _take_away(self, tab: Tab) -> None:
        if not (hold := tab.hold):
            return
        if tab.scripted and tab.is_users:
            self.release(tab)
            await page_scripts.load_afresh(tab)
            return
        if tab.scripted:
            await page_scripts.switch_off(tab)
        if tab.hold is hold:
            self._let_go(tab)

    def _let_go(self, tab: Tab) -> None:
        if tab.hold and not tab.is_users:
            self.close(tab)
        self.release(tab)

    async def _drive(self, tab: Tab) -> Page:
        driving = asyncio.current_task()

        def lost() -> None:
            if tab.driving is driving:
                tab.driving = None

        def commanded(method: str, params: Json) -> None:
            if method.startswith("Input."):
                tab.inputs[params.get("type", method)] += 1

        attached, tab.attached = tab.attached, None
        page, facade = attached or await self.driver.drive(tab.browser, tab.info, lost)
        facade.commanded = commanded
        tab.releases.append(facade.close)
        facade.overheard = partial(self._strays.overhear, tab)
        for equip in self.equipment:
            equip(tab, page)
        if tab.browser.is_managed and not tab.opener and tab.hold and not tab.hold.claimed:
            width, height = tab.hold.viewport or VIEWPORT
            if page.viewport_size != {"width": width, "height": height}:
                await page.set_viewport_size({"width": width, "height": height})
        return page

    async def _judge(self, browser: Browser, paused: Json) -> None:
        tab = self._by_target.get((browser, paused["frameId"]))
        if tab and not tab.has_asked:
            tab.has_asked = True
            if not (tab.hold or tab.opener) and any(each.hold for each in self.of_browser(browser)):
                tab.opener = await self._strays.opener_of(paused["request"]["url"])
                if tab.opener and tab.opener.hold and not tab.closed:
                    self._take_popup(tab, tab.opener.hold)
                elif browser.headless:
                    self.close(tab)  # No person can have opened it.
        await self.site_policy.judge(
            browser, tab, paused, lambda barred: self._tell("barred", barred)
        )

    def _take_popup(self, tab: Tab, hold: Hold) -> None:
        self.take(tab, hold)
        if len(self.of_session(hold.caller)) > MOST_TABS_EACH:
            self.close(tab)

    async def _until_idle(self, tab: Tab) -> None:
        """An agent that has gone does not say so."""
        while True:
            left_s = tab.used_at + IDLE_S - time.monotonic()
            if left_s <= 0 and not (tab.hold and tab.hold.relays):
                return self._let_go(tab)
            await asyncio.sleep(max(left_s, 60))

    def _seen(self, browser: Browser, info: Json) -> None:
        is_new = (browser, info["targetId"]) not in self._by_target
        if is_new and info["type"] == "page" and not info.get("subtype"):
            opener = self._by_target.get((browser, info.get("openerId", "")))
            tab = Tab(f"tb_{next(self._numbers)}", browser, info, opener)
            self.all[tab.ref] = self._by_target[browser, tab.target_id] = tab
            if opener and opener.hold and not self.site_policy.is_daemon(tab.url):
                self._take_popup(tab, opener.hold)

    def _crashed(self, browser: Browser, target_id: str) -> None:
        if (tab := self._by_target.get((browser, target_id))) and tab.hold:
            tab.crashed = True
            self._let_go(tab)

    def _gone(self, browser: Browser, target_id: str) -> None:
        tab = self._by_target.pop((browser, target_id), None)
        if not tab:
            return
        tab.closed = True
        self.release(tab)
        self.all.pop(tab.ref, None)
        self.contexts.dispose_if_unused(tab)

    def _tell(self, event: str, tab: Tab) -> None:
        for watcher in self.watchers.copy():
            with suppress(CdpError):
                watcher(event, tab)
