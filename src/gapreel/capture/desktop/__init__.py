"""The `screen`, `window` and `app` sources.

Each platform's code is imported on first use, because it loads libraries that others lack.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from gapreel.capture.desktop.deadline import within_deadline
from gapreel.capture.desktop.targets import Desktop, DesktopTarget, unavailable
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.capture.desktop.filming import Camera
    from gapreel.capture.source import Source
    from gapreel.media.picture import Pixels
    from gapreel_sdk.home import Home

__all__ = ["Desktop", "DesktopTarget", "check_screen", "list_targets", "open_source", "take_still"]

_WITHOUT_X11 = ("darwin", "win32")


def list_targets(desktop: Desktop) -> list[DesktopTarget]:
    """Screens, the primary first; then windows and apps, the topmost first."""
    if sys.platform == "darwin":
        from gapreel.capture.desktop.macos import subjects

        return within_deadline(subjects.list_targets)
    if sys.platform == "win32":
        from gapreel.capture.desktop.win32 import subjects

        return within_deadline(subjects.list_targets)
    if _is_wayland(desktop):
        check_screen(desktop)
        raise unavailable(
            "A Wayland desktop does not list its screens and windows.",
            "Ask for `screen` or `window`, and the user chooses one in the desktop's dialog.",
        )
    _require_x11(desktop)
    from gapreel.capture.desktop.x11 import survey

    return within_deadline(lambda: survey.list_targets(desktop))


def check_screen(desktop: Desktop, home: Home | None = None) -> str | None:
    """Raise `capture_unavailable` unless the screen can be filmed. Gives what must happen first."""
    if sys.platform == "darwin":
        from gapreel.capture.desktop.macos import permission

        permission.require()  # Opening a camera would make macOS ask.
        return None
    if _is_wayland(desktop):
        from gapreel.capture.desktop.wayland import camera

        return within_deadline(lambda: camera.check("screen", desktop, home))
    open_camera = _camera_opener("screen", desktop)
    within_deadline(lambda: open_camera(None).close())
    return None


def open_source(kind: str, ref: str | None, desktop: Desktop, home: Home | None = None) -> Source:
    """With no `ref`: the primary screen, the active window, or the active window's app.

    On Wayland the user chooses, and `home` keeps their choice.
    """
    open_camera = _shared(kind, ref, desktop, home, pointer=True) or _camera_opener(kind, desktop)
    from gapreel.capture.desktop.filming import Filming

    return Filming(lambda: open_camera(ref))


def take_still(kind: str, ref: str | None, desktop: Desktop, home: Home | None = None) -> Pixels:
    """One picture of what `open_source` would film, without the pointer."""
    open_camera = _shared(kind, ref, desktop, home, pointer=False) or _camera_opener(kind, desktop)
    from gapreel.capture.desktop.filming import Gone, Hidden

    def take() -> Pixels:
        try:
            with closing(open_camera(ref)) as camera:
                return camera.still()
        except (Hidden, Gone) as reason:
            raise unavailable(
                f"There is no picture: {reason}.", "Bring it into view and try again."
            ) from None

    return within_deadline(take)


def _shared(
    kind: str, ref: str | None, desktop: Desktop, home: Home | None, *, pointer: bool
) -> Callable[[str | None], Camera] | None:
    """A Wayland camera is opened here, because the user takes longer than a display may."""
    if not _is_wayland(desktop):
        return None
    from gapreel.capture.desktop.wayland.camera import SharedCamera

    camera = SharedCamera(kind, ref, desktop, home, pointer=pointer)
    return lambda _: camera


def _is_wayland(desktop: Desktop) -> bool:
    """Refuses to guess under `xvfb-run`, whose caller cannot mean to film the real desktop."""
    if sys.platform in _WITHOUT_X11 or not desktop.wayland:
        return False
    if desktop.display and within_deadline(lambda: _has_own_x_server(desktop)):
        raise unavailable(
            f"This is a Wayland session, but {desktop.display} is an X server with a screen of "
            "its own.",
            "To film that, unset WAYLAND_DISPLAY and XDG_SESSION_TYPE. To film the desktop, "
            "unset DISPLAY.",
        )
    return True


def _has_own_x_server(desktop: Desktop) -> bool:
    from gapreel.capture.desktop.filming import Gone
    from gapreel.capture.desktop.x11.connection import connect

    with suppress(OSError, Gone), closing(connect(desktop)) as x:
        return not x.is_xwayland()
    return False


def _camera_opener(kind: str, desktop: Desktop) -> Callable[[str | None], Camera]:
    if kind not in ("screen", "window", "app"):
        raise GapreelError(
            "invalid_request", f"A desktop has no {kind!r} to film.", "Use screen, window or app."
        )
    if sys.platform == "darwin":
        from gapreel.capture.desktop.macos import subjects

        return lambda ref: subjects.open_camera(kind, ref)
    if sys.platform == "win32":
        from gapreel.capture.desktop.win32 import subjects

        return lambda ref: subjects.open_camera(kind, ref)
    _require_x11(desktop)
    from gapreel.capture.desktop import screen, window
    from gapreel.capture.desktop.x11.connection import connected

    openers = {"screen": screen.open_screen, "window": window.open_window, "app": window.open_app}

    def open_camera(ref: str | None) -> Camera:
        with connected(desktop) as x:
            return openers[kind](x, ref)

    return open_camera


def _require_x11(desktop: Desktop) -> None:
    if not desktop.display:
        raise unavailable(
            "There is no display: DISPLAY is not set.",
            "Film the terminal instead, or set DISPLAY, for example by running under xvfb-run.",
        )
    from gapreel.capture.desktop.x11 import xcb

    try:
        xcb.library()
    except OSError as error:
        raise unavailable(
            f"The X11 client library cannot be loaded ({error}).",
            "Install libxcb (on Debian, libxcb1), or film the terminal instead.",
        ) from error
