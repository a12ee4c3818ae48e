"""Which rows of a window have been drawn on."""

from __future__ import annotations

import struct

from gapreel.capture.desktop.framing import Rect, spanning
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.connection import Connection

_UNLESS_ALREADY_DAMAGED = 3


class Damage:
    """Sends one event when drawing begins, and no more until it is taken."""

    def __init__(self, x: Connection, window: int) -> None:
        self._x = x
        self._id, self._region = x.new_id(), x.new_id()
        x.tell(p.CREATE_DAMAGE, self._id, window, _UNLESS_ALREADY_DAMAGED)
        x.tell(p.CREATE_REGION, self._region)

    def take_rows(self, area: Rect) -> range:
        """Call it before grabbing, so that whatever is drawn too late for the grab counts anew."""
        self._x.tell(p.SUBTRACT_DAMAGE, self._id, 0, self._region)
        rects = self._x.ask(p.FETCH_REGION, self._region).rest
        parts = (area.overlap(Rect(*rect)) for rect in struct.iter_unpack("=hhHH", rects))
        return spanning(*(part.rows for part in parts if part))

    def release(self) -> None:
        self._x.tell(p.DESTROY_DAMAGE, self._id)
        self._x.tell(p.DESTROY_REGION, self._region)
