"""Noticing that the daemon did not run. A command's output waits for it; a screen does not."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from gapreel.recording.clock import Clock
from gapreel.timeline.events import Line, Missed

STALLED = "the daemon did not run: the machine was overloaded, or the process was paused"
_BEAT_S = 0.5
_STALL_S = 2.0


class Pulse:
    """Used from the event loop."""

    def __init__(self, clock: Clock, note: Callable[[Line], None]) -> None:
        self._clock = clock
        self._note = note
        self._loop = asyncio.get_running_loop()
        self._felt = self._loop.time(), clock.now_ms()
        self._beat()

    def feel(self) -> None:
        # By the loop's time, which stands still while the machine sleeps: the clock names that.
        (then, then_ms), self._felt = self._felt, (self._loop.time(), self._clock.now_ms())
        if self._felt[0] - then >= _STALL_S:
            self._note(
                Missed(at_ms=then_ms, end_ms=self._felt[1], reason=STALLED, keeps_steps=True)
            )

    def stop(self) -> None:
        self._next.cancel()

    def _beat(self) -> None:
        self.feel()
        self._next = self._loop.call_later(_BEAT_S, self._beat)
