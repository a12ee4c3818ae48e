"""Putting a pack to the gates. Its pictures are made already, so it enters whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from gapreel.capture.terminal.rows import RowsReader
from gapreel.capture.terminal.rows.text import text_lines
from gapreel.harnesses.base.events import StepBegan
from gapreel.ingest.policy import Policy
from gapreel.recording.folder import Folder
from gapreel.recording.plugins import Plugins
from gapreel.recording.plugins.journal_events import PLAIN_COMMAND, of_journal
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_header, read_lines
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.plugins import Event

_LINES_AT_ONCE = 1000


def require_admitted(
    staged: Folder, policy: Policy, plugins: Plugins, check: Callable[[], None]
) -> None:
    for call in _calls(staged) if policy.tools or policy.folders else ():
        check()
        if setting := policy.setting_against(call):
            raise GapreelError(
                "forbidden",
                f"The pack holds a call that was refused by the setting {setting}.",
                f"To import it, the owner changes that with `gapreel config set {setting}`.",
            )
    for event in _events(staged) if plugins.has_gates else ():
        check()
        if refusal := plugins.refusal(event):
            raise refusal.error(f"The pack holds a {event.kind} event that")


def _calls(staged: Folder) -> Iterator[StepBegan]:
    with staged.journal.open("rb") as file:
        began_in = read_header(file).cwd or ""
        for _, line in read_lines(file):
            if isinstance(line, e.ActionBegan) and line.tool and line.shape:
                cwd = line.cwd or began_in
                yield StepBegan("", line.label, line.tool, line.input, cwd=cwd, shape=line.shape)


def _events(staged: Folder) -> Iterator[Event]:
    yield from (event for event in of_journal(staged.journal) if event.kind != "end")
    if staged.rows.exists():
        lines = text_lines(RowsReader(staged.rows))
        while part := list(islice(lines, _LINES_AT_ONCE)):
            yield Event("result", "\n".join(part), PLAIN_COMMAND, source="stream")
