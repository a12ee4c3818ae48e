"""Frames from the tab that is on air: at most 25 a second, and two while only a spinner moves.

While its screencast is on, the browser reads back every frame that it draws, whether or not it
has room to send it. So holding back acknowledgements saves only the JPEG, and stopping saves all.
"""

from __future__ import annotations

import asyncio
import base64
import struct
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gapreel_sdk.cdp.sessions import CdpError, Json, Tasks
from gapreel_sdk.cdp.tab import Tab
from gapreel_sdk.cdp.verdict import BEFORE_MS, LONGEST_STALL_MS

_INTERVAL_S = 1 / 25
_IN_FLIGHT = 2
_QUALITY = 75
_SOONEST_REFRESH_S = 0.2
"""Enough for a change to have left the window that a frame is judged over."""
_MOST_DOUBLINGS = 4
_NOTICEABLE_S = 0.5
_SOON_S = 0.1
_START_ATTEMPTS = 10
_SILENCE_MS = 80
_PAUSE_S = 0.5
_ATTENTIVE_S = 1.0
"""How long after a step, or a request for a picture, even a spinner is filmed in full."""


class Shot(NamedTuple):
    tab: Tab
    at: float
    """The browser's wall clock, in milliseconds."""
    size: tuple[float, float]
    jpeg: str
    """In base64."""
    crowded: bool
    """The browser had no room for a frame after it, so a later change may have been skipped."""
    scroll: float
    age: float
    """How long before `at` it may have been drawn."""


class Screencast:
    def __init__(
        self,
        tasks: Tasks,
        taken: Callable[[Shot], None],
        held_up: Callable[[float, float], None],
    ) -> None:
        """`held_up` gets the stretch, in our seconds, whose frames we were too late for."""
        self.tab: Tab | None = None
        self.size: tuple[int, int] | None = None
        """That of the first frame, which later ones are scaled down to."""
        self.latest: Shot | None = None
        self.skew_ms = 0.0
        """What to add to the browser's clock to get ours."""
        self._tasks = tasks
        self._taken = taken
        self._held_up = held_up
        self._next_ack = 0.0
        self._hurry_until = 0.0
        self._attentive_until = 0.0
        self._paused_at: float | None = None
        self._one_frame = False
        """It was started between two pauses, with room for a single frame."""
        self._acknowledged: deque[float] = deque([0.0] * _IN_FLIGHT, _IN_FLIGHT)
        self._unanswered = 0
        self._refresh: asyncio.TimerHandle | None = None
        self._asked_in_a_row = 0
        self._asked = False
        self._starting: asyncio.Task[None] | None = None
        self._started_ms = 0.0
        self._silences: deque[tuple[float, float]] = deque()

    def seconds(self, browser_ms: float) -> float:
        """A time of the browser's, on our clock."""
        return (browser_ms + self.skew_ms) / 1000

    def listen(self, tab: Tab) -> None:
        tab.session.on("Page.screencastFrame", lambda event: self._frame(tab, event))

    def switch(self, tab: Tab | None) -> None:
        """A still page sends nothing by itself, but starting again always gives a frame."""
        self._attentive_until = time.time() + _ATTENTIVE_S
        self._restart(tab)

    def resume(self) -> None:
        """Something is happening, so film it, whatever else is spinning."""
        self._attentive_until = time.time() + _ATTENTIVE_S
        if self._paused_at or self._one_frame:
            self._restart(self.tab)

    def hurry(self) -> None:
        """Take every frame for a moment: a step's result may be in view for only one."""
        self._hurry_until = time.monotonic() + _SOON_S
        self.resume()

    def want_another(self, shot: Shot) -> None:
        """Unless a newer frame comes by itself, ask for one, less often each time."""
        if shot is self.latest and self._paused_at:
            self.resume()
        elif shot is self.latest and not self._refresh:
            age_s = time.time() - self.seconds(shot.at)
            slower = 2 ** min(max(0, self._asked_in_a_row - 3), _MOST_DOUBLINGS)
            self._refresh_in(max(0.02, _SOONEST_REFRESH_S * slower - age_s))

    def _restart(self, tab: Tab | None, *, one_frame: bool = False) -> None:
        if self._paused_at and time.time() - self._paused_at > _PAUSE_S + _NOTICEABLE_S:
            self._held_up(self._paused_at, time.time())
        self._stop()
        self._asked_in_a_row *= tab is self.tab
        self.tab, self._asked = tab, True
        self._paused_at, self._one_frame = None, one_frame
        if tab:
            self._starting = self._tasks.spawn(self._start(tab))

    def _pause(self) -> None:
        """The next picture shows whatever changed in a way that no sampler notices."""
        self._stop()
        self._asked_in_a_row, self._paused_at = 0, time.time()
        self._refresh_in(_PAUSE_S, one_frame=True)

    def _stop(self) -> None:
        self._cancel_refresh()
        if self._starting:
            self._starting.cancel()
        if self.tab and not self._paused_at:
            self._tasks.spawn(self.tab.session.send("Page.stopScreencast"))

    async def _start(self, tab: Tab) -> None:
        limit = {"maxWidth": self.size[0], "maxHeight": self.size[1]} if self.size else {}
        # Not `sendLastFrame`: with it the browser converts even the frames that it skips.
        pacing = {"maxFramesInFlight": 1 if self._one_frame else _IN_FLIGHT}
        # The browser refuses while a navigation is changing the page's process.
        for attempt in range(_START_ATTEMPTS):
            with suppress(CdpError):
                send, asked_ms = tab.session.send, time.time() * 1000 - self.skew_ms
                await send(
                    "Page.startScreencast", format="jpeg", quality=_QUALITY, **limit, **pacing
                )
                self._started_ms = asked_ms
                return
            await asyncio.sleep(0.02 * 2**attempt)

    def _frame(self, tab: Tab, event: Json) -> None:
        if tab is not self.tab:
            return
        metadata, jpeg, before = event["metadata"], event["data"], self.latest
        at = metadata["timestamp"] * 1000
        # When the browser had room for this frame: on the answer to the one _IN_FLIGHT before.
        room_at = self._acknowledged[min(self._unanswered, _IN_FLIGHT - 1)]
        crowded = self._unanswered > 0 or self.seconds(at) < self._acknowledged[-1]
        crowded |= self._one_frame
        wait_s = self._pace()
        self._tasks.spawn(self._acknowledge(tab, event["sessionId"], wait_s))
        width, height = metadata["deviceWidth"], metadata["deviceHeight"]
        if (before and at < before.at) or min(width, height) < 1:
            return
        changed = before and before.tab is tab and before.jpeg != jpeg
        if before and changed and room_at - self.seconds(before.at) > _NOTICEABLE_S:
            self._held_up(self.seconds(before.at), room_at)
        self._asked_in_a_row, self._asked = (self._asked_in_a_row + 1) * self._asked, False
        if not self._paused_at:
            self._cancel_refresh()
            # A spinner that cannot be seen changes nothing, and then pausing would only add frames.
            if changed and tab.is_only_spinning and self.seconds(at) > self._attentive_until:
                self._pause()
            elif self._one_frame:
                self._restart(tab)
            elif crowded:
                self._refresh_in(wait_s + _SOON_S)
        crowded |= bool(self._paused_at)
        self.size = self.size or (round(width), round(height))
        # During a screenshot the picture is of something else, which the metadata hides.
        shown_height = width * _proportion(jpeg)
        height = height if abs(shown_height - height) <= 0.01 * height else shown_height
        age = 0 if "monotonicTimestamp" in metadata else self._age(at)
        self.latest = Shot(tab, at, (width, height), jpeg, crowded, metadata["scrollOffsetY"], age)
        self._taken(self.latest)

    def _age(self, at: float) -> float:
        """Older browsers stamp a frame as their main process gets it, not as it is drawn.

        If that process was held up, the only sign is a silence, and then a burst of old frames.
        """
        silences, before = self._silences, self.latest.at if self.latest else 0
        if at - before > _SILENCE_MS:
            silences.append((before, at))
        while silences and silences[0][1] < at - BEFORE_MS:
            silences.popleft()
        drawn = max(silences[0][0], self._started_ms) if silences else at
        return min(max(0, at - drawn), LONGEST_STALL_MS)

    def _pace(self) -> float:
        """How long to hold back an acknowledgement, which spares the frames in between."""
        now = time.monotonic()
        self._unanswered += 1
        self._next_ack = now if now < self._hurry_until else max(now, self._next_ack + _INTERVAL_S)
        return self._next_ack - now

    def _refresh_in(self, delay_s: float, *, one_frame: bool = False) -> None:
        self._refresh = asyncio.get_running_loop().call_later(
            delay_s, lambda: self._restart(self.tab, one_frame=one_frame)
        )

    async def _acknowledge(self, tab: Tab, number: int, after_s: float) -> None:
        await asyncio.sleep(after_s)
        self._unanswered -= 1
        self._acknowledged.append(time.time())
        await tab.session.send("Page.screencastFrameAck", sessionId=number)

    def _cancel_refresh(self) -> None:
        if self._refresh:
            self._refresh.cancel()
            self._refresh = None


def _proportion(jpeg: str) -> float:
    """Height over width, from the start-of-frame segment; 0 if there is none near the start."""
    head, at = base64.b64decode(jpeg[:8192]), 2
    while at + 9 <= len(head):
        if head[at + 1] in (0xC0, 0xC2):
            height, width = struct.unpack_from(">HH", head, at + 5)
            return float(height / (width or 1))
        at += 2 + int.from_bytes(head[at + 2 : at + 4])
    return 0
