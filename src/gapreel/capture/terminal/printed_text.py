"""A command's raw output as the lines that it leaves on a terminal."""

from __future__ import annotations

import re

from gapreel.capture.terminal.backlog import lasting_effects
from gapreel.capture.terminal.concealing import without_concealed
from gapreel.capture.terminal.sequences import Splitter
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.feed import OutputEnds

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOVE = re.compile(r"(\d{0,4})([ABCEFGJK])|[\d;]*([Hf])")
_COLOUR = re.compile(r"\x1b\[[0-9;:]{0,64}m")
"""Most sequences are colours, which are quicker removed at once than one by one."""
_FULL_SCREEN = re.compile(r"\x1b\[\?(?:47|104[79])h.*?(?:\x1b\[\?(?:47|104[79])l|\Z)", re.DOTALL)


class PrintedText(OutputEnds):
    """Concealment that begins in the gap still holds after it."""

    _effects = b""

    def lines(self, scrubber: Scrubber) -> str:
        """Without sequences, concealed text, redrawn lines and a full-screen program's display."""
        if not self.has_gap:
            return _as_left(self.text(), scrubber)
        head = self.head.decode(errors="replace")
        return self.around_gap(_as_left(head, scrubber), _as_left(self._tail_text(), scrubber))

    def text(self) -> str:
        if not self.has_gap:
            return super().text()
        head, tail = self.head.decode(errors="replace"), self._tail_text()
        return head[: head.rfind("\n") + 1] + f"\x1b[m{self.gap_note}" + tail

    def _tail_text(self) -> str:
        """It begins with the line break of the line that the gap has cut."""
        first, _, rest = self.tail.partition(b"\n")
        effects = lasting_effects(bytearray(self._effects) + first)
        return (b"\n" + effects + rest).decode(errors="replace")

    def _drop(self, count: int) -> None:
        before = bytearray(self._effects) if self.has_gap else self.head
        self._effects = lasting_effects(before + self.tail[:count])
        super()._drop(count)


def _as_left(text: str, scrubber: Scrubber) -> str:
    text = text.replace("\r\n", "\n")
    if not _CONTROL.search(text):
        return text
    lines = _Lines()
    text = _FULL_SCREEN.sub("", without_concealed(text, scrubber))
    for kind, content in Splitter().split(_COLOUR.sub("", text)):
        if kind == "text" or content == "\t":
            lines.write(content)
        elif kind == "control":
            lines.control(content)
        elif kind == "csi" and (move := _MOVE.fullmatch(content)):
            lines.move(move[2] or move[3], int(move[1] or 0))
    return "\n".join("".join(row) for row in lines.rows)


class _Lines:
    """It knows no columns: text that follows a return replaces the whole line."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = [[]]
        self._at = 0
        self._has_returned = False

    def write(self, text: str) -> None:
        if self._has_returned:
            self.rows[self._at].clear()
        self.rows[self._at].append(text)
        self._has_returned = False

    def control(self, code: str) -> None:
        row = self.rows[self._at]
        if code == "\n":
            self._go_to(self._at + 1)
        elif code == "\r":
            self._has_returned = True
        elif code == "\b" and row and (rest := row.pop()[:-1]):
            row.append(rest)

    def move(self, command: str, number: int) -> None:
        if command in "AF":
            self._go_to(self._at - max(1, number))
        elif command in "BE":
            self._go_to(self._at + max(1, number))
        elif command in "Hf":
            self._go_to(len(self.rows) - (not self.rows[-1]))
        elif command == "G" and number <= 1:
            self._has_returned = True
        elif command in "CG":
            self.write(" ")
        elif command == "K" and (number or self._has_returned):
            self.rows[self._at].clear()
        elif command == "J" and not number:
            del self.rows[self._at + 1 :]
            self.move("K", 0)

    def _go_to(self, row: int) -> None:
        self._at, self._has_returned = min(max(0, row), len(self.rows)), True
        if self._at == len(self.rows):
            self.rows.append([])
