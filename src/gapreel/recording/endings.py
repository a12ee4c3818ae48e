"""How recent recordings ended, and which were told to stop while they were not open."""

from __future__ import annotations

from collections import deque

from gapreel.recording.caller import Caller
from gapreel.recording.live import Recording
from gapreel.recording.recovery import was_never_closed
from gapreel.timeline.model import Timeline
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.errors import GapreelError


class Endings:
    def __init__(self, most: int) -> None:
        self._ended: deque[tuple[str, set[str], str | None]] = deque(maxlen=most)
        """The latest first: its id, its sessions, and why it was interrupted, if it was."""
        self._late_stops: deque[tuple[Caller, str | None]] = deque(maxlen=most)

    def note(self, recording: Recording, interrupted: str | None) -> None:
        if recording.fed_by != "hooks":
            self._ended.appendleft((recording.id, recording.sessions, interrupted))

    def note_late_stop(self, caller: Caller, recording_id: str | None) -> None:
        """Someone has asked to stop a recording that was not open. It must not resume either."""
        self._late_stops.append((caller, recording_id))

    def why(self, session: str, recording_id: str | None) -> str:
        """For a caller whose recording was stopped behind its back."""
        for ended_id, sessions, interrupted in self._ended:
            if session in sessions and recording_id in (None, ended_id):
                return f" {ended_id} was interrupted: {interrupted}." if interrupted else ""
        return ""

    def require_resumable(self, caller: Caller, asked: RecStart, timeline: Timeline) -> None:
        header = timeline.header
        claimed = (caller.name, caller.session, asked.target["kind"])
        if (header.creator, header.session, header.target) != claimed or not header.span_id:
            raise GapreelError(
                "forbidden",
                f"{header.recording_id} is not the recording of this run.",
                "Start a new run.",
            )
        was_stopped = any(
            (who.is_owner or who.name == header.creator)
            and (named == header.recording_id if named else who.session in timeline.sessions)
            for who, named in self._late_stops
        )
        if was_stopped or not was_never_closed(timeline):
            raise GapreelError(
                "not_recording", "The recording was stopped.", "What came before is kept."
            )
