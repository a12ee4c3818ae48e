"""The first characters of a secret, which were in view before there was enough to recognise."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import BAR, FRAME, Cells, Line
from gapreel.capture.terminal.row import Row


class Beginning(NamedTuple):
    """A row as it was shown, and the offsets in its text that have been barred since."""

    text: str
    offsets: frozenset[int]


def beginnings(
    gone: Iterable[Line], barred: Iterable[tuple[Row, Collection[int]]]
) -> Iterator[Beginning]:
    """In the lines that have `gone` from view, by the rows that now have these cells `barred`.

    They are matched by their text, since many programs draw a row anew for each key.
    """
    shown = [(line, line.cells()) for line in gone]
    for row, hidden in barred:
        first = min(hidden)
        for line, cells in shown:
            if len(cells) <= first or (alike := _alike(cells, row)) <= first:
                continue
            if alike < len(cells) and not _ends_typing(cells, alike):
                continue
            offsets, at = set[int](), 0
            for x, (text, _) in enumerate(cells[:alike]):
                if x in hidden and text != BAR[0] and text.strip():
                    offsets.update(range(at, at + len(text)))
                at += len(text)
            if offsets:
                yield Beginning(line.text.rstrip(), frozenset(offsets))


def _alike(cells: Cells, row: Row) -> int:
    """How many cells they begin with that are the same."""
    pairs = enumerate(zip(cells, row.letters, strict=False))
    differing = (x for x, ((was, _), now) in pairs if was not in (now, BAR[0]))
    return next(differing, min(len(cells), len(row.letters)))


def _ends_typing(cells: Cells, x: int) -> bool:
    """A blank, a frame, or a caret, which some programs draw for themselves."""
    text, style = cells[x]
    return text in f"{FRAME}█▌▏_" or style.paper == theme.CARET
