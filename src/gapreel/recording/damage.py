"""Holding a recording's video and rows against its journal, to find what they have lost."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from gapreel.capture.terminal.rows import RowsReader
from gapreel.media.video import Loss, losses
from gapreel.recording.folder import Folder, stamp
from gapreel.timeline.model import ROWS_CUT_SHORT, ROWS_DAMAGED, Hole, Key, Timeline


def with_video_holes(folder: Folder, timeline: Timeline, *, thorough: bool = False) -> Timeline:
    """An open recording is asked about often, so only its newest pictures are checked, unless
    `thorough`. The whole of an ended one is read, but only once.
    """
    if timeline.video_checked:
        return timeline
    holes = [
        Hole(max(0, start_ms), timeline.duration_ms if end_ms is None else end_ms, reason)
        for start_ms, end_ms, reason in _lost(folder, timeline, thorough)
    ]
    checked = replace(timeline, holes=sorted([*timeline.holes, *holes]), video_checked=True)
    checked.notes = timeline.notes  # No step is lost with a picture.
    return checked


def has_lost_picture(folder: Folder, timeline: Timeline, at_ms: int) -> bool:
    return any(
        loss.start_ms < at_ms and (loss.end_ms is None or at_ms < loss.end_ms)
        for loss in _lost(folder, timeline, thorough=False)
    )


def forget_scans() -> None:
    _all_losses.cache_clear()
    _rows_losses.cache_clear()


def _lost(folder: Folder, timeline: Timeline, thorough: bool) -> list[Loss]:
    lost = _lost_from_video(folder, timeline, thorough)
    if timeline.rows_ms < 0:
        return lost
    has_ended = timeline.is_closed
    return lost + _rows_losses(folder.rows, stamp(folder.rows), timeline.rows_ms, has_ended)


def _lost_from_video(folder: Folder, timeline: Timeline, thorough: bool) -> list[Loss]:
    if not (keys := tuple(timeline.keys)):
        return []
    if timeline.state == "recording" and not thorough:
        found = losses(folder.video, keys, keys[-1].at_ms)
    else:
        found = _all_losses(folder.video, stamp(folder.video), keys)
    last_ms = timeline.filmed_ms
    return [loss for loss in found if loss.end_ms is not None or loss.start_ms < last_ms]


@lru_cache(maxsize=4)
def _all_losses(video: Path, stamp: str, keys: tuple[Key, ...]) -> list[Loss]:
    return losses(video, keys)


@lru_cache(maxsize=4)
def _rows_losses(path: Path, stamp: str, known_ms: int, has_ended: bool) -> list[Loss]:
    """The last block of an open file may be half written."""
    try:
        rows = RowsReader(path)
    except OSError:
        return [Loss(-1, None, ROWS_DAMAGED)]
    found = [Loss(start_ms, end_ms, ROWS_DAMAGED) for start_ms, end_ms in rows.losses]
    is_short = rows.last_ms < known_ms or (has_ended and not rows.is_finished)
    is_told = any(loss.end_ms is None for loss in found)
    if not is_told and (is_short or (has_ended and rows.has_torn_end)):
        is_cut = is_short and rows.ends_within_block
        found.append(Loss(rows.last_ms, None, ROWS_CUT_SHORT if is_cut else ROWS_DAMAGED))
    return found
