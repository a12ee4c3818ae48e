"""Giving memory back to the system once the daemon has nothing to do."""

from __future__ import annotations

import asyncio
import linecache
from collections.abc import Iterator
from contextlib import contextmanager

from gapreel.features.exports import Exports
from gapreel.processes.heap import give_back
from gapreel.recording.announcements import Announcer
from gapreel.recording.damage import forget_scans
from gapreel.recording.library import forget_timelines
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.timeline.secrets import catalogue

_QUIET_S = 5.0
_SWEEP_S = 1.0


class Tidying:
    """Happens once after each spell of work, so it wakes no idle daemon."""

    def __init__(self, announcer: Announcer, recordings: OpenRecordings, exports: Exports) -> None:
        self._recordings = recordings
        self._exports = exports
        self._due: asyncio.TimerHandle | None = None
        self._sweep_is_due = False
        self._calls = 0
        announcer.listeners.append(self._hear)

    @contextmanager
    def during_call(self) -> Iterator[None]:
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1

    def put_off(self) -> None:
        """Work has just been done."""
        if self._due:
            self._due.cancel()
        self._due = asyncio.get_running_loop().call_later(_QUIET_S, self._tidy)

    def _hear(self, announcement: str) -> None:
        self.put_off()
        if announcement == "recording.stopped" and not self._sweep_is_due:
            self._sweep_is_due = True
            asyncio.get_running_loop().call_later(_SWEEP_S, self._sweep)

    def _sweep(self) -> None:
        """For a daemon that is never idle. An ended recording's canvases lie in reference cycles,
        and Python times its collections by the number of objects, not their size."""
        self._sweep_is_due = False
        give_back()

    def _tidy(self) -> None:
        # A call, a recording or an export must not pause for it, and each tells of its own end.
        if not (self._calls or self._recordings.open or self._exports.is_busy):
            forget_timelines()
            catalogue.forget()
            forget_scans()
            linecache.clearcache()  # Source that was read for a schema's descriptions.
            give_back()
