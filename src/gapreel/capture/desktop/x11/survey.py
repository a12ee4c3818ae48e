"""Everything on an X display that can be filmed."""

from __future__ import annotations

from contextlib import closing

from gapreel.capture.desktop.targets import Desktop, DesktopTarget, with_apps
from gapreel.capture.desktop.x11 import windows
from gapreel.capture.desktop.x11.connection import connected
from gapreel.capture.desktop.x11.desk import read_layout


def list_targets(desktop: Desktop) -> list[DesktopTarget]:
    with connected(desktop) as x, closing(x):
        screens = read_layout(x).targets()
        shown = [
            DesktopTarget("window", f"{w.id:#x}", windows.title(x, w.id), *w.size, w.app)
            for w in windows.on_screen(x)
        ]
    return [*screens, *with_apps(shown)]
