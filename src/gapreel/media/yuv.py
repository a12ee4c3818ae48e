"""Composing pictures in the encoder's own colours, so that no frame goes through RGB."""

from __future__ import annotations

from dataclasses import dataclass

import av
import numpy as np
from PIL import Image, ImageChops

from gapreel.media.canvas import SUBSAMPLING, Canvas
from gapreel.media.jpeg import planes
from gapreel.media.picture import Size

Area = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_LUMA = [round(16 + value * 219 / 255) for value in range(256)]
_CHROMA = [round(128 + (value - 128) * 224 / 255) for value in range(256)]
_NOTICEABLE = [0] * 32 + [255] * 224
"""A key frame redraws a still picture with smaller differences than this."""


@dataclass(frozen=True, eq=False)
class Yuv:
    """4:2:0, as on a canvas. Sides and places are even. Pillow works on it without the GIL."""

    planes: tuple[Image.Image, ...]

    @classmethod
    def of_frame(cls, frame: av.VideoFrame) -> Yuv:
        return cls(tuple(Image.fromarray(plane.copy()) for plane in planes(frame)))

    @classmethod
    def of_image(cls, image: Image.Image) -> Yuv:
        luma = image.convert("L").point(_LUMA)
        _, blue, red = image.reduce(2).convert("RGB").convert("YCbCr").split()
        return cls((luma, blue.point(_CHROMA), red.point(_CHROMA)))

    @property
    def size(self) -> Size:
        return Size(*self.planes[0].size)

    def viewed(self, area: Area, size: Size, *, moving: bool = False) -> Yuv:
        """That area, at this size. Its edges may lie between pixels, or a zoom would judder."""
        if size == self.size and area == (0, 0, *size):
            return self
        sharp = Image.Resampling.BILINEAR if moving else Image.Resampling.LANCZOS
        return Yuv(
            tuple(
                plane.resize(
                    (size.width // step, size.height // step),
                    sharp if step == 1 else Image.Resampling.BILINEAR,
                    (area[0] / step, area[1] / step, area[2] / step, area[3] / step),
                )
                for plane, step in zip(self.planes, SUBSAMPLING, strict=True)
            )
        )

    def under(self, patch: Image.Image, left: int, top: int) -> Yuv:
        """With an RGBA patch laid over it, which may reach beyond its edges."""
        alpha = patch.getchannel("A")
        covered = tuple(plane.copy() for plane in self.planes)
        for plane, over, step in zip(covered, Yuv.of_image(patch).planes, SUBSAMPLING, strict=True):
            plane.paste(over, (left // step, top // step), alpha.reduce(step))
        return Yuv(covered)

    def mixed(self, other: Yuv, part: float) -> Yuv:
        pairs = zip(self.planes, other.planes, strict=True)
        return Yuv(tuple(Image.blend(mine, theirs, part) for mine, theirs in pairs))

    def changed_from(self, earlier: Yuv) -> Area | None:
        """The bounds of what a viewer would see change."""
        difference = ImageChops.difference(self.planes[0], earlier.planes[0]).reduce(2)
        bounds = difference.point(_NOTICEABLE).getbbox()
        return bounds and (bounds[0] * 2, bounds[1] * 2, bounds[2] * 2, bounds[3] * 2)

    def paint(self, canvas: Canvas, left: int = 0, top: int = 0) -> None:
        for target, plane, step in zip(planes(canvas.frame), self.planes, SUBSAMPLING, strict=True):
            y, x = top // step, left // step
            target[y : y + plane.height, x : x + plane.width] = np.asarray(plane)
