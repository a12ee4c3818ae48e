"""The checks that `gapreel run --verify` runs after its command, as steps of the recording."""

from __future__ import annotations

from contextlib import suppress

from gapreel.capture.terminal.printed_text import PrintedText
from gapreel.capture.terminal.sequences import without_sequences
from gapreel.harnesses.base.events import Status, StepBegan, StepEnded
from gapreel.ingest.calls import Call, Calls, short_label
from gapreel.timeline.events import ToolShape
from gapreel.timeline.secrets.printed import of_command
from gapreel.timeline.secrets.provenance import Provenance
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import MOST_OF_CHECK


class Checks:
    """Their output never passes a stream's reader, so it cannot pose as an agent's."""

    def __init__(self, calls: Calls, cwd: str) -> None:
        self.action_ids: dict[int, str] = {}
        """Of those that have ended, by number."""
        self.draws_output = True
        """False under a transcript, which shows each step's last lines itself."""
        self._calls, self._recording, self._cwd = calls, calls.recording, cwd
        self._number = 0
        self._call: Call | None = None
        self._output = PrintedText(MOST_OF_CHECK)
        self._is_drawn = False

    def begin(self, number: int, command: str, at_ms: int) -> None:
        """Does nothing for a check that has begun."""
        if number <= self._number or not self._recording.is_open:
            return
        self._number, self._call, self._output = number, None, PrintedText(MOST_OF_CHECK)
        key, label, shape = f"verify-{number}", f"Verify: {command}", ToolShape(kind="shell")
        step = StepBegan(
            key, label, "verify", {"command": command}, call_id=key, cwd=self._cwd, shape=shape
        )
        with suppress(OSError, GapreelError):
            self._call = self._calls.begin(step, "verify", None, at_ms)
        self._is_drawn = bool(self._call and self._call.action_id) and self.draws_output
        self._draw(f"\x1b[m\r\n\x1b[1;32m$\x1b[97m {self._shown(command)}\x1b[m\r\n".encode())
        # The picture masks output by what the run's own command prints, and this may be more.
        self._is_drawn &= of_command(command) <= Provenance.ASKED_FOR

    def output(self, data: bytes) -> None:
        if self._call:
            self._output.add(data)
            if not self._recording.plugins.has_text_gates:
                self._draw(data)

    def end(self, code: int | None, at_ms: int) -> None:
        """`code` is None for a check that was interrupted."""
        call, self._call = self._call, None
        if not (call and self._recording.is_open):
            return
        status: Status = "unfinished" if code is None else "failed" if code else "ok"
        with suppress(OSError):
            self._calls.end(call, StepEnded("", status, self._output.text(), code), at_ms)
            self.action_ids[self._number] = call.action_id
        if self._recording.plugins.has_text_gates and not call.left_out_by:
            self._draw(self._output.text().replace("\n", "\r\n").encode(errors="replace"))

    def _shown(self, command: str) -> str:
        return short_label(self._recording, without_sequences(command))

    def _draw(self, data: bytes) -> None:
        if self._is_drawn and self._recording.is_open and (terminal := self._recording.terminal):
            terminal.write(data)
