"""Cutting a reel by copying packets into an MP4, with chapters and a subtitle track."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
from av.container import OutputContainer
from av.stream import Stream

from gapreel.media.encoder import MILLISECOND
from gapreel.media.flv import Tag
from gapreel.media.h264 import Splicer
from gapreel.media.opening import opening_key
from gapreel.media.picture import Size
from gapreel.media.video import Video, template
from gapreel.timeline.cut import Clip, ReelMs
from gapreel_sdk.errors import GapreelError

_FRAME_MS = 33
_SMOOTH_HOLD_MS = 2000
_SLOW_REPEAT_MS = 1000
_LONGEST_SMOOTH_REEL_MS = 3_600_000
"""The MP4 writer and every player keep an entry for each frame, so a longer reel has few."""
_SAMPLES_PER_REPORT = 64
_MOST_NERO_CHAPTERS = 255
_SUBTITLE_STYLE = (
    b"[Script Info]\nScriptType: v4.00+\nPlayResX: 384\nPlayResY: 288\n\n[V4+ Styles]\n"
    b"Format: Name, Fontname, Fontsize, PrimaryColour, BackColour, Alignment\n"
    b"Style: Default,Arial,14,&Hffffff,&H40000000,2\n"
)


class Titled(NamedTuple):
    """A chapter or a subtitle. Those of one list are in order and do not overlap."""

    reel_at: ReelMs
    reel_end: ReelMs
    text: str


class _Chapters:
    """Makes each dictionary as PyAV asks for it. Those of a long reel would take 60 MB together."""

    def __init__(self, titles: Sequence[Titled]) -> None:
        self._titles = titles

    def __len__(self) -> int:
        return len(self._titles)

    def __getitem__(self, number: int) -> dict[str, object]:
        at, end, text = self._titles[number]
        names = {"title": text}
        return {"id": number, "start": at, "end": end, "time_base": MILLISECOND, "metadata": names}


def write_reel(
    video: Video,
    clips: Sequence[Clip],
    path: Path,
    *,
    title: str,
    chapters: Sequence[Titled],
    subtitles: Sequence[Titled],
    progress: Callable[[ReelMs], None],
) -> Size:
    """`progress` is told how far the reel has got, and may raise to abandon it."""
    return write_pictures(
        video.configuration, copied(video, clips), clips[-1].reel_end, path,
        title=title, chapters=chapters, subtitles=subtitles, progress=progress,
    )  # fmt: skip


def write_pictures(
    configuration: bytes,
    coded: Iterator[tuple[int, Tag | None]],
    reel_length: ReelMs,
    path: Path,
    *,
    title: str,
    chapters: Sequence[Titled],
    subtitles: Sequence[Titled],
    progress: Callable[[ReelMs], None],
) -> Size:
    """Like `write_reel`, for pictures at their reel times. None stands for a repeat."""
    # If the first pictures were lost to damage, the first whole one stands in for them.
    if not (first := next((tag for _, tag in coded if tag), None)):
        raise GapreelError(
            "unreadable",
            "The video is damaged throughout the time that was asked for.",
            "Try another time; the timeline is not affected.",
        )
    with (
        template(configuration, first) as model,
        av.open(str(path), "w", "mp4", container_options={"movflags": "faststart"}) as reel,
    ):
        stored = model.streams.video[0]
        size = Size(stored.width, stored.height)
        pictures = reel.add_stream_from_template(stored)
        reel.metadata["title"] = title
        reel.set_chapters(cast("Any", _Chapters(chapters)))
        cues = _cues(reel, subtitles) if subtitles else iter(())
        # Starting makes the chapters' track. Only the first few are read again, for another list.
        reel.start_encoding()
        reel.set_chapters(cast("Any", _Chapters(chapters[:_MOST_NERO_CHAPTERS])))
        cued_at = -1
        samples = _with_repeats(first, coded, reel_length, Splicer(size))
        for count, (reel_at, reel_end, data, key) in enumerate(samples):
            # One subtitle ahead is enough for the writer to interleave them, and it holds the rest.
            while cued_at <= reel_at and (cue := next(cues, None)) is not None:
                cued_at = cue.pts or 0
                reel.mux_one(cue)
            reel.mux_one(_packet(pictures, data, reel_at, reel_end, key))
            if count % _SAMPLES_PER_REPORT == 0:
                progress(reel_end)
        for cue in cues:
            reel.mux_one(cue)
    return size


def copied(video: Video, clips: Iterable[Clip]) -> Iterator[tuple[int, Tag | None]]:
    """Stored pictures at their reel times. None asks for a repeat where a clip starts on a hold."""
    position = 0
    for number, clip in enumerate(clips):
        position = max(position, video.key_offset(clip.start_ms))
        if not number and (opening := opening_key(video, position, clip.start_ms)):
            yield clip.reel_at, opening
            position = opening.end
        tags = video.tags(position)
        tag = next(tags, None)
        if tag is None or (tag.at_ms > clip.start_ms and number):
            yield clip.reel_at, None
        last_ms = max(clip.start_ms, clip.end_ms - 1)
        while tag and tag.at_ms <= last_ms:
            yield clip.reel_at + max(0, tag.at_ms - clip.start_ms), tag
            position = tag.end
            tag = next(tags, None)


def _with_repeats(
    first: Tag, pictures: Iterator[tuple[int, Tag | None]], reel_length: ReelMs, splicer: Splicer
) -> Iterator[tuple[ReelMs, ReelMs, bytes, bool]]:
    """Samples with their start and end, the holds between them filled with repeats."""
    start, data, key = 0, splicer.stored(first.data, first.key), first.key
    smooth_ms = _SMOOTH_HOLD_MS if reel_length <= _LONGEST_SMOOTH_REEL_MS else 0

    def hold_until(end: int) -> Iterator[tuple[ReelMs, ReelMs, bytes, bool]]:
        at, sample, is_key = start, data, key
        for repeat_at in _repeat_times(start, end, smooth_ms):
            yield ReelMs(at), ReelMs(repeat_at), sample, is_key
            at, sample, is_key = repeat_at, splicer.repeat(), False
        yield ReelMs(at), ReelMs(end), sample, is_key

    for wanted, tag in pictures:
        # Pictures that a later one is built on cannot be left out, so they get a millisecond.
        following = max(wanted, start + 1)
        yield from hold_until(following)
        start, key = following, tag is not None and tag.key
        data = splicer.stored(tag.data, key) if tag else splicer.repeat()
    yield from hold_until(max(reel_length, start + 1))


def _repeat_times(start: int, end: int, smooth_ms: int) -> Iterator[int]:
    """Without repeats, tools that seek into a hold land on the picture after it.

    A long hold gets one a second, because a seek decodes every one since the last key frame.
    """
    last = end - _FRAME_MS
    if last - start < _FRAME_MS // 2:
        return
    smooth_until = min(start + smooth_ms, last - _FRAME_MS // 2)
    yield from range(start + _FRAME_MS, smooth_until, _FRAME_MS)
    yield from range(smooth_until + _SLOW_REPEAT_MS, last, _SLOW_REPEAT_MS)
    yield last


def _cues(reel: OutputContainer, subtitles: Sequence[Titled]) -> Iterator[av.Packet[Stream]]:
    """Add a subtitle track, and give its packets."""
    # The encoder is opened for its sample description alone. Given the text, it would read
    # braces and backslashes in a label as styling.
    stream: Any = reel.add_stream("mov_text", time_base=MILLISECOND)
    stream.codec_context.subtitle_header = _SUBTITLE_STYLE
    return (
        _packet(stream, len(data).to_bytes(2) + data, reel_at, reel_end, True)
        for reel_at, reel_end, text in subtitles
        for data in [text.encode()]
    )


def _packet(stream: Stream, data: bytes, at: ReelMs, end: ReelMs, key: bool) -> av.Packet[Stream]:
    packet: av.Packet[Stream] = av.Packet(data)
    packet.stream, packet.time_base = stream, MILLISECOND
    packet.pts = packet.dts = at
    packet.duration, packet.is_keyframe = end - at, key
    return packet
