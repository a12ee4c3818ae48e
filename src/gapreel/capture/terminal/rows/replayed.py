"""A resumed run's output comes again. This keeps its rows from being stored twice."""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.capture.terminal.rows.reader import RowsReader
from gapreel.capture.terminal.rows.records import QuietLine, Record, ScrolledAway

_TELLING_ROWS = 20


class Replayed:
    def __init__(self, earlier: RowsReader) -> None:
        self._away: list[str] = []
        self._first_number = 0
        for record in earlier.records():
            if isinstance(record, ScrolledAway):
                self._away += (line.text for line in record.lines)
            elif isinstance(record, QuietLine):
                self._first_number = max(self._first_number, record.number + 1)

    def only_new(self, records: list[Record]) -> list[Record]:
        """The first call is for all that came again. Later ones only number the quiet lines."""
        new = list(self._new(records))
        self._away = []
        return new

    def _new(self, records: list[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, QuietLine):
                yield record._replace(number=record.number + self._first_number)
            elif isinstance(record, ScrolledAway):
                known = self._known([line.text for line in record.lines])
                yield record._replace(lines=record.lines[known:])
            else:
                yield record

    def _known(self, texts: list[str]) -> int:
        """How many of the rows are stored already. Part of either may have been left out."""
        last = self._away[-_TELLING_ROWS:]
        if not last:
            return 0
        ends = range(len(last), len(texts) + 1)
        if fits := [end for end in ends if texts[end - len(last) : end] == last]:
            return min(fits, key=lambda end: abs(end - len(self._away)))
        pairs = enumerate(zip(texts, self._away, strict=False))
        return next((at for at, (a, b) in pairs if a != b), min(len(texts), len(self._away)))
