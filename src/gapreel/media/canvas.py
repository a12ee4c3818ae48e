"""A recording's one picture: sources are fitted to it, and it knows which parts changed."""

from __future__ import annotations

import math

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from gapreel.media.jpeg import JpegMasker, planes
from gapreel.media.picture import MaskedJpeg, Picture, Pixels, Size

CELL = 16
"""Changes are located on a grid of squares of this many pixels."""
LARGEST = Size(4096, 2304)
"""The most that H.264 level 5.2 players take."""
_BLACK = (16, 128, 128)
SUBSAMPLING = (1, 2, 2)
# Each chroma sample from its own four pixels, rounded one way: bands leave no seams.
# Reading chroma at full width is a third quicker than having it halved as it is read.
_SEAMLESS = Interpolation.AREA | Interpolation.BITEXACT | Interpolation.FULL_CHR_H_INP

Cells = NDArray[np.bool_]


def fitted(size: Size, bounds: Size) -> Size:
    """Even sides, in proportion, within even bounds. Nothing is enlarged: that blurs text."""
    even = Size(size.width + size.width % 2, size.height + size.height % 2)
    scale = min(bounds.width / even.width, bounds.height / even.height)
    if scale >= 1:
        return even
    return Size(*(max(2, round(side * scale) // 2 * 2) for side in even))


class Canvas:
    """Holds the picture as YUV 4:2:0, BT.601 in the limited range."""

    def __init__(self, first: Size) -> None:
        self.size = fitted(first, LARGEST)
        self.frame = av.VideoFrame(*self.size, "yuv420p")
        self.frame.colorspace, self.frame.color_range = Colorspace.SMPTE170M, ColorRange.MPEG
        self._planes = planes(self.frame)
        self.grid = (-(-self.size.height // CELL), -(-self.size.width // CELL))
        self._reformatter = VideoReformatter()
        self._jpegs: JpegMasker | None = None
        self._content = self.size
        self._clear()

    def scales(self, size: Size) -> bool:
        return size.width > self.size.width or size.height > self.size.height

    def paint(self, picture: Picture | MaskedJpeg) -> Cells:
        """Put a picture in the middle, or a band in its place there. Gives the changed cells."""
        if isinstance(picture, MaskedJpeg):
            converted, band_top = self._of_jpeg(picture), None
        else:
            converted, band_top = self._of_pixels(picture.pixels), picture.top
        size = Size(converted[0].shape[1], converted[0].shape[0])
        changed = np.zeros(self.grid, np.bool_)
        if band_top is None and size != self._content:
            self._content = size
            self._clear()
            changed[:] = True
        left, top = self._corner()
        top += band_top or 0
        for plane, new, step in zip(self._planes, converted, SUBSAMPLING, strict=True):
            y, x = top // step, left // step
            old = plane[y : y + new.shape[0], x : x + new.shape[1]]
            _mark_changes(old, new, y, x, CELL // step, changed)
            old[:] = new
        return changed

    def copy_cells(self, row: int, column: int, into: list[Pixels]) -> None:
        """Fill planes from this cell on. Beyond the canvas, its edge is drawn out."""
        for plane, target, step in zip(self._planes, into, SUBSAMPLING, strict=True):
            y, x, (height, width) = row * CELL // step, column * CELL // step, target.shape
            part = plane[y : y + height, x : x + width]
            if part.shape != target.shape:
                part = np.pad(part, ((0, height - len(part)), (0, width - part.shape[1])), "edge")
            target[:] = part

    def place(self, x: float, y: float) -> tuple[int, int]:
        """The pixel at these fractions of the last picture."""
        left, top = self._corner()
        return round(left + x * self._content.width), round(top + y * self._content.height)

    def _of_jpeg(self, picture: MaskedJpeg) -> list[Pixels]:
        self._jpegs = self._jpegs or JpegMasker()
        frame = self._jpegs.decode(picture)
        size = fitted(Size(frame.width, frame.height), self.size)
        only_range_differs = size == (frame.width, frame.height)
        how = Interpolation.FAST_BILINEAR if only_range_differs else _SEAMLESS
        return self._reformat(frame, size, how)

    def _of_pixels(self, pixels: Pixels) -> list[Pixels]:
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        size = fitted(Size(width, height), self.size)
        # Given only two rows, FFmpeg does not take their mean for chroma.
        copies = 2 if len(pixels) == 2 else 1
        tall = np.tile(pixels, (copies, 1, 1)) if copies > 1 else pixels
        frame = av.VideoFrame.from_numpy_buffer(tall, format="bgra")
        converted = self._reformat(frame, Size(size.width, size.height * copies), _SEAMLESS)
        return [plane[: len(plane) // copies] for plane in converted]

    def _reformat(self, frame: av.VideoFrame, size: Size, how: Interpolation) -> list[Pixels]:
        converted = self._reformatter.reformat(
            frame,
            *size,
            format="yuv420p",
            src_color_range=ColorRange.JPEG,
            dst_colorspace=Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            interpolation=how,
            threads=1,
        )
        return planes(converted)

    def _corner(self) -> tuple[int, int]:
        spare = self.size.width - self._content.width, self.size.height - self._content.height
        return spare[0] // 4 * 2, spare[1] // 4 * 2

    def _clear(self) -> None:
        for plane, value in zip(self._planes, _BLACK, strict=True):
            plane[:] = value


def _mark_changes(old: Pixels, new: Pixels, y: int, x: int, side: int, changed: Cells) -> None:
    """Of a part of a plane that begins at `y` and `x`, and whose cells are `side` samples wide."""
    height, width = new.shape
    word = math.gcd(x, width, 8)  # Comparing eight samples at once is several times quicker.
    rows = changed[y // side : -(-(y + height) // side)]
    unequal = np.zeros((len(rows) * side, rows.shape[1] * side // word), np.bool_)
    place = unequal[y % side :][:height, x // word : (x + width) // word]
    np.not_equal(old.view(f"u{word}"), new.view(f"u{word}"), out=place)
    in_any_row = np.logical_or.reduce(unequal.reshape(len(rows), side, -1), axis=1)
    across = side // word
    for column in range(across):  # Reducing so short an axis would take as long as comparing.
        rows |= in_any_row[:, column::across]
