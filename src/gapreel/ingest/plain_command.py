"""A run's command that is no agent. Its output is kept as text, since it may be a check."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace

from gapreel.capture.terminal.printed_text import PrintedText
from gapreel.capture.terminal.sequences import without_sequences
from gapreel.ingest.omissions import Omissions
from gapreel.ingest.verify import shell_step
from gapreel.recording.live import DETAIL_LIMIT, Recording
from gapreel.recording.plugins.journal_events import of_command as command_event
from gapreel.review import findings_in
from gapreel.timeline.events import CommandEnded, Marked
from gapreel.timeline.scrub import REDACTED, Scrubber
from gapreel.timeline.secrets.printed import of_command

_MOST_OUTPUT = 512 << 10
_LONGEST_COMMAND = 20_000


def command_line(command: Sequence[str], scrubber: Scrubber, longest: int) -> str:
    """Words are scrubbed before they are quoted, since quoting can disguise a known value."""
    words = [scrubber.excerpt(word, longest) for word in command[:longest]]
    quoted = " ".join(word if word == REDACTED else shlex.quote(word) for word in words)
    return scrubber.excerpt(quoted, longest)


class PlainCommand:
    def __init__(
        self, recording: Recording, omissions: Omissions, command: Sequence[str], cwd: str
    ) -> None:
        self.output = PrintedText(_MOST_OUTPUT)
        self._recording, self._omissions = recording, omissions
        self._command, self._cwd = command, cwd
        self._call = command_event(shlex.join(command), cwd)
        self._last_line = ""
        self.refused_by: str | None = None
        """The setting whose gate has refused what was printed, and so all that follows."""
        self.is_refused = False
        """Whether that gate refused the command itself."""

    def ask_about_command(self) -> None:
        self.refused_by = self._recording.admission.refuse(self._call, 0)
        self.is_refused = bool(self.refused_by)

    def admits(self, data: bytes, at_ms: int) -> bool:
        """Output is drawn as it comes, so gates see it in parts, each from a line's start."""
        admission = self._recording.admission
        if admission.has_gates and not self.refused_by:
            text = self._last_line + data.decode(errors="replace")
            self._last_line = text.rpartition("\n")[2][-DETAIL_LIMIT:]
            event = replace(self._call, kind="result", text=without_sequences(text))
            self.refused_by = admission.setting_against(event)
        if self.refused_by:
            admission.leave_out(self.refused_by, at_ms)
        return not self.refused_by

    def ended(self, code: int, mark: Marked, printed: int) -> None:
        """`printed` counts the bytes of its output, with those that never came here."""
        recording, scrubber, kept = self._recording, self._recording.scrubber, self.output
        if recording.earlier.has_command_ended or self.is_refused:
            return
        command = command_line(self._command, scrubber, _LONGEST_COMMAND)
        line = CommandEnded(
            at_ms=mark.at_ms, start_ms=0, mark_id=mark.id, command=command, exit_code=code
        )
        step = shell_step("", "", shlex.join(self._command), self._cwd)
        if setting := self.refused_by or self._omissions.policy.setting_against(step):
            self._omissions.note(setting, mark.at_ms)
        else:
            kept.left_out = max(kept.left_out, printed - len(kept.head) - len(kept.tail))
            text, provenance = kept.lines(scrubber), of_command(command)
            line.output = scrubber.excerpt(text, DETAIL_LIMIT, provenance) or None
            if len(text) > DETAIL_LIMIT and (findings := findings_in(text)):
                line.findings = scrubber.excerpt(findings, 4 * DETAIL_LIMIT, provenance)
        recording.note(line)
