"""A secret may be used before anything names it, and is then already stored."""

from __future__ import annotations

import logging
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext

from gapreel.capture.terminal import TerminalSource
from gapreel.capture.terminal.rows.rescrub import Pause, rescrub_rows
from gapreel.media.stills import save_still
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.recording.terminal_track import TerminalTrack
from gapreel.timeline.activity import before
from gapreel.timeline.model import read_timeline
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


def redraw(folder: Folder) -> None:
    """Drop the cached frames, and draw again those stills that were not filmed."""
    shutil.rmtree(folder.path / "frames", ignore_errors=True)
    if not (stills := {path.stem: path for path in folder.path.glob("stills/*.png")}):
        return
    timeline = read_timeline(folder.journal)
    with Footage(folder, timeline) as footage:
        for step in timeline.steps:
            if step.id in stills and timeline.stretch_at(step.start_ms).view != "video":
                stills[step.id].unlink()  # Better none than the old one, if drawing fails.
                save_still(footage.image_at(before(step)), stills[step.id])


class LateSecrets:
    """Learnt values live in memory alone, so the files are mended while the daemon has them."""

    def __init__(self, folder: Folder, scrubber: Scrubber) -> None:
        self._folder = folder
        self._scrubber = scrubber
        self._removed = len(scrubber.values)
        self._has_failed = False
        self._rested_at = 0.0
        self._lock = threading.Lock()

    @property
    def are_pending(self) -> bool:
        return self._removed < len(self._scrubber.values)

    @property
    def are_due(self) -> bool:
        return self.are_pending and time.monotonic() >= self._rested_at and not self._lock.locked()

    def remove(self, terminal: TerminalSource | None, track: TerminalTrack | None) -> bool:
        """True if a file may have changed. It blocks. After a failure, call it again."""
        with self._lock:
            values, began = self._scrubber.values[self._removed :], time.monotonic()
            if terminal and values:
                # Rows that were masked without these values must be in the file by then.
                terminal.catch_up().result()
            try:
                changed = remove_secrets(
                    self._folder, values, track.paused if track else nullcontext
                )
                if self._has_failed and not changed:
                    redraw(self._folder)
            except OSError as error:
                log.error("%s could not be scrubbed again: %s", self._folder.id, error.strerror)
                self._has_failed = True
                return True
            self._removed += len(values)
            self._has_failed = False
            self._rested_at = began + _REST * (time.monotonic() - began)
            return changed
