"""Colours and emphasis: from SGR parameters to a pen, and from text with them to styled pieces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, NamedTuple

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import BLANK, Style, width


class Pen(NamedTuple):
    ink: int = theme.TEXT
    paper: int | None = None
    bold: bool = False
    underline: bool = False
    struck: bool = False
    italic: bool = False
    dim: bool = False
    reverse: bool = False
    concealed: bool = False


class Piece(NamedTuple):
    """Either characters that take one cell each, or one character that does not."""

    text: str
    styles: list[Style]
    is_narrow: bool
    concealed: bool


PLAIN = Pen()

_LEVELS = (0, 95, 135, 175, 215, 255)
_PALETTE = [
    *theme.ANSI,
    *(red << 16 | green << 8 | blue for red in _LEVELS for green in _LEVELS for blue in _LEVELS),
    *(0x010101 * grey for grey in range(8, 248, 10)),
]
_CHANGES: dict[int, dict[str, Any]] = {
    0: PLAIN._asdict(),
    1: {"bold": True},
    2: {"dim": True},
    3: {"italic": True},
    4: {"underline": True},
    7: {"reverse": True},
    8: {"concealed": True},
    9: {"struck": True},
    21: {"underline": True},
    22: {"bold": False, "dim": False},
    23: {"italic": False},
    24: {"underline": False},
    27: {"reverse": False},
    28: {"concealed": False},
    29: {"struck": False},
    39: {"ink": PLAIN.ink},
    49: {"paper": None},
    **{30 + n: {"ink": _PALETTE[n]} for n in range(8)},
    **{40 + n: {"paper": _PALETTE[n]} for n in range(8)},
    **{90 + n: {"ink": _PALETTE[8 + n]} for n in range(8)},
    **{100 + n: {"paper": _PALETTE[8 + n]} for n in range(8)},
}
_EXTENDED = {38: "ink", 48: "paper", 58: None}  # 58 is the underline's colour.
_DIM_SHARE = 0.6
_CODES = re.compile(r"\x1b\[([0-9;:]*+)m")
_LINE_DRAWING = str.maketrans(
    "_`abcdefghijklmnopqrstuvwxyz{|}~", " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"
)


@lru_cache(maxsize=1024)
def restyled(pen: Pen, parameters: str) -> Pen:
    groups = iter([[int(n or 0) for n in group.split(":")] for group in parameters.split(";")])
    changes: dict[str, Any] = {}
    for code, *details in groups:
        if code in _EXTENDED:
            if len(details) > 4:  # The colon form may name a colour space before the channels.
                del details[1]
            colour = _colour(iter(details) if details else (group[0] for group in groups))
            if colour is not None and (field := _EXTENDED[code]):
                changes[field] = colour
        else:
            changes |= _CHANGES.get(24 if (code, details) == (4, [0]) else code, {})
    return pen._replace(**changes)


def pieces_of(pen: Pen, stretch: str, line_drawing: bool) -> tuple[list[Piece], Pen]:
    """Text with colour codes in it as pieces, and the pen that it leaves."""
    pieces: list[Piece] = []
    for index, part in enumerate(_CODES.split(stretch)):
        if index % 2:
            pen = restyled(pen, part)
        elif part:
            style = _style(pen)
            for text, is_narrow in _divided(
                part.translate(_LINE_DRAWING) if line_drawing else part
            ):
                styles = [style] * len(text)
                if is_narrow and pieces and pieces[-1][2:] == (True, pen.concealed):
                    before = pieces.pop()
                    text, styles = before.text + text, before.styles + styles
                pieces.append(Piece(text, styles, is_narrow, pen.concealed))
    return pieces, pen


def blank_of(pen: Pen) -> Style:
    """What erasing leaves: the background colour, and no other attribute."""
    return BLANK[1] if pen.paper is None else Style(paper=pen.paper)


def _divided(text: str) -> list[tuple[str, bool]]:
    if text.isascii() or {*map(width, set(text))} == {1}:
        return [(text, True)]
    return [
        (part, taken == 1)
        for taken, alike in groupby(text, width)
        for part in (["".join(alike)] if taken == 1 else alike)
    ]


def _colour(numbers: Iterator[int]) -> int | None:
    model = next(numbers, None)
    values = [min(n, 255) for n in islice(numbers, 3 if model == 2 else 1)]
    if model == 5 and values:
        return _PALETTE[values[0]]
    return int.from_bytes(values) if len(values) == 3 else None


@lru_cache(maxsize=1024)
def _style(pen: Pen) -> Style:
    if pen.concealed:
        return blank_of(pen)
    ink, paper = pen.ink, pen.paper
    behind = theme.BACKGROUND if paper is None else paper
    if pen.dim:
        channels = zip(ink.to_bytes(3), behind.to_bytes(3), strict=True)
        ink = int.from_bytes(bytes(round(b + (a - b) * _DIM_SHARE) for a, b in channels))
    if pen.reverse:
        ink, paper = behind, ink
    return Style(ink, paper, pen.bold, pen.underline, pen.struck, pen.italic)
