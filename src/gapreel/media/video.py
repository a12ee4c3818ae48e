"""Reading a recording's video, which may still be growing or end in a torn tag."""

from __future__ import annotations

import io
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Self

import av
from av.container import InputContainer

from gapreel.media import flv
from gapreel.timeline.model import VIDEO_CUT_SHORT, VIDEO_DAMAGED, Key
from gapreel_sdk.errors import GapreelError

_MOST_PIXELS = 4096 * 4096
"""More than any canvas has. A video that came in a pack may claim any size."""


class Loss(NamedTuple):
    """What lies between two whole pictures, or after the last. With none before, it is from -1."""

    start_ms: int
    end_ms: int | None
    reason: str


class Video:
    def __init__(self, path: Path, keys: Sequence[Key] = ()) -> None:
        """`keys` come from the journal. Without them everything works, from the file's start."""
        self._path = path
        self._keys = keys
        try:
            self._file = path.open("rb")
        except FileNotFoundError:
            raise self._empty() from None
        try:
            if not (opening := flv.read_opening(self._file)):
                raise self._empty()
            self._opening = opening
            if not (first := next(self.tags(opening.end), None)):
                raise self._empty()
        except BaseException:
            self._file.close()
            raise
        self._first = first

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def configuration(self) -> bytes:
        return self._opening.configuration

    def template(self) -> InputContainer:
        return template(self.configuration, self._first)

    def key_offset(self, at_ms: int) -> int:
        """Where decoding must begin to reach the picture of that time."""
        for index in reversed(range(bisect_right(self._keys, at_ms, key=lambda key: key.at_ms))):
            # The journal may know of a key frame that a truncated video no longer has.
            if self._is_whole(self._keys[index]):
                return self._keys[index].offset
        return self._first.offset

    def tags(self, offset: int) -> Iterator[flv.Tag]:
        """Past damage they go on from the next whole key frame."""
        while True:
            for tag in self._whole_tags(offset):
                yield tag
                offset = tag.end
            if not (key := self._whole_key_after(offset)):
                return
            offset = key.offset

    def losses(self, since_ms: int | None) -> Iterator[Loss]:
        """Each damaged stretch, and last of all what follows the last whole picture."""
        offset = self._opening.end if since_ms is None else self.key_offset(since_ms)
        last_ms = -1
        for tag in self.tags(offset):
            if tag.offset != offset:
                yield Loss(last_ms, tag.at_ms, VIDEO_DAMAGED)
            last_ms, offset = tag.at_ms, tag.end
        is_cut = flv.ends_within_tag(self._file, offset)
        yield Loss(last_ms, None, VIDEO_CUT_SHORT if is_cut else VIDEO_DAMAGED)

    def frame_at(self, at_ms: int) -> av.VideoFrame:
        """The picture in view at that time."""
        shown = takewhile(
            lambda tag: tag.at_ms <= at_ms or tag.offset == self._first.offset,
            self.tags(self.key_offset(at_ms)),
        )
        return self.last_frame(self.decoder(), shown, at_ms)

    def last_frame(
        self, decoder: av.VideoCodecContext, tags: Iterable[flv.Tag], at_ms: int
    ) -> av.VideoFrame:
        """Decode the tags that lead up to `at_ms`. The decoder is then used up."""
        frames: list[av.VideoFrame] = []
        try:
            for tag in tags:
                frames = decoder.decode(av.Packet(tag.data)) or frames
            return (decoder.decode(None) or frames)[-1]
        except (av.FFmpegError, IndexError):
            raise self.damaged(at_ms) from None

    def decoder(self) -> av.VideoCodecContext:
        decoder = av.CodecContext.create("h264", "r")
        decoder.extradata = self._opening.configuration
        decoder.thread_count = 1
        decoder.options = {"max_pixels": str(_MOST_PIXELS)}
        return decoder

    def damaged(self, at_ms: int) -> GapreelError:
        return GapreelError(
            "unreadable",
            f"{self._path} is damaged before {at_ms} ms.",
            "Try another time; the timeline is not affected.",
        )

    def _whole_tags(self, offset: int) -> Iterator[flv.Tag]:
        return flv.read_tags(self._file, offset, self._opening.version)

    def _is_whole(self, key: Key) -> bool:
        return any(self._whole_tags(key.offset))

    def _whole_key_after(self, offset: int) -> Key | None:
        later = self._keys[bisect_right(self._keys, offset, key=lambda key: key.offset) :]
        return next(filter(self._is_whole, later), None)

    def _empty(self) -> GapreelError:
        return GapreelError(
            "unreadable",
            f"{self._path} is missing or holds no whole picture.",
            "Restore it from a backup; `gapreel rec get` still gives the timeline.",
        )


def template(configuration: bytes, key: flv.Tag) -> InputContainer:
    """One picture alone, as a container: FFmpeg would decode many to probe a file."""
    opening = flv.opening(configuration)
    picture = flv.picture_tag(0, True, key.data, len(opening))
    return av.open(io.BytesIO(opening + picture), "r", format="flv")


def losses(path: Path, keys: Sequence[Key], since_ms: int | None = None) -> list[Loss]:
    """See `Video.losses`. A video that can give no picture is one loss."""
    try:
        with Video(path, keys) as video:
            return list(video.losses(since_ms))
    except (GapreelError, OSError):
        is_empty = not (path.is_file() and path.stat().st_size)
        return [Loss(-1, None, VIDEO_CUT_SHORT if is_empty else VIDEO_DAMAGED)]
