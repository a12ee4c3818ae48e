"""Output that is not yet emulated. Of a flood, it keeps the first lines and the last."""

from __future__ import annotations

import re
import time

from gapreel_sdk.feed import conceals

# Stands in the stream where bytes are missing. Terminals ignore NUL, so real ones are removed.
CUT = b"\0"

# So much output is kept whole. The allowance is used up by a flood, and grows back slowly.
_ALLOWANCE = 256 * 1024
_ALLOWANCE_PER_S = 32 * 1024
_LEAST_ALLOWANCE = 16 * 1024
_CHECK_EVERY = 64 * 1024
# Programs that place the cursor get more room: any of their bytes may matter to the last screen.
_MOST_KEPT = 256 * 1024
_LAST_LINES = 16 * 1024
_SPARE_LINES = 16
_LINE_REACH = 4096
_PIECE = 1024 * 1024

_MOVES_BETWEEN_ROWS = re.compile(rb"\x1b(?:[8M]|\[[0-9;]{0,16}[AFHLMTdfru])")
_LINE_BREAK = re.compile(rb"[\r\n]")
_COLOURS = re.compile(rb"\x1b\[[0-9;:]{0,64}m")
_REVEALS = re.compile(rb"\x1b\[(?:(?:0*|28)(?:;[0-9;:]{0,64})?m)|\x1bc")
_OPEN_STRING = re.compile(rb"\x1b[\]PX^_][^\x07\n]*+\Z")
_LASTING_MODES = (b"\x1b[?1049", b"\x1b[?25")  # The alternate screen and the caret.
_NOTICE = "\x1b[#{\x1b[0;2m… some output is not shown …\x1b[#}".encode()


class Backlog:
    """A bounded queue of bytes. The caller does the locking."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.written = 0
        self._bytes = bytearray()
        self._check_at = _CHECK_EVERY
        self._at_line_start = True
        self.has_untold_gap = False
        """Lines were left out where no notice could be put among them."""
        self._allowance, self._allowed_at = _ALLOWANCE, time.monotonic()
        self._head_end: int | None = None

    def __len__(self) -> int:
        return len(self._bytes)

    @property
    def taken(self) -> int:
        """How many of the `written` bytes were taken or left out."""
        return self.written - len(self._bytes)

    def add(self, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            piece = data[start : start + _PIECE]
            self._append(piece.translate(None, CUT) if CUT in piece else piece)

    def skip(self) -> None:
        self._append(CUT + (b"\r" if self._at_line_start else b"\r\n") + _NOTICE + b"\r\n" + CUT)
        self._at_line_start = True

    def take(self, count: int) -> bytes:
        taken = bytes(self._bytes[:count])
        del self._bytes[:count]
        return taken

    def close(self) -> Backlog:
        """Get ready to be read, and return an empty backlog for the output that follows."""
        if len(self._bytes) > (room := self._room()):
            self.shed(room=room)
        successor = Backlog(self.rows)
        successor._at_line_start = self._at_line_start
        successor._allowance = max(0, room - len(self._bytes))
        return successor

    def hurry(self, most: int) -> None:
        """Keep only what the last screen needs."""
        self._head_end = None
        self.shed(most)

    def shed(self, most: int = _MOST_KEPT, room: int = 0) -> None:
        """Keep the last screenful and about `room` bytes of lines, or else about `most` bytes."""
        data, floor = self._bytes, max(0, len(self._bytes) - most)
        start = len(data)
        for _ in range(self.rows + _SPARE_LINES):
            start = data.rfind(b"\n", floor, start)
            if start < 0:
                break
        if start > 0 and not _MOVES_BETWEEN_ROWS.search(data, start):
            sooner = data.find(b"\n", max(0, len(data) - room // 2), start)
            if sooner >= 0 and not _MOVES_BETWEEN_ROWS.search(data, sooner):
                start = sooner
            if self._head_end is None:
                self._head_end = data.rfind(b"\n", 0, min(start, room // 2)) + 1
            if start - self._head_end > _LINE_REACH:
                self._leave_out(self._head_end, start, b"\r" + _NOTICE)
        elif floor:
            self._head_end = None
            line_break = _LINE_BREAK.search(data, floor, floor + min(most, _LINE_REACH))
            start = line_break.start() if line_break else floor
            # A progress bar can redraw one row for ever; the lines above it stay in view.
            lines_end = data.rfind(b"\n", 0, start + 1) + 1
            head_end = max(0, lines_end - min(most, _LAST_LINES))
            gone = (0, head_end), (lines_end, start)
            self.has_untold_gap |= any(data.find(b"\n", *span) >= 0 for span in gone)
            self._leave_out(lines_end, start)
            self._leave_out(0, head_end)

    def _room(self) -> int:
        grown = int((time.monotonic() - self._allowed_at) * _ALLOWANCE_PER_S)
        return max(_LEAST_ALLOWANCE, min(_ALLOWANCE, self._allowance + grown))

    def _append(self, data: bytes) -> None:
        self._bytes += data
        self.written += len(data)
        if data:
            self._at_line_start = data.endswith(b"\n")
        if len(self._bytes) > self._check_at:
            if len(self._bytes) > (room := self._room()):
                self.shed(room=room)
            self._check_at = len(self._bytes) + _CHECK_EVERY

    def _leave_out(self, start: int, end: int, notice: bytes = b"") -> None:
        if end > start:
            dropped = self._bytes[start:end].replace(_NOTICE, b"")  # Its colour does not last.
            self._bytes[start:end] = CUT + lasting_effects(dropped) + notice


def lasting_effects(dropped: bytearray) -> bytes:
    """The sequences in dropped output that change how later output looks."""
    last_escape = dropped.rfind(b"\x1b")
    if last_escape < 0:
        return b""
    effects: list[bytes | bytearray] = []
    for mode in _LASTING_MODES:
        at = dropped.rfind(mode, 0, last_escape + len(mode))
        if at >= 0 and dropped.startswith((b"h", b"l"), at + len(mode)):
            effects.append(dropped[at : at + len(mode) + 1])
    # Unlike a colour, concealment must be right however long ago it began.
    concealed_at = conceals(dropped)
    if _REVEALS.search(dropped, concealed_at or 0):
        effects.append(b"\x1b[28m")
    elif concealed_at:
        effects.append(b"\x1b[8m")
    effects += _COLOURS.findall(dropped, max(0, last_escape - 256), last_escape + 128)
    if _OPEN_STRING.match(dropped, last_escape):  # An inline image, say.
        effects.append(dropped[last_escape : last_escape + 2])
    return b"".join(effects)
