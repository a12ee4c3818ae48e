"""An open recording's terminal: its rows go to their file, and its motion to the journal."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

from gapreel.capture.terminal.beginnings import Beginning
from gapreel.capture.terminal.flicker import ScreenFlicker
from gapreel.capture.terminal.rows import Record, RowsReader, RowsWriter, Screen, ScrolledAway
from gapreel.capture.terminal.rows.replayed import Replayed
from gapreel.capture.terminal.rows.rescrub import Change
from gapreel.capture.terminal.source import View
from gapreel.recording.clock import Clock
from gapreel.recording.motion_runs import Limits, MotionRuns
from gapreel.timeline import events as e

log = logging.getLogger(__name__)

_FLICKER_RUNS = Limits(break_ms=1500, longest_ms=10_000)
"""A spinner is sampled slowly, and after a crash the rows tell how long it went on."""
_MOST_CHANGES = 16


class TerminalTrack:
    """Any thread may use it. Off air it still stores rows, ready for its return."""

    def __init__(
        self, path: Path, clock: Clock, note: Callable[[e.Line], None], start_ms: int = 0
    ) -> None:
        """`start_ms` is the first screen's time. Unless it is 0, the file has earlier ones."""
        self.frames = 0
        self.lost: str | None = None
        self.shown_at = 0.0
        """The `time.monotonic()` reading of its latest change."""
        self.is_on_air = False
        self.beginnings: list[tuple[int, Beginning]] = []
        """Of secrets, in the rows from before each time. `LateSecrets` removes them."""
        self._path, self._clock, self._note, self._start_ms = path, clock, note, start_ms
        self._lock = threading.RLock()
        self._runs = MotionRuns(self._note_run, _FLICKER_RUNS)
        self._flicker = ScreenFlicker()
        self._moved_ms = start_ms
        self._last_ms: int | None = None
        self._replayed = Replayed(RowsReader(path)) if start_ms else None
        # The event loop takes the other lock, and must not wait while the file is rewritten.
        self._file_lock = threading.Lock()
        self._writer = RowsWriter(path)
        self._changes: deque[Change] = deque(maxlen=_MOST_CHANGES)
        self._is_closed = self._is_unsaved = self._has_gap = False

    def time_of(self, reading: float) -> int:
        if self._last_ms is None:
            self._last_ms = max(self._start_ms, self._writer.last_ms)
        else:
            self._last_ms = max(self._last_ms + 1, self._clock.at_ms(reading))
        return self._last_ms

    def add(self, records: list[Record]) -> bool:
        if self._replayed:
            records = self._replayed.only_new(records)
        if not records:
            return False
        first, at_ms = records[0], records[0].at_ms
        judged = [self._flicker.is_flicker(each) for each in records if isinstance(each, Screen)]
        flicker = isinstance(first, Screen) and all(judged)
        with self._file_lock:
            if self._has_gap:
                self._writer.add(ScrolledAway(at_ms, [], after_gap=True))
            for record in records:
                self._writer.add(reduce(lambda each, change: change(each), self._changes, record))
            self._is_unsaved, self._has_gap = True, False
        self._move(at_ms, flicker=flicker)
        return not flicker

    def take_back(self, beginnings: list[Beginning], at_ms: int) -> None:
        self.beginnings += [(at_ms, each) for each in beginnings]

    def save(self) -> bool:
        with self._file_lock:
            if self._is_closed or not self._is_unsaved:
                return True
            self._is_unsaved = False
            try:
                self._writer.flush()
            except OSError as error:
                self._has_gap = True
                self.lose(f"the terminal's rows could not be stored: {error.strerror}")
                return False
        self._set_lost(None, self._writer.last_ms)
        return True

    def settle(self) -> None:
        with self._lock:
            self._runs.end()

    def show(self, view: View, title: str, agent: str | None, at_ms: int | None) -> None:
        at_ms = self._clock.now_ms() if at_ms is None else max(at_ms, self._start_ms)
        self._note(e.ViewShown(at_ms=at_ms, view=view, title=title, agent=agent))

    def see_step(self) -> None:
        """What is drawn from the journal has changed, which takes no line of motion to tell."""
        with self._lock:
            self.shown_at = time.monotonic()
            self.frames += self.is_on_air

    def lose(self, reason: str) -> None:
        self._set_lost(reason, max(self._start_ms, self._writer.last_ms))

    def go_on_air(self, at_ms: int) -> None:
        with self._lock:
            self._note(e.WentOnAir(at_ms=at_ms, target="terminal", masking="text", stored="text"))
            self.is_on_air = True
            self._move(at_ms, flicker=False)
            self._runs.end()
            if self.lost:
                self._note(e.PictureLost(at_ms=at_ms, reason=self.lost))

    def leave_air(self, at_ms: int) -> int:
        """Gives the time at which another source can follow, which may be a little later."""
        with self._lock:
            self._runs.end()
            self.is_on_air, at_ms = False, max(at_ms, self._moved_ms + 1)
            if self.lost:
                self._note(e.PictureBack(at_ms=at_ms))
            return at_ms

    @contextmanager
    def paused(self, change: Change, *, lasts: bool = True) -> Iterator[None]:
        """Meanwhile the file may be replaced, and what is added waits.

        If it `lasts`, later records get the `change` too: a piece of a secret may still be in view.
        """
        with self._file_lock:
            if lasts:
                self._changes.append(change)
            self._writer.change_waiting(change)
            try:
                yield
            finally:
                if not self._is_closed:
                    self._writer.reopen()

    def close(self) -> None:
        self.save()
        self.settle()
        with self._file_lock:
            self._is_closed = True
            try:
                self._writer.close()
            except OSError as error:
                log.error("%s could not be closed: %s", self._path, error.strerror)

    def _move(self, at_ms: int, *, flicker: bool) -> None:
        with self._lock:
            self.shown_at = time.monotonic()
            if self.is_on_air:
                self._moved_ms = max(self._moved_ms, at_ms)
                self._runs.add(self._moved_ms, flicker=flicker)
                self.frames += 1

    def _note_run(self, run: e.Moved) -> None:
        run.rows_ms = self._writer.last_ms
        self._note(run)

    def _set_lost(self, reason: str | None, at_ms: int) -> None:
        with self._lock:
            if reason != self.lost and self.is_on_air:
                back = e.PictureBack(at_ms=at_ms)
                self._note(e.PictureLost(at_ms=at_ms, reason=reason) if reason else back)
            self.lost = reason
