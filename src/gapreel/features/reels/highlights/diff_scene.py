"""Drawing a diff, with its syntax in colour and its changed words marked."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import Token

from gapreel.features.reels.demo import look
from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Diff, Row
from gapreel.features.reels.highlights.changes import COLUMNS
from gapreel.features.reels.highlights.page import (
    BOTTOM,
    FAINT,
    LEFT,
    RIGHT,
    SMALL,
    TOP,
    Page,
    centred,
)
from gapreel.media import bidi, lettering
from gapreel.media.typeface import ADVANCE
from gapreel_sdk.review_wording import count_of

_HEAD, _GAP = 72, 12
_LEAST, _LARGEST = 27, 40
_REMOVED_WASHES = "#381a1f", "#8a2a33"
# None is green or red, which mean something else here.
_COLOURS = {
    Token.Comment: "#9aa3b5",
    Token.Keyword: "#d2a8ff",
    Token.Operator.Word: "#d2a8ff",
    Token.String: "#ffd9a0",
    Token.Number: "#ffb877",
    Token.Name.Function: "#a5d6ff",
    Token.Name.Class: "#a5d6ff",
    Token.Name.Builtin: "#a5d6ff",
    Token.Name.Tag: "#d2a8ff",
    Token.Name.Attribute: "#a5d6ff",
}

_Cell = tuple[str, bool]
"""A character's colour, and whether it is marked."""


def draw_diff(page: Page, card: Diff) -> None:
    digits = max(len(str(row.number or "")) for row in card.rows)
    numbers_end = LEFT + 14 + digits * 22 * ADVANCE
    left = numbers_end + 44
    longest = min(COLUMNS, max(words.width(row.text) for row in card.rows if row.sign != " "))
    # A character's width is rounded to whole pixels.
    sizes = range(_LARGEST, _LEAST, -1)
    size = next((n for n in sizes if round(n * ADVANCE) * longest <= RIGHT - 16 - left), _LEAST)
    gaps = _GAP * sum(row.after_gap for row in card.rows)
    below = 56 * bool(card.also)
    wrapped = [list(_wrapped(row)) for row in card.rows]
    count = sum(map(len, wrapped))
    leading = min(round(size * 1.7), (BOTTOM - TOP - _HEAD - gaps - 24 - below) // count)
    size = min(size, int(leading / 1.25))
    height = _HEAD + count * leading + gaps + 24
    top = centred(height + below)
    page.write(card.also, LEFT + 24, top + height + 36, 30, look.MUTED)
    page.panel((LEFT, top, RIGHT, top + height), look.PANEL)
    _draw_head(page, card, top)
    top += _HEAD + 10
    page.arrivals.append(top)
    lexer = _lexer(card.path)
    for row, spans in zip(card.rows, wrapped, strict=True):
        if row.after_gap:
            for dash in range(LEFT + 14, RIGHT - 14, 16):
                page.fill((dash, top + 5, dash + 8, top + 7), look.RULE)
            top += _GAP
        washes = {"+": page.added_washes, "-": _REMOVED_WASHES}.get(row.sign, (look.PANEL,) * 2)
        page.fill((LEFT, top, RIGHT, top + leading * len(spans)), washes[0])
        page.write_before(str(row.number or ""), numbers_end, top + leading / 2, 22, FAINT)
        sign, colour = ("−", look.BAD) if row.sign == "-" else (row.sign, page.added)
        page.write(sign, numbers_end + 12, top + leading / 2, 30, colour, bold=True)
        cells = _cells(row, lexer)
        for span in spans:
            start = left + (2 * size * ADVANCE if span.start else 0)
            for (colour, is_marked), run in groupby(span, cells.__getitem__):
                text = "".join(row.text[at] for at in run)
                if start > RIGHT - 12 - size * ADVANCE:
                    break
                if is_marked:
                    end = min(RIGHT, start + lettering.line(text, size).width)
                    page.fill((start, top + 3, end + 1, top + leading - 3), washes[1])
                start = page.write(text, start, top + leading / 2, size, colour, right=RIGHT - 4)
            top += leading
        page.arrivals.append(top)


def _draw_head(page: Page, card: Diff, top: float) -> None:
    middle, end = top + _HEAD / 2, RIGHT - 24.0
    if card.removed:
        end = page.write_before(f"−{card.removed:,}", end, middle, 30, look.BAD) - 18
    if card.added:
        end = page.write_before(f"+{card.added:,}", end, middle, 30, page.added) - 18
    after = page.write(card.path, LEFT + 24, middle, 32, look.TEXT, bold=True, right=end)
    if card.unshown:
        more = f"{count_of(card.unshown, 'line')} not shown"
        fits = after + 24 + lettering.line(more, SMALL).width < end
        page.write(more if fits else "in part", after + 24, middle, SMALL, look.MUTED, right=end)
    page.fill((LEFT, top + _HEAD - 2, RIGHT, top + _HEAD), look.RULE)


def _wrapped(row: Row) -> Iterator[range]:
    end = len(words.head(row.text, COLUMNS))
    if end < len(row.text):
        end = row.text.rfind(" ", end - 12, end) + 1 or end
        yield range(end)
        yield range(end, len(row.text))
    else:
        yield range(end)


def _lexer(path: str) -> Lexer:
    found = find_lexer_class_for_filename(path.rpartition("/")[2]) or TextLexer
    lexer: Lexer = found(startinline=True)
    return lexer


def _cells(row: Row, lexer: Lexer) -> list[_Cell]:
    """Each line is read by itself, since a hunk may begin in the middle of a string."""
    colours = [look.TEXT if row.sign != " " else look.MUTED] * len(row.text)
    if any(map(bidi.is_right_to_left, row.text)):  # Such words are put in order only as a whole.
        return [(colour, False) for colour in colours]
    for start, token, text in lexer.get_tokens_unprocessed(f"{row.text}\n"):
        if known := [_COLOURS[kind] for kind in token.split() if kind in _COLOURS]:
            end = min(start + len(text), len(colours))
            colours[start:end] = known[-1:] * (end - start)
    marked = {at for start, end in row.marks for at in range(start, end)}
    return [("#ffffff", True) if at in marked else (c, False) for at, c in enumerate(colours)]
