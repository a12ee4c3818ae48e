"""Films a window or some displays as they are at the moment, with a stream for each."""

from __future__ import annotations

import selectors
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial

import numpy as np

from gapreel.capture.desktop.filming import Halt, Hidden
from gapreel.capture.desktop.framing import Framer, Rect, TakesBands, bounds, part_of, spanning
from gapreel.capture.desktop.macos import kit
from gapreel.capture.desktop.macos.frames import Frame, Latest
from gapreel.media.picture import Picture, Pixels

# Nothing tells a process without a run loop that a window was resized, closed or raised.
LOOK_S = 0.5
# Apple does not promise that dirty rectangles cover the frames which it skipped.
WHOLE_S = 1.0
_FIRST_FRAME_S = 2.0

Find = Callable[[], list[kit.Subject]]
"""Gives what to film, or raises `Hidden` or `Gone`."""
_Placed = list[tuple[Rect, Frame]]


class StreamCamera:
    def __init__(self, find: Find) -> None:
        self.size = bounds(each.place for each in find()).size
        self._find = find
        self._latest: dict[kit.Subject, Latest] = {}
        self._streams = ExitStack()
        self._framer = Framer()
        self._hidden = ""
        self._look_at = self._whole_at = 0.0
        self._is_patched = False

    def take(self, takes_bands: TakesBands) -> Picture | None:
        if time.monotonic() >= self._look_at:
            self._look()
        try:
            if not self._latest:
                raise Hidden(self._hidden)
            frames, changed = self._frames()
        except Hidden:
            self._framer.forget()
            raise
        self._is_patched |= changed is not None
        if self._is_patched and time.monotonic() >= self._whole_at:
            self._framer.forget()
        area, grab = bounds(place for place, _ in frames), partial(_joined, frames)
        picture = self._framer.frame(area, changed or range(0), None, grab, takes_bands)
        if picture and picture.top is None:
            self._is_patched, self._whole_at = False, time.monotonic() + WHOLE_S
        return picture

    def still(self) -> Pixels:
        self._begin(self._find(), pointer=False)
        frames, _ = self._frames()
        return _joined(frames, bounds(place for place, _ in frames))

    def wait(self, halt: Halt) -> None:
        _await_any([halt, *self._latest.values()], self._look_at - time.monotonic())
        if halt.is_set():
            self._whole_at = 0.0

    def hang_up(self) -> None:
        """Every call has a time limit of its own."""

    def close(self) -> None:
        self._latest = {}
        self._streams.close()

    def _frames(self) -> tuple[_Placed, range | None]:
        """With the rows that have changed; None if no frame has come since the last call."""
        frames, changed = [], None
        for subject, latest in self._latest.items():
            frame, rows = latest.take()
            assert frame
            left, top, *_ = subject.place
            frames.append((Rect(left, top, *frame.size), frame))
            if rows is not None:
                changed = spanning(changed or range(0), range(rows.start + top, rows.stop + top))
        return frames, changed

    def _look(self) -> None:
        ended = [each for each in self._latest.values() if each.has_ended]
        for latest in ended:
            with suppress(Hidden):
                latest.take()  # Raises `Gone` if the user ended it, and so it stays ended.
        try:
            if (subjects := self._find()) != list(self._latest) or ended:
                self._begin(subjects, pointer=True)
        except Hidden as reason:
            self.close()
            self._hidden = str(reason)
        self._look_at = time.monotonic() + LOOK_S

    def _begin(self, subjects: list[kit.Subject], *, pointer: bool) -> None:
        """A stream that is reconfigured instead reports the wrong dirty rectangles."""
        self.close()
        self._framer.forget()
        begun = {each: self._streams.enter_context(closing(Latest())) for each in subjects}
        for subject, latest in begun.items():
            self._streams.callback(kit.Stream(subject, latest, pointer=pointer).stop)
        if not all(_await_any([latest], _FIRST_FRAME_S) for latest in begun.values()):
            raise Hidden("macOS sends no picture")
        self._latest, self.size = begun, bounds(each.place for each in subjects).size


def _await_any(wakers: Sequence[Halt | Latest], seconds: float) -> bool:
    with selectors.DefaultSelector() as waiting:
        for each in wakers:
            waiting.register(each, selectors.EVENT_READ)
        return bool(waiting.select(seconds))


def _joined(frames: _Placed, band: Rect) -> Pixels:
    """Black where there is no display."""
    if len(frames) == 1:
        return frames[0][1].grab(band)
    pixels = np.zeros((band.height, band.width, 4), np.uint8)
    for place, frame in frames:
        if seen := place.overlap(band):
            part_of(pixels, band, seen)[:] = frame.grab(seen.moved(-place.left, -place.top))
    return pixels
