"""Which window a ref means, and that window as a desk that can be polled like a screen."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial

assert sys.platform == "win32"

from gapreel.capture.desktop.filming import Camera, Gone, Hidden
from gapreel.capture.desktop.framing import ARROW, Pointer, Rect
from gapreel.capture.desktop.monitors import Layout, Monitor
from gapreel.capture.desktop.polled_screen import PolledScreen
from gapreel.capture.desktop.targets import (
    DesktopTarget,
    not_found,
    unavailable,
    window_id,
    with_apps,
)
from gapreel.capture.desktop.win32 import kit, screens
from gapreel.media.picture import Pixels

Find = Callable[[], int]


def list_targets() -> list[DesktopTarget]:
    monitors = screens.list_screens()
    kit.use_real_pixels()
    windows = [
        DesktopTarget("window", f"{w.id:#x}", w.title, *w.size, w.app or None)
        for w in kit.windows()
    ]
    return [*monitors, *with_apps(windows)]


def open_camera(kind: str, ref: str | None) -> Camera:
    if kind == "screen":
        return screens.open_screen(ref)
    kit.use_real_pixels()
    try:
        return PolledScreen(_WindowDesk(_window(ref) if kind == "window" else _app(ref)), None)
    except (Hidden, Gone) as reason:
        raise unavailable(f"There is no picture: {reason}.", "Bring it back first.") from None


def _window(ref: str | None) -> Find:
    wanted = window_id(ref) if ref else kit.active()
    if not kit.exists(wanted):
        raise not_found("window", ref, [f"{each.id:#x} ({each.app})" for each in kit.windows()])

    def find() -> int:
        if not kit.exists(wanted):
            raise Gone("the window was closed")
        if not kit.is_in_view(wanted):
            raise Hidden("the window was minimised or left on another desktop")
        return wanted

    return find


def _app(ref: str | None) -> Find:
    shown = kit.windows()
    active = (each.app for each in shown if each.id == kit.active())
    wanted = ref.lower().removesuffix(".exe") if ref else next(active, "")
    if wanted not in (names := list(dict.fromkeys(each.app for each in shown if each.app))):
        raise not_found("app", ref, names)
    return partial(_topmost_of, wanted)


def _topmost_of(app: str) -> int:
    for window in kit.windows():
        if window.app == app:
            return window.id
    raise Hidden("the app has no window left on screen")


class _WindowDesk:
    """Its one monitor is the window, at whatever size that has when it is grabbed."""

    def __init__(self, find: Find) -> None:
        self._find = find
        self._window = find()
        height, width, _ = kit.picture(self._window).shape
        self._area = Rect(0, 0, width, height)

    def layout(self) -> Layout:
        return Layout(self._area, [Monitor("window", self._area)])

    def grab(self, rect: Rect) -> Pixels:
        self._window = self._find()
        pixels = kit.picture(self._window)
        self._area = Rect(0, 0, pixels.shape[1], pixels.shape[0])
        return pixels

    def pointer(self) -> Pointer | None:
        tip = kit.pointer_in(self._window)
        return tip and Pointer(ARROW, *tip)

    def hang_up(self) -> None:
        """A call to a window cannot be broken off."""

    def close(self) -> None:
        """Nothing is held between pictures."""
