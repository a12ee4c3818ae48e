"""Putting a pack to the gates. Its pictures are made already, so it enters whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from gapreel.capture.terminal.rows import RowsReader
from gapreel.capture.terminal.rows.text import text_lines
from gapreel.recording.folder import Folder
from gapreel.recording.plugins import Plugins
from gapreel.recording.plugins.journal_events import PLAIN_COMMAND, of_journal
from gapreel_sdk.plugins import Event

_LINES_AT_ONCE = 1000


def require_admitted(staged: Folder, plugins: Plugins, check: Callable[[], None]) -> None:
    for event in _events(staged) if plugins.has_gates else ():
        check()
        if refusal := plugins.refusal(event):
            raise refusal.error(f"The pack holds a {event.kind} event that")


def _events(staged: Folder) -> Iterator[Event]:
    yield from (event for event in of_journal(staged.journal) if event.kind != "end")
    if staged.rows.exists():
        lines = text_lines(RowsReader(staged.rows))
        while part := list(islice(lines, _LINES_AT_ONCE)):
            yield Event("result", "\n".join(part), PLAIN_COMMAND, source="stream")
