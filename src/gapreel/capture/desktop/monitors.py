"""The monitors of a desktop, and which of them a ref means."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gapreel.capture.desktop.filming import Hidden
from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.targets import DesktopTarget, not_found

ALL = "all"


class Monitor(NamedTuple):
    name: str
    rect: Rect


class Layout(NamedTuple):
    whole: Rect
    monitors: Sequence[Monitor]
    """The primary first. There is at least one."""

    def targets(self) -> list[DesktopTarget]:
        screens = [(str(n), name, rect) for n, (name, rect) in enumerate(self.monitors, 1)]
        if len(screens) > 1:
            screens.append((ALL, "All monitors", self.whole))
        return [DesktopTarget("screen", ref, name, *rect.size, None) for ref, name, rect in screens]

    def name_of(self, ref: str | None) -> str | None:
        """A name outlasts the renumbering that comes with plugging in another monitor."""
        if not ref:
            return None
        wanted = ref.casefold()
        if wanted == ALL:
            return ALL
        for number, monitor in enumerate(self.monitors, 1):
            if wanted in (str(number), monitor.name.casefold()):
                return monitor.name
        raise not_found("screen", ref, [f"{each.ref} ({each.title})" for each in self.targets()])

    def area(self, name: str | None) -> Rect:
        if name == ALL:
            return self.whole
        for monitor in self.monitors:
            if name in (None, monitor.name):
                return monitor.rect
        raise Hidden("the monitor was disconnected")
