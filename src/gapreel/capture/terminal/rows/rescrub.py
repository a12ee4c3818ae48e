"""Taking secrets that were learnt late out of the rows that are already stored.

Wherever a value is found, the text of each row that holds a part of it is remembered. That part is
then barred in every row with this text, also where the rest is out of view, and in the rows that
grew into it while the value was typed.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import filterfalse, groupby, pairwise, product
from pathlib import Path

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.beginnings import Beginning
from gapreel.capture.terminal.cells import BAR, EDGE_SLACK, FRAME, Line, Run, cells_of
from gapreel.capture.terminal.rows.reader import RowsReader
from gapreel.capture.terminal.rows.records import QuietLine, Record, Screen, ScrolledAway
from gapreel.capture.terminal.rows.writer import rewrite
from gapreel.timeline.secrets import Span
from gapreel.timeline.secrets.known import SHORTEST, Batch, forms
from gapreel.timeline.secrets.literals import is_stock_password
from gapreel.timeline.secrets.unwanted import Unwanted

Change = Callable[[Record], Record]
Pause = Callable[[Change], AbstractContextManager[object]]
"""Holds a writer back, and has it make the same change to the records that follow."""

# Shorter beginnings of a value, and shorter values in pieces, occur by chance.
_TELLING = 8
# So much of a value is barred even if the rest was written over before it could be stored.
_PIECE = 12
_PLAIN = re.compile(r"(?:[A-Z]?[a-z]++|[\W_])++|[A-Z\W_]++|[\d\W_]++")
"""Words or numbers, which other text may well have too."""
_FILLER = re.compile(rf"[\s{FRAME}]+")
_LEAST_ROWS_IN_REACH = 8


def rescrub_rows(path: Path, values: Iterable[str], pause: Pause = nullcontext) -> bool:
    """True if any row held one of the values. The file is replaced during a `pause`."""
    values = [value for value in values if not is_stock_password(value) and forms(value)]
    if not values:
        return False
    return _bar(path, _Finder(values), pause)


def redact_rows(path: Path, unwanted: Unwanted, pause: Pause = nullcontext) -> bool:
    """The same for a value that the owner has named. What cannot be read may hold it, and goes."""
    return _bar(path, _Finder(unwanted.parts, unwanted.spans), pause, wipes_damage=True)


def bar_beginnings(path: Path, beginnings: Sequence[tuple[int, Beginning]], pause: Pause) -> None:
    """In the screens until their times. What has scrolled away was finished, and grew no more."""
    found: dict[str, set[int]] = {}
    for _, (text, offsets) in beginnings:
        found.setdefault(text, set()).update(offsets)
    barring, until_ms = _Barring(found), max(at_ms for at_ms, _ in beginnings)

    def change(record: Record) -> Record:
        is_meant = record.at_ms < until_ms and not isinstance(record, ScrolledAway)
        return barring.barred(record) if is_meant else record

    with pause(change):
        rewrite(path, change)


def _bar(path: Path, finder: _Finder, pause: Pause, *, wipes_damage: bool = False) -> bool:
    reader = RowsReader(path)
    finder.read(reader.records())
    if finder.found or (wipes_damage and (reader.losses or reader.has_torn_end)):
        with pause(_Barring(finder.found).barred):
            rewrite(path, _Barring(finder.found).barred)
    return bool(finder.found)


class _Finder:
    def __init__(
        self, values: list[str], search: Callable[[str], Iterable[Span]] | None = None
    ) -> None:
        wanted = {form for value in values for form in forms(value)}
        self.found: dict[str, set[int]] = {}
        """The offsets to bar, by the row's text without the blanks at its end."""
        self._whole = Batch(wanted)
        self._spans = search or self._whole.in_shortened
        squeezed = [_FILLER.sub("", form) for form in wanted]
        for value in (_FILLER.sub("", value) for value in values):
            squeezed += (value[at : at + _PIECE] for at in range(len(value) - _PIECE + 1))
            pieces = (value[at : at + _TELLING] for at in range(len(value) - _TELLING + 1))
            squeezed += filterfalse(_PLAIN.fullmatch, pieces)
        lengths = range(SHORTEST, _PIECE)
        self._heads = {value[:length] for value in values for length in lengths}
        self._tails = {value[-length:] for value in values for length in lengths}
        self._squeezed = Batch(form for form in squeezed if len(form) >= _TELLING)

    def read(self, records: Iterable[Record]) -> None:
        above: deque[Line] = deque()
        quiet: dict[int, Line] = {}
        seen: set[Line] = set()
        reach = _LEAST_ROWS_IN_REACH + self._whole.longest // 16
        columns = 0
        for record in records:
            columns = record.columns if isinstance(record, Screen) else columns
            if isinstance(record, QuietLine):
                quiet[record.number] = record.line
                near = range(record.number - reach, record.number + reach)
                lines, fresh = [quiet[at] for at in near if at in quiet], {record.line}
            else:
                lines, fresh = [*above, *record.lines], set(record.lines)
            self._search(lines)
            new = fresh - seen
            for line in new:
                self._search_ends(line)
            for over, line in pairwise([Line(), *lines]):
                if line in new:
                    self._search_edges(over, line, columns)
            seen = fresh
            if isinstance(record, ScrolledAway):
                above = deque(lines, maxlen=reach)

    def _search(self, lines: Sequence[Line]) -> None:
        texts = [line.text for line in lines]
        joined = "".join(
            t if line.wraps else t + "\n" for t, line in zip(texts, lines, strict=True)
        )
        places = [at for span in self._spans(joined) for at in range(*span)]
        if self._squeezed.forms:
            # A program that wraps for itself also indents, and may draw a box around its text.
            pieces = list(self._squeezed.occurrences(_FILLER.sub("", joined)))
            kept = (
                [at for at, each in enumerate(joined) if not _FILLER.match(each)] if pieces else []
            )
            places += (at for start, end in pieces for at in kept[start:end])
        if not places:
            return
        start, hidden = 0, sorted(set(places))
        for text, line in zip(texts, lines, strict=True):
            own = hidden[bisect_left(hidden, start) : bisect_left(hidden, start + len(text))]
            self._note(text, (at - start for at in own))
            start += len(text) + (not line.wraps)

    def _search_ends(self, line: Line) -> None:
        """For a value that was begun and never finished."""
        for text, is_at_caret in _typed_parts(line):
            for start, end in self._whole.occurrences(text, unfinished=True):
                if is_at_caret or end - start >= _TELLING:
                    self._note(line.text, range(start, end))

    def _search_edges(self, over: Line, line: Line, columns: int) -> None:
        """For what the screen's edge has left of a value. `over` is the row above."""
        text = line.text.rstrip(FRAME)
        start = len(text) - len(text.lstrip(FRAME))
        # The last cell of a row that was cut may hold a sign of that, or the line's last letter.
        for length, end in product(range(SHORTEST, _PIECE), (len(text), len(text) - 1)):
            is_head = length <= end and (piece := text[end - length : end]) in self._heads
            if is_head and (_reaches_edge(line, columns) or not _PLAIN.fullmatch(piece)):
                self._note(line.text, range(end - length, len(text)))
        for end in range(start + SHORTEST, min(start + _PIECE, len(text) + 1)):
            is_tail = (piece := text[start:end]) in self._tails and not text[
                end : end + 1
            ].isalnum()
            is_telling = len(piece) >= _TELLING or not _PLAIN.fullmatch(piece)
            if is_tail and (is_telling or _reaches_edge(over, columns)):
                self._note(line.text, range(start, end))

    def _note(self, text: str, offsets: Iterable[int]) -> None:
        text = text.rstrip()
        if inside := {at for at in offsets if at < len(text)}:
            self.found.setdefault(text, set()).update(inside)


class _Barring:
    def __init__(self, found: dict[str, set[int]]) -> None:
        self._found, self._texts = found, sorted(found)
        self._latest: dict[Line, Line] = {}

    def barred(self, record: Record) -> Record:
        if isinstance(record, QuietLine):
            return record._replace(line=self._line(record.line, may_grow=True))
        if isinstance(record, Screen):
            self._latest = {
                line: self._latest.get(line) or self._line(line, may_grow=True)
                for line in record.lines
            }
            return record._replace(lines=[self._latest[line] for line in record.lines])
        return record._replace(lines=[self._line(line, may_grow=False) for line in record.lines])

    def _line(self, line: Line, *, may_grow: bool) -> Line:
        hidden = set(self._found.get(line.text.rstrip(), ()))
        for begun, _ in _typed_parts(line) if may_grow else ():
            for text in self._texts[bisect_left(self._texts, begun) :]:
                if not text.startswith(begun):
                    break
                hidden.update(at for at in self._found[text] if at < len(begun))
        return Line(tuple(_barred_runs(line, hidden)), line.wraps) if hidden else line


def _reaches_edge(line: Line, columns: int) -> bool:
    text = line.text.rstrip(FRAME)
    return line.wraps or bool(text and len(cells_of(text, BAR[1])) > columns - EDGE_SLACK)


def _typed_parts(line: Line) -> Iterator[tuple[str, bool]]:
    """The row up to where its text ends, and up to its caret."""
    if text := line.text.rstrip(FRAME):
        yield text, False
    before = ""
    for text, style in line.runs:
        if style.paper == theme.CARET and before.strip():
            yield before, True
        before += text


def _barred_runs(line: Line, hidden: set[int]) -> Iterator[Run]:
    letters = ((letter, style) for text, style in line.runs for letter in text)
    styled = ((each[0], None if at in hidden else each[1]) for at, each in enumerate(letters))
    for style, run in groupby(styled, lambda each: each[1]):
        text = "".join(letter for letter, _ in run)
        yield (text, style) if style else (BAR[0] * len(cells_of(text, BAR[1])), BAR[1])
