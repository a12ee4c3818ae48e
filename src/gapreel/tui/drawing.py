"""The one way by which text reaches the screen. No markup is ever parsed on it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from gapreel.cli.door import printable
from gapreel.cli.review import REORDERING

Span = tuple[str, str]
"""Text and its style."""

_UNSEEN = [0x061C, 0x200E, 0x200F, 0x2028, 0x2029, *range(0xD800, 0xE000)]
_REPLACED = REORDERING | dict.fromkeys(_UNSEEN, "\ufffd")


def inert(text: str) -> str:
    """Without anything that would steer a terminal or reorder a line."""
    return text if text.isprintable() else printable(text).translate(_REPLACED)


def fit(text: str, width: int) -> str:
    """Exactly so many cells wide."""
    text = inert(text[: 8 * max(width, 0) + 1])
    if width <= 0:
        return ""
    if cell_len(text) <= width:
        return set_cell_size(text, width)
    return set_cell_size(text, width - 1) + "…"


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(inert(text)) for text, _ in spans)


def spread(left: Sequence[Span], right: Sequence[Span], width: int) -> list[Span]:
    """The last span on the left stretches or shrinks, so that `right` ends the line."""
    *before, (text, style) = left
    return [*before, (fit(text, width - width_of([*before, *right])), style), *right]


def reversed_out(spans: Iterable[Span]) -> list[Span]:
    """Reversing needs no colour, and suits a light terminal as well as a dark one."""
    return [(text, f"{style} not dim reverse") for text, style in spans]


def strip_of(spans: Iterable[Span], width: int) -> Strip:
    segments = [
        Segment(inert(text), Style.parse(style.strip() or "none")) for text, style in spans if text
    ]
    return Strip(segments).adjust_cell_length(width, Style())
