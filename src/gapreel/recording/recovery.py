"""Closing a recording that a dead daemon left open."""

from __future__ import annotations

from contextlib import closing, suppress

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
