"""What a source hands to the canvas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


class Size(NamedTuple):
    width: int
    height: int


@dataclass(frozen=True)
class Picture:
    """BGRA pixels, shaped (rows, width, 4) and contiguous. The alpha byte is ignored.

    The canvas reads them later, on its own thread, so the source must not write to them again.
    With `top`, they are a band of whole rows that replaces part of the last picture; `top` and
    the band's height are even, except that a band may end at an odd last row.
    """

    pixels: Pixels
    top: int | None = None
    taken_at: float | None = None
    """A `time.monotonic()` reading, from a desktop that says when it drew the picture."""


Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of a picture."""


@dataclass(frozen=True)
class MaskedJpeg:
    """A JPEG, and the boxes that are blacked out before any of it reaches the canvas."""

    data: bytes
    boxes: Sequence[Box]
