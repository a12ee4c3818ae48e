"""The monitors, pixels and pointer of an X screen."""

from __future__ import annotations

from contextlib import suppress

from mss import MSS, ScreenShotError

from gapreel.capture.desktop.filming import Hidden
from gapreel.capture.desktop.framing import Pointer, Rect
from gapreel.capture.desktop.monitors import GRAB_ERRORS, Layout, Monitor, grab
from gapreel.capture.desktop.targets import unavailable
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.credentials import connect_as
from gapreel.capture.desktop.x11.pointer import PointerTracker
from gapreel.media.picture import Pixels


def read_layout(x: Connection) -> Layout:
    root = x.core.GetGeometry(x.root).reply()
    whole = Rect(0, 0, root.width, root.height)
    found = x.randr.GetMonitors(x.root, True).reply().monitors if x.randr else []
    monitors = [
        Monitor(x.core.GetAtomName(each.name).reply().name.to_string(), rect)
        for each in sorted(found, key=lambda each: not each.primary)
        if (rect := whole.overlap(Rect(each.x, each.y, each.width, each.height)))
    ]
    return Layout(whole, monitors or [Monitor("screen", whole)])


class XDesk:
    def __init__(self, x: Connection) -> None:
        self._x = x
        self.tracker = PointerTracker(x)
        try:
            self._grabber = self._new_grabber()
        except GRAB_ERRORS as error:
            raise unavailable(
                f"The screen cannot be grabbed: {error}.",
                "Check that libxcb's parts are installed (on Debian: libxcb-randr0 libxcb-render0 "
                "libxcb-shm0 libxcb-xfixes0), or film the terminal instead.",
            ) from error

    def layout(self) -> Layout:
        return read_layout(self._x)

    def events(self) -> list[object]:
        events = self._x.events()
        self.tracker.notice(events)
        return events

    def pointer(self) -> Pointer | None:
        self.events()
        return self.tracker.pointer()

    def grab(self, rect: Rect) -> Pixels:
        with suppress(Hidden):
            return grab(self._grabber, rect)
        # mss sizes its buffer when it connects, so a screen that has grown needs a new one.
        # Asking first shows that this is still the same server, and not a later one in its place.
        if self.layout().whole.overlap(rect) != rect:
            raise Hidden("the screen changed size")
        try:
            fresh = self._new_grabber()
        except GRAB_ERRORS as error:
            raise Hidden("the screen could not be read") from error
        self._close_grabber()
        self._grabber = fresh
        return grab(fresh, rect)

    def hang_up(self) -> None:
        self._x.hang_up()

    def close(self) -> None:
        self._close_grabber()
        self._x.close()

    def _new_grabber(self) -> MSS:
        desktop = self._x.desktop
        return connect_as(desktop, lambda: MSS(display=desktop.display))

    def _close_grabber(self) -> None:
        # It complains of a dead server, after it has let go of everything.
        with suppress(ScreenShotError):
            self._grabber.close()
