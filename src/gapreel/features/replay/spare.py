"""A tab in a fresh context, opened after one replay for the next."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from gapreel.browser.browser import Browser
from gapreel.browser.tab import Hold, Tab
from gapreel.browser.tabs import VIEWPORT, Tabs
from gapreel_sdk.cdp.sessions import CdpError


class Spare:
    """Until it is taken it is in no list, so nobody can claim it, and it keeps no browser up."""

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._opening: dict[Browser, asyncio.Task[Tab | None]] = {}

    def prepare(self, browser: Browser) -> None:
        """Not where the user would see its window."""
        if browser.headless and browser not in self._opening:
            self._opening = {browser: asyncio.create_task(self._open(browser))}

    async def take(self, browser: Browser, hold: Hold) -> Tab | None:
        """For a session that has no context yet. None if there is none, or it has died since."""
        from playwright.async_api import Error

        opening, tabs = self._opening.pop(browser, None), self._tabs
        if not (opening and (tab := await opening)):
            return None
        with suppress(Error):
            if tab.attached and await tab.attached[0].evaluate("true") and not tab.closed:
                tabs.contexts.give(browser, hold.caller, tab.context)
                tabs.all[tab.ref] = tab
                tabs.take(tab, hold)
                return tab
        tabs.close(tab)
        return None

    async def _open(self, browser: Browser) -> Tab | None:
        from playwright.async_api import Error

        def lost() -> None:
            if tab:
                tab.attached = tab.driving = None

        tab, tabs = None, self._tabs
        with suppress(CdpError, Error, OSError):
            tab = await tabs.create(browser, await tabs.contexts.create(browser))
            del tabs.all[tab.ref]
            page, facade = await tabs.driver.drive(browser, tab.info, lost)
            await page.set_viewport_size({"width": VIEWPORT[0], "height": VIEWPORT[1]})
            tab.attached = page, facade
        return tab
