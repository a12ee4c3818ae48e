"""BGRA to the canvas's YUV by libyuv, in a third of the time that FFmpeg's scaler takes.

No well-kept wheel offers libyuv by itself. But Pillow's holds libavif, which is built with it and
whose public `avifImageRGBToYUV` passes this very conversion on to it.
"""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_size_t, c_uint16, c_uint32, c_void_p
from functools import cache
from importlib.util import find_spec

import numpy as np

from gapreel.media.picture import Pixels

_DEPTH, _YUV420, _LIMITED_RANGE, _BT601, _BGRA = 8, 3, 0, 6, 4


def _numbers(names: str) -> list[tuple[str, type[c_uint32]]]:
    return [(name, c_uint32) for name in names.split()]


class _Yuv(ctypes.Structure):
    """The start of an `avifImage`. Later releases add to its end, so libavif has to make it."""

    _fields_ = (
        *_numbers("width height depth format range chroma_position"),
        ("planes", c_void_p * 3),
        ("row_bytes", c_uint32 * 3),
        ("owns_planes", c_uint32),
        ("alpha", c_void_p),
        *_numbers("alpha_row_bytes owns_alpha premultiplied"),
        ("profile", c_void_p),
        ("profile_bytes", c_size_t),
        *((name, c_uint16) for name in ("primaries", "transfer", "matrix")),
    )


class _Rgb(ctypes.Structure):
    """An `avifRGBImage`."""

    _fields_ = (
        *_numbers("width height depth format upsampling downsampling avoid_libyuv ignore_alpha"),
        *_numbers("premultiplied is_float threads"),
        ("pixels", c_void_p),
        ("row_bytes", c_uint32),
    )


@cache
def _libavif() -> ctypes.CDLL | None:
    """None where Pillow lacks it, or keeps it to itself, as on Windows."""
    spec = find_spec("PIL._avif")
    if not spec:
        return None
    try:
        library = ctypes.CDLL(spec.origin)
        library.avifVersion.restype = c_char_p
    except (OSError, AttributeError):
        return None
    library.avifImageCreate.restype = POINTER(_Yuv)
    # The structures above hold for all of version 1. Without libyuv it is slower than FFmpeg.
    is_fit = library.avifVersion().startswith(b"1.") and library.avifLibYUVVersion()
    return library if is_fit else None


def converted(pixels: Pixels) -> list[Pixels] | None:
    """The 4:2:0 planes of a picture with even sides, or None if libyuv is not to be had."""
    library = _libavif()
    if not library:
        return None
    pixels = np.ascontiguousarray(pixels)
    height, width, _ = pixels.shape
    planes = [np.empty((height // step, width // step), np.uint8) for step in (1, 2, 2)]
    rgb = _Rgb(width, height, _DEPTH, _BGRA, ignore_alpha=True, threads=1)
    rgb.pixels, rgb.row_bytes = pixels.ctypes.data, width * 4
    image = library.avifImageCreate(width, height, _DEPTH, _YUV420)
    yuv = image.contents
    yuv.range, yuv.matrix = _LIMITED_RANGE, _BT601
    yuv.planes[:] = [plane.ctypes.data for plane in planes]
    yuv.row_bytes[:] = [plane.shape[1] for plane in planes]
    failure = library.avifImageRGBToYUV(image, ctypes.byref(rgb))
    yuv.owns_planes = False  # It takes any that it has written to for its own.
    library.avifImageDestroy(image)
    return None if failure else planes
