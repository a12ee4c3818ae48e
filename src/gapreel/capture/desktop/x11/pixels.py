"""Reading pixels from the X server, through shared memory where the two are on one machine."""

from __future__ import annotations

import ctypes
import mmap
import os
import weakref

import numpy as np

from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.xcb import XError
from gapreel.media.picture import Pixels

_MOST_SEGMENTS = 3
"""Two pictures may be with the encoder while the next is taken."""
_CLOSE_ON_EXEC = 1


class _Segment:
    """Memory that the server draws into. A picture is lent it, and so is never copied."""

    def __init__(self, x: Connection, length: int) -> None:
        # Not every build of Python has `os.memfd_create`.
        fd = ctypes.CDLL(None).memfd_create(b"gapreel", _CLOSE_ON_EXEC)
        try:
            os.ftruncate(fd, length)
            self.memory = mmap.mmap(fd, length)
            self.id = x.new_id()
            x.tell(p.ATTACH_MEMORY, self.id, fds=[os.dup(fd)])
        finally:
            os.close(fd)
        self._lent: weakref.ref[Pixels] | None = None

    @property
    def is_free(self) -> bool:
        return not self._lent or self._lent() is None

    def lend(self, length: int) -> Pixels:
        """Every view of this array keeps it alive."""
        data = np.frombuffer(self.memory, np.uint8, length)
        self._lent = weakref.ref(data)
        return data


class PixelReader:
    def __init__(self, x: Connection) -> None:
        self._x = x
        self._segments: list[_Segment] = []
        self._can_share = x.is_local and x.has(p.SHM)

    def read(self, drawable: int, rect: Rect) -> Pixels:
        """Pixels to keep. Raises `XError` if the drawable is gone, or does not hold `rect`."""
        shape, wanted = (rect.height, rect.width, 4), (drawable, *rect, p.ALL_PLANES)
        length, was_refused = rect.height * rect.width * 4, False
        try:
            if self._can_share and (segment := self._free_segment(length)):
                self._x.ask(p.GET_SHARED_IMAGE, *wanted, p.Z_PIXMAP, segment.id, 0)
                return segment.lend(length).reshape(shape)
        except (XError, OSError):
            was_refused = True
        pixels = np.frombuffer(self._x.ask(p.GET_IMAGE, *wanted).rest, np.uint8).reshape(shape)
        if was_refused:  # So it was the memory, which a forwarded socket cannot carry.
            self._can_share = False
        return pixels

    def close(self) -> None:
        self._segments.clear()

    def _free_segment(self, length: int) -> _Segment | None:
        for segment in [each for each in self._segments if each.is_free]:
            if len(segment.memory) >= length:
                return segment
            self._segments.remove(segment)
            self._x.tell(p.DETACH_MEMORY, segment.id)
        if len(self._segments) == _MOST_SEGMENTS:
            return None
        self._segments.append(_Segment(self._x, length))
        return self._segments[-1]
