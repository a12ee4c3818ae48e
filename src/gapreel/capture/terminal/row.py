"""One row of a terminal, as lists that are edited a slice at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from gapreel.capture.terminal.cells import BAR, BLANK, Line, Style

# What a cell has in place of a serial number.
UNPRINTED, SECRET = -1, -2

_SPACE, _PLAIN = BLANK


class Row:
    """The cells past the end of its lists are blank.

    A printed character has a serial number, its place in the output, by which it can be hidden
    wherever it has been pushed to. The second half of a wide one has no text.
    """

    __slots__ = ("ended", "letters", "line", "reading", "serials", "styles", "used", "wraps")

    def __init__(self) -> None:
        self.letters: list[str] = []
        self.styles: list[Style] = []
        self.serials: list[int] = []
        self.used = False
        self.ended = False  # A line feed has left it since it was last printed on.
        self.wraps = False  # The terminal wrapped it into the next row.
        # What was made of the row, for as long as it does not change.
        self.line: Line | None = None
        self.reading: Any = None

    def put(
        self, x: int, letters: Sequence[str], styles: Sequence[Style], serials: Iterable[int]
    ) -> None:
        end, length = x + len(letters), len(self.letters)
        if x > length:
            self._pad(x)
        elif x < length and (not self.letters[x] or (end < length and not self.letters[end])):
            self._divide(x)
            self._divide(end)
        self.letters[x:end], self.styles[x:end], self.serials[x:end] = letters, styles, serials
        self.line = self.reading = None

    def erase(self, start: int, end: int, blank: Style) -> None:
        if blank == _PLAIN and end >= len(self.letters):
            self.shorten(start)
        elif (count := end - start) > 0:
            self.put(start, _SPACE * count, [blank] * count, [UNPRINTED] * count)

    def shorten(self, length: int) -> None:
        if length < len(self.letters):
            self._divide(length)
            del self.letters[length:], self.styles[length:], self.serials[length:]
            self.line = self.reading = None

    def insert(self, x: int, count: int, blank: Style) -> None:
        self._pad(x)
        self._divide(x)
        self.letters[x:x] = _SPACE * count
        self.styles[x:x], self.serials[x:x] = [blank] * count, [UNPRINTED] * count
        self.line = self.reading = None

    def delete(self, start: int, end: int) -> None:
        self._divide(start)
        self._divide(end)
        del self.letters[start:end], self.styles[start:end], self.serials[start:end]
        self.line = self.reading = None

    def hide(self, x: int) -> None:
        if self.serials[x] >= 0:
            self.serials[x], self.line = SECRET, None

    def masked(self, suspects: Iterable[int] = (), caret: tuple[int, Style] | None = None) -> Line:
        """The row with bars for its secrets, and for the cells in `suspects`."""
        letters, styles, hidden = self.letters, self.styles, [*suspects]
        if SECRET in self.serials:
            hidden += (x for x, serial in enumerate(self.serials) if serial == SECRET)
        if hidden or caret:
            letters, styles = letters.copy(), styles.copy()
        for x in hidden:
            letters[x], styles[x] = BAR
            if letters[x + 1 : x + 2] == [""]:
                letters[x + 1], styles[x + 1] = BAR
        if caret:
            x, style = caret
            letters += _SPACE * (x + 1 - len(letters))
            styles += [_PLAIN] * (x + 1 - len(styles))
            if letters[x] not in (BAR[0], ""):
                styles[x] = style
        runs, start = [], 0
        for style, alike in groupby(styles):
            end = start + len(list(alike))
            runs.append(("".join(letters[start:end]), style))
            start = end
        return Line(tuple(runs), self.wraps)

    def _pad(self, length: int) -> None:
        missing = length - len(self.letters)
        self.letters += _SPACE * missing
        self.styles += [_PLAIN] * missing
        self.serials += [UNPRINTED] * missing

    def _divide(self, x: int) -> None:
        """A wide character that is cut in two here becomes two blanks."""
        if 0 < x < len(self.letters) and not self.letters[x]:
            self.letters[x - 1 : x + 1] = _SPACE * 2
            self.serials[x - 1] = UNPRINTED
