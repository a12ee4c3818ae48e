"""Answers as a person reads them."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from gapreel.cli.door import Data, printable
from gapreel.cli.styles import fitted, styled, width
from gapreel.durations import length


def moment(stamp: str) -> str:
    """In local time, to the minute."""
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def short_id(whole: str) -> str:
    """An id begins with a time, so its ending is what tells it from the others."""
    return whole[-8:]


def short_path(path: str) -> str:
    """From the working folder, if it lies in that."""
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def table(headings: Sequence[str], rows: Iterable[tuple[Sequence[object], str]]) -> None:
    """Rows come with a style. On a terminal the last column is shortened to fit."""
    cells = [(headings, "bold"), *(([printable(str(c)) for c in row], s) for row, s in rows)]
    widths = [max(width(row[n]) for row, _ in cells) for n in range(len(headings) - 1)]
    columns = None
    if sys.stdout.isatty():
        import shutil

        columns = shutil.get_terminal_size().columns
    for row, style in cells:
        padded = (
            cell + " " * (most - width(cell)) for cell, most in zip(row, widths, strict=False)
        )
        text = "  ".join([*padded, row[-1]])
        print(styled(fitted(text, columns) if columns else text, style))


def rows(headings: Sequence[str], found: Sequence[Sequence[object]], empty: str = "None.") -> None:
    """A table without styles, or a sentence if it would have no rows."""
    if found:
        table(headings, ((row, "") for row in found))
    else:
        print(empty)


def lines(texts: Iterable[str]) -> None:
    for text in texts:
        print(printable(text))


def line(template: str, data: Data) -> None:
    """A path alone is for a script to open, so it is printed exactly."""
    print(data["path"] if template == "{path}" else printable(template.format_map(data)))


def fields(data: Data) -> None:
    """For a result that has no presenter: a line for each field that has a value."""
    lines(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in data.items()
        if value is not None and name != "notices"
    )


def holes(data: Data) -> list[str]:
    return [
        f"missing at {length(hole['start_ms'])}: {printable(hole['reason'])}"
        for hole in data["health"]["missing"]
    ]


def more(data: Data) -> None:
    if data["next_offset"] is not None:
        print(f"There are more: add --offset {data['next_offset']}.")
