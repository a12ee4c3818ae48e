"""Taking up a recording that a dead daemon left open. Everything here blocks."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing

from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.recording.announcements import Announcer
from gapreel.recording.clock import Clock
from gapreel.recording.damage import with_video_holes
from gapreel.recording.earlier import Earlier
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.live import Recording
from gapreel.recording.plugins import Plugins
from gapreel.recording.recovery import trim_video
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.model import ROWS_CUT_SHORT, Timeline
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError

RESUMED = "the daemon died, so steps and pictures may be missing until another took over"


def reopen(
    library: Library,
    folder: Folder,
    timeline: Timeline,
    scrubber: Scrubber,
    announcer: Announcer,
    plugins: Plugins,
) -> Recording:
    plugins.refresh()
    header = timeline.header
    # Only the wall clock has run on since, and it may have been set back.
    elapsed_s = max(time.time() - header.started_at.timestamp(), timeline.duration_ms / 1000 + 0.01)
    clock = Clock(elapsed_s=elapsed_s)
    earlier = Earlier.read(folder.journal)
    library.reopen(folder)
    try:
        with closing(Journal(folder.journal)) as journal:
            journal.append(_hole(timeline, clock))
            journal.append(e.Resumed(at_ms=clock.now_ms()))
        return Recording(folder, header, clock, scrubber, announcer, earlier, plugins)
    except BaseException:
        library.release(folder)
        raise


def find_source(
    recording: Recording, open_source: Callable[[], Source | TerminalSource | None]
) -> None:
    """Without one, the steps go on."""
    try:
        recording.source = open_source()
    except GapreelError as error:
        _lose_picture(recording, error)


def film_on(recording: Recording, timeline: Timeline) -> None:
    """End the hole, and add to the video and the rows from now on."""
    hole = _hole(timeline, recording.clock)
    recording.note(hole)
    for start_ms, end_ms, reason in with_video_holes(recording.folder, timeline).damage:
        if reason == ROWS_CUT_SHORT:  # Once more rows follow, the file alone may seem whole.
            recording.note(e.Missed(at_ms=start_ms, end_ms=end_ms, reason=reason))
    if source := recording.source:
        try:
            was_filmed = timeline.keys or not recording.terminal
            size = trim_video(recording.folder, timeline) if was_filmed else None
            recording.start_filming(source, hole.end_ms, size)
        except (GapreelError, OSError) as error:
            source.stop()
            recording.source = None
            _lose_picture(recording, GapreelError.from_exception(error))


def _hole(timeline: Timeline, clock: Clock) -> e.Missed:
    return e.Missed(at_ms=timeline.duration_ms, end_ms=clock.now_ms(), reason=RESUMED)


def _lose_picture(recording: Recording, error: GapreelError) -> None:
    reason = f"filming could not go on: {error.message.removesuffix('.')}"
    recording.note(e.PictureLost(at_ms=recording.clock.now_ms(), reason=reason))
