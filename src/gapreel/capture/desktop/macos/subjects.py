"""What there is to film on a Mac, and which of it a ref means."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gapreel.capture.desktop.filming import Camera, Gone, Hidden
from gapreel.capture.desktop.framing import Rect, bounds
from gapreel.capture.desktop.macos import kit, permission
from gapreel.capture.desktop.macos.camera import Find, StreamCamera
from gapreel.capture.desktop.monitors import ALL, Layout, Monitor
from gapreel.capture.desktop.targets import (
    DesktopTarget,
    not_found,
    unavailable,
    window_id,
    with_apps,
)
from gapreel.media.canvas import LARGEST
from gapreel.media.picture import Size

# Apps keep slivers of windows, such as a browser's bubble for a link's address.
_LEAST_POINTS = 50


def list_targets() -> list[DesktopTarget]:
    permission.require()
    kit.connect()
    displays = _displays()
    windows = [
        DesktopTarget("window", f"{w.id:#x}", w.title, *_size_of(w, displays), w.app or None)
        for w in _ordinary()
    ]
    return [*_layout(displays).targets(), *with_apps(windows)]


def open_camera(kind: str, ref: str | None) -> Camera:
    kit.connect()
    kit.obtain_permission()
    try:
        return StreamCamera({"screen": _screen, "window": _window, "app": _app}[kind](ref))
    except (Hidden, Gone) as reason:
        raise unavailable(f"There is no picture: {reason}.", "Bring it back first.") from None


def _screen(ref: str | None) -> Find:
    displays = _displays()
    layout = _layout(displays)
    name = layout.name_of(ref)
    if name == ALL:
        return _every_screen
    names = [monitor.name for monitor in layout.monitors]
    wanted = displays[names.index(name)].id if name else None

    def find() -> list[kit.Subject]:
        for display in kit.displays():
            if wanted in (None, display.id):
                return _side_by_side([display])
        raise Hidden("the monitor is asleep or was disconnected")

    return find


def _every_screen() -> list[kit.Subject]:
    if not (displays := kit.displays()):
        raise Hidden("no monitor is on")
    return _side_by_side(displays)


def _side_by_side(displays: Sequence[kit.Display]) -> list[kit.Subject]:
    """As they are arranged, at the scale of the finest. Of mirrored ones, the first."""
    whole = bounds(display.rect for display in displays)
    scale = _fitting(whole, max(display.scale for display in displays))
    found: dict[Rect, kit.Subject] = {}
    for display in displays:
        left, top, width, height = display.rect.moved(-whole.left, -whole.top)
        x, y, right, bottom = (round(n * scale) for n in (left, top, left + width, top + height))
        found.setdefault(
            display.rect, kit.Subject(False, display.id, Rect(x, y, right - x, bottom - y))
        )
    return list(found.values())


def _window(ref: str | None) -> Find:
    shown = _ordinary()
    wanted = window_id(ref) if ref else next((each.id for each in shown), None)
    if all(each.id != wanted for each in kit.windows(on_screen=False)):
        raise not_found("window", ref, [f"{each.id:#x} ({each.app})" for each in shown])

    def find() -> list[kit.Subject]:
        for window in kit.windows():
            if window.id == wanted:
                return _subject(window)
        # An app may keep a window that was closed, to show it again.
        if any(each.id == wanted for each in kit.windows(on_screen=False)):
            raise Hidden("the window was minimised, closed or left on another Space")
        raise Gone("the window was closed")

    return find


def _app(ref: str | None) -> Find:
    names = list(dict.fromkeys(each.app for each in _ordinary() if each.app))
    wanted = (ref or next(iter(names), "")).casefold()
    if wanted not in map(str.casefold, names):
        raise not_found("app", ref, names)
    return partial(_topmost_of, wanted)


def _topmost_of(app: str) -> list[kit.Subject]:
    for window in _ordinary():
        if window.app.casefold() == app:
            return _subject(window)
    raise Hidden("the app has no window left on screen")


def _ordinary() -> list[kit.Window]:
    return [w for w in kit.windows() if w.is_ordinary and min(w.rect.size) >= _LEAST_POINTS]


def _displays() -> list[kit.Display]:
    if not (displays := kit.displays()):
        raise unavailable("No monitor is on.", "Wake the Mac, or film the terminal instead.")
    return displays


def _layout(displays: Sequence[kit.Display]) -> Layout:
    def area(shown: Sequence[kit.Display]) -> Rect:
        return bounds(each.place for each in _side_by_side(shown))

    monitors = [Monitor(f"Display {n}", area([each])) for n, each in enumerate(displays, 1)]
    return Layout(area(displays), monitors)


def _subject(window: kit.Window) -> list[kit.Subject]:
    return [kit.Subject(True, window.id, Rect(0, 0, *_size_of(window, kit.displays())))]


def _size_of(window: kit.Window, displays: Sequence[kit.Display]) -> Size:
    """macOS draws a window for the display that holds most of it."""

    def share(display: kit.Display) -> int:
        part = display.rect.overlap(window.rect)
        return part.width * part.height if part else 0

    scale = _fitting(window.rect, max(displays, key=share).scale if displays else 1)
    return Size(*(max(round(side * scale), 2) for side in window.rect.size))


def _fitting(points: Rect, scale: float) -> float:
    """What the video cannot hold is scaled down by the system, at no cost to us."""
    return min(scale, LARGEST.width / max(points.width, 1), LARGEST.height / max(points.height, 1))
