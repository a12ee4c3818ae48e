"""How long a recording's highlights are. Only planning them tells, which indexing cannot afford."""

from __future__ import annotations

from contextlib import suppress

from gapreel.recording.folder import Folder
from gapreel.storage import Versioned
from gapreel_sdk.results import Summary

_NOTE = "highlights.json"


class _Length(Versioned):
    version: int = 1
    journal_bytes: int
    reel_ms: int


def note_length(folder: Folder, journal_bytes: int, reel_ms: int) -> None:
    with suppress(OSError):
        _Length(journal_bytes=journal_bytes, reel_ms=reel_ms).write(folder.exports / _NOTE)


def settle_length(folder: Folder, summary: Summary) -> Summary:
    """Put the length in place of the limit, if the highlights have been made."""
    if summary.reel_ms_is_limit and (noted := _Length.read_if_sound(folder.exports / _NOTE)):
        with suppress(OSError):
            if noted.journal_bytes == folder.journal.stat().st_size:
                summary.reel_ms, summary.reel_ms_is_limit = noted.reel_ms, False
    return summary
