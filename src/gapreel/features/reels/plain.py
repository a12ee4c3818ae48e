"""A plain reel's pictures: a terminal's are drawn and encoded, and filmed ones are copied."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from gapreel.features.reels.titles import chapters, plain_line, subtitles
from gapreel.media.canvas import Canvas
from gapreel.media.encoder import ReelEncoder
from gapreel.media.flv import Tag
from gapreel.media.picture import Size
from gapreel.media.remux import copied, write_pictures
from gapreel.recording.folder import Folder
from gapreel.recording.footage import FRAME_MS, Footage
from gapreel.timeline.activity import Activity, touching
from gapreel.timeline.cut import Clip, Plan, ReelMs
from gapreel.timeline.model import Moment, Timeline
from gapreel.timeline.table import Table

_PICTURES_PER_KEY = 300
_REEL_MS_PER_KEY = 20_000
"""A seek decodes every picture and repeat since the last key frame."""

Coded = Iterator[tuple[int, Tag | None]]


def write_plain(
    folder: Folder, part: Timeline, plan: Plan, path: Path, progress: Callable[[float], None]
) -> Size:
    with Footage(folder, part) as footage:
        pieces = _pieces(part, plan.clips)
        if all(_is_filmed(part, piece) for piece in pieces):
            configuration, coded = footage.video.configuration, copied(footage.video, pieces)
        else:
            encoder = ReelEncoder(footage.size)
            configuration, coded = encoder.configuration, _joined(footage, part, pieces, encoder)
        titles = subtitles(plan)
        return write_pictures(
            configuration,
            coded,
            plan.clips[-1].reel_end,
            path,
            title=plain_line(part.header.label),
            chapters=chapters(plan, titles),
            subtitles=titles,
            progress=lambda reached: progress(reached / plan.reel_length),
        )


def pictures_to_draw(part: Timeline, plan: Plan) -> int:
    """About how many, from the journal alone."""
    if all(stretch.view == "video" for stretch in part.stretches):
        return 0
    pieces = Table(Clip, (each for each in _pieces(part, plan.clips) if not _is_filmed(part, each)))
    runs = Activity(part.changes).pictures if pieces else []
    return len(pieces) + sum(
        1 + (min(last_ms, piece.end_ms) - max(first_ms, piece.start_ms)) // (3 * FRAME_MS)
        for piece in pieces
        for first_ms, last_ms in touching(runs, piece.start_ms + 1, piece.end_ms - 1)
    )


def _pieces(part: Timeline, clips: Sequence[Clip]) -> Sequence[Clip]:
    """The clips, divided wherever the source or the view changes."""
    return Table(Clip, _divided(part, clips)) if len(part.stretches) > 1 else clips


def _divided(part: Timeline, clips: Sequence[Clip]) -> Iterator[Clip]:
    starts = [stretch.start_ms for stretch in part.stretches]
    for clip in clips:
        inside = starts[bisect_right(starts, clip.start_ms) : bisect_right(starts, clip.end_ms - 1)]
        for at_ms in inside:
            yield (piece := Clip(clip.start_ms, at_ms, clip.reel_at))
            clip = clip._replace(start_ms=at_ms, reel_at=piece.reel_end)
        # The held picture is the piece's own, though another source comes on air as it ends.
        is_edge = part.stretch_at(clip.end_ms) != part.stretch_at(clip.start_ms)
        yield clip._replace(until=None) if is_edge else clip


def _is_filmed(part: Timeline, piece: Clip) -> bool:
    return part.stretch_at(piece.start_ms).view == "video"


def _joined(
    footage: Footage, part: Timeline, pieces: Sequence[Clip], encoder: ReelEncoder
) -> Coded:
    """Each run of copied or of encoded pictures begins with a key frame."""
    for is_filmed, run in groupby(pieces, key=lambda piece: _is_filmed(part, piece)):
        if not is_filmed:
            yield from _encoded(_drawn(footage, run), encoder)
        elif footage.video.configuration == encoder.configuration:
            yield from copied(footage.video, run)
        else:  # Another release of the encoder stored them, so the two do not fit together.
            yield from _encoded(_decoded(footage, run), encoder)


def _encoded(painted: Iterator[tuple[int, Canvas | None]], encoder: ReelEncoder) -> Coded:
    key_at, since_key = 0, _PICTURES_PER_KEY
    for reel_at, canvas in painted:
        if not canvas:
            yield reel_at, None
            continue
        if since_key >= _PICTURES_PER_KEY or reel_at - key_at >= _REEL_MS_PER_KEY:
            key_at, since_key = reel_at, 0
        yield reel_at, encoder.encode(canvas, key=not since_key)
        since_key += 1


def _drawn(footage: Footage, pieces: Iterable[Clip]) -> Iterator[tuple[int, Canvas | None]]:
    """None where a piece begins on the picture before it."""
    for number, piece in enumerate(pieces):
        last = piece.last_moment
        has_changed = footage.draw(piece.moment_at(piece.reel_at)) or not number
        yield piece.reel_at, footage.canvas if has_changed else None
        times = footage.scenes.change_times(piece.start_ms, last.at_ms)
        for at_ms in _thinned(piece.start_ms, times):
            if footage.draw(min(Moment(at_ms), last)):
                yield piece.reel_at + at_ms - piece.start_ms, footage.canvas


def _thinned(shown_ms: int, times: list[int]) -> Iterator[int]:
    """Without those that would be replaced within a frame of the one before."""
    for at_ms, following in zip(times, [*times[1:], None], strict=False):
        if following is None or following - shown_ms > FRAME_MS:
            shown_ms = at_ms
            yield at_ms


def _decoded(footage: Footage, pieces: Iterable[Clip]) -> Iterator[tuple[int, Canvas]]:
    canvas = Canvas(footage.size)
    for piece in pieces:
        for at_ms, picture in footage.frames(piece.start_ms, piece.end_ms):
            picture.viewed((0, 0, *picture.size), canvas.size).paint(canvas)
            yield ReelMs(piece.reel_at + at_ms - piece.start_ms), canvas
