"""A recording's prompts. The command line, hooks and a stream may each tell the same one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gapreel.capture.terminal.concealing import without_concealed
from gapreel.recording.live import Recording
from gapreel_sdk.plugins import Event

Teller = Literal["arguments", "hook", "stream", "import"]

_COMPARED = 1000
_MOST_UNPAIRED = 64


@dataclass
class _Turn:
    beginning: str
    tellers: set[Teller]
    is_opening: bool = False
    """The command line told it, so it is the first prompt of anyone else, however that is put."""

    def is_told_by(self, beginning: str, teller: Teller) -> bool:
        if teller in self.tellers:
            return False
        shorter, longer = sorted((beginning, self.beginning), key=len)
        # An agent adds what is piped into it to the prompt of its arguments.
        may_be_part = "arguments" in (teller, *self.tellers)
        return self.is_opening or (longer.startswith(shorter) if may_be_part else shorter == longer)


class Turns:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._has_begun = recording.earlier.was_asked
        self.last_kept = ""
        """The latest prompt that was recorded. Only such a one may become a title."""
        self._expected = ""
        self._turns: deque[_Turn] = deque(maxlen=_MOST_UNPAIRED)
        self.on_first: Callable[[str], None] | None = None
        """Given the first prompt that is recorded."""

    def expect(self, text: str) -> None:
        """The command's first prompt. It is held, since standard input may yet add to it."""
        if not self._has_begun:
            self._expected = text.strip()

    def settle(self) -> None:
        """The agent is at work, so its first prompt is whole."""
        if text := self._expected:
            self._begin(text, _Turn("", {"arguments"}, is_opening=True), 0)

    def hear(self, text: str, teller: Teller, at_ms: int) -> None:
        if not (text := text.strip()):
            return
        beginning = " ".join(text[: 2 * _COMPARED].split())[:_COMPARED]
        if self._expected:  # The agent knows its prompt better than its arguments tell it.
            self._begin(text, _Turn("", {"arguments", teller}, is_opening=True), 0)
        elif known := next((t for t in self._turns if t.is_told_by(beginning, teller)), None):
            known.tellers.add(teller)
        else:
            self._begin(text, _Turn(beginning, {teller}), at_ms)

    def _begin(self, text: str, turn: _Turn, at_ms: int) -> None:
        self._has_begun, self._expected = True, ""
        self._turns.append(turn)
        if not self._recording.admission.refuse(Event("prompt", text), at_ms):
            self.last_kept = text
            text = without_concealed(text, self._recording.scrubber)
            self._recording.ask(text, at_ms)
            if on_first := self.on_first:
                self.on_first = None
                on_first(text)
