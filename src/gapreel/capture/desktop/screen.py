"""The `screen` source under X11: asleep until the server reports damage."""

from __future__ import annotations

from gapreel.capture.desktop.filming import Camera, Halt, Hidden
from gapreel.capture.desktop.framing import TakesBands
from gapreel.capture.desktop.polled_screen import PolledScreen, Screen
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.damage import Damage
from gapreel.capture.desktop.x11.desk import XDesk
from gapreel.media.picture import Picture

_RETRY_S = 0.1


def open_screen(x: Connection, ref: str | None) -> Camera:
    desk = XDesk(x)
    return DamagedScreen(x, desk, ref) if x.has(p.DAMAGE, p.FIXES) else PolledScreen(desk, ref)


class DamagedScreen(Screen):
    _desk: XDesk

    def __init__(self, x: Connection, desk: XDesk, ref: str | None) -> None:
        # RandR announces every change of monitors or resolution as a change of the root window.
        x.listen(x.root, p.STRUCTURE_EVENTS)
        super().__init__(desk, ref)
        self._damage = Damage(x, x.root)
        self._hidden = False
        desk.tracker.wake_on_motion()

    def take(self, takes_bands: TakesBands) -> Picture | None:
        events = self._desk.events()
        try:
            if self._hidden or any(each.kind is p.Kind.CONFIGURE for each in events):
                self._area = self._desk.layout().area(self._name)
                self._framer.forget()
            self._hidden = False
            changed = self._damage.take_rows(self._area)
            pointer = self._desk.tracker.pointer()
            return self._framer.frame(self._area, changed, pointer, self._desk.grab, takes_bands)
        except Hidden:
            self._hidden = True
            raise

    def wait(self, halt: Halt) -> None:
        if self._hidden:
            halt.wait(_RETRY_S)
        else:
            self._desk.tracker.wait(halt)
