"""Closing a recording that a dead daemon left open, and getting it ready to go on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from gapreel.capture.terminal.flicker import ScreenFlicker
from gapreel.capture.terminal.rows import RowsReader, RowsWriter, Screen
from gapreel.media.picture import Size
from gapreel.media.video import Video
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError

NEVER_CLOSED = "the daemon died or the disk was full; anything after this was not recorded"


def recover(folder: Folder, timeline: Timeline, reason: str = NEVER_CLOSED) -> None:
    """Journal the pictures that reached their file but not the journal, then the interruption."""
    with closing(Journal(folder.journal)) as journal:
        found = [*_of_video(folder, timeline), *_of_rows(folder, timeline)]
        for line in sorted(found, key=lambda line: line.at_ms):
            journal.append(line)
        end_ms = max([timeline.duration_ms, *(line.at_ms for line in found)])
        journal.append(e.Closed(at_ms=end_ms, interrupted=reason))


def _of_video(folder: Folder, timeline: Timeline) -> Iterator[e.Line]:
    key_ms = timeline.keys[-1].at_ms if timeline.keys else -1
    with suppress(GapreelError), Video(folder.video, timeline.keys) as video:
        for tag in video.tags(video.key_offset(timeline.filmed_ms)):
            if tag.key and tag.at_ms > key_ms:
                yield e.KeyFrame(at_ms=tag.at_ms, offset=tag.offset)
            if tag.at_ms > timeline.filmed_ms:
                yield e.Moved(at_ms=tag.at_ms, last_ms=tag.at_ms)


def _of_rows(folder: Folder, timeline: Timeline) -> list[e.Line]:
    """It also finishes the file, so that from now on any change to it is damage."""
    if not (folder.rows.exists() and timeline.aired):
        return []
    rows = RowsReader(folder.rows)
    if rows.last_ms < timeline.rows_ms:
        return []  # This is damage, which must stay to be found.
    if rows.whole_bytes and (rows.has_torn_end or not rows.is_finished):
        os.truncate(folder.rows, rows.whole_bytes)
        RowsWriter(folder.rows).close()
    lines: list[e.Line] = []
    if timeline.aired[-1].stored == "text":
        known_ms, flicker = timeline.last_picture_ms, ScreenFlicker()
        for record in rows.records(known_ms):
            is_flicker = isinstance(record, Screen) and flicker.is_flicker(record)
            if (at_ms := record.at_ms) > known_ms:
                known_ms = at_ms
                lines.append(e.Moved(at_ms=at_ms, last_ms=at_ms, flicker=is_flicker, rows_ms=at_ms))
    return lines


def was_never_closed(timeline: Timeline) -> bool:
    """False if anything but its daemon's death ended it."""
    return any(hole.reason == NEVER_CLOSED for hole in timeline.holes)


def trim_video(folder: Folder, timeline: Timeline) -> Size:
    """Cut off a picture that was half written, so that more can follow. Gives the video's size."""
    with Video(folder.video, timeline.keys) as video:
        first = video.frame_at(0)
        for tag in video.tags(video.key_offset(timeline.filmed_ms)):
            # If the journal knows of later ones, this is damage, which must stay to be found.
            if tag.at_ms >= timeline.filmed_ms:
                os.truncate(folder.video, tag.end)
    return Size(first.width, first.height)
