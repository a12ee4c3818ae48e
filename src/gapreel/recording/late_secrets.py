"""A secret may be used before anything names it, and is then already in the journal."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from gapreel.recording.folder import Folder
from gapreel.timeline.rescrub import rescrub
from gapreel.timeline.scrub import Scrubber

log = logging.getLogger(__name__)

_REST = 20
"""Unasked, a long journal is searched for at most one part in this many of the time."""


def remove_secrets(folder: Folder, values: Sequence[str]) -> bool:
    """Take values out of a stored recording's journal and rows, and of what was drawn from them.

    True if any was found. It blocks. The video, the exports and the index are the caller's.
    """
    return rescrub(folder.journal, values)


class LateSecrets:
    """Learnt values live in memory alone, so the journal is mended while the daemon has them."""

    def __init__(self, journal: Path, scrubber: Scrubber) -> None:
        self._journal = journal
        self._scrubber = scrubber
        self._removed = len(scrubber.values)
        self._rested_at = 0.0
        self._lock = threading.Lock()

    @property
    def are_pending(self) -> bool:
        return self._removed < len(self._scrubber.values)

    @property
    def are_due(self) -> bool:
        return self.are_pending and time.monotonic() >= self._rested_at and not self._lock.locked()

    def remove(self) -> bool:
        """True if the journal may have changed. It blocks. After a failure, call it again."""
        with self._lock:
            values, began = self._scrubber.values[self._removed :], time.monotonic()
            try:
                changed = rescrub(self._journal, values)
            except OSError as error:
                log.error("%s could not be scrubbed again: %s", self._journal, error.strerror)
                return True
            self._removed += len(values)
            self._rested_at = began + _REST * (time.monotonic() - began)
            return changed
