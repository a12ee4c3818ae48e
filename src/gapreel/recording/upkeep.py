"""What an open recording needs now and then, so that a crash costs little."""

from __future__ import annotations

import asyncio

from gapreel.recording.library import Library
from gapreel.recording.live import QUIET_MS, Recording
from gapreel_sdk.plugins import Event


def keep_up(recording: Recording, library: Library) -> None:
    """Goes on by itself for as long as the recording is open."""
    if recording.is_open:
        loop = asyncio.get_running_loop()
        recording.show_life()
        if recording.late_secrets.are_due:
            loop.run_in_executor(None, remove_late_secrets, recording, library)
        loop.call_later(QUIET_MS / 1000, keep_up, recording, library)


def remove_late_secrets(recording: Recording, library: Library) -> None:
    """From the journal and the rows, and from all that was made of them. It blocks."""
    if recording.late_secrets.remove(recording.terminal, recording.track):
        recording.folder.drop_exports()
        library.index(recording.folder, leave_no_trace=True)
        recording.tell_sinks(Event("redacted"))
