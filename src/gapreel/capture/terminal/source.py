"""Takes a command's output from any thread, and emulates it in batches on one of its own."""

from __future__ import annotations

import logging
import threading
import time
from concurrent.futures import Future
from typing import Literal, Protocol

from gapreel.capture.source import MaskingMode
from gapreel.capture.terminal.backlog import Backlog
from gapreel.capture.terminal.beginnings import Beginning
from gapreel.capture.terminal.layout import DEFAULT_GRID, SIZE, tty_grid
from gapreel.capture.terminal.prose import Typesetter, head_of
from gapreel.capture.terminal.rows import Record, ScrolledAway
from gapreel.capture.terminal.sampler import Sampler
from gapreel.media.picture import Size
from gapreel.timeline.scrub import Scrubber

logger = logging.getLogger(__name__)

View = Literal["terminal", "transcript"]

SAMPLE_INTERVAL_S = 1 / 15
# No multiple of a usual spinner's period, which would seem to stand still.
_FLICKER_INTERVAL_S = 0.57
_FLICKER_BYTES = 1024
"""Output is looked at without delay once it is this much more than twice what a spinner printed."""
_MOST_FLICKER = 16 * 1024
_LONGEST_UNSAVED_S = 0.3
_SLICE_BYTES = 4096
_WORK_PER_SAMPLE_S = 0.04
_CATCH_UP_AT_STOP_S = 1.0
_BYTES_IN_A_HURRY = 16 * 1024  # Enough to scroll away the bar that follows a cut.
_JOIN_S = 5.0


class Track(Protocol):
    """Where a terminal's masked rows go. Any thread may call it."""

    def time_of(self, reading: float) -> int:
        """The time for records of what had come by a `time.monotonic()` reading."""

    def add(self, records: list[Record]) -> bool:
        """True if they are more than a spinner's or a clock's change."""

    def take_back(self, beginnings: list[Beginning], at_ms: int) -> None:
        """These are to be barred in the records from before this time."""

    def save(self) -> bool:
        """Write what was added. False if that failed."""

    def settle(self) -> None:
        """Nothing more has come for now."""

    def show(self, view: View, title: str, agent: str | None, at_ms: int | None) -> None: ...

    def see_step(self) -> None: ...

    def lose(self, reason: str) -> None:
        """Rows are missing from now until the next that are saved."""


class TerminalSource:
    """A command's output or an agent's transcript. Every input method returns at once."""

    size: Size = SIZE
    masking: MaskingMode = "text"

    def __init__(
        self, scrubber: Scrubber, title: str, columns: int | None = None, rows: int | None = None
    ) -> None:
        self._scrubber, self._title = scrubber, head_of(title)
        self._tty = tty_grid(columns, rows)
        self._agent: str | None = None
        self._has_printed = self._has_steps = False
        self._shown: tuple[View, str | None] | None = None
        self._track: Track | None = None
        self._lock = threading.Lock()
        self._backlog = Backlog(max(self._tty.rows, DEFAULT_GRID.rows))
        self._old_bytes = 0
        self._is_early = False
        """Whether what waits was begun before the transcript."""
        self._input_at: float | None = None
        """When the latest input came, if any is waiting."""
        self._waiters: list[Future[None]] = []
        self._is_idle = self._is_stopping = self._is_given_up = False
        self._wake_at_bytes: int | None = None
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None
        # What the thread has taken over; it needs no lock.
        self._sampler: Sampler
        self._batch = Backlog(DEFAULT_GRID.rows)
        self._batch_at = 0.0
        self._batch_is_early = False

    def write(self, data: bytes, *, is_old: bool = False) -> None:
        """A command's raw output. It `is_old` if an earlier daemon had it, and `start` follows."""
        with self._lock:
            self._backlog.add(data)
            if is_old:
                self._old_bytes = self._backlog.written
            self._note_input()
        if data and not self._has_printed:
            self._has_printed = True
            self._show_view(None)

    def skip(self) -> None:
        """Some output was left out here."""
        with self._lock:
            self._backlog.skip()
            self._note_input()

    def resize(self, columns: int, rows: int) -> None:
        with self._lock:
            self._tty = tty_grid(columns, rows)
            self._backlog.rows = max(self._tty.rows, DEFAULT_GRID.rows)
            self._note_input()

    def use_transcript(self, agent: str, at_ms: int | None = None) -> None:
        """From now on show the transcript, where written bytes appear as quiet lines."""
        with self._lock:
            self._agent = Typesetter(self._scrubber).scrubbed(head_of(agent))
            if self._has_printed:
                self._is_early = self._track is not None
                self._note_input()
        self._show_view(at_ms)

    def see_step(self, at_ms: int) -> None:
        """The journal has a new line for the transcript, which is shown until anything prints."""
        self._has_steps = True
        self._show_view(at_ms)
        if self._track:
            self._track.see_step()
        with self._lock:
            if self._wake_at_bytes is not None:  # The screen of this moment may be asked for.
                self._wake.set()

    def start(self, track: Track) -> None:
        """Store the first screen, with all that was written so far, before returning."""
        self._sampler = Sampler(self._scrubber, self._title, self._tty)
        self._take_batch()
        self._batch_at = time.monotonic()
        if self._agent is not None and self._old_bytes:
            # These quiet lines have their places in the transcript already.
            self._sampler.print(self._batch.take(max(0, self._old_bytes - self._batch.taken)))
            self._sampler.sample(0)
        self._sample(track, float("inf"))
        track.save()
        track.settle()
        self._track = track
        self._show_view(0)

    def catch_up(self) -> Future[None]:
        """Done once the screen has been masked and saved again, after the batch that waits."""
        done: Future[None] = Future()
        with self._lock:
            if self._track and not self._is_stopping:
                self._waiters.append(done)
                self._rouse()
            else:
                done.set_result(None)
        return done

    def stop(self) -> None:
        """Store what is not yet stored. It is safe without `start`."""
        with self._lock:
            self._is_stopping = True
            self._wake.set()
        if self._thread is not None:
            self._thread.join(_JOIN_S)
            self._is_given_up = self._thread.is_alive()

    def _show_view(self, at_ms: int | None) -> None:
        is_terminal = self._agent is None and (self._has_printed or not self._has_steps)
        view: View = "terminal" if is_terminal else "transcript"
        if self._track and self._shown != (view, self._agent):
            self._shown = view, self._agent
            title = Typesetter(self._scrubber).scrubbed(self._title)
            self._track.show(view, title, self._agent, at_ms)

    def _note_input(self) -> None:
        self._input_at = time.monotonic()
        is_much = self._wake_at_bytes is not None and self._backlog.written > self._wake_at_bytes
        if self._track and (self._thread is None or self._is_idle or is_much):
            self._rouse()

    def _rouse(self) -> None:
        self._is_idle, self._wake_at_bytes = False, None
        self._wake.set()
        if self._thread is None and not self._is_stopping:
            self._thread = threading.Thread(
                target=self._run, args=(self._track,), name="terminal", daemon=True
            )
            self._thread.start()

    def _run(self, track: Track) -> None:
        rest_s: float | None = None
        saved_at, is_last = 0.0, False
        while not is_last:
            self._wake.wait(rest_s)
            with self._lock:
                self._wake.clear()
                waiters, self._waiters = self._waiters, []
                is_last, self._wake_at_bytes = self._is_stopping, None
                is_behind = len(self._batch) or self._sampler.holds_update
                has_work = bool(self._input_at is not None or is_behind or waiters or is_last)
                self._is_idle = not has_work
            began, moved = time.thread_time(), False
            if has_work:
                moved = self._work(track, is_last)
            worked_s = time.thread_time() - began
            # Resting as long as it worked leaves the daemon's other threads half of the GIL.
            rest_s = max(SAMPLE_INTERVAL_S, worked_s) if has_work else None
            is_slow = has_work and not (moved or len(self._batch) or self._sampler.holds_update)
            is_due = time.monotonic() - saved_at >= _LONGEST_UNSAVED_S
            if (is_slow or is_due or waiters or is_last or not has_work) and not self._is_given_up:
                saved_at = time.monotonic()
                if not track.save():
                    self._sampler.forget()
                if waiters or not has_work:
                    track.settle()
            if is_slow and self._batch.written and not waiters:
                rest_s = _FLICKER_INTERVAL_S
                with self._lock:
                    self._wake_at_bytes = _FLICKER_BYTES + 2 * min(
                        self._batch.written, _MOST_FLICKER
                    )
            for waiter in waiters:
                if waiter.set_running_or_notify_cancel():
                    waiter.set_result(None)

    def _work(self, track: Track, is_last: bool) -> bool:
        try:
            if not is_last:
                self._take_batch()
                return self._sample(track, _WORK_PER_SAMPLE_S)
            # The batch in hand and the one waiting. If time is short, only their ends.
            for _ in range(2):
                self._take_batch()
                self._sample(track, _CATCH_UP_AT_STOP_S)
                if len(self._batch):
                    self._batch.hurry(_BYTES_IN_A_HURRY)
                    self._sample(track, _CATCH_UP_AT_STOP_S)
            self._sampler.finish()
            self._sample(track, 0)
        except Exception as error:
            # The message could quote what was printed, so only the kind of fault is logged.
            logger.error("The terminal could not be emulated: %s", type(error).__name__)
            track.lose("the terminal could not be emulated")
            self._sampler.forget()
        return True

    def _take_batch(self) -> None:
        with self._lock:
            tty, quiet = self._tty, self._agent is not None
            # A batch of its own keeps a flood from cutting into what is being read.
            if not len(self._batch):
                self._batch, self._backlog = self._backlog, self._backlog.close()
                self._batch_is_early, self._is_early = self._is_early, False
                self._batch_at, self._input_at = self._input_at or time.monotonic(), None
            self._batch_is_early |= self._is_early
        self._sampler.arrange(tty, quiet=quiet)

    def _sample(self, track: Track, budget_s: float) -> bool:
        deadline = time.monotonic() + budget_s
        while len(self._batch) and time.monotonic() < deadline:
            self._sampler.print(self._batch.take(_SLICE_BYTES))
        at_ms = track.time_of(self._batch_at)
        records = self._sampler.sample(at_ms, is_early=self._batch_is_early)
        if beginnings := self._sampler.take_beginnings():
            track.take_back(beginnings, at_ms)
        if self._batch.has_untold_gap:
            self._batch.has_untold_gap = False
            records.insert(0, ScrolledAway(at_ms, [], after_gap=True))
        return bool(records) and not self._is_given_up and track.add(records)
