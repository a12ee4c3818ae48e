"""What a picture shows, as styled character cells. Secrets are bars by the time they get here."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from wcwidth import iter_graphemes, wcswidth, wcwidth

from gapreel.capture.terminal import theme

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_CODE_POINTS_IN_A_CELL = 4
_MOST_CODE_POINTS_IN_AN_EMOJI = 10
_AS_EMOJI = "\N{VARIATION SELECTOR-16}"
_SKIN_TONES = ("\U0001f3fb", "\U0001f3ff")
_FLAG_LETTERS = ("\U0001f1e6", "\U0001f1ff")
FRAME = " │┃║|"
"""What a program that wraps its own text may put on either side of it."""
EDGE_SLACK = 4
"""Such a program breaks a row at most this many columns before the edge."""


class Style(NamedTuple):
    ink: int = theme.TEXT
    paper: int | None = None
    bold: bool = False
    underline: bool = False
    struck: bool = False
    italic: bool = False


# A character with its marks, or a whole emoji. A wide one is followed by a cell with no text.
Cell = tuple[str, Style]
Cells = list[Cell]

BLANK: Cell = (" ", Style())
BAR: Cell = ("\0", Style(theme.SECRET_BAR))


# Text in one style. Each cell of a bar is a NUL in the style of `BAR`.
Run = tuple[str, Style]


class Line(NamedTuple):
    """A masked row of a terminal, in the form that is cheap to compare and to keep."""

    runs: tuple[Run, ...] = ()
    wraps: bool = False  # The terminal wrapped it into the next row.

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)

    def cells(self) -> Cells:
        return [cell for text, style in self.runs for cell in cells_of(text, style)]


class Strip(NamedTuple):
    """The title bar or the status bar."""

    left: Cells
    right: Cells


class Scene(NamedTuple):
    columns: int
    rows: int
    title: Strip
    body: list[Cells]
    status: Strip
    image: Image | None = None
    """What a tool returned, which stands in place of the body."""


@lru_cache(maxsize=4096)
def width(character: str) -> int:
    """The cells that a character takes: 0 if it joins the one before, -1 if it is not shown."""
    if character == BAR[0]:
        return 1
    if any(first <= character <= last for first, last in (_SKIN_TONES, _FLAG_LETTERS)):
        return 2  # Versions of wcwidth differ on these.
    cells = wcwidth(character)
    if cells != 0:
        return cells
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return 0 if unicodedata.category(character).startswith("M") and not is_selector else -1


def cell_width(text: str) -> int:
    return 2 if _AS_EMOJI in text else width(text[0])


@lru_cache(maxsize=4096)
def joined(cell: str, character: str) -> str | None:
    """The cell's text with this character, if that belongs in the same cell.

    Invisible characters are kept only inside an emoji: elsewhere they could disguise a secret.
    """
    whole = cell + character
    if width(character) == 0:
        return whole if len(cell) < _MOST_CODE_POINTS_IN_A_CELL else None
    is_symbol = not cell[0].isascii() and unicodedata.category(cell[0]) in ("So", "Sm", "Cn")
    if not is_symbol or len(cell) >= _MOST_CODE_POINTS_IN_AN_EMOJI:
        return None
    if character == _AS_EMOJI and len(cell) == 1 and wcswidth(whole) < 2:
        return None
    return whole if next(iter_graphemes(whole)) == whole else None


def cells_of(text: str, style: Style) -> Cells:
    if text.isascii() and text.isprintable():
        return [(character, style) for character in text]
    letters: list[str] = []
    for character in text:
        if letters and (whole := joined(letters[-1], character)):
            letters[-1] = whole
        elif width(character) > 0:
            letters.append(character)
    return [(half, style) for letter in letters for half in (letter, "")[: cell_width(letter)]]


def shortened(cells: Cells, columns: int) -> Cells:
    if len(cells) <= columns:
        return cells
    return [*cells[: max(0, columns - 1)], ("…", Style(theme.QUIET))]


def wrapped(cells: Cells, columns: int) -> list[Cells]:
    """Rows of at most `columns` cells, broken at spaces where there are any."""
    rows, start = [], 0
    while len(cells) - start > columns:
        end = start + columns
        space = next((x for x in range(end, start + columns // 2, -1) if cells[x][0] == " "), None)
        if space is None and not cells[end][0]:
            end -= 1
        rows.append(cells[start : space or end])
        start = space + 1 if space else end
    return [*rows, cells[start:]]
