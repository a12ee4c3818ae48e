"""A window's own pixels, kept off screen by Composite, where nothing covers them."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11 import windows
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.damage import Damage
from gapreel.capture.desktop.x11.pixels import PixelReader
from gapreel.capture.desktop.x11.xcb import XError
from gapreel.media.picture import Pixels, Size

_GREY = 0xFF808080
_REPAINT_S = 0.15
_DRAWN_ON, _AS_ITS_PARENT = 1, 0
_COLOUR_AND_UNMANAGED = 1 << 1 | 1 << 9


class Backing:
    """Good until the window is resized or unmapped, when the server gives it a new pixmap.

    The server fills each new pixmap from the screen, covering windows included, and programs
    with no background colour (browsers, GTK, Qt) leave that there until they next paint. So the
    covered parts are wiped, and the program gets a moment to paint, before anything is read.
    Wiping the rest too would make the window flash on the user's screen.
    """

    def __init__(self, x: Connection, reader: PixelReader, window: int) -> None:
        self._x, self._reader = x, reader
        self.window = window
        self.settled = False
        with ExitStack() as held:
            self._lineage = list(self._watch_lineage())
            self.top_level = self._lineage[-1]
            x.tell(p.REDIRECT_WINDOW, window)
            held.callback(x.tell, p.UNREDIRECT_WINDOW, window)
            self._pixmap = x.new_id()
            x.tell(p.NAME_WINDOW_PIXMAP, window, self._pixmap)
            held.callback(x.tell, p.FREE_PIXMAP, self._pixmap)
            self._border = x.ask(p.GET_GEOMETRY, window).border
            outer = x.ask(p.GET_GEOMETRY, self._pixmap)
            self.size = Size(outer.width - 2 * self._border, outer.height - 2 * self._border)
            self.damage = Damage(x, window)
            held.callback(self.damage.release)
            self._wipe_unseen_parts()
            time.sleep(_REPAINT_S)
            self.release = held.pop_all().close

    def outdated_by(self, event: p.Event) -> bool:
        if event.kind is p.Kind.CONFIGURE and event.window == self.window:
            return not event.is_from_a_client and event.shape != (*self.size, self._border)
        return event.kind in windows.REMAPPING and event.window in self._lineage

    def grab(self, rect: Rect) -> Pixels:
        return self._reader.read(self._pixmap, rect.moved(self._border, self._border))

    def _watch_lineage(self) -> Iterator[int]:
        """A window manager may hide a window by unmapping only the frame around it."""
        window = self.window
        while parent := self._x.ask(p.QUERY_TREE, window).parent:
            windows.watch(self._x, window)
            yield window
            window = parent

    def _wipe_unseen_parts(self) -> None:
        """Show a grey child there for an instant: its going asks the program to paint."""
        x = self._x
        left, top = windows.position(x, self.window)
        area = Rect(left, top, *self.size)
        parts = [part for rect in self._unseen() if (part := rect.overlap(area))]
        for part in parts:
            wiper = x.new_id()
            place = (wiper, self.window, *part.moved(-left, -top), 0)
            x.tell(
                p.CREATE_WINDOW, *place, _DRAWN_ON, _AS_ITS_PARENT, _COLOUR_AND_UNMANAGED, _GREY, 1
            )
            x.tell(p.MAP_WINDOW, wiper)
            x.tell(p.DESTROY_WINDOW, wiper)
        x.catch_up()

    def _unseen(self) -> Iterator[Rect]:
        """Beyond the screen's edges, where a new pixmap holds old memory, and under others."""
        x, far = self._x, 2**16
        root = x.ask(p.GET_GEOMETRY, x.root)
        yield Rect(-far, -far, far, 3 * far)
        yield Rect(-far, -far, 3 * far, far)
        yield Rect(root.width, -far, far, 3 * far)
        yield Rect(-far, root.height, 3 * far, far)
        for sibling in reversed(windows.children(x, x.root)):
            if sibling == self.top_level:
                return
            with suppress(XError):
                state = x.ask(p.GET_WINDOW_ATTRIBUTES, sibling).map_state
                box = x.ask(p.GET_GEOMETRY, sibling)
                if state == p.VIEWABLE and box.depth:
                    edges = 2 * box.border
                    yield Rect(box.x, box.y, box.width + edges, box.height + edges)
