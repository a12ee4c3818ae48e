"""Records as lines of JSON. A screen is written as its changes from the one before."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from gapreel.capture.terminal.cells import Line, Style
from gapreel.capture.terminal.rows.records import QuietLine, Record, Screen, ScrolledAway


def encode(record: Record, before: Screen | None) -> bytes:
    fields: dict[str, object] = {"at_ms": record.at_ms}
    if isinstance(record, QuietLine):
        fields |= {"quiet": record.number, "row": _stored_row(record.line)}
        if record.is_early:
            fields["early"] = True
    elif isinstance(record, ScrolledAway):
        fields["away"] = [_stored_row(line) for line in record.lines]
        if record.after_gap:
            fields["after_gap"] = True
    else:
        if before is None or record.grid != before.grid:
            fields["size"], before = tuple(record.grid), _blank(*record.grid)
        fields["rows"] = _changes(before.lines, record.lines)
    return to_json(fields) + b"\n"


def decode(stored: bytes, before: Screen | None) -> Record | None:
    """None for a kind of record from a later release."""
    fields = from_json(stored, cache_strings="keys")
    at_ms = fields["at_ms"]
    if "quiet" in fields:
        return QuietLine(at_ms, fields["quiet"], _line(fields["row"]), "early" in fields)
    if "away" in fields:
        return ScrolledAway(at_ms, list(map(_line, fields["away"])), "after_gap" in fields)
    if "rows" not in fields:
        return None
    if before is None or "size" in fields:
        before = _blank(*fields["size"])
    lines = list(before.lines)
    for y, what, *count in fields["rows"]:
        if count:
            lines[y : y + count[0]] = before.lines[what : what + count[0]]
        else:
            lines[y] = _line(what)
    return Screen(at_ms, before.columns, lines)


def _blank(columns: int, rows: int) -> Screen:
    return Screen(0, columns, [Line()] * rows)


def _changes(old: list[Line], new: list[Line]) -> list[list[Any]]:
    """`[y, row]` for a new row, and `[y, old y, count]` for rows that have only moved."""
    changes: list[list[Any]] = []
    moved: list[int] = []
    for y, line in enumerate(new):
        if moved and moved[0] + moved[2] == y and old[moved[1] + moved[2] :][:1] == [line]:
            moved[2] += 1
        elif line != old[y]:
            if line.runs and line in old:
                changes.append(moved := [y, old.index(line), 1])
            else:
                changes.append([y, _stored_row(line)])
    return changes


def _stored_row(line: Line) -> list[object]:
    """Styles, each followed by its text, and last `true` if the row wraps into the next."""
    stored: list[object] = []
    for text, style in line.runs:
        stored += _stored_style(style), text
    return [*stored, True] if line.wraps else stored


def _line(stored: list[Any]) -> Line:
    styles = (_read_style(tuple(style.items())) for style in stored[::2])
    return Line(tuple(zip(stored[1::2], styles, strict=False)), len(stored) % 2 == 1)


@lru_cache(maxsize=512)
def _stored_style(style: Style) -> dict[str, object]:
    usual = Style._field_defaults
    return {name: value for name, value in style._asdict().items() if value != usual[name]}


@lru_cache(maxsize=512)
def _read_style(stored: tuple[tuple[str, Any], ...]) -> Style:
    return Style(**{name: value for name, value in stored if name in Style._fields})
