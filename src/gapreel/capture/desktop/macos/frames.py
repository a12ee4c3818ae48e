"""What a stream has sent and the camera has yet to take."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gapreel.capture.desktop.filming import Gone, Hidden
from gapreel.capture.desktop.framing import Rect, spanning
from gapreel.media.picture import Pixels, Size


class Frame(NamedTuple):
    size: Size
    grab: Callable[[Rect], Pixels]
    """Copies whole rows out of the system's buffer, which lasts as long as this does."""


class Latest:
    """Written on the stream's queue, which it never holds up. `select` can wait for it."""

    def __init__(self) -> None:
        self.has_ended = False
        self._frame: Frame | None = None
        self._changed: range | None = None
        self._trouble: Hidden | Gone | None = None
        self._lock = threading.Lock()
        self._heard, self._bell = socket.socketpair()
        self._heard.setblocking(False)
        self._bell.setblocking(False)

    def put(self, frame: Frame, changed: range) -> None:
        """The frame before goes back to the system, and its changes count as this one's."""
        with self._lock:
            if not self.has_ended:
                self._frame, self._trouble = frame, None
                self._changed = spanning(self._changed or range(0), changed)
                self._ring()

    def lose(self, trouble: Hidden | Gone, *, for_good: bool = False) -> None:
        with self._lock:
            if not self.has_ended:
                self._trouble, self.has_ended = trouble, for_good
                self._ring()

    def take(self) -> tuple[Frame | None, range | None]:
        """The newest frame, and the rows that have changed; None if no frame has come since."""
        with self._lock:
            with suppress(BlockingIOError):
                self._heard.recv(1 << 16)
            if self._trouble:
                raise self._trouble.with_traceback(None)
            changed, self._changed = self._changed, None
            return self._frame, changed

    def fileno(self) -> int:
        return self._heard.fileno()

    def close(self) -> None:
        with self._lock:
            self._frame, self.has_ended = None, True
            self._heard.close()
            self._bell.close()

    def _ring(self) -> None:
        with suppress(BlockingIOError):
            self._bell.send(b".")


def dirty_rows(rects: Sequence[Rect], size: Size) -> range:
    """All of them, if the rectangles are missing or cannot be meant for a frame of this size."""
    whole = Rect(0, 0, *size)
    filled = [rect for rect in rects if min(rect.size) > 0]
    if not rects or any(rect.overlap(whole) != rect for rect in filled):
        return whole.rows
    return spanning(*(rect.rows for rect in filled))


def copy_rows(buffer: memoryview, row_bytes: int, band: Rect) -> Pixels:
    """A row in the buffer may be longer than its pixels."""
    rows = np.frombuffer(buffer, np.uint8).reshape(-1, row_bytes)
    pixels = rows[band.top : band.top + band.height, : band.width * 4].copy()
    return pixels.reshape(band.height, band.width, 4)
