"""Encoding the canvas into a recording's video file, a picture at a time."""

from __future__ import annotations

import os
from collections.abc import Iterable
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
from av.codec.context import Flags
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from gapreel.media import flv
from gapreel.media.canvas import CELL, Canvas
from gapreel.media.h264 import patched, with_repeat_parameters
from gapreel.media.jpeg import planes
from gapreel.media.patches import Patch
from gapreel.media.picture import Size
from gapreel.timeline.journal import append_whole
from gapreel_sdk.errors import GapreelError

MILLISECOND = Fraction(1, 1000)
_OPTIONS = {
    "preset": "superfast",
    "tune": "zerolatency",
    "forced-idr": "1",
    # A fixed quantizer: rate control would keep refining a still picture, and would judge a
    # picture by a frame rate that a change-driven video does not have.
    "qp": "26",
    # The reference structure is what `h264.Splicer` relies on. Key frames are the caller's call.
    # Pages move by whole pixels, so looking between them costs a third more and saves nothing.
    "x264-params": "ref=1:bframes=0:weightp=0:scenecut=0:keyint=infinite:annexb=0:subme=0",
}
# What the repeats' parameter set says, and no filtering across a patch's edges.
_PATCH_PARAMETERS = ":cabac=0:8x8dct=0:psy=0:no-deblock=1"
# A wide search finds a scroll whose steps are uneven, and so saves more time than it takes.
# Smoothing the edges of blocks blurs text, which the next picture of a scroll has to mend.
_SCREEN_PARAMETERS = ":me=umh:merange=48:no-deblock=1"
_PIXELS_PER_THREAD = 2560 * 1440
_MOST_PIXELS_FOR_CABAC = 1600 * 900
"""On a screen full of text, arithmetic coding doubles a key frame's cost to save 6% of its size."""


class Encoder:
    def __init__(self, path: Path, size: Size, *, append: bool = False) -> None:
        """It can `append` only to a file that was begun with the very same parameters."""
        self.patched = False
        """The last picture was patches, so the next whole one must be a key frame."""
        self._codec = _open_whole(size, if_large=_SCREEN_PARAMETERS)
        self._strips: dict[int, _Strip] = {}
        self._since_key = 0
        opening = flv.opening(_configuration(self._codec))
        self._file = path.open("r+b" if append else "wb", buffering=0)
        if not append:
            append_whole(self._file, opening)
        elif self._file.read(len(opening)) != opening:
            self._file.close()
            raise GapreelError(
                "unreadable", "The video was begun by another encoder.", "Start a new recording."
            )

    def store(self, canvas: Canvas, at_ms: int, *, key: bool) -> int:
        """Append the canvas as it is, and give its offset. After an OSError, store a key next."""
        assert key or not self.patched
        self.patched = False
        packet = _encode(self._codec, canvas.frame, at_ms, key=key)
        return self._append(at_ms, bytes(packet), key=packet.is_keyframe)

    def patch(self, canvas: Canvas, patches: Iterable[Patch], at_ms: int) -> int:
        """Like `store`, for a canvas that differs from the last only in these, top to bottom."""
        self.patched = True
        rows, columns = canvas.grid
        coded = []
        for patch in patches:
            if patch.length not in self._strips:
                self._strips[patch.length] = _Strip(patch.length)
            first = patch.row * columns + patch.column
            run = range(first, first + patch.length)
            coded.append((run, self._strips[patch.length].encode(canvas, patch)))
        return self._append(at_ms, patched(self._since_key + 1, rows * columns, coded), key=False)

    def close(self) -> None:
        # Tens of megabytes, which must not wait for whoever still knows the recording.
        del self._codec, self._strips
        with self._file:
            os.fsync(self._file.fileno())

    def _append(self, at_ms: int, data: bytes, *, key: bool) -> int:
        self._since_key = 0 if key else self._since_key + 1
        offset = self._file.seek(0, os.SEEK_END)
        return append_whole(self._file, flv.picture_tag(at_ms, key, data, offset))


class ReelEncoder:
    """Encodes with the stored video's settings, so that the two can be joined at key frames."""

    def __init__(self, size: Size) -> None:
        self._codec = _open_whole(size)
        self._times = count()
        self.configuration = _configuration(self._codec)

    def encode(self, canvas: Canvas, *, key: bool) -> flv.Tag:
        packet = _encode(self._codec, canvas.frame, next(self._times), key=key)
        return flv.Tag(0, packet.is_keyframe, bytes(packet), 0, 0)


class _Strip:
    """Encodes patches of one length."""

    def __init__(self, cells: int) -> None:
        size = Size(cells * CELL, CELL)
        self._codec = _open_codec(size, _PATCH_PARAMETERS)
        self._frame = av.VideoFrame(*size, "yuv420p")
        self._planes = planes(self._frame)
        self._times = count()

    def encode(self, canvas: Canvas, patch: Patch) -> bytes:
        canvas.copy_cells(patch.row, patch.column, self._planes)
        return bytes(_encode(self._codec, self._frame, next(self._times), key=True))


def _open_whole(size: Size, if_large: str = "") -> av.VideoCodecContext:
    large = size.width * size.height > _MOST_PIXELS_FOR_CABAC
    return _open_codec(size, f":cabac=0{if_large}" if large else "")


def _configuration(codec: av.VideoCodecContext) -> bytes:
    assert codec.extradata
    return with_repeat_parameters(codec.extradata)


def _open_codec(size: Size, more_parameters: str = "") -> av.VideoCodecContext:
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height = size
    codec.pix_fmt = "yuv420p"
    codec.time_base, codec.framerate = MILLISECOND, Fraction(30)
    codec.colorspace, codec.color_range = Colorspace.SMPTE170M, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.IEC61966_2_1
    codec.flags |= Flags.global_header
    # More threads cost CPU and take it from the work being filmed; only 4K needs them.
    codec.thread_type = "SLICE"
    codec.thread_count = -(-codec.width * codec.height // _PIXELS_PER_THREAD)
    codec.options = _OPTIONS | {"x264-params": _OPTIONS["x264-params"] + more_parameters}
    codec.open()
    return codec


def _encode(
    codec: av.VideoCodecContext, frame: av.VideoFrame, at_ms: int, *, key: bool
) -> av.Packet[av.VideoStream]:
    frame.pts, frame.time_base = at_ms, MILLISECOND
    frame.pict_type = PictureType.I if key else PictureType.NONE
    (packet,) = codec.encode(frame)
    return packet
