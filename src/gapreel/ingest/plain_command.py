"""A run's command that is no agent. Its output is kept as text, since it may be a check."""

from __future__ import annotations

import shlex
import time
from collections.abc import Sequence
from dataclasses import replace

from gapreel.capture.terminal.backlog import lasting_effects
from gapreel.capture.terminal.printed_text import PrintedText
from gapreel.capture.terminal.sequences import without_sequences
from gapreel.recording.live import DETAIL_LIMIT, Recording
from gapreel.recording.plugins.journal_events import of_command as command_event
from gapreel.review import findings_in
from gapreel.timeline.events import CommandEnded, Marked
from gapreel.timeline.scrub import REDACTED, Scrubber
from gapreel.timeline.secrets.printed import of_command

_MOST_OUTPUT = 512 << 10
_LONGEST_COMMAND = 20_000
_MOST_HELD = 1 << 20
_REST = 3


def command_line(command: Sequence[str], scrubber: Scrubber, longest: int) -> str:
    """Words are scrubbed before they are quoted, since quoting can disguise a known value."""
    words = [scrubber.excerpt(word, longest) for word in command[:longest]]
    quoted = " ".join(word if word == REDACTED else shlex.quote(word) for word in words)
    return scrubber.excerpt(quoted, longest)


class PlainCommand:
    def __init__(self, recording: Recording, command: Sequence[str], cwd: str) -> None:
        self.output = PrintedText(_MOST_OUTPUT)
        self._recording, self._command = recording, command
        self._call = command_event(shlex.join(command), cwd)
        self._held = bytearray()
        self._rested_at = 0.0
        self.refused_by: str | None = None
        """The setting whose gate has refused what was printed, and so all that follows."""
        self.is_refused = False
        """Whether that gate refused the command itself."""

    def ask_about_command(self) -> None:
        self.refused_by = self._recording.admission.refuse(self._call, 0)
        self.is_refused = bool(self.refused_by)

    def admitted(self, data: bytes, at_ms: int) -> bytes:
        """What may be drawn now. Gates judge whole lines, so a line's beginning is held back."""
        if self.refused_by or not (self._held or self._recording.plugins.has_text_gates):
            return self._judged(data, at_ms)
        self._held += data
        if len(self._held) > _MOST_HELD:
            return self.rest(at_ms)
        has_ended_line = b"\n" in data or b"\r" in data
        return self.whole_lines(at_ms) if has_ended_line and not self.wait_s else b""

    @property
    def wait_s(self) -> float:
        """Lines gather while a slow gate rests, or it would take all of the daemon's time."""
        return max(0, self._rested_at - time.monotonic())

    def whole_lines(self, at_ms: int) -> bytes:
        end = max(self._held.rfind(b"\n"), self._held.rfind(b"\r")) + 1
        lines, self._held = bytes(self._held[:end]), self._held[end:]
        return lines and self._judged(lines, at_ms)

    def rest(self, at_ms: int) -> bytes:
        """All that is held, if it may be drawn."""
        line, self._held = bytes(self._held), bytearray()
        return line and self._judged(line, at_ms)

    def cut(self, at_ms: int) -> bytes:
        """The end of the held line will never come, so only its lasting effects are given."""
        self.output.cut()
        lines = self.whole_lines(at_ms)
        line, self._held = self._held, bytearray()
        return lines + lasting_effects(line)

    def _judged(self, data: bytes, at_ms: int) -> bytes:
        if not self.refused_by and self._recording.plugins.has_text_gates:
            self._ask_about(without_sequences(data.decode(errors="replace")))
            self._rested_at = time.monotonic() + _REST * self._recording.plugins.slowness_s
        if self.refused_by:
            self._recording.admission.leave_out(self.refused_by, at_ms)
        return b"" if self.refused_by else data

    def _ask_about(self, output: str) -> None:
        event = replace(self._call, kind="result", text=output)
        self.refused_by = self._recording.admission.setting_against(event)

    def ended(self, code: int, mark: Marked, printed: int) -> None:
        """`printed` counts the bytes of its output, with those that never came here."""
        recording, scrubber, kept = self._recording, self._recording.scrubber, self.output
        if recording.earlier.has_command_ended or self.is_refused:
            return
        command = command_line(self._command, scrubber, _LONGEST_COMMAND)
        line = CommandEnded(
            at_ms=mark.at_ms, start_ms=0, mark_id=mark.id, command=command, exit_code=code
        )
        kept.left_out = max(kept.left_out, printed - len(kept.head) - len(kept.tail))
        text, provenance = kept.lines(scrubber), of_command(command)
        if not self.refused_by:
            self._ask_about(text)  # Moves of the cursor may have made other lines of it.
        if self.refused_by:
            recording.admission.leave_out(self.refused_by, mark.at_ms)
        else:
            line.output = scrubber.excerpt(text, DETAIL_LIMIT, provenance) or None
            if len(text) > DETAIL_LIMIT and (findings := findings_in(text)):
                line.findings = scrubber.excerpt(findings, 4 * DETAIL_LIMIT, provenance)
        recording.note(line)
