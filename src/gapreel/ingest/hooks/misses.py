"""The notes that hooks leave when the daemon does not answer. `cli/hook.py` writes them."""

from __future__ import annotations

import hmac
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from gapreel_sdk.home import Home

MISSES_FILE = "missed-hooks"
MOST_MISSES_BYTES = 256 << 10


@dataclass(frozen=True)
class Miss:
    """Times are seconds since the epoch. With no `digests`, it may have been any session's."""

    began: float
    ended: float
    digests: frozenset[bytes]

    @property
    def is_of_start(self) -> bool:
        return digests_of(["SessionStart"]) <= self.digests


def digests_of(sessions: Iterable[str]) -> set[bytes]:
    keys = (key.encode(errors="replace") for key in sessions)
    return {hmac.digest(key, b"missed", "sha256").hex()[:16].encode() for key in keys}


def take_misses(home: Home) -> list[Miss]:
    path = home.path / MISSES_FILE
    try:
        if not path.is_file():
            return []
        # Renamed first, so that a note made meanwhile starts a new file.
        taken = path.replace(path.with_suffix(".taken"))
        with taken.open("rb") as file:
            notes, touched = file.read(2 * MOST_MISSES_BYTES), os.fstat(file.fileno()).st_mtime
        taken.unlink()
    except OSError:
        return []
    misses = []
    for line in notes.splitlines():
        with suppress(ValueError, OverflowError):
            began_ms, ended_ms, *digests = line.split()
            misses.append(Miss(int(began_ms) / 1000, int(ended_ms) / 1000, frozenset(digests)))
    if misses and len(notes) >= MOST_MISSES_BYTES:  # A hook only touches a file that is full.
        misses.append(Miss(misses[-1].ended, touched, frozenset()))
    return misses
