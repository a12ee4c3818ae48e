"""Closing a recording that a dead daemon left open, and getting it ready to go on."""

from __future__ import annotations

import os
from contextlib import closing, suppress

from gapreel.media.picture import Size
from gapreel.media.video import Video
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError

NEVER_CLOSED = "the daemon died or the disk was full; anything after this was not recorded"


def recover(folder: Folder, timeline: Timeline) -> None:
    """Journal the pictures that reached the video but not the journal, then the interruption."""
    key_ms = timeline.keys[-1].at_ms if timeline.keys else -1
    known_ms = timeline.last_picture_ms
    end_ms = timeline.duration_ms
    with closing(Journal(folder.journal)) as journal:
        with suppress(GapreelError), Video(folder.video, timeline.keys) as video:
            for tag in video.tags(video.key_offset(known_ms)):
                if tag.key and tag.at_ms > key_ms:
                    journal.append(e.KeyFrame(at_ms=tag.at_ms, offset=tag.offset))
                if tag.at_ms > known_ms:
                    journal.append(e.Moved(at_ms=tag.at_ms, last_ms=tag.at_ms))
                    end_ms = max(end_ms, tag.at_ms)
        journal.append(e.Closed(at_ms=end_ms, interrupted=NEVER_CLOSED))


def was_never_closed(timeline: Timeline) -> bool:
    """False if anything but its daemon's death ended it."""
    return any(hole.reason == NEVER_CLOSED for hole in timeline.holes)


def trim_video(folder: Folder, timeline: Timeline) -> Size:
    """Cut off a picture that was half written, so that more can follow. Gives the video's size."""
    with Video(folder.video, timeline.keys) as video:
        first = video.frame_at(0)
        for tag in video.tags(video.key_offset(timeline.last_picture_ms)):
            # If the journal knows of later ones, this is damage, which must stay to be found.
            if tag.at_ms >= timeline.last_picture_ms:
                os.truncate(folder.video, tag.end)
    return Size(first.width, first.height)
