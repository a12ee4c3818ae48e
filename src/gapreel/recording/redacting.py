"""Taking a value that the owner names out of one recording's own files. Everything blocks."""

from __future__ import annotations

import os
from contextlib import closing, nullcontext
from datetime import UTC, datetime
from io import BufferedReader
from pathlib import Path

from gapreel import review
from gapreel.capture.terminal.rows.rescrub import Pause, redact_rows
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.live import Recording
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal, is_torn
from gapreel.timeline.model import Timeline, read_timeline
from gapreel.timeline.redaction import Redaction
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import partial_in


def redact_text(
    library: Library, folder: Folder, recording: Recording | None, redaction: Redaction
) -> bool:
    """True if it held the value. `recording` is given if it is open."""
    # Late secrets are removed in place, which must neither be lost nor precede the first review.
    with library.holding(folder), recording.late_secrets.lock if recording else nullcontext():
        if library.is_live(folder) and not recording:
            raise GapreelError(
                "already_recording", f"{folder.id} is just starting or resuming.", "Try again."
            )
        before = library.read(folder)
        if recording:
            recording.scrubber.add(*redaction.unwanted.parts)
            if recording.is_open and recording.terminal:
                # Rows that were masked without the value must be in the file by then.
                recording.terminal.catch_up().result()
        pause: Pause = recording.track.paused if recording and recording.track else nullcontext
        in_rows = redact_rows(folder.rows, redaction.unwanted, pause)
        return _rewrite_journal(before, recording, redaction, in_rows=in_rows)


def _rewrite_journal(
    before: Timeline, recording: Recording | None, redaction: Redaction, *, in_rows: bool
) -> bool:
    """A clean copy takes its place in one step, so a daemon's death leaves one or the other."""
    journal = before.journal
    with partial_in(journal.parent) as copy:
        with journal.open("rb") as file:
            done = _copy(file, copy, redaction, before.journal_bytes, is_open=bool(recording))
        judged = review.judgement_lost(before, read_timeline(copy)) if redaction.lines else None
        at_ms = recording.clock.now_ms() if recording else before.duration_ms
        with recording.journal_paused() if recording else nullcontext():
            with journal.open("rb") as file:
                file.seek(done)
                _copy(file, copy, redaction, os.fstat(file.fileno()).st_size, is_open=False)
            if not (redaction.lines or in_rows):
                return False
            with closing(Journal(copy)) as ending:
                ending.append(e.Redacted(at_ms=at_ms, when=datetime.now(UTC), judged=judged))
            copy.replace(journal)
    return True


def _copy(
    file: BufferedReader, copy: Path, redaction: Redaction, size: int, *, is_open: bool
) -> int:
    """Gives how far it got. An open journal's last line may still be on its way."""
    done = file.tell()
    with copy.open("ab") as writing:
        while done < size and (stored := file.readline()):
            if is_open and not stored.endswith(b"\n"):
                break
            cleaned = redaction.of_line(stored)
            # Readers skip a torn line only while it is the last.
            writing.write(b"" if is_torn(stored) else cleaned)
            done += len(stored)
        writing.flush()
        os.fsync(writing.fileno())
    return done
