"""The `screen`, `window` and `app` sources.

Each platform's code is imported on first use, because it loads libraries that others lack.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from gapreel.capture.desktop.deadline import within_deadline
from gapreel.capture.desktop.targets import Desktop, DesktopTarget, unavailable
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.capture.desktop.filming import Camera
    from gapreel.capture.source import Source
    from gapreel.media.picture import Pixels

__all__ = ["Desktop", "DesktopTarget", "check_screen", "list_targets", "open_source", "take_still"]

_WITHOUT_X11 = ("darwin", "win32")


def list_targets(desktop: Desktop) -> list[DesktopTarget]:
    """Screens, the primary first; then windows and apps, the topmost first."""
    if sys.platform == "darwin":
        from gapreel.capture.desktop.macos import subjects

        return within_deadline(subjects.list_targets)
    if sys.platform in _WITHOUT_X11:
        from gapreel.capture.desktop import native

        return within_deadline(native.list_screens)
    _require_x11(desktop)
    from gapreel.capture.desktop.x11 import survey

    return within_deadline(lambda: survey.list_targets(desktop))


def check_screen(desktop: Desktop) -> None:
    """Raise `capture_unavailable` unless the screen can be filmed."""
    if sys.platform == "darwin":
        from gapreel.capture.desktop.macos import permission

        permission.require()  # Opening a camera would make macOS ask.
        return
    open_camera = _camera_opener("screen", desktop)
    within_deadline(lambda: open_camera(None).close())


def open_source(kind: str, ref: str | None, desktop: Desktop) -> Source:
    """With no `ref`: the primary screen, the active window, or the active window's app."""
    open_camera = _camera_opener(kind, desktop)
    from gapreel.capture.desktop.filming import Filming

    return Filming(lambda: open_camera(ref))


def take_still(kind: str, ref: str | None, desktop: Desktop) -> Pixels:
    """One picture of what `open_source` would film, without the pointer."""
    open_camera = _camera_opener(kind, desktop)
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


def _camera_opener(kind: str, desktop: Desktop) -> Callable[[str | None], Camera]:
    if kind not in ("screen", "window", "app"):
        raise GapreelError(
            "invalid_request", f"A desktop has no {kind!r} to film.", "Use screen, window or app."
        )
    if sys.platform == "darwin":
        from gapreel.capture.desktop.macos import subjects

        return lambda ref: subjects.open_camera(kind, ref)
    if sys.platform in _WITHOUT_X11:
        if kind != "screen":
            raise unavailable(
                f"Filming one {kind} does not work on Windows.", "Film the screen instead."
            )
        from gapreel.capture.desktop import native

        return native.open_screen
    _require_x11(desktop)
    from gapreel.capture.desktop import screen, window
    from gapreel.capture.desktop.x11.connection import connected

    openers = {"screen": screen.open_screen, "window": window.open_window, "app": window.open_app}

    def open_camera(ref: str | None) -> Camera:
        with connected(desktop) as x:
            return openers[kind](x, ref)

    return open_camera


def _require_x11(desktop: Desktop) -> None:
    if desktop.wayland:
        raise unavailable(
            "This is a Wayland session, whose screen and windows Gapreel cannot film.",
            "Film the terminal instead, or use an X11 session. For Xvfb, unset WAYLAND_DISPLAY.",
        )
    if not desktop.display:
        raise unavailable(
            "There is no display: DISPLAY is not set.",
            "Film the terminal instead, or set DISPLAY, for example by running under xvfb-run.",
        )
    try:
        import xcffib  # noqa: F401
    except (ImportError, OSError) as error:
        raise unavailable(
            f"The X11 client library cannot be loaded ({error}).",
            "Install libxcb (on Debian, libxcb1) and xcffib, or film the terminal instead.",
        ) from error
