"""One DevTools client's connection, from its admission to the end of its recording."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from gapreel.browser.observing import TabObservers
from gapreel.browser.relay.client_queue import ClientQueue
from gapreel.browser.relay.reach import Reach, require_no_secret
from gapreel.browser.relay.relay import Relay
from gapreel.browser.relay.relay_recording import RelayRecording
from gapreel.browser.relay.steps import Steps
from gapreel.browser.tab import Hold, Tab
from gapreel.browser.tabs import Tabs
from gapreel.recording.caller import Caller
from gapreel.recording.open_recordings import OpenRecordings
from gapreel_sdk.errors import GapreelError

MOST_CLIENTS_EACH = 4
_RESIZING_S = 5


def tab_for(tabs: Tabs, caller: Caller, ref: str | None) -> tuple[Tab, Hold]:
    """A managed tab that the caller holds, in whichever session, and may see."""
    if not ref:
        raise GapreelError(
            "invalid_request",
            "The address names no tab.",
            "Connect to /cdp?tab=REF, with the ref that browser_tab_new gave.",
        )
    tab = tabs.all.get(ref)
    hold = tab and tab.hold
    if not (tab and hold and (caller.is_owner or hold.caller.name == caller.name)):
        raise GapreelError(
            "no_tab",
            f"{caller.name} holds no tab {ref[:40]}; it may have been closed.",
            "Open one with browser_tab_new, or claim one with browser_tab_claim.",
        )
    if not tab.browser.is_managed:
        raise GapreelError(
            "forbidden",
            f"{ref} is in the user's own browser, which the relay does not serve.",
            "Open a tab of the managed browser with browser_tab_new.",
        )
    require_no_secret(tabs, hold)
    tabs.site_policy.admit(
        hold, tab.barrier.url if tab.barrier and tab.barrier.waiting else tab.url
    )
    if hold.relays >= MOST_CLIENTS_EACH:
        raise GapreelError(
            "too_large", f"{ref} has {MOST_CLIENTS_EACH} DevTools clients already.", "Close one."
        )
    return tab, hold


class RelayClient:
    """It counts among the hold's relays from the start, so `disconnect` must follow in any case."""

    def __init__(
        self,
        tabs: Tabs,
        open_recordings: OpenRecordings,
        observers: TabObservers,
        tab: Tab,
        hold: Hold,
    ) -> None:
        self.queue = ClientQueue()
        self.recorded = RelayRecording(open_recordings, observers, tab, hold)
        self._steps = Steps(self.recorded, observers)
        self._reach = Reach(tabs, tab, hold, self.queue, self._steps)
        self._relay = Relay(self._reach, self.queue, self._steps)
        self._tabs = tabs
        self._hold = hold
        self._is_open = False
        hold.relays += 1

    async def open(self, caller: Caller) -> None:
        await self._reach.open()
        await self.recorded.ensure()
        if self.queue.ended.done():
            raise self.queue.ended.result()
        self._is_open = True
        self._steps.note(f"Connect {caller.name} to {self._reach.tab.ref} over DevTools", "cdp")

    async def hear(self, text: str) -> None:
        command = self.queue.take(text)
        await self.recorded.ensure()
        if not self._reach.ends():
            self._reach.tab.used_at = time.monotonic()
            self._relay.hear(command)

    def disconnect(self, why: GapreelError) -> None:
        """From here on, nothing of the client's reaches the browser."""
        self.queue.end(why)
        self._relay.close()
        self._reach.close()
        self._hold.relays -= 1
        if self._is_open:
            self._steps.note("Disconnect from DevTools", "cdp")

    async def tidy(self, why: GapreelError) -> None:
        """After `disconnect`."""
        await self.recorded.close(
            None if why.code == "no_tab" else f"its relay closed ({why.code})"
        )
        for tab in self._relay.resized:
            # A page that has gone, or is stuck, keeps the size that it has.
            with suppress(Exception):
                await asyncio.wait_for(self._restore_viewport(tab), _RESIZING_S)

    async def _restore_viewport(self, tab: Tab) -> None:
        """A session that set a size takes Gapreel's with it as it ends."""
        if tab.hold is self._hold and not self._hold.relays:
            page = await self._tabs.page(tab)
            if size := page.viewport_size:
                # Playwright skips a size that it believes to be in force.
                await page.set_viewport_size({**size, "width": size["width"] + 1})
                await page.set_viewport_size(size)
