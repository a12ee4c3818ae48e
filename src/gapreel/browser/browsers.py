"""The connected browsers, and starting the managed one when it is wanted."""

from __future__ import annotations

import asyncio
import logging
import sys
from contextlib import suppress

from gapreel.browser.browser import MANAGED, Browser
from gapreel.browser.launch import Process, find_browser
from gapreel.browser.tab import Tab
from gapreel.browser.tabs import Tabs
from gapreel.capture.desktop import Desktop
from gapreel_sdk.cdp.sessions import CdpError
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.results import BrowserInfo

log = logging.getLogger(__name__)

_START_S = 60
REST_S = 900


class Browsers:
    def __init__(self, home: Home, port: int, tabs: Tabs) -> None:
        self.connected: dict[str, Browser] = {}
        self._home = home
        self._port = port
        self._tabs = tabs
        self._process: Process | None = None
        self._changing = asyncio.Lock()
        self._resting: asyncio.Task[None] | None = None
        tabs.watchers.append(self._heard)

    def described(self) -> list[BrowserInfo]:
        return [self.describe(browser) for browser in self.connected.values()]

    def describe(self, browser: Browser) -> BrowserInfo:
        return BrowserInfo(
            browser=browser.name,
            product=browser.version["product"],
            tabs=len(self._tabs.of_browser(browser)),
            headless=browser.headless,
        )

    async def add(self, browser: Browser) -> None:
        def lost(_: object) -> None:
            if self.connected.get(browser.name) is browser:
                log.info("The browser %s has gone", browser.name)
                del self.connected[browser.name]

        self._tabs.follow(browser)
        browser.root.on("close", lost)
        await browser.start()
        if not browser.root.ended:
            self.connected[browser.name] = browser

    async def managed(self, desktop: Desktop, headless: bool | None = None) -> Browser:
        """It is started again if it has gone. One that is running is given as it is."""
        # A caller that gives up must not leave it half started.
        return await asyncio.shield(self._managed(desktop, headless))

    async def stop_managed(self) -> None:
        async with self._changing:
            await self._end_process()

    async def close(self) -> None:
        async with self._changing:
            await self._end_process()
            await self._tabs.driver.close()

    def _heard(self, event: str, tab: Tab) -> None:
        if event in ("held", "released"):
            if self._resting:
                self._resting.cancel()
            self._resting = asyncio.create_task(self._rest())

    async def _rest(self) -> None:
        """A browser and Playwright hold hundreds of megabytes, which an idle daemon should not."""
        await asyncio.sleep(REST_S)
        if not any(tab.hold or tab.browser.is_managed for tab in self._tabs.all.values()):
            await asyncio.shield(self.close())

    async def _managed(self, desktop: Desktop, headless: bool | None) -> Browser:
        async with self._changing:
            if browser := self.connected.get(MANAGED):
                return browser
            find_browser(self._home)
            self._tabs.driver.warm_up()
            if headless is None and (
                desktop.display or desktop.wayland or sys.platform in ("darwin", "win32")
            ):
                # A shell's DISPLAY often outlives its X server.
                with suppress(GapreelError):
                    return await self._start(desktop)
            return await self._start(desktop if headless is False else None)

    async def _start(self, shown_on: Desktop | None) -> Browser:
        await self._end_process()
        process = self._process = await Process.start(self._home, self._port, shown_on)
        browser = Browser(MANAGED, process.connection, headless=not shown_on)
        try:
            async with asyncio.timeout(_START_S):
                await self.add(browser)
                await browser.root.send("Browser.setDownloadBehavior", {"behavior": "deny"})
        except (CdpError, TimeoutError):
            await self._end_process()
            raise GapreelError(
                "no_browser",
                f"The browser did not start: {process.last_words()}",
                "Check that it starts by hand and that nothing else has its profile open, or "
                "name another with GAPREEL_BROWSER.",
            ) from None
        process.started()
        return browser

    async def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            await process.stop()
