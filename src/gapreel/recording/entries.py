"""What the catalog holds of one recording, from its folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from gapreel.recording.account import rfc3339, summary
from gapreel.recording.catalog import Entry
from gapreel.recording.folder import Folder, size_of, stamp
from gapreel.recording.makers import Whereabouts, makers, makers_of_unreadable
from gapreel.timeline.events import ActionEnded
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Timeline, read_timeline
from gapreel_sdk.results import Summary

_MOST_BYTES_CHECKED_IN_BULK = 1 << 20
"""A larger video is checked when it is first listed, or a new catalog would wait for them all."""


def stamp_of(folder: Folder) -> str:
    return stamp(folder.journal, folder.video, folder.rows)


def has_small_video(folder: Folder) -> bool:
    return size_of(folder.video) <= _MOST_BYTES_CHECKED_IN_BULK


def entry_of(folder: Folder, timeline: Timeline, known: str) -> Entry:
    """`known` is the stamp from before it was read. With none, its video is left unchecked."""
    return Entry(
        summary(folder, timeline if known else replace(timeline, video_checked=True)),
        list(_searched(folder, timeline)),
        makers(folder, timeline),
        known,
        timeline.work,
        Path(timeline.header.cwd).as_posix() if timeline.header.cwd else "",
        Whereabouts.of(timeline, was_imported=folder.imports.exists()),
    )


def state_of(folder: Folder) -> str:
    """Differs once anything has changed that an entry is made from."""
    return f"{stamp_of(folder)} {stamp(folder.imports)}"


def if_ended(folder: Folder) -> tuple[str, Entry] | None:
    """Its state and its entry, read under no lock. Any other needs the library's care."""
    state, known = state_of(folder), stamp_of(folder) * has_small_video(folder)
    try:
        timeline = read_timeline(folder.journal)
        return None if timeline.state == "recording" else (state, entry_of(folder, timeline, known))
    except Exception:  # The library reads it again, and tells what is wrong.
        return None


def of_unreadable(folder: Folder, known: str) -> Entry:
    listed = Summary(
        recording_id=folder.id,
        label="(unreadable)",
        project=None,
        target="none",
        state="unreadable",
        outcome="unreadable",
        started_at=rfc3339(datetime.fromtimestamp(folder.created_s, UTC)),
        duration_ms=0,
        actions=0,
        failures=0,
    )
    return Entry(listed, [], makers_of_unreadable(folder), known)


def _searched(folder: Folder, timeline: Timeline) -> Iterator[str]:
    """The texts by which a recording is found."""
    yield from (timeline.header.label, timeline.header.project or "")
    yield from (step.label for step in timeline.steps)
    yield from (line.message for line in timeline.diagnostics)
    with folder.journal.open("rb") as journal:
        for action in timeline.actions:
            if action.status == "failed" and action.end_offset is not None:
                ended = read_line_at(journal, action.end_offset)
                if isinstance(ended, ActionEnded) and ended.output:
                    yield ended.output
