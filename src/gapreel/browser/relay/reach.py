"""The tabs that one connection reaches, and whether their holder may still see them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial

from gapreel.browser.connection import Session
from gapreel.browser.relay.client_queue import ClientQueue
from gapreel.browser.relay.cookies import Jar
from gapreel.browser.relay.steps import Steps
from gapreel.browser.tab import Hold, Tab
from gapreel.browser.tabs import Tabs
from gapreel.consent.sites import site_of
from gapreel_sdk.cdp.sessions import CdpError, Json, Tasks
from gapreel_sdk.errors import GapreelError

_RECONNECT = "Open another, and connect to it."


def require_no_secret(tabs: Tabs, hold: Hold) -> None:
    if tab := next((tab for tab in tabs.of_hold(hold) if tab.holds_secret), None):
        raise GapreelError(
            "forbidden",
            f"{tab.ref} holds a stored secret, which a DevTools client could read.",
            "Submit the form or go to another page, then connect.",
            "after_fix",
        )


class Reach:
    def __init__(self, tabs: Tabs, tab: Tab, hold: Hold, queue: ClientQueue, steps: Steps) -> None:
        self.tab = tab
        self.tabs: dict[Tab, str] = {}
        """Each with the URL that it has committed. `Tab.url` may be one that is still pending."""
        self._all = tabs
        self._hold = hold
        self._queue = queue
        self._steps = steps
        self._watches: dict[Tab, Session] = {}
        self._tasks = Tasks()
        self.added: Callable[[Tab], None] = lambda _: None
        self.dropped: Callable[[Tab], None] = lambda _: None
        tabs.watchers.append(self._heard)

    async def open(self) -> None:
        family = [tab for tab in self._all.of_hold(self._hold) if self._is_ours(tab)]
        for tab in sorted(family, key=lambda tab: len(list(tab.ancestors()))):
            # What a popup shows is not served if it is barred, and the rest still is.
            if tab is self.tab or tab.barrier or self.allows(tab.url):
                await asyncio.shield(self._tasks.spawn(self._add(tab)))
        if self.tab not in self.tabs:
            self._queue.end(self.tab.lost(_RECONNECT))

    def close(self) -> None:
        self._all.watchers.remove(self._heard)
        for tab in list(self.tabs):
            self._drop(tab)

    def allows(self, url: str) -> bool:
        return self._all.site_policy.allows(self._hold, url)

    def admit(self, url: str) -> None:
        self._all.site_policy.admit(self._hold, url)

    def jar(self) -> Jar:
        """Through Gapreel's own session with the tab."""
        return Jar(self._watches[self.tab], self.tabs.values(), self.allows)

    def committed(self, tab: Tab, frame: Json) -> None:
        if frame["id"] == tab.target_id and tab in self.tabs:
            # So the browser calls a popup's first document, which no site has served.
            self.tabs[tab] = "" if frame["url"] == ":" else frame["url"]
            tab.scripted = True

    def ends(self) -> bool:
        """Whether the connection is over, as it is once a page may no longer be seen."""
        if not self._queue.ended.done():
            try:
                self._check()
            except GapreelError as error:
                self._queue.end(error)
        return self._queue.ended.done()

    def _check(self) -> None:
        for tab, url in self.tabs.items():
            if tab.holds_secret:
                require_no_secret(self._all, self._hold)
            if not self.allows(url):
                raise GapreelError(
                    "forbidden",
                    f"{tab.ref} shows {site_of(url) or 'a page'}, which is not allowed.",
                    "Ask your user to allow it.",
                )

    async def _add(self, tab: Tab) -> None:
        try:
            watch = await tab.browser.attach(tab.target_id)
        except CdpError:
            return
        if tab.hold is not self._hold or tab in self.tabs or self._queue.ended.done():
            watch.detach()
            return
        self._watches[tab] = watch
        self.tabs[tab] = tab.url if self.allows(tab.url) else ""
        tab.scripted = True
        watch.on("Page.frameNavigated", partial(self._navigated, tab))
        watch.post("Page.enable", {})
        watch.post("Page.getFrameTree", {}, partial(self._surveyed, tab))
        # A service worker would show a page, and run the client's scripts in it, unjudged.
        watch.post("Network.enable", {"maxTotalBufferSize": 1, "maxPostDataSize": 1})
        watch.post("Network.setBypassServiceWorker", {"bypass": True})
        self.added(tab)

    def _surveyed(self, tab: Tab, answer: Json) -> None:
        if "result" in answer:
            self.committed(tab, answer["result"]["frameTree"]["frame"])

    def _navigated(self, tab: Tab, event: Json) -> None:
        self.committed(tab, event["frame"])
        if event["frame"]["id"] == tab.target_id and not self.ends():
            self._steps.arrived(tab, event["frame"]["url"])

    def _is_ours(self, tab: Tab) -> bool:
        return tab.hold is self._hold and (tab is self.tab or self.tab in tab.ancestors())

    def _heard(self, event: str, tab: Tab) -> None:
        if event == "held" and self._is_ours(tab):
            self._tasks.spawn(self._add(tab))
        elif event == "released" and tab is self.tab:
            self._queue.end(self.tab.lost(_RECONNECT))
        elif event == "released" and tab in self.tabs:
            self._drop(tab)
            self.dropped(tab)

    def _drop(self, tab: Tab) -> None:
        # Whatever the client has left in the document goes on running.
        tab.scripted = True
        del self.tabs[tab]
        self._watches.pop(tab).detach()
