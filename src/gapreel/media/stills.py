"""Saving one picture as a file."""

from __future__ import annotations

import io
from pathlib import Path

import av
from av.video.reformatter import Interpolation, VideoReformatter
from PIL import Image

from gapreel.media.canvas import Canvas
from gapreel.media.jpeg import JpegMasker
from gapreel.media.picture import MaskedJpeg
from gapreel.media.video import Video
from gapreel_sdk.files import replacing

_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def canvas_image(canvas: Canvas) -> Image.Image:
    return _image(canvas.frame)


def video_image(video: Video, at_ms: int) -> Image.Image:
    return _image(video.frame_at(at_ms))


def first_image(reel: Path) -> Image.Image:
    with av.open(reel) as container:
        return _image(next(container.decode(video=0)))


def jpeg_image(picture: MaskedJpeg) -> Image.Image:
    return _image(JpegMasker().decode(picture))


def save_still(image: Image.Image, path: Path) -> None:
    """Write a JPEG or PNG, by the path's suffix, that no reader can find half written."""
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as partial:
        kind = "PNG" if path.suffix == ".png" else "JPEG"
        image.save(partial, kind, quality=90, subsampling=0, compress_level=3)


def paste_fitted(image: Image.Image, page: Image.Image, box: tuple[int, int, int, int]) -> None:
    """In the middle of the box, and at most twice its own size."""
    left, top, right, bottom = box
    scale = min((right - left) / image.width, (bottom - top) / image.height, 2)
    width, height = (max(1, int(side * scale)) for side in image.size)
    fitted = image.resize((width, height), Image.Resampling.LANCZOS)
    page.paste(fitted, ((left + right - width) // 2, (top + bottom - height) // 2))


def jpeg_of(image: Image.Image, width: int | None = None) -> bytes:
    """With a `width`, `image` itself is scaled down to fit a square of that size."""
    if width:
        image.thumbnail((width, width), Image.Resampling.LANCZOS)
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _image(frame: av.VideoFrame) -> Image.Image:
    rgb = VideoReformatter().reformat(frame, format="rgb24", interpolation=_EXACT, threads=1)
    return Image.fromarray(rgb.to_ndarray())
