import pickle
from typing import NamedTuple

from gapreel.timeline.table import Table


class Row(NamedTuple):
    small: int
    late_large: int
    late_none: int | None
    text: str


def test_rows_come_back_as_they_were_given_whatever_fits_a_column():
    rows = [
        Row(-n, n if n < 700 else 1 << 70, n if n < 1100 else None, str(n)) for n in range(1200)
    ]
    table = Table(Row, rows[:-1])
    table.extend(rows[-1:])
    assert list(table) == list(pickle.loads(pickle.dumps(table))) == rows
    assert (table[699].late_large, table[-1], table[5:800:7]) == (699, rows[-1], rows[5:800:7])
    assert list(table.column("late_none")) == [row.late_none for row in rows]
    assert (table.pop(), len(table), table == rows, table == rows[:-1]) == (
        rows[-1],
        1199,
        False,
        True,
    )
    assert not Table(Row) and Table(Row)[:1] == []
