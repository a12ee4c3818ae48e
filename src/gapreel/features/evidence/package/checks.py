"""What each check printed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gapreel.features.evidence.package.pictures import STEP_ID
from gapreel.features.review import plain
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.activity import Span
from gapreel.timeline.journal import read_header, read_lines
from gapreel_sdk.results import Event, Review

_FINDINGS = "[The above is only a part. In the whole output, the runner said:]"


def add_outputs(folder: Folder, review: Review, events: Sequence[Event], window: Span) -> None:
    """The command of a plain run has no action, so its output goes on the mark of its exit."""
    checked = {check.action_id for check in review.checks}
    wanted = {event.id: event for event in events if event.id in checked}
    with folder.journal.open("rb") as journal:
        read_header(journal)
        for _, line in read_lines(journal) if wanted else ():
            if isinstance(line, e.ActionEnded):
                event = wanted.get(line.id)
            elif isinstance(line, e.CommandEnded) and line.start_ms >= window[0]:
                event = wanted.get(line.mark_id)
            else:
                continue
            for name in ("output", "findings"):
                if event and line.at_ms < window[1] and (text := getattr(line, name)):
                    setattr(event, name, plain(text))


def output_files(review: Review, events: Sequence[Event]) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    commands = {check.action_id: check.command for check in review.checks}
    for event in events:
        if event.id in commands and STEP_ID.fullmatch(event.id) and event.output:
            parts = [f"$ {plain(commands[event.id])}", event.output]
            parts += [_FINDINGS, event.findings] if event.findings else []
            yield f"checks/{event.id}.txt", "".join(f"{part.rstrip()}\n" for part in parts)
