"""Films whatever a subject is at the moment, with one stream for each size that it takes."""

from __future__ import annotations

import select
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from gapreel.capture.desktop.filming import Halt, Hidden
from gapreel.capture.desktop.framing import Framer, Rect, TakesBands
from gapreel.capture.desktop.macos import kit
from gapreel.capture.desktop.macos.frames import Latest
from gapreel.media.picture import Picture, Pixels

# Nothing tells a process without a run loop that a window was resized, closed or raised.
LOOK_S = 0.5
# Apple does not promise that dirty rectangles cover the frames which it skipped.
WHOLE_S = 1.0
_FIRST_FRAME_S = 2.0


class StreamCamera:
    def __init__(self, find: Callable[[], kit.Subject]) -> None:
        """`find` gives what to film, or raises `Hidden` or `Gone`."""
        self.size = find().size
        self._find = find
        self._subject: kit.Subject | None = None
        self._latest: Latest | None = None
        self._stream = ExitStack()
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
            frame, changed = self._latest.take()
        except Hidden:
            self._framer.forget()
            raise
        if not frame:
            return None
        self._is_patched |= changed is not None
        if self._is_patched and time.monotonic() >= self._whole_at:
            self._framer.forget()
        area = Rect(0, 0, *frame.size)
        picture = self._framer.frame(area, changed or range(0), None, frame.grab, takes_bands)
        if picture and picture.top is None:
            self._is_patched, self._whole_at = False, time.monotonic() + WHOLE_S
        return picture

    def still(self) -> Pixels:
        frame, _ = self._begin(self._find(), pointer=False).take()
        assert frame
        return frame.grab(Rect(0, 0, *frame.size))

    def wait(self, halt: Halt) -> None:
        wakers = [each.fileno() for each in (halt, self._latest) if each]
        select.select(wakers, [], [], max(0.0, self._look_at - time.monotonic()))
        if halt.is_set():
            self._whole_at = 0.0

    def hang_up(self) -> None:
        """Every call has a time limit of its own."""

    def close(self) -> None:
        self._subject = self._latest = None
        self._stream.close()

    def _look(self) -> None:
        if self._latest and self._latest.has_ended:
            try:
                self._latest.take()  # Raises `Gone` if the user ended it, and so it stays ended.
            except Hidden:
                self.close()
        try:
            if (subject := self._find()) != self._subject:
                self._begin(subject, pointer=True)
        except Hidden as reason:
            self.close()
            self._hidden = str(reason)
        self._look_at = time.monotonic() + LOOK_S

    def _begin(self, subject: kit.Subject, *, pointer: bool) -> Latest:
        """A stream that is reconfigured instead reports the wrong dirty rectangles."""
        self.close()
        self._framer.forget()
        latest = self._stream.enter_context(closing(Latest()))
        self._stream.callback(kit.Stream(subject, latest, pointer=pointer).stop)
        if not select.select([latest], [], [], _FIRST_FRAME_S)[0]:
            raise Hidden("macOS sends no picture")
        self._subject, self._latest, self.size = subject, latest, subject.size
        return latest
