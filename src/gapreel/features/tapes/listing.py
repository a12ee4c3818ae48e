"""A project's runs as a list of tapes, failed ones first. Everything blocks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gapreel.features.tapes.making import in_words, structure_of
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.notes import noted
from gapreel.timeline.notes import Note
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import is_neutral

_RANKS = {"failed": 0, "interrupted": 1}
_OF_THE_RUN = {"recording_id", "label", "project", "started_at", "verdict", "changed_files"}


class _Facts(Note):
    file = "tape.json"
    agent: str | None
    status: str
    tool_calls: int
    failures: int
    first_failure: str | None
    confidence: str


def runs_of(library: Library, project: str | None) -> list[r.Summary]:
    runs = [each for each in library.every(project) if each.state != "unreadable"]
    return sorted(runs, key=_rank)


def summaries(library: Library, runs: Sequence[r.Summary]) -> list[r.TapeSummary]:
    folders = [Folder(library.home.recordings / run.recording_id) for run in runs]
    found = noted(library, _Facts, folders, partial(map, partial(_facts, library)))
    return [
        r.TapeSummary(
            **run.model_dump(include=_OF_THE_RUN), **facts.model_dump(exclude={*Note.model_fields})
        )
        for run, facts in zip(runs, found, strict=True)
        if facts
    ]


def _rank(run: r.Summary) -> int:
    is_unproven = run.verdict != "passed" and not is_neutral(run.verdict or "", run.changed_files)
    return _RANKS.get(run.outcome or "", 2 if is_unproven else 3 if run.failures else 4)


def _facts(library: Library, folder: Folder) -> _Facts | None:
    """One that was deleted or damaged since it was indexed must not hide the others."""
    try:
        tape, _ = structure_of(library.timeline(folder), folder.journal)
    except (GapreelError, OSError):
        return None
    return _Facts(
        **tape.run.model_dump(include={"agent", "status", "tool_calls", "failures"}),
        first_failure=tape.first_failure and in_words(tape.first_failure),
        confidence=tape.confidence.level,
    )
