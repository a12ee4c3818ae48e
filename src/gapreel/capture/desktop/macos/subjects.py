"""What there is to film on a Mac, and which of it a ref means."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from gapreel.capture.desktop import native
from gapreel.capture.desktop.filming import Camera, Gone, Hidden
from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.macos import kit, permission
from gapreel.capture.desktop.macos.camera import StreamCamera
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

Find = Callable[[], kit.Subject]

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
    if kind == "screen" and ref and ref.casefold() == ALL:
        return native.open_screen(ref)  # A stream shows one display.
    try:
        return StreamCamera({"screen": _screen, "window": _window, "app": _app}[kind](ref))
    except (Hidden, Gone) as reason:
        raise unavailable(f"There is no picture: {reason}.", "Bring it back first.") from None


def _screen(ref: str | None) -> Find:
    displays = _displays()
    layout = _layout(displays)
    name = layout.name_of(ref)
    names = [monitor.name for monitor in layout.monitors]
    wanted = displays[names.index(name)].id if name else None

    def find() -> kit.Subject:
        for display in kit.displays():
            if wanted in (None, display.id):
                return kit.Subject(False, display.id, _pixels(display.rect, display.scale))
        raise Hidden("the monitor is asleep or was disconnected")

    return find


def _window(ref: str | None) -> Find:
    shown = _ordinary()
    wanted = window_id(ref) if ref else next((each.id for each in shown), None)
    if all(each.id != wanted for each in kit.windows(on_screen=False)):
        raise not_found("window", ref, [f"{each.id:#x} ({each.app})" for each in shown])

    def find() -> kit.Subject:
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


def _topmost_of(app: str) -> kit.Subject:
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
    """All monitors together are measured in points, which is how they are filmed."""
    rects = [display.rect for display in displays]
    width = max(r.left + r.width for r in rects) - min(r.left for r in rects)
    height = max(r.top + r.height for r in rects) - min(r.top for r in rects)
    monitors = [
        Monitor(f"Display {number}", Rect(0, 0, *_pixels(display.rect, display.scale)))
        for number, display in enumerate(displays, 1)
    ]
    return Layout(Rect(0, 0, width, height), monitors)


def _subject(window: kit.Window) -> kit.Subject:
    return kit.Subject(True, window.id, _size_of(window, kit.displays()))


def _size_of(window: kit.Window, displays: Sequence[kit.Display]) -> Size:
    """macOS draws a window for the display that holds most of it."""

    def share(display: kit.Display) -> int:
        part = display.rect.overlap(window.rect)
        return part.width * part.height if part else 0

    return _pixels(window.rect, max(displays, key=share).scale if displays else 1)


def _pixels(points: Rect, scale: float) -> Size:
    """What the video cannot hold is scaled down by the system, at no cost to us."""
    width, height = max(points.width, 2), max(points.height, 2)
    scale = min(scale, LARGEST.width / width, LARGEST.height / height)
    return Size(round(width * scale), round(height * scale))
