"""Frames and words wait here, in order, until the samplers have caught up with them.

A frame needs the samples from just after it. A label or a console line needs every secret that
was typed before it.
"""

from __future__ import annotations

import asyncio
import base64
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from gapreel_sdk.cdp.screencast import Screencast, Shot
from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.cdp.tab import UNFILMED, Tab
from gapreel_sdk.cdp.uplink import Outlet
from gapreel_sdk.cdp.verdict import AFTER_MS, BEFORE_MS, Screen, Verdict, judge

_RIPE_S = (AFTER_MS + 35) / 1000
"""A frame's time is when it is due on the screen, which can be a frame after it gets here."""
_BATCH_S = 0.1
_LEISURELY_BATCH_S = 0.25
_PATIENCE_S = 5.0
"""A page answers nothing while it navigates, shows a dialog or is busy."""
_PARTING_PATIENCE_S = 1.0
_MOST_WAITING = 400


class ClosedPopup(NamedTuple):
    """It waits behind the popup's last frames. Its times are the browser's."""

    tab: Tab | None
    """None if it closed before it could be reached."""
    since: float
    until: float


class FrameQueue:
    def __init__(
        self, uplink: Outlet, screencast: Screencast, tabs: Callable[[], Iterable[Tab]]
    ) -> None:
        self.parting = False
        self._uplink = uplink
        self._screencast = screencast
        self._tabs = tabs
        self._waiting: deque[tuple[float, Shot | ClosedPopup | Json]] = deque()
        self._work = asyncio.Event()
        self._empty = asyncio.Event()
        self._empty.set()
        self._released = asyncio.Event()
        self._closed = False
        self._newest: Shot | None = None
        self._unsettled: deque[float] = deque(maxlen=_MOST_WAITING)
        self._shown_at = -1.0
        self._at_rest = False
        """The newest frame has been sent, and no better one is to be expected."""
        self._last: tuple[str, Verdict] | None = None

    def put(self, item: Shot | ClosedPopup | Json) -> None:
        if self._closed:
            return
        if isinstance(item, Shot):
            self._at_rest = False
            before, self._newest = self._newest, item
            if before and before.tab is item.tab and before.size != item.size:
                self.unsettle(item.at)
            if item.tab.is_urgent:
                # Its first frames are usually withheld, and the verdict takes too long to wait for.
                self._screencast.want_another(item)
            if len(self._waiting) >= _MOST_WAITING:
                self._screencast.want_another(item)
                item = {"type": "withheld", "at": self._screencast.seconds(item.at)}
        self._waiting.append((time.monotonic(), item))
        self._empty.clear()
        self._work.set()

    def ask_again(self) -> None:
        """A change may not have arrived yet, so only a fresh frame shows the page at rest."""
        self._at_rest = False
        self._screencast.switch(self._screencast.tab)

    def start_over(self) -> None:
        """Send the next frame even if it repeats the last, which the outlet no longer has."""
        self._last, self._at_rest = None, False

    def unsettle(self, at: float) -> None:
        """Around this time of the browser's, pictures may not be of the viewport."""
        self._unsettled.append(at)

    async def picture(self, from_s: float, within_s: float) -> None:
        """Wait until the page's picture is at rest, or one from that time on has been sent."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                while not self._is_at_rest() and self._shown_at < from_s:
                    self._released.clear()
                    await self._released.wait()

    async def emptied(self) -> None:
        """Take nothing more, and wait until the rest has gone."""
        self._closed = True
        await self._empty.wait()

    async def develop(self) -> None:
        """Runs until cancelled."""
        while True:
            await self._work.wait()
            await asyncio.sleep(self._waiting[0][0] + self._batch_s() - time.monotonic())
            ripe = time.monotonic() - _RIPE_S
            await self._hear_everyone()
            while self._waiting and self._waiting[0][0] <= ripe:
                _, item = self._waiting.popleft()
                if isinstance(item, Shot):
                    self._release(item)
                elif isinstance(item, ClosedPopup):
                    self._name_if_unfilmed(item)
                else:
                    self._uplink.send(item)
            if not self._waiting:
                self._work.clear()
                self._empty.set()

    def _is_at_rest(self) -> bool:
        # A popup that has just closed says nothing of the tab that the reel returns to.
        return self._at_rest and bool(self._newest and self._newest.tab is self._screencast.tab)

    def _batch_s(self) -> float:
        """Each confirmation costs CPU in three processes, so there are fewer when nobody waits."""
        tab = self._screencast.tab
        is_awaited = self.parting or self._shown_at < 0 or (tab and tab.is_urgent)
        return _BATCH_S if is_awaited else _LEISURELY_BATCH_S

    async def _hear_everyone(self) -> None:
        pending = {task for tab in self._tabs() for task in tab.confirm()}
        waited_s = 0.0
        # In slices: a blocking script stops this loop, and that time is not the page's doing.
        while pending and waited_s < (_PARTING_PATIENCE_S if self.parting else _PATIENCE_S):
            _, pending = await asyncio.wait(pending, timeout=_BATCH_S)
            waited_s += _BATCH_S

    def _name_if_unfilmed(self, popup: ClosedPopup) -> None:
        since = popup.tab.unfilmed_from(popup.since, popup.until) if popup.tab else popup.since
        if since is not None:
            at, until = map(self._screencast.seconds, (since, popup.until))
            self._uplink.send({"type": "missing", "at": at, "until": until, "reason": UNFILMED})

    def _release(self, shot: Shot) -> None:
        tab, at = shot.tab, self._screencast.seconds(shot.at)
        steady = all(abs(shot.at - each) > BEFORE_MS for each in self._unsettled)
        screen = Screen(*shot.size, tab.zooms, steady, shot.scroll)
        verdict = judge(tab.histories, tab.target, shot.at, screen, shot.age)
        tab.forget_before(shot.at)
        sent = True
        if verdict is None:
            self._uplink.send({"type": "withheld", "at": at})
            self._last = None
        elif (shot.jpeg, verdict) != self._last:
            head = {"at": at, "verdict": {"boxes": verdict.boxes, "blind": verdict.blind}}
            sent = self._uplink.send_frame(head, base64.b64decode(shot.jpeg))
            self._last = (shot.jpeg, verdict) if sent else None
        if not (verdict and verdict.settled and sent):
            self._screencast.want_another(shot)
        elif shot is self._newest and not shot.crowded:
            self._at_rest = True
        if verdict and sent:
            self._shown_at, tab.shown_at = at, shot.at
        self._released.set()
