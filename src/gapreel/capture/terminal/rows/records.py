"""What the rows' file holds. Records share their lines, and nobody may change a record."""

from __future__ import annotations

from typing import NamedTuple

from gapreel.capture.terminal.cells import Cells, Line
from gapreel.capture.terminal.layout import Grid


class Screen(NamedTuple):
    """What the terminal shows, with its caret, from `at_ms` until the next screen."""

    at_ms: int
    columns: int
    lines: list[Line]

    @property
    def grid(self) -> Grid:
        return Grid(self.columns, len(self.lines))

    def body(self) -> list[Cells]:
        return [line.cells() for line in self.lines]


class ScrolledAway(NamedTuple):
    """Rows that left the screen, the oldest first."""

    at_ms: int
    lines: list[Line]
    after_gap: bool = False
    """Output before these rows was left out, because there was too much of it."""


class QuietLine(NamedTuple):
    """A row that was printed beside an agent's stream.

    A later record with the same number replaces it in its place, as a progress bar does.
    """

    at_ms: int
    number: int
    line: Line
    is_early: bool = False
    """It was printed before the transcript began, however late it was stored."""


Record = Screen | ScrolledAway | QuietLine
