"""All that a terminal showed and scrolled away, as plain lines."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator

from gapreel.capture.terminal.cells import Line, Style
from gapreel.capture.terminal.prose import unbarred
from gapreel.capture.terminal.rows.reader import RowsReader
from gapreel.capture.terminal.rows.records import QuietLine, Screen, ScrolledAway

_LEFT_OUT = Line((("… some output is not shown …", Style()),))
_DAMAGED = Line((("… some output is lost, because its file is damaged …", Style()),))


def text_lines(rows: RowsReader, start_ms: int = 0, end_ms: int = sys.maxsize) -> Iterator[str]:
    """From the screen at `start_ms` until before `end_ms`. Rows that were wrapped are joined."""
    blanks, text = 0, ""
    for line in (*_rows(rows, start_ms, end_ms), Line()):
        text += line.text
        if line.wraps:
            continue
        if text := text.rstrip():
            yield from [""] * blanks
            yield unbarred(text)
        blanks, text = 0 if text else blanks + 1, ""


def _rows(rows: RowsReader, start_ms: int, end_ms: int) -> Iterable[Line]:
    away: list[Line] = []
    quiet: dict[int, Line] = {}
    screen = rows.screen_at(start_ms)
    losses = [
        loss.start_ms
        for loss in rows.losses
        if loss.start_ms < end_ms and (loss.end_ms is None or loss.end_ms > start_ms)
    ]
    for record in rows.records(start_ms):
        if record.at_ms >= end_ms:
            break
        if record.at_ms < start_ms:
            continue
        while losses and losses[0] < record.at_ms:
            away.append(_DAMAGED)
            del losses[0]
        match record:
            case Screen():
                screen = record
            case ScrolledAway():
                away += [_LEFT_OUT] * record.after_gap + record.lines
            case QuietLine():
                quiet[record.number] = record.line
    # Quiet lines begin with what the screen held.
    last = [quiet[number] for number in sorted(quiet)] or (screen.lines if screen else [])
    return [*away, *last, *[_DAMAGED] * bool(losses)]
