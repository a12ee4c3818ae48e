"""The `screen` source where nothing reports changes: grab, and compare with the last grab."""

from __future__ import annotations

import time
from typing import Protocol

import numpy as np

from gapreel.capture.desktop.filming import Halt, Hidden
from gapreel.capture.desktop.framing import Framer, Pointer, Rect, TakesBands
from gapreel.capture.desktop.monitors import Layout
from gapreel.media.picture import Picture, Pixels, Size

_LONGEST_PAUSE_S = 0.25
_FULL_RATE_FOR_S = 0.5
_PAUSE_PER_STILL_SECOND = 0.1
_LAYOUT_EVERY_S = 1.0


class Desk(Protocol):
    """One platform's monitors, pixels and pointer, in coordinates that span all monitors."""

    def layout(self) -> Layout: ...

    def grab(self, rect: Rect) -> Pixels:
        """Raises `Hidden` if the pixels cannot be read just now."""

    def pointer(self) -> Pointer | None: ...

    def hang_up(self) -> None: ...

    def close(self) -> None: ...


class Screen:
    """One monitor, or all of them. A subclass has a way to learn what has changed."""

    def __init__(self, desk: Desk, ref: str | None) -> None:
        layout = desk.layout()
        self._desk = desk
        self._name = layout.name_of(ref)
        self._area = layout.area(self._name)
        self._framer = Framer()

    @property
    def size(self) -> Size:
        return self._area.size

    def still(self) -> Pixels:
        return self._desk.grab(self._area)

    def hang_up(self) -> None:
        self._desk.hang_up()

    def close(self) -> None:
        self._desk.close()


class PolledScreen(Screen):
    def __init__(self, desk: Desk, ref: str | None) -> None:
        super().__init__(desk, ref)
        self._last: Pixels | None = None
        self._changed_at = self._laid_out_at = time.monotonic()

    def take(self, takes_bands: TakesBands) -> Picture | None:
        now = time.monotonic()
        try:
            if self._last is None or now - self._laid_out_at > _LAYOUT_EVERY_S:
                self._area, self._laid_out_at = self._desk.layout().area(self._name), now
            pixels = self._desk.grab(self._area)
        except Hidden:
            self._last = None
            raise
        changed, self._last = changed_rows(self._last, pixels), pixels
        if pointer := self._desk.pointer():
            pointer = Pointer(
                pointer.shape, pointer.x - self._area.left, pointer.y - self._area.top
            )
        picture = self._framer.frame(
            Rect(0, 0, pixels.shape[1], pixels.shape[0]),
            changed,
            pointer,
            # A copy, because the pointer is drawn on it and the next grab has none.
            lambda band: pixels[band.top : band.top + band.height].copy(),
            takes_bands,
        )
        if picture:
            self._changed_at = now
        return picture

    def wait(self, halt: Halt) -> None:
        still_s = time.monotonic() - self._changed_at - _FULL_RATE_FOR_S
        halt.wait(min(still_s * _PAUSE_PER_STILL_SECOND, _LONGEST_PAUSE_S))


def changed_rows(before: Pixels | None, after: Pixels) -> range:
    if before is None or before.shape != after.shape:
        return range(len(after))
    rows = np.flatnonzero((before.view(np.uint32) != after.view(np.uint32)).any(axis=(1, 2)))
    return range(int(rows[0]), int(rows[-1]) + 1) if len(rows) else range(0)
