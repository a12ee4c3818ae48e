"""The pointer, which X leaves out of grabs and out of damage."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gapreel.capture.desktop.filming import Halt
from gapreel.capture.desktop.framing import ARROW, Pointer, PointerShape
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.xcb import XError
from gapreel.capture.source import FRAME_INTERVAL_S

# A warp, which is how xdotool moves the pointer, raises no raw event. Asking for ordinary motion
# events instead would take them away from other programs, so the position is checked on a timer.
_CHECK_EVERY_S = 0.25
_CLOSE_WATCH_S = 0.5
_SHOWN_CURSOR, _MASTER_DEVICES, _RAW_MOTION = 1, 1, 1 << 17


class _Place(NamedTuple):
    x: int
    y: int
    top_level: int


class PointerTracker:
    def __init__(self, x: Connection) -> None:
        self._x = x
        self._shape: PointerShape | None = None
        self._place: _Place | None = None
        self._moved_at = -_CLOSE_WATCH_S
        if x.has(p.FIXES):
            x.tell(p.SELECT_CURSOR_INPUT, x.root, _SHOWN_CURSOR)

    def wake_on_motion(self) -> None:
        if self._x.has(p.INPUT):
            self._x.tell(p.SELECT_INPUT_EVENTS, self._x.root, 1, _MASTER_DEVICES, 1, _RAW_MOTION)

    def notice(self, events: Sequence[p.Event]) -> None:
        if any(event.kind is p.Kind.CURSOR for event in events):
            self._shape = None

    def pointer(self, over: int | None = None) -> Pointer | None:
        """In root coordinates. None if it is not `over` that child of the root."""
        place = self._look()
        if place is None or over not in (None, place.top_level):
            return None
        self._shape = self._shape or self._read_shape()
        return Pointer(self._shape, place.x, place.y)

    def wait(self, halt: Halt) -> None:
        """Sleep until there is an event of any kind, or the pointer is somewhere else."""
        seen = self._place
        pause_s = 0.0 if self._moving() else _CHECK_EVERY_S
        while not self._x.wait_for_events(halt, pause_s) and self._look() == seen:
            pause_s = FRAME_INTERVAL_S if self._moving() else _CHECK_EVERY_S

    def _moving(self) -> bool:
        return time.monotonic() - self._moved_at < _CLOSE_WATCH_S

    def _look(self) -> _Place | None:
        reply = self._x.ask(p.QUERY_POINTER, self._x.root)
        place = _Place(reply.x, reply.y, reply.child) if reply.same_screen else None
        if place != self._place:
            self._place, self._moved_at = place, time.monotonic()
        return place

    def _read_shape(self) -> PointerShape:
        if not self._x.has(p.FIXES):
            return ARROW
        try:
            image = self._x.ask(p.GET_CURSOR_IMAGE)
        except XError:
            # The server withholds a shape whose maker has disconnected.
            return ARROW
        pixels = np.frombuffer(image.rest, np.uint8).reshape(image.height, image.width, 4)
        return PointerShape(pixels, image.tip_x, image.tip_y)
