"""A sequence of named tuples, for what there is one of for every step of a recording."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar, overload

Row = TypeVar("Row", bound=NamedTuple)

_ROWS_AT_ONCE = 500


class Table(Sequence[Row]):
    """It keeps columns, and makes a row when asked for it.

    A column of small whole numbers (or of bools, which become such) takes 4 bytes a row. A list
    of the rows would take ten times the memory, and the garbage collector would visit each.
    """

    def __init__(self, row: type[Row], rows: Iterable[Row] = ()) -> None:
        self._row: Any = row
        self._columns: list[MutableSequence[Any]] = [array("i") for _ in row._fields]
        self.extend(rows)

    def extend(self, rows: Iterable[Row]) -> None:
        rest = iter(rows)
        while some := list(islice(rest, _ROWS_AT_ONCE)):
            for at, values in enumerate(zip(*some, strict=True)):
                try:
                    self._columns[at].extend(array("i", values))
                except (TypeError, OverflowError):
                    if isinstance(self._columns[at], array):
                        self._columns[at] = list(self._columns[at])
                    self._columns[at].extend(values)

    def pop(self) -> Row:
        return self._row(*[column.pop() for column in self._columns])  # type: ignore[no-any-return]

    def column(self, name: str) -> Sequence[Any]:
        return self._columns[int(self._row._fields.index(name))]

    def __len__(self) -> int:
        return len(self._columns[0])

    def __iter__(self) -> Iterator[Row]:
        return map(self._row._make, zip(*self._columns, strict=True))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Any:
        values = [column[index] for column in self._columns]
        return list(map(self._row, *values)) if isinstance(index, slice) else self._row(*values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
