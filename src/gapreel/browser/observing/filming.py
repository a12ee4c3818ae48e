"""One recording's view of its session's tabs: which is on air, and when the terminal is instead."""

from __future__ import annotations

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass

from gapreel.browser.observing.observer import Frame, TabObserver
from gapreel.browser.tab import OBSERVED
from gapreel.capture.tab import DrivenTabSource, TabSource
from gapreel.recording import tab_messages as m
from gapreel.recording.live import Recording
from gapreel.recording.tab_feed import TabFeed
from gapreel_sdk.cdp.sessions import Tasks
from gapreel_sdk.cdp.tab import UNFILMED

_MOST_WAITING = 200
_MOST_STINTS = 50
_ECHO_S = 1.0
"""What the terminal prints this soon after a call is that call's own result."""
_QUIET_S = 2.0
"""What it prints this soon before a call is that call's announcement."""
_GLANCE_S = 0.25


@dataclass
class _Stint:
    """A tab's time on air. Its frames come late, so they are placed by when they were drawn."""

    observer: TabObserver
    since: float
    until: float = math.inf


class Filming:
    """A recording of anything but a tab or a terminal gets no pictures, only the words."""

    def __init__(self, recording: Recording) -> None:
        film, source = recording.film, recording.source
        channel = None
        if isinstance(source, DrivenTabSource):
            channel = recording.channel
        elif film and recording.terminal:
            channel = film.channel("browser_tab", TabSource.masking)
        self.recording = recording
        self.has_pictures = channel is not None
        self.feed = TabFeed(recording, channel, OBSERVED, joined=True)
        self._stints: deque[_Stint] = deque(maxlen=_MOST_STINTS)
        self._waiting: asyncio.Queue[Frame | m.Message | None] = asyncio.Queue()
        """None gives the picture back to the terminal."""
        self._shown_at = 0.0
        self._driven_at = 0.0
        self._tasks = Tasks()
        self._tasks.spawn(self._pass_on())
        self._glancing: asyncio.Task[None] | None = None

    @property
    def on_air(self) -> TabObserver | None:
        last = self._stints[-1] if self._stints else None
        return last.observer if last and last.until == math.inf else None

    def air(self, observer: TabObserver) -> None:
        self._driven_at = time.monotonic()
        if observer is self.on_air or not self.has_pictures:
            return
        self._stints.append(_Stint(observer, self.take_off_air()))
        observer.watch(self)
        if self.recording.terminal and (not self._glancing or self._glancing.done()):
            self._glancing = self._tasks.spawn(self._until_terminal_speaks())

    def take_off_air(self) -> float:
        """Whichever tab is on air. Gives the time."""
        now = time.time()
        if observer := self.on_air:
            self._stints[-1].until = now
            observer.unwatch(self)
        return now

    def lost(self, observer: TabObserver, at: float, reason: str, *, abrupt: bool) -> None:
        """A tab went while it was on air, and its last frames have been seen."""
        later = [
            each for each in self._stints if each.since >= at and each.observer is not observer
        ]
        replaced = bool(later) and later[0].since - at < _GLANCE_S
        if abrupt or not (replaced or self.recording.terminal):
            if self._shown_at <= at and not self.recording.terminal:
                self._waiting.put_nowait(m.Lost(type="lost", at=at, reason=reason))
            else:
                until = self._shown_at if self._shown_at > at else time.time()
                self._waiting.put_nowait(
                    m.Missing(type="missing", at=at, until=until, reason=reason)
                )
        if self.recording.terminal and not self.on_air:
            self._waiting.put_nowait(None)

    def popup_closed(self, observer: TabObserver) -> None:
        """Its last frames have been seen. However short its stay, it is not left out in silence."""
        if not (stints := [each for each in self._stints if each.observer is observer]):
            return
        since, until = stints[0].since, stints[-1].until
        page = observer.camera and observer.camera.page
        from_ms = page.unfilmed_from(since * 1000, until * 1000) if page else since * 1000
        if from_ms is not None:
            hole = m.Missing(type="missing", at=from_ms / 1000, until=until, reason=UNFILMED)
            self._waiting.put_nowait(hole)

    def see(self, observer: TabObserver, item: Frame | m.Message) -> bool:
        if isinstance(item, m.Secret):
            self.feed.hear(item)
            return True
        at = item.head.at if isinstance(item, Frame) else item.at
        aired = any(
            each.observer is observer and each.since <= at < each.until for each in self._stints
        )
        if isinstance(item, Frame):
            if not aired or at < self._shown_at:
                return True
            if self._waiting.qsize() >= _MOST_WAITING:
                self._waiting.put_nowait(m.Unshown(type="dropped", at=at))
                return False
            self._shown_at = at
        if aired or isinstance(item, m.Diagnostic):
            self._waiting.put_nowait(item)
        return True

    async def stored(self) -> None:
        await self._waiting.join()

    def close(self) -> None:
        self.take_off_air()
        self._tasks.cancel()
        while not self._waiting.empty():
            item = self._waiting.get_nowait()
            if item and not isinstance(item, Frame):
                self.feed.hear(item)
            self._waiting.task_done()
        self.feed.leave()

    async def _pass_on(self) -> None:
        away = False
        while True:
            item = await self._waiting.get()
            try:
                if item is None:
                    self.feed.leave()
                    away = True
                elif isinstance(item, Frame):
                    if away:
                        self.feed.come_back()
                        away = False
                    await self.feed.frame(*item)
                else:
                    self.feed.hear(item)
            finally:
                self._waiting.task_done()

    async def _until_terminal_speaks(self) -> None:
        """Go back once it has had something of its own to say, and no call has followed."""
        terminal, spoke_at = self.recording.track, 0.0
        while terminal and self.on_air:
            now = time.monotonic()
            if any(each.source == OBSERVED.source for each in self.recording.open_actions.values()):
                self._driven_at = now
            if spoke_at <= self._driven_at + _ECHO_S:
                spoke_at = terminal.shown_at
            has_spoken = spoke_at > self._driven_at + _ECHO_S and now - spoke_at >= _QUIET_S
            if has_spoken or self._is_at_other_work(now):
                self._shown_at = self.take_off_air()
                self._waiting.put_nowait(None)
                return
            await asyncio.sleep(_GLANCE_S)

    def _is_at_other_work(self, now: float) -> bool:
        """Whether a step that began after the last call has gone on for a while."""
        since_ms, until_ms = map(self.recording.clock.at_ms, (self._driven_at, now - _ECHO_S))
        steps = self.recording.open_actions.values()
        return any(since_ms < each.at_ms <= until_ms for each in steps if each.tool)
