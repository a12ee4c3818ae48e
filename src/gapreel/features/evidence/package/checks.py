"""What each check printed."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from gapreel.features.evidence.package.pictures import STEP_ID
from gapreel.features.review import plain
from gapreel.timeline import events as e
from gapreel.timeline.activity import Span
from gapreel.timeline.journal import read_line_at, read_lines
from gapreel_sdk.results import Event, Review

_FINDINGS = "[The above is only a part. In the whole output, the runner said:]"


class Outputs:
    """The command of a plain run has no action, so its output goes on the mark of its exit."""

    def __init__(self, journal: BinaryIO, review: Review, window: Span) -> None:
        self._journal = journal
        self._commands = {check.action_id: check.command for check in review.checks}
        self._offsets: dict[str, int] = {}
        for offset, line in read_lines(journal) if self._commands else ():
            if isinstance(line, e.ActionEnded):
                step_id = line.id
            elif isinstance(line, e.CommandEnded) and line.start_ms >= window[0]:
                step_id = line.mark_id
            else:
                continue
            if step_id in self._commands and line.at_ms < window[1]:
                self._offsets[step_id] = offset

    def add_to(self, event: Event) -> None:
        if event.id in self._offsets:
            line = read_line_at(self._journal, self._offsets[event.id])
            for name in ("output", "findings"):
                if text := getattr(line, name, None):
                    setattr(event, name, plain(text))

    def write(self, event: Event, package: Path) -> None:
        """Its file, if it is a check's."""
        if event.id in self._commands and STEP_ID.fullmatch(event.id) and event.output:
            parts = [f"$ {plain(self._commands[event.id])}", event.output]
            parts += [_FINDINGS, event.findings] if event.findings else []
            text = "".join(f"{part.rstrip()}\n" for part in parts)
            (package / "checks").mkdir(exist_ok=True)
            (package / "checks" / f"{event.id}.txt").write_bytes(text.encode())
