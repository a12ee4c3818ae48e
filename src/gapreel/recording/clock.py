"""The one clock of a recording."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

_NOTICEABLE_S = 0.5
_SLACK_S = 0.1
"""Readings of two clocks that are further apart than this cannot be compared."""


def seconds_asleep() -> float:
    """How long the machine has been suspended in all, which `time.monotonic` leaves out."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC_RAW) - time.monotonic()
    return 0  # On Windows it runs on.


class _Sleep(NamedTuple):
    after_reading: float
    length_s: float


class _Jump(NamedTuple):
    """The wall clock was set between two looks, in seconds of the recording."""

    after_s: float
    before_s: float
    by_s: float


class Clock:
    """Milliseconds since the recording began, from any thread.

    It runs on while the machine sleeps, and setting the wall clock does not move it.
    """

    def __init__(
        self,
        monotonic: Callable[[], float] = time.monotonic,
        wall: Callable[[], float] = time.time,
        asleep: Callable[[], float] = seconds_asleep,
        *,
        elapsed_s: float = 0,
    ) -> None:
        """`elapsed_s` is for a recording that began under an earlier daemon."""
        self.on_sleep: Callable[[int, int], None] = lambda start_ms, end_ms: None
        self.on_set_back: set[Callable[[int], None]] = set()
        """Each is told from when on the wall clock may have been repeating itself."""
        self._monotonic, self._wall, self._asleep = monotonic, wall, asleep
        self._lock = threading.Lock()
        self._looked = monotonic()
        self._origin, self._wall_origin = self._looked - elapsed_s, wall() - elapsed_s
        self._asleep_s = asleep()
        self._sleep = _Sleep(0, 0)
        self._jump: _Jump | None = None
        self.started_at = datetime.fromtimestamp(self._wall_origin, UTC)

    def now_ms(self) -> int:
        return _ms(self._look())

    def at_ms(self, reading: float) -> int:
        """The time of a recent `time.monotonic()` reading."""
        self._look()
        with self._lock:
            slept_since_s = self._sleep.length_s if reading <= self._sleep.after_reading else 0
            return _ms(reading - self._origin - slept_since_s)

    def stamp_ms(self, stamp: float) -> int:
        """The time of another process's `time.time()`, though the clock has been set since."""
        now_s = self._look()
        with self._lock:
            at_s, jump = stamp - self._wall_origin, self._jump
        fits_after = not jump or jump.after_s - _SLACK_S <= at_s <= now_s + _SLACK_S
        if jump and not fits_after and at_s + jump.by_s <= jump.before_s + _SLACK_S:
            at_s += jump.by_s
        return _ms(min(at_s, now_s))

    def awake_ms(self, start_ms: int, end_ms: int) -> int:
        """The length of a recent stretch, less a sleep within it."""
        with self._lock:
            reading, slept_s = self._sleep
            middle_ms = _ms(reading - self._origin - slept_s / 2)
        # A stretch cannot begin or end while the machine sleeps, so its middle decides.
        return end_ms - start_ms - _ms(slept_s) * (start_ms < middle_ms < end_ms)

    def is_from_before_set_back(self, stamp: float) -> bool:
        return bool(self._jump and self._jump.by_s < 0 and stamp > self._wall() + _SLACK_S)

    def _look(self) -> float:
        """Seconds since the start, once what the other clocks did meanwhile is allowed for."""
        with self._lock:
            reading, wall, asleep_s = self._monotonic(), self._wall(), self._asleep()
            if self._monotonic() - reading > _SLACK_S:
                return reading - self._origin
            last_s, slept_s = self._looked - self._origin, asleep_s - self._asleep_s
            if slept_s >= _NOTICEABLE_S:
                self._sleep = _Sleep(self._looked, slept_s)
                self._origin -= slept_s
            now_s = reading - self._origin
            jumped_s = wall - now_s - self._wall_origin
            if abs(jumped_s) >= _NOTICEABLE_S:
                self._jump = _Jump(last_s, now_s, jumped_s)
            self._looked, self._asleep_s, self._wall_origin = reading, asleep_s, wall - now_s
        if slept_s >= _NOTICEABLE_S:
            self.on_sleep(_ms(last_s), _ms(now_s))
        if jumped_s <= -_NOTICEABLE_S:
            for listener in self.on_set_back.copy():
                listener(_ms(last_s))
        return now_s


def _ms(seconds: float) -> int:
    return int(max(0, seconds) * 1000)
