"""The screens of Windows, and all of a Mac's at once."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from mss import MSS, ScreenShotError

from gapreel.capture.desktop.filming import Camera, Hidden
from gapreel.capture.desktop.framing import ARROW, Pointer, Rect
from gapreel.capture.desktop.macos import permission
from gapreel.capture.desktop.monitors import Layout, Monitor
from gapreel.capture.desktop.polled_screen import PolledScreen
from gapreel.capture.desktop.targets import DesktopTarget, unavailable
from gapreel.media.picture import Pixels

_CORE_FOUNDATION = "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation"

FindPointer = Callable[[], Pointer | None]


def list_screens() -> list[DesktopTarget]:
    with closing(_open_desk()) as desk:
        return desk.layout().targets()


def open_screen(ref: str | None) -> Camera:
    with ExitStack() as on_failure:
        screen = PolledScreen(on_failure.enter_context(closing(_open_desk())), ref)
        on_failure.pop_all()
        return screen


class NativeDesk:
    def __init__(self, find_pointer: FindPointer) -> None:
        self.pointer = find_pointer
        self._grabber = MSS()

    def layout(self) -> Layout:
        try:
            # An MSS remembers its first answer for good.
            with MSS() as fresh:
                whole, *found = fresh.monitors
        except ScreenShotError as error:
            raise Hidden("the monitors could not be listed") from error
        if not found:
            raise Hidden("no monitor is on")
        # Both systems put the primary monitor's corner at the origin.
        rects = sorted(map(_rect, found), key=lambda rect: (rect.left, rect.top) != (0, 0))
        return Layout(_rect(whole), [Monitor(f"Display {n}", r) for n, r in enumerate(rects, 1)])

    def grab(self, rect: Rect) -> Pixels:
        """mss makes a new buffer for every grab, so the array can be handed on without a copy."""
        try:
            shot = self._grabber.grab(rect._asdict())
        except ScreenShotError as error:
            raise Hidden("the screen could not be read") from error
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)

    def hang_up(self) -> None:
        """These calls go through no socket that could be closed."""

    def close(self) -> None:
        self._grabber.close()


def _open_desk() -> NativeDesk:
    find_pointer = _prepare_macos() if sys.platform == "darwin" else _windows_pointer
    try:
        with ExitStack() as on_failure:
            desk = on_failure.enter_context(closing(NativeDesk(find_pointer)))
            # A Windows service, or a login over SSH, lists a monitor that it cannot read.
            desk.grab(desk.layout().area(None)._replace(width=2, height=2))
            on_failure.pop_all()
            return desk
    except (Hidden, ScreenShotError) as error:
        raise unavailable(
            f"The screen cannot be filmed: {error}.",
            "Start the daemon from an unlocked desktop session, or film the terminal instead.",
        ) from error


def _rect(monitor: Mapping[str, Any]) -> Rect:
    return Rect(*(monitor[side] for side in Rect._fields))


class _CGPoint(ctypes.Structure):
    _fields_ = (("x", ctypes.c_double), ("y", ctypes.c_double))


def _prepare_macos() -> FindPointer:
    graphics, foundation = ctypes.CDLL(permission.CORE_GRAPHICS), ctypes.CDLL(_CORE_FOUNDATION)
    permission.require()  # Without it a grab still succeeds, and shows the wallpaper alone.
    graphics.CGEventCreate.argtypes = [ctypes.c_void_p]
    graphics.CGEventCreate.restype = ctypes.c_void_p
    graphics.CGEventGetLocation.argtypes = [ctypes.c_void_p]
    graphics.CGEventGetLocation.restype = _CGPoint
    foundation.CFRelease.argtypes = [ctypes.c_void_p]
    foundation.CFRelease.restype = None

    def find_pointer() -> Pointer | None:
        event = graphics.CGEventCreate(None)
        if not event:
            return None
        point = graphics.CGEventGetLocation(event)
        foundation.CFRelease(event)
        return Pointer(ARROW, round(point.x), round(point.y))

    return find_pointer


def _windows_pointer() -> Pointer | None:
    if sys.platform == "win32":
        point = (ctypes.c_long * 2)()
        if ctypes.windll.user32.GetCursorPos(point):
            return Pointer(ARROW, point[0], point[1])
    return None
