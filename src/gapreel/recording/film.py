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
from gapreel.media.stills import canvas_image, save_still
from gapreel.recording.clock import Clock
from gapreel.recording.picture_writer import RUN_BREAK_MS, PictureWriter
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
        self.shown_at = 0.0
        """The `time.monotonic()` reading of its latest picture."""
        self._film = film
        self._whole: Size | None = None

    def show(self, picture: Picture | MaskedJpeg, taken_at: float) -> None:
        if isinstance(picture, Picture) and picture.top is None:
            self._whole = Size(picture.pixels.shape[1], picture.pixels.shape[0])
        self.shown_at = taken_at
        self._film.show(self, picture, taken_at)

    def takes_bands(self, size: Size) -> bool:
        return size == self._whole and not self.canvas.scales(size)

    def lose(self, reason: str, at_ms: int | None = None) -> None:
        self._film.lose(self, reason, at_ms)


class Film:
    """A recording's video. Work is done in the order that it was asked for.

    A channel goes on air with its first picture, and the one before it returns when it leaves.
    """

    def __init__(
        self,
        path: Path,
        size: Size,
        clock: Clock,
        note: Callable[[e.Line], None],
        start_ms: int = 0,
    ) -> None:
        self.dropped = 0
        self._picture_writer = PictureWriter(path, size, note, start_ms)
        self._clock = clock
        self._note = note
        self._work: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(_PICTURES_IN_HAND)
        self._aired: list[Channel] = []
        self._cuts: deque[tuple[int, Callable[[int], None]]] = deque()
        self.lost: str | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="film", daemon=True)
        self._thread.start()

    @property
    def frames(self) -> int:
        return self._picture_writer.stored

    def channel(self, target: str, masking: str) -> Channel:
        return Channel(self, Canvas(self._picture_writer.size), target, masking)

    def show(self, channel: Channel, picture: Picture | MaskedJpeg, taken_at: float) -> None:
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
            if not self._aired or self._aired[-1] is channel:
                self._set_lost(reason, at_ms)

        self._work.put(lose)

    def leave(self, channel: Channel) -> None:
        self._work.put(partial(self._leave, channel, self._clock.now_ms()))

    def readmit(self, channel: Channel) -> None:
        """A channel that has left goes on air again with its next picture."""
        self._work.put(partial(setattr, channel, "open", True))

    def allow_cut(self, at_ms: int) -> None:
        self._work.put(partial(self._cut, at_ms, self._picture_writer.allow_cut))

    def allow_skipping_flicker(self, at_ms: int) -> None:
        self._work.put(partial(self._cut, at_ms, self._picture_writer.allow_skipping_flicker))

    def still(self, path: Path) -> Future[None]:
        return self.ask(lambda: save_still(canvas_image(self._picture_writer.canvas), path))

    def picture(self) -> Future[Image]:
        return self.ask(lambda: canvas_image(self._picture_writer.canvas))

    def catch_up(self) -> Future[None]:
        """Done once the video and the journal hold every picture shown so far."""
        return self.ask(self._picture_writer.end_run)

    def close(self, at_ms: int) -> None:
        """Blocks until everything is stored."""
        self._closed = True
        self.allow_cut(at_ms)
        self._work.put(partial(self._cut_until, at_ms + 1))
        self._work.put(self._picture_writer.close)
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

        self._work.put(work)
        return answer

    def _run(self) -> None:
        while True:
            try:
                patience_s = RUN_BREAK_MS / 1000 if self._picture_writer.has_open_run else None
                work = self._work.get(timeout=patience_s)
            except queue.Empty:
                work = self._picture_writer.end_run
            if work is None:
                return
            try:
                work()
            except Exception as error:
                cause = getattr(error, "strerror", None) or type(error).__name__
                reason = f"a picture could not be stored: {cause}"
                if reason != self.lost:
                    log.exception("A picture was not stored")
                self._set_lost(reason, self._clock.now_ms())

    def _take(self, channel: Channel, picture: Picture | MaskedJpeg, at_ms: int) -> None:
        try:
            self._cut_until(at_ms)
            channel.lost = None
            if self._aired and self._aired[-1] is channel:
                self._picture_writer.take(picture, at_ms)
                self._set_lost(None, at_ms)
                return
            channel.canvas.paint(picture)
            if channel.open and channel not in self._aired:
                self._aired.append(channel)
                self._go_on_air(
                    at_ms if self._picture_writer.stored else self._picture_writer.start_ms
                )
        finally:
            self._room.release()

    def _leave(self, channel: Channel, at_ms: int) -> None:
        channel.open = False
        if channel in self._aired and len(self._aired) > 1:
            self._cut_until(at_ms + 1)
            was_on_air = self._aired[-1] is channel
            self._aired.remove(channel)
            if was_on_air:
                self._go_on_air(at_ms)

    def _go_on_air(self, at_ms: int) -> None:
        channel = self._aired[-1]
        self._note(e.WentOnAir(at_ms=at_ms, target=channel.target, masking=channel.masking))
        self._picture_writer.switch(channel.canvas, at_ms)
        self._set_lost(channel.lost, at_ms)

    def _cut(self, at_ms: int, allow: Callable[[int], None]) -> None:
        self._cuts.append((at_ms, allow))
        # A tab's frames come late, so its key frame waits until a later frame shows that none
        # from before the cut is still on its way.
        if not self._aired or self._aired[-1].target != "browser_tab":
            self._cut_until(at_ms + 1)

    def _cut_until(self, at_ms: int) -> None:
        while self._cuts and self._cuts[0][0] < at_ms:
            cut_ms, allow = self._cuts.popleft()
            allow(cut_ms)

    def _set_lost(self, reason: str | None, at_ms: int) -> None:
        if reason != self.lost:
            self.lost = reason
            line = (
                e.PictureLost(at_ms=at_ms, reason=reason) if reason else e.PictureBack(at_ms=at_ms)
            )
            self._note(line)
