"""Takes input from any thread, and draws it on one of its own."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from gapreel.capture.source import FRAME_INTERVAL_S, MaskingMode, Screening
from gapreel.capture.terminal.backlog import Backlog
from gapreel.capture.terminal.concealing import without_concealed
from gapreel.capture.terminal.layout import DEFAULT_GRID, SIZE, tty_grid
from gapreel.capture.terminal.painter import Painter
from gapreel.capture.terminal.prose import head_of, tail_of
from gapreel.capture.terminal.stage import Stage
from gapreel.capture.terminal.transcript import Transcript
from gapreel.media.picture import Size
from gapreel.timeline.scrub import Scrubber

logger = logging.getLogger(__name__)

_MOST_INPUTS = 2048
_SLICE_BYTES = 512
_WORK_PER_PICTURE_S = 0.04
_CATCH_UP_AT_STOP_S = 0.4
_BYTES_IN_A_HURRY = 16 * 1024  # Enough to scroll away the bar that follows a cut.
_INPUTS_IN_A_HURRY = 32
_JOIN_S = 2.0


class _Input(NamedTuple):
    at: float
    # The bytes that were written by then, which are drawn before `change` is made.
    written: int
    change: Callable[[Transcript], None] | None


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
        self._backlog = Backlog(max(self._tty.rows, DEFAULT_GRID.rows))
        self._inputs: deque[_Input] = deque(maxlen=_MOST_INPUTS)
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._given_up = False
        # What the drawing thread has taken over; it needs no lock.
        self._reading = Backlog(DEFAULT_GRID.rows)
        self._batch: deque[_Input] = deque()
        self._included_at = 0.0

    def write(self, data: bytes) -> None:
        """A command's raw output."""
        with self._changed:
            self._backlog.add(data)
            self._queue()

    def cut(self) -> None:
        """Text was left out here, and more than a screenful follows."""
        with self._changed:
            self._backlog.cut()

    def skip(self) -> None:
        """Some output was dropped here."""
        with self._changed:
            self._backlog.skip()
            self._queue()

    def resize(self, columns: int, rows: int) -> None:
        with self._changed:
            self._tty = tty_grid(columns, rows)
            self._backlog.rows = max(self._tty.rows, DEFAULT_GRID.rows)
            self._queue()

    def use_transcript(self, agent: str) -> None:
        """From now on show the transcript, where written bytes appear as quiet lines."""
        with self._changed:
            self._agent = head_of(agent)
            self._queue()

    def say(self, text: str, parent: str | None = None) -> None:
        text = head_of(text)
        self._queue(lambda transcript: transcript.say(text, parent))

    def begin_step(self, key: str, label: str, parent: str | None = None) -> None:
        label = head_of(label)
        self._queue(lambda transcript: transcript.begin_step(key, label, parent))

    def end_step(self, key: str, status: str, output: str, duration_ms: int) -> None:
        output = tail_of(without_concealed(output, self._scrubber))
        self._queue(lambda transcript: transcript.end_step(key, status, output, duration_ms))

    def note(self, text: str, severity: str) -> None:
        text = head_of(text)
        self._queue(lambda transcript: transcript.note(text, severity))

    def start(self, screening: Screening) -> None:
        self._included_at = time.monotonic()
        stage, painter = Stage(self._scrubber, self._title, self._tty), Painter()
        self._catch_up(stage, _WORK_PER_PICTURE_S)
        self._show(stage, painter, screening)
        self._thread = threading.Thread(
            target=self._run, args=(stage, painter, screening), name="terminal", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify()
        if self._thread is not None:
            self._thread.join(_JOIN_S)
            self._given_up = self._thread.is_alive()

    def _queue(self, change: Callable[[Transcript], None] | None = None) -> None:
        with self._changed:
            inputs = self._inputs
            if change is None and inputs and inputs[-1].change is None:
                inputs.pop()  # So that a flood of writes cannot push a step out of the queue.
            inputs.append(_Input(time.monotonic(), self._backlog.written, change))
            self._changed.notify()

    def _run(self, stage: Stage, painter: Painter, screening: Screening) -> None:
        rest_s, last = FRAME_INTERVAL_S, False
        while not last:
            self._stopping.wait(rest_s)
            with self._changed:
                self._changed.wait_for(
                    lambda: self._batch or self._inputs or self._stopping.is_set()
                )
                last = self._stopping.is_set()
            began = time.thread_time()
            try:
                if last:
                    self._finish(stage)
                else:
                    self._catch_up(stage, _WORK_PER_PICTURE_S)
                self._show(stage, painter, screening)
            except Exception as error:
                # The message could quote what was printed, so only the kind of fault is logged.
                logger.error("The terminal could not be drawn: %s", type(error).__name__)
                screening.lose("the terminal could not be drawn")
                painter = Painter()
            # Resting as long as it worked leaves the daemon's other threads half of the GIL.
            rest_s = max(FRAME_INTERVAL_S, time.thread_time() - began)

    def _catch_up(self, stage: Stage, budget_s: float) -> None:
        """Apply the input that is waiting now, in order, for at most about `budget_s`."""
        deadline = time.monotonic() + budget_s
        with self._changed:
            tty, agent = self._tty, self._agent
            # A batch of its own keeps a flood from cutting into what is being drawn.
            if not self._batch:
                self._batch, self._inputs = self._inputs, deque(maxlen=_MOST_INPUTS)
                self._reading, self._backlog = self._backlog, self._backlog.close()
        stage.arrange(tty, agent)
        while self._batch and time.monotonic() < deadline:
            at, written, change = self._batch[0]
            missing = written - self._reading.taken
            if missing > 0:
                stage.print(self._reading.take(min(missing, _SLICE_BYTES)))
            else:
                self._batch.popleft()
                if change:
                    change(stage.transcript)
            self._included_at = max(self._included_at, at)

    def _finish(self, stage: Stage) -> None:
        """Finish the batch in hand and the one waiting. If time is short, only their ends."""
        for _ in range(2):
            self._catch_up(stage, _CATCH_UP_AT_STOP_S)
            if self._batch:
                self._reading.shed(_BYTES_IN_A_HURRY)
                self._batch = deque(self._batch, maxlen=_INPUTS_IN_A_HURRY)
                self._catch_up(stage, _CATCH_UP_AT_STOP_S)

    def _show(self, stage: Stage, painter: Painter, screening: Screening) -> None:
        picture = painter.paint(stage.scene(), as_band=screening.takes_bands(SIZE))
        if picture is not None and not self._given_up:
            screening.show(picture, self._included_at)
