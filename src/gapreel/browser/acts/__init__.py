"""Doing things in a tab. Playwright locates and sends input; this package asks, waits and records.

Each act is a function of an `Act` and its arguments, which `Act.perform` runs.
"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from gapreel.browser.acts.watch import Probe, Watch
from gapreel.browser.connection import Session
from gapreel.browser.observing import TabObservers
from gapreel.browser.secrets import Secrets
from gapreel.browser.tab import Hold, Tab
from gapreel.browser.tabs import Tabs
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import results as r
from gapreel_sdk.cdp.sessions import CdpError, Tasks
from gapreel_sdk.home import Home
from gapreel_sdk.operations import Operation

if TYPE_CHECKING:
    from playwright.async_api import Page

_DRIVEN_S = 60


class Acts:
    def __init__(
        self,
        tabs: Tabs,
        open_recordings: OpenRecordings,
        observers: TabObservers,
        secrets: Secrets,
        home: Home,
    ) -> None:
        self.tabs = tabs
        self.open_recordings = open_recordings
        self.observers = observers
        self.secrets = secrets
        self.home = home
        self._watches: dict[Hold, Watch] = {}
        self._attaching: dict[Tab, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        tabs.watchers.append(self._hear)
        tabs.equipment.append(self._equip)

    def watch(self, tab: Tab) -> Watch:
        return self._watches[tab.held()]

    async def page(self, tab: Tab, operation: Operation[..., Any, Any]) -> Page:
        """Playwright's, if the tab can answer and its holder may see what it shows."""
        watch = self.watch(tab)
        watch.require_no_dialog()
        driving = self.tabs.page(tab)
        is_driven = tab.driving and tab.driving.done()
        page = await (driving if is_driven else watch.unless_blocked(tab, driving, _DRIVEN_S))
        # A grant can end, and a service worker can show a page with no request to judge.
        self.tabs.site_policy.admit(tab.held(), page.url, operation)
        return page

    async def session(self, tab: Tab) -> Session:
        if attaching := self._attaching.get(tab):
            await asyncio.wait([attaching])
        if not (session := self.watch(tab).probes[tab].session):
            raise CdpError("The page has gone.")
        return session

    def state(self, tab: Tab) -> r.TabState:
        """A page that its holder may not see keeps its title to itself."""
        scrubber = tab.hold.scrubber if tab.hold else Scrubber()
        shown = tab.hold and self.tabs.site_policy.allows(tab.hold, tab.url)
        title = scrubber.excerpt(tab.title, 200) if shown else ""
        url = scrubber.excerpt(tab.url, 500) if tab.hold else ""
        return r.TabState(ref=tab.ref, url=url, title=title)

    def _equip(self, tab: Tab, page: Page) -> None:
        self.watch(tab).logs.follow(page)

    def _hear(self, event: str, tab: Tab) -> None:
        if not (hold := tab.hold):
            return
        if event == "held":
            watch = self._watches[hold] = self._watches.get(hold) or Watch(hold)
            # A script keeps its reach into a window that its page opens.
            tab.scripted |= bool(tab.opener and tab.opener.scripted)
            probe = watch.probes[tab] = Probe(tab, watch.changed)
            self._attaching[tab] = self._tasks.spawn(self._attach(watch, probe))
        if not (known := self._watches.get(hold)):
            return
        if event == "barred" and (barrier := tab.barrier):
            known.barrier = barrier
            if tab.opener and not barrier.waiting and tab.driving and not tab.driving.done():
                # A popup that never got its first page would stay current, and never answer.
                asyncio.get_running_loop().call_soon(self.tabs.close, tab)
        elif event == "released":
            del self._attaching[tab]
            if session := known.probes.pop(tab).session:
                session.detach()
            if not known.probes:
                del self._watches[hold]
        known.changed()

    async def _attach(self, watch: Watch, probe: Probe) -> None:
        session = await probe.tab.browser.attach(probe.tab.target_id)
        if watch.probes.get(probe.tab) is probe:
            if probe.tab.browser.is_managed:
                session.on("Page.downloadWillBegin", watch.note_download)
            probe.listen(session)
        else:
            session.detach()
