"""The monitors, pixels and pointer of an X screen."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from gapreel.capture.desktop.filming import Hidden
from gapreel.capture.desktop.framing import Pointer, Rect
from gapreel.capture.desktop.monitors import Layout, Monitor
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.pixels import PixelReader
from gapreel.capture.desktop.x11.pointer import PointerTracker
from gapreel.capture.desktop.x11.xcb import XError
from gapreel.media.picture import Pixels

_MONITOR = struct.Struct("=I?xH hhHH 8x")


def read_layout(x: Connection) -> Layout:
    root = x.ask(p.GET_GEOMETRY, x.root)
    whole = Rect(0, 0, root.width, root.height)
    found = sorted(_monitors(x), key=lambda each: not each[0]) if x.has(p.RANDR) else []
    monitors = [Monitor(name, seen) for _, name, rect in found if (seen := whole.overlap(rect))]
    return Layout(whole, monitors or [Monitor("screen", whole)])


def _monitors(x: Connection) -> Iterator[tuple[bool, str, Rect]]:
    """Whether each is the primary one, its name, and its place."""
    found, at = x.ask(p.GET_MONITORS, x.root, True), 0
    for _ in range(found.count):
        atom, is_primary, outputs, *rect = _MONITOR.unpack_from(found.rest, at)
        at += _MONITOR.size + 4 * outputs
        name = x.ask(p.GET_ATOM_NAME, atom)
        yield is_primary, str(name.rest[: name.length], "latin-1"), Rect(*rect)


class XDesk:
    def __init__(self, x: Connection) -> None:
        self._x = x
        self.tracker = PointerTracker(x)
        self._reader = PixelReader(x)

    def layout(self) -> Layout:
        return read_layout(self._x)

    def events(self) -> list[p.Event]:
        events = self._x.events()
        self.tracker.notice(events)
        return events

    def pointer(self) -> Pointer | None:
        self.events()
        return self.tracker.pointer()

    def grab(self, rect: Rect) -> Pixels:
        try:
            return self._reader.read(self._x.root, rect)
        except XError:
            raise Hidden("the screen changed size") from None

    def hang_up(self) -> None:
        self._x.hang_up()

    def close(self) -> None:
        self._reader.close()
        self._x.close()
