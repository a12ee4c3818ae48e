"""The encoder's thread: it keeps pictures off the event loop and out of the sources' way."""

from __future__ import annotations

import logging
import queue
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TypeVar

from PIL.Image import Image

from gapreel.capture.source import FRAME_INTERVAL_S
from gapreel.media.canvas import Canvas
from gapreel.media.picture import MaskedJpeg, Picture, Size
from gapreel.media.stills import canvas_image
from gapreel.recording.clock import Clock
from gapreel.recording.motion_runs import RUN_BREAK_MS
from gapreel.recording.picture_writer import PictureWriter
from gapreel.recording.terminal_track import TerminalTrack
from gapreel.timeline import events as e

log = logging.getLogger(__name__)
T = TypeVar("T")

_PICTURES_IN_HAND = 2
"""One being encoded while the source takes the next."""
_NOTICEABLE_STALL_MS = 500


class Channel:
    """One source's `Screening`. Off air it still paints its canvas, ready for its return."""

    def __init__(self, film: Film, canvas: Canvas, target: str, masking: str) -> None:
        self.canvas = canvas
        self.target = target
        self.masking = masking
        self.lost: str | None = None
        self.open = True
        self._film = film
        self._whole: Size | None = None

    def show(self, picture: Picture | MaskedJpeg, taken_at: float) -> None:
        if isinstance(picture, Picture) and picture.top is None:
            self._whole = Size(picture.pixels.shape[1], picture.pixels.shape[0])
        self._film.show(self, picture, taken_at)

    def takes_bands(self, size: Size) -> bool:
        return size == self._whole and not self.canvas.scales(size)

    def lose(self, reason: str, at_ms: int | None = None) -> None:
        self._film.lose(self, reason, at_ms)


class Film:
    """A recording's video. Work is done in the order that it was asked for.

    A channel goes on air with its first picture, and the one before it returns when it leaves.
    A terminal is no channel, but lies `beneath` them all. With one, the thread and the file wait
    for a channel's first picture.
    """

    def __init__(
        self,
        path: Path,
        size: Size,
        clock: Clock,
        note: Callable[[e.Line], None],
        start_ms: int = 0,
        *,
        append: bool = False,
        beneath: TerminalTrack | None = None,
    ) -> None:
        self.dropped = 0
        self.cut_spacing_ms = 0
        """Steps that follow each other more closely than this share one key frame."""
        self._last_cut_ms = start_ms
        self._size = size
        self._open_writer = partial(PictureWriter, path, size, note, append=append)
        self._writer = None if beneath else self._open_writer(start_ms)
        self._beneath = beneath
        self._clock = clock
        self._note = note
        self._work: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(_PICTURES_IN_HAND)
        self._aired: list[Channel] = []
        self._cuts: deque[tuple[int, Callable[[PictureWriter, int], None]]] = deque()
        self._lost: str | None = None
        self._closed = False
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    @property
    def frames(self) -> int:
        stored = self._writer.stored if self._writer else 0
        return stored + (self._beneath.frames if self._beneath else 0)

    @property
    def lost(self) -> str | None:
        return self._beneath.lost if self._beneath and self._beneath.is_on_air else self._lost

    def channel(self, target: str, masking: str) -> Channel:
        return Channel(self, Canvas(self._size), target, masking)

    def show(self, channel: Channel, picture: Picture | MaskedJpeg, taken_at: float) -> None:
        self._begin()
        asked_ms = self._clock.now_ms()
        while not self._room.acquire(timeout=1):
            if self._closed:
                return
        now_ms = self._clock.now_ms()
        stall_ms = self._clock.awake_ms(asked_ms, now_ms)
        if isinstance(picture, Picture):
            # A tab's frames queue up behind this one; a screen's are never taken.
            self.dropped += int(stall_ms / 1000 / FRAME_INTERVAL_S)
            if stall_ms >= _NOTICEABLE_STALL_MS:
                reason = "the encoder fell behind"
                self._note(e.Missed(at_ms=asked_ms, end_ms=now_ms, reason=reason, keeps_steps=True))
        self._work.put(partial(self._take, channel, picture, self._clock.at_ms(taken_at)))

    def lose(self, channel: Channel, reason: str, at_ms: int | None) -> None:
        at_ms = self._clock.now_ms() if at_ms is None else at_ms

        def lose() -> None:
            channel.lost = reason
            if self._aired[-1:] == [channel] or not (self._aired or self._beneath):
                self._set_lost(reason, at_ms)

        self._put(lose)

    def leave(self, channel: Channel) -> None:
        self._put(partial(self._leave, channel, self._clock.now_ms()))

    def readmit(self, channel: Channel) -> None:
        """A channel that has left goes on air again with its next picture."""
        self._put(partial(setattr, channel, "open", True))

    def allow_cut(self, at_ms: int) -> None:
        if self._thread and (self._closed or abs(at_ms - self._last_cut_ms) >= self.cut_spacing_ms):
            self._last_cut_ms = at_ms
            self._put(partial(self._cut, at_ms, PictureWriter.allow_cut))

    def allow_skipping_flicker(self, at_ms: int) -> None:
        if self._thread:
            self._put(partial(self._cut, at_ms, PictureWriter.allow_skipping_flicker))

    def picture(self) -> Future[Image | None]:
        """None while the terminal is on air."""
        return self.ask(lambda: canvas_image(self._filming.canvas) if self._filming else None)

    def catch_up(self) -> Future[None]:
        """Done once the video and the journal hold every picture shown so far."""
        return self.ask(self._end_run)

    def close(self, at_ms: int) -> None:
        """Blocks until everything is stored."""
        self._closed = True
        self.allow_cut(at_ms)
        self._put(partial(self._cut_until, at_ms + 1))
        self._put(lambda: self._writer.close() if self._writer else None)
        if self._thread:
            self._work.put(None)
            self._thread.join()

    def ask(self, task: Callable[[], T]) -> Future[T]:
        """Have something done on the film's thread, after the pictures shown so far."""
        answer: Future[T] = Future()

        def work() -> None:
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(task())
                except Exception as error:
                    answer.set_exception(error)

        self._put(work)
        return answer

    @property
    def _filming(self) -> PictureWriter | None:
        return self._writer if self._aired or not self._beneath else None

    def _put(self, work: Callable[[], None]) -> None:
        """Before the first picture, nothing takes long enough to need the thread."""
        if self._thread:
            self._work.put(work)
        else:
            work()

    def _begin(self) -> None:
        with self._starting:
            if not self._thread and not self._closed:
                self._thread = threading.Thread(target=self._run, name="film", daemon=True)
                self._thread.start()

    def _end_run(self) -> None:
        if self._writer:
            self._writer.end_run()

    def _run(self) -> None:
        while True:
            try:
                is_moving = self._writer and self._writer.has_open_run
                work = self._work.get(timeout=RUN_BREAK_MS / 1000 if is_moving else None)
            except queue.Empty:
                work = self._end_run
            if work is None:
                return
            try:
                work()
            except Exception as error:
                cause = getattr(error, "strerror", None) or type(error).__name__
                reason = f"a picture could not be stored: {cause}"
                if reason != self._lost:
                    log.exception("A picture was not stored")
                self._set_lost(reason, self._clock.now_ms())

    def _take(self, channel: Channel, picture: Picture | MaskedJpeg, at_ms: int) -> None:
        try:
            self._cut_until(at_ms)
            channel.lost = None
            if self._writer and self._aired and self._aired[-1] is channel:
                self._writer.take(picture, at_ms)
                self._set_lost(None, at_ms)
                return
            channel.canvas.paint(picture)
            if channel.open and channel not in self._aired:
                self._arrive(channel, at_ms)
        finally:
            self._room.release()

    def _arrive(self, channel: Channel, at_ms: int) -> None:
        # The file comes first, so that the terminal stays on air if it cannot be made.
        writer = self._writer = self._writer or self._open_writer(at_ms)
        if self._beneath and not self._aired:
            at_ms = self._beneath.leave_air(at_ms)
            writer.start_ms = at_ms
        self._aired.append(channel)
        self._go_on_air(writer, at_ms if writer.stored else writer.start_ms)

    def _leave(self, channel: Channel, at_ms: int) -> None:
        channel.open = False
        writer = self._writer
        if writer and channel in self._aired and (len(self._aired) > 1 or self._beneath):
            self._cut_until(at_ms + 1)
            was_on_air = self._aired[-1] is channel
            self._aired.remove(channel)
            if was_on_air and self._aired:
                self._go_on_air(writer, at_ms)
            elif was_on_air and self._beneath:
                writer.end_run()
                at_ms = max(at_ms, writer.last_ms + 1)
                self._set_lost(None, at_ms)
                self._beneath.go_on_air(at_ms)

    def _go_on_air(self, writer: PictureWriter, at_ms: int) -> None:
        channel = self._aired[-1]
        self._note(e.WentOnAir(at_ms=at_ms, target=channel.target, masking=channel.masking))
        writer.switch(channel.canvas, at_ms, key=bool(self._beneath))
        self._set_lost(channel.lost, at_ms)

    def _cut(self, at_ms: int, allow: Callable[[PictureWriter, int], None]) -> None:
        self._cuts.append((at_ms, allow))
        # A tab's frames come late, so its key frame waits until a later frame shows that none
        # from before the cut is still on its way.
        if not self._aired or self._aired[-1].target != "browser_tab":
            self._cut_until(at_ms + 1)

    def _cut_until(self, at_ms: int) -> None:
        while self._cuts and self._cuts[0][0] < at_ms:
            cut_ms, allow = self._cuts.popleft()
            if writer := self._filming:
                allow(writer, cut_ms)

    def _set_lost(self, reason: str | None, at_ms: int) -> None:
        if reason != self._lost:
            self._lost = reason
            line = (
                e.PictureLost(at_ms=at_ms, reason=reason) if reason else e.PictureBack(at_ms=at_ms)
            )
            self._note(line)
