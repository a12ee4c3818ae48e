"""Colours and emphasis: from SGR parameters to pyte's attributes, and from those to a style.

pyte's handling knows neither dim text nor colon parameters, and fixes the first 16 colours.
Here a colour is "default" or six hex digits, and `blink`, which is never drawn, stands for dim.
The cursor's attributes have a `data` that pyte uses only to fill erased cells. A blank of another
kind there stands for concealed, and so is saved and restored with the cursor.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from pyte.graphics import FG_BG_256
from pyte.screens import Char

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import Style

PLAIN = Char(" ")
_CONCEALED = "\N{NO-BREAK SPACE}"

_PALETTE = [f"{colour:06x}" for colour in theme.ANSI] + FG_BG_256[16:]
_CHANGES: dict[int, dict[str, Any]] = {
    0: PLAIN._asdict(),
    1: {"bold": True},
    2: {"blink": True},
    3: {"italics": True},
    4: {"underscore": True},
    7: {"reverse": True},
    8: {"data": _CONCEALED},
    9: {"strikethrough": True},
    21: {"underscore": True},
    22: {"bold": False, "blink": False},
    23: {"italics": False},
    24: {"underscore": False},
    27: {"reverse": False},
    28: {"data": PLAIN.data},
    29: {"strikethrough": False},
    39: {"fg": "default"},
    49: {"bg": "default"},
    **{30 + n: {"fg": _PALETTE[n]} for n in range(8)},
    **{40 + n: {"bg": _PALETTE[n]} for n in range(8)},
    **{90 + n: {"fg": _PALETTE[8 + n]} for n in range(8)},
    **{100 + n: {"bg": _PALETTE[8 + n]} for n in range(8)},
}
_EXTENDED = {38: "fg", 48: "bg", 58: None}  # 58 is the underline's colour.
_DIM_SHARE = 0.6


@lru_cache(maxsize=1024)
def restyled(attributes: Char, parameters: str) -> Char:
    groups = iter([[int(n or 0) for n in group.split(":")] for group in parameters.split(";")])
    changes: dict[str, Any] = {}
    for code, *details in groups:
        if code in _EXTENDED:
            if len(details) > 4:  # The colon form may name a colour space before the channels.
                del details[1]
            colour = _colour(iter(details) if details else (group[0] for group in groups))
            if colour and (field := _EXTENDED[code]):
                changes[field] = colour
        else:
            changes |= _CHANGES.get(24 if (code, details) == (4, [0]) else code, {})
    return attributes._replace(**changes)


def is_concealed(attributes: Char) -> bool:
    return attributes.data == _CONCEALED


def _colour(numbers: Iterator[int]) -> str | None:
    model = next(numbers, None)
    values = [min(n, 255) for n in islice(numbers, 3 if model == 2 else 1)]
    if model == 5 and values:
        return _PALETTE[values[0]]
    return bytes(values).hex() if len(values) == 3 else None


def style_of(char: Char) -> Style:
    return _style(char[1:])


@lru_cache(maxsize=1024)
def _style(attributes: tuple[Any, ...]) -> Style:
    char = Char(" ", *attributes)
    ink = theme.TEXT if char.fg == "default" else int(char.fg, 16)
    paper = None if char.bg == "default" else int(char.bg, 16)
    behind = theme.BACKGROUND if paper is None else paper
    if char.blink:
        channels = zip(ink.to_bytes(3), behind.to_bytes(3), strict=True)
        ink = int.from_bytes(bytes(round(b + (a - b) * _DIM_SHARE) for a, b in channels))
    if char.reverse:
        ink, paper = behind, ink
    return Style(ink, paper, char.bold, char.underscore, char.strikethrough, char.italics)
