"""What a recording holds for or against a claim, in a size that does not follow its length."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

from gapreel.features.evidence.excerpts import counted, ends, one_line, output_tail
from gapreel.features.reels import contact_sheet
from gapreel.features.review import with_failed_checks
from gapreel.recording import account
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder
from gapreel.review import review_of
from gapreel.timeline.model import Action, Mark, Step, Timeline, has_failed, source_shown
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

T = TypeVar("T")

_MOST = {"marks": 12, "failures": 5, "stills": 6, "diagnostics": 8, "missing": 5}
_CHARACTERS = 160


def evidence_of(folder: Folder, timeline: Timeline) -> r.Evidence:
    """A file that cannot be read is a notice: the rest is still worth having."""
    timeline = with_video_holes(folder, timeline, thorough=True)
    review = review_of(timeline)
    timeline = with_failed_checks(timeline, review)
    omitted: dict[str, int] = {}
    notices = account.masking_notices(timeline.masking)

    def some(name: str, items: Sequence[T]) -> Sequence[T]:
        if len(items) > _MOST[name]:
            omitted[name] = len(items) - _MOST[name]
        return ends(items, _MOST[name])

    def hashed(relative: str) -> list[r.HashedFile]:
        try:
            return [_hashed(folder.file(relative))]
        except (GapreelError, OSError):
            notices.append(f"{one_line(relative)} is missing or cannot be read.")
            return []

    marks = [step for step in timeline.steps if isinstance(step, Mark)]
    failed = [step for step in timeline.steps if has_failed(step)]
    with folder.journal.open("rb") as journal:
        failures = [_event(step, journal) for step in some("failures", failed)]
        shown = [_event(mark, journal) for mark in some("marks", marks)]
    stills = [
        r.HashedStill(id=mark.id, at_ms=mark.start_ms, **file.model_dump())
        for mark in some("stills", [mark for mark in marks if mark.still])
        for file in hashed(str(mark.still))
    ]
    diagnostics = list(some("diagnostics", counted(timeline.diagnostics)))
    for each in diagnostics:
        each.message, each.url = _short(each.message), each.url and _short(each.url)
    health = account.health(folder, timeline)
    health.missing = list(some("missing", health.missing))
    for hole in health.missing:
        hole.reason = _short(hole.reason)
    is_filmed = any(stretch.view == "video" for stretch in timeline.stretches)
    files = [folder.journal, *[folder.video] * is_filmed, *[folder.rows] * bool(timeline.views)]
    hashes = [file for path in files for file in hashed(path.name)]
    try:
        sheet = str(contact_sheet(folder, timeline, review)) if timeline.has_pictures else None
    except (GapreelError, OSError) as error:
        sheet = None
        notices.append(f"There is no contact sheet. {GapreelError.from_exception(error).message}")
    return r.Evidence(
        recording_id=folder.id,
        verdict=review.verdict,
        reason=_short(review.reason),
        changed_files=len(review.changes.files),
        outcome=account.outcome(timeline),
        duration_ms=timeline.duration_ms,
        health=health,
        marks=shown,
        failures=failures,
        stills=stills,
        diagnostics=diagnostics,
        hashes=hashes,
        omitted=omitted,
        contact_sheet_path=sheet,
        notices=notices,
    )


def _event(step: Step, journal: BinaryIO) -> r.Event:
    if isinstance(step, Action):
        event = r.Event(
            kind="action", id=step.id, label=_short(step.label), source=source_shown(step)
        )
        event.start_ms, event.end_ms, event.status = step.start_ms, step.end_ms, step.status
        if lines := output_tail(journal, step):
            event.output = "\n".join(lines)
        return event
    event = r.Event(kind="mark", id=step.id, at_ms=step.start_ms, note=_short(step.label))
    event.severity, event.source = step.severity, source_shown(step)
    return event


def _short(text: str) -> str:
    return one_line(text, _CHARACTERS)


def _hashed(path: Path) -> r.HashedFile:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return r.HashedFile(path=str(path), size_bytes=file.tell(), sha256=digest)
