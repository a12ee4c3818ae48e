"""The screens of Windows, through mss."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from mss import MSS, ScreenShotError

from gapreel.capture.desktop.filming import Camera, Hidden
from gapreel.capture.desktop.framing import ARROW, Pointer, Rect
from gapreel.capture.desktop.monitors import Layout, Monitor
from gapreel.capture.desktop.polled_screen import PolledScreen
from gapreel.capture.desktop.targets import DesktopTarget, unavailable
from gapreel.media.picture import Pixels


def list_screens() -> list[DesktopTarget]:
    with closing(_open_desk()) as desk:
        return desk.layout().targets()


def open_screen(ref: str | None) -> Camera:
    with ExitStack() as on_failure:
        screen = PolledScreen(on_failure.enter_context(closing(_open_desk())), ref)
        on_failure.pop_all()
        return screen


class _Desk:
    def __init__(self) -> None:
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
        # Windows puts the primary monitor's corner at the origin.
        rects = sorted(map(_rect, found), key=lambda rect: (rect.left, rect.top) != (0, 0))
        return Layout(_rect(whole), [Monitor(f"Display {n}", r) for n, r in enumerate(rects, 1)])

    def grab(self, rect: Rect) -> Pixels:
        """mss makes a new buffer for every grab, so the array can be handed on without a copy."""
        try:
            shot = self._grabber.grab(rect._asdict())
        except ScreenShotError as error:
            raise Hidden("the screen could not be read") from error
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)

    def pointer(self) -> Pointer | None:
        if sys.platform == "win32":
            point = (ctypes.c_long * 2)()
            if ctypes.windll.user32.GetCursorPos(point):
                return Pointer(ARROW, point[0], point[1])
        return None

    def hang_up(self) -> None:
        """These calls go through no socket that could be closed."""

    def close(self) -> None:
        self._grabber.close()


def _open_desk() -> _Desk:
    try:
        with ExitStack() as on_failure:
            desk = on_failure.enter_context(closing(_Desk()))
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
