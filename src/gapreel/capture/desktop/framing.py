"""From changed rows and a pointer to the smallest picture that shows both."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gapreel.media.picture import Picture, Pixels, Size

TakesBands = Callable[[Size], bool]


class Rect(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    @property
    def rows(self) -> range:
        return range(self.top, self.top + self.height)

    def moved(self, right: int, down: int) -> Rect:
        return Rect(self.left + right, self.top + down, self.width, self.height)

    def overlap(self, other: Rect) -> Rect | None:
        left, top = max(self.left, other.left), max(self.top, other.top)
        width = min(self.left + self.width, other.left + other.width) - left
        height = min(self.top + self.height, other.top + other.height) - top
        return Rect(left, top, width, height) if width > 0 and height > 0 else None


def bounds(rects: Iterable[Rect]) -> Rect:
    """The smallest that holds them all."""
    lefts, tops, rights, bottoms = zip(
        *((r.left, r.top, r.left + r.width, r.top + r.height) for r in rects), strict=True
    )
    return Rect(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))


def spanning(*spans: range) -> range:
    """The rows from the first of any span to the last."""
    filled = [span for span in spans if span]
    if not filled:
        return range(0)
    return range(min(span.start for span in filled), max(span.stop for span in filled))


@dataclass(frozen=True, eq=False)
class PointerShape:
    """BGRA with premultiplied alpha, and the pixel in it that points."""

    pixels: Pixels
    tip_x: int
    tip_y: int


class Pointer(NamedTuple):
    shape: PointerShape
    x: int
    y: int

    @property
    def rect(self) -> Rect:
        height, width, _ = self.shape.pixels.shape
        return Rect(self.x - self.shape.tip_x, self.y - self.shape.tip_y, width, height)


def _arrow() -> PointerShape:
    y, x = np.mgrid[:18, :13]
    pixels = np.zeros((18, 13, 4), np.uint8)
    pixels[(x <= y) & (12 * y + 5 * x <= 204)] = 255
    pixels[(x >= 1) & (x <= y - 2) & (12 * y + 5 * x <= 189), :3] = 0
    return PointerShape(pixels, 0, 0)


ARROW = _arrow()
"""For when the real shape cannot be read: black, edged in white."""


class Framer:
    """Remembers what the last picture held, so that the next can be a band of it."""

    def __init__(self) -> None:
        self._size: Size | None = None
        self._pointer: Pointer | None = None

    def forget(self) -> None:
        """Make the next picture a whole one."""
        self._size = None

    def frame(
        self,
        area: Rect,
        changed: range,
        pointer: Pointer | None,
        grab: Callable[[Rect], Pixels],
        takes_bands: TakesBands,
    ) -> Picture | None:
        """A picture of `area`, or None if it looks as before. `grab` gives pixels to keep.

        `changed`, `pointer` and what `grab` is asked for are in the same coordinates as `area`.
        """
        if pointer and not pointer.rect.overlap(area):
            pointer = None
        if pointer != self._pointer:
            changed = spanning(changed, *(p.rect.rows for p in (pointer, self._pointer) if p))
        top, bottom = 0, area.height
        if area.size == self._size:
            if not changed:
                return None
            if takes_bands(area.size):
                start, stop = changed.start - area.top, changed.stop - area.top
                top, bottom = max(start - start % 2, 0), min(stop + stop % 2, area.height)
        band = Rect(area.left, area.top + top, area.width, bottom - top)
        self.forget()  # If the grab fails, these changes must not be taken as shown.
        pixels = grab(band)
        if pointer:
            _draw(pointer, pixels, band)
        self._size, self._pointer = area.size, pointer
        return Picture(pixels, None if band == area else top)


def _draw(pointer: Pointer, pixels: Pixels, band: Rect) -> None:
    if seen := pointer.rect.overlap(band):
        over = part_of(pointer.shape.pixels, pointer.rect, seen).astype(np.uint16)
        under = part_of(pixels, band, seen)
        under[:] = np.minimum(over + under * (255 - over[..., 3:]) // 255, 255)


def part_of(pixels: Pixels, whole: Rect, part: Rect) -> Pixels:
    left, top = part.left - whole.left, part.top - whole.top
    return pixels[top : top + part.height, left : left + part.width]
