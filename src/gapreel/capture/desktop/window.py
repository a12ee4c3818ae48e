"""The `window` and `app` sources: one X11 window at a time, whatever covers it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from gapreel.capture.desktop.filming import Camera, Gone, Halt, Hidden
from gapreel.capture.desktop.framing import Framer, Pointer, Rect, TakesBands
from gapreel.capture.desktop.targets import not_found, unavailable, window_id
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11 import windows
from gapreel.capture.desktop.x11.backing import Backing
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.pixels import PixelReader
from gapreel.capture.desktop.x11.pointer import PointerTracker
from gapreel.capture.desktop.x11.xcb import XError
from gapreel.media.picture import Picture, Pixels, Size

_ATTEMPTS = 3


def open_window(x: Connection, ref: str | None) -> Camera:
    window = windows.describe(x, window_id(ref)) if ref else windows.active(x)
    if window is None:
        choices = [f"{each.id:#x} ({each.app or 'no class'})" for each in windows.on_screen(x)]
        raise not_found("window", ref, choices)
    if not window.viewable:
        raise unavailable(
            f"Window {window.id:#x} is minimised or on another workspace.", "Bring it back first."
        )
    windows.watch_top_level(x)
    windows.watch(x, window.id)
    closed = partial(Gone, "the window was closed")
    return WindowCamera(x, window.size, partial(windows.describe, x, window.id), closed)


def open_app(x: Connection, ref: str | None) -> Camera:
    """It films whichever of the application's windows is topmost."""
    windows.watch_top_level(x)
    active = None if ref else windows.active(x)
    name = active.app if active else ref
    found = windows.on_screen(x)
    topmost = _topmost(found, name) if name else None
    if not name or not topmost:
        raise not_found("app", ref, list(dict.fromkeys(each.app for each in found if each.app)))
    none_left = partial(Hidden, "the app has no window left on screen")
    return WindowCamera(x, topmost.size, lambda: _topmost(windows.on_screen(x), name), none_left)


def _topmost(found: Sequence[windows.Window], name: str) -> windows.Window | None:
    own = {each.id for each in found if each.app and each.app.casefold() == name.casefold()}
    # A dialog may come from another program, such as a file chooser, and carry that one's class.
    return next((each for each in found if each.id in own or each.dialog_of in own), None)


class WindowCamera:
    def __init__(
        self,
        x: Connection,
        size: Size,
        find: Callable[[], windows.Window | None],
        missing: Callable[[], Hidden | Gone],
    ) -> None:
        """`find` gives the window to film, and is asked again whenever windows are rearranged."""
        if not x.has(p.COMPOSITE, p.DAMAGE, p.FIXES):
            raise unavailable(
                "Filming one window needs the X server's Composite, DAMAGE and XFIXES extensions.",
                "Turn them on, or film the screen instead.",
            )
        self.size = size
        self._x = x
        self._find, self._missing = find, missing
        self._window = find()
        self._backing: Backing | None = None
        self._reader = PixelReader(x)
        self._framer = Framer()
        self._tracker = PointerTracker(x)
        self._tracker.wake_on_motion()

    def take(self, takes_bands: TakesBands) -> Picture | None:
        for _ in range(_ATTEMPTS):
            try:
                if backing := self._settled_backing():
                    return self._frame(backing, takes_bands)
            except XError:
                # The window went away between two requests; the events that say so are next.
                self._let_go()
        if self._backing is None:
            raise Hidden("the window could not be read")
        return None

    def still(self) -> Pixels:
        for _ in range(_ATTEMPTS):
            try:
                if backing := self._settled_backing():
                    return backing.grab(Rect(0, 0, *backing.size))
            except XError:
                self._let_go()
        raise Hidden("the window kept changing")

    def wait(self, halt: Halt) -> None:
        if self._backing is None or self._backing.settled:
            self._tracker.wait(halt)

    def hang_up(self) -> None:
        self._x.hang_up()

    def close(self) -> None:
        self._reader.close()
        self._x.close()

    def _settled_backing(self) -> Backing | None:
        """A new backing is trusted only once no event has outdated it while it was being made."""
        events = self._x.events()
        self._tracker.notice(events)
        if any(map(windows.rearranges, events)):
            self._window = self._find()
        if not (self._window and self._window.viewable):
            self._let_go()
            raise Hidden("the window was minimised or hidden") if self._window else self._missing()
        window, backing = self._window.id, self._backing
        if backing and backing.window == window and not any(map(backing.outdated_by, events)):
            backing.settled = True
            return backing
        # Made before the old one goes, so that a resized window stays redirected throughout.
        fresh = Backing(self._x, self._reader, window)
        self._let_go()
        self._backing = fresh
        return None

    def _frame(self, backing: Backing, takes_bands: TakesBands) -> Picture | None:
        self.size = backing.size
        area = Rect(0, 0, *backing.size)
        changed = backing.damage.take_rows(area)
        return self._framer.frame(area, changed, self._pointer(backing), backing.grab, takes_bands)

    def _pointer(self, backing: Backing) -> Pointer | None:
        pointer = self._tracker.pointer(over=backing.top_level)
        if pointer is None:
            return None
        left, top = windows.position(self._x, backing.window)
        return Pointer(pointer.shape, pointer.x - left, pointer.y - top)

    def _let_go(self) -> None:
        if self._backing:
            self._backing.release()
            self._backing = None
        self._framer.forget()
