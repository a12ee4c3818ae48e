"""A secret may be used before anything names it, and is then already stored."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from gapreel.capture.terminal import TerminalSource
from gapreel.capture.terminal.beginnings import Beginning
from gapreel.capture.terminal.rows.rescrub import Pause, bar_beginnings, rescrub_rows
from gapreel.media.stills import save_still
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.recording.terminal_track import TerminalTrack
from gapreel.timeline.activity import before
from gapreel.timeline.model import Mark, read_timeline
from gapreel.timeline.rescrub import rescrub
from gapreel.timeline.scrub import Scrubber

log = logging.getLogger(__name__)

_REST = 20
"""Unasked, a long journal is searched for at most one part in this many of the time."""


def remove_secrets(folder: Folder, values: Sequence[str], pause: Pause = nullcontext) -> bool:
    """Take values out of a recording's journal and rows, and out of what was drawn from them.

    True if any was found. It blocks. The video, the exports and the index are the caller's.
    While the rows' file is open for writing, `pause` must hold its writer back.
    """
    found = [rescrub(folder.journal, values), rescrub_rows(folder.rows, values, pause)]
    if any(found):
        redraw(folder)
    return any(found)


def redraw(folder: Folder) -> list[Mark]:
    """Drop the cached frames, and draw the stills of text again. Gives the marks of the others."""
    folder.drop_cached()
    if not (folder.path / "stills").is_dir():
        return []
    timeline, filmed = read_timeline(folder.journal), []
    for mark in timeline.steps:
        path = folder.path / "stills" / f"{mark.id}.png"
        if not (isinstance(mark, Mark) and mark.still and path.parent == folder.path / "stills"):
            continue
        # A browser's screenshot is of its tab, and a tool's is its own, whatever was on air.
        is_given = mark.source == "browser" or mark.is_tool_image
        if is_given or timeline.stretch_at(mark.start_ms).view == "video":
            filmed += [mark] * path.exists()
        else:
            path.unlink(missing_ok=True)  # Better none than the old one, if drawing fails.
            with Footage(folder, timeline) as footage:
                save_still(footage.image_at(before(mark)), path)
    return filmed


class LateSecrets:
    """Learnt values live in memory alone, so the files are mended while the daemon has them."""

    def __init__(
        self,
        folder: Folder,
        scrubber: Scrubber,
        beginnings: Callable[[], list[tuple[int, Beginning]]],
    ) -> None:
        self._beginnings = beginnings
        self._folder = folder
        self._scrubber = scrubber
        self._removed = len(scrubber.values)
        self._has_failed = False
        self._rested_at = 0.0
        self.lock = threading.Lock()

    @property
    def are_pending(self) -> bool:
        return self._removed < len(self._scrubber.values) or bool(self._beginnings())

    @property
    def are_due(self) -> bool:
        return self.are_pending and time.monotonic() >= self._rested_at and not self.lock.locked()

    def remove(self, terminal: TerminalSource | None, track: TerminalTrack | None) -> bool:
        """True if a file may have changed. It blocks. After a failure, call it again."""
        with self.lock:
            values, began = self._scrubber.values[self._removed :], time.monotonic()
            if terminal and values:
                # Rows that were masked without these values must be in the file by then.
                terminal.catch_up().result()
            beginnings = self._beginnings().copy()
            pause: Pause = track.paused if track else nullcontext
            try:
                changed = remove_secrets(self._folder, values, pause)
                if beginnings:
                    once = partial(track.paused, lasts=False) if track else pause
                    bar_beginnings(self._folder.rows, beginnings, once)
                if beginnings or (self._has_failed and not changed):
                    redraw(self._folder)
            except OSError as error:
                log.error("%s could not be scrubbed again: %s", self._folder.id, error.strerror)
                self._has_failed = True
                return True
            self._removed += len(values)
            del self._beginnings()[: len(beginnings)]
            self._has_failed = False
            self._rested_at = began + _REST * (time.monotonic() - began)
            return changed or bool(beginnings)
