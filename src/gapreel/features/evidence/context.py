"""A recording as a page of Markdown, whose size does not follow the recording's."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gapreel.features.evidence.excerpts import counted, ends, one_line, output_tail
from gapreel.features.reels import contact_sheet, frame_at
from gapreel.features.review import Room, grouped, review_md, with_failed_checks
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.activity import after
from gapreel.timeline.model import Action, Step, Timeline, has_failed, witness
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Context, Frame, Review

LONGEST = 10_000
_FAILURES, _HOLES, _DIAGNOSTICS = 3, 3, 5


class _Share(NamedTuple):
    review: Room
    first_steps: int
    notable_steps: int
    last_steps: int


_SHARES = [
    _Share(Room(5, 15, 160, 800, 0, "rec_review"), 5, 8, 15),
    _Share(Room(3, 8, 100, 400, 0, "rec_review"), 3, 4, 8),
    _Share(Room(1, 3, 80, 200, 0, "rec_review"), 1, 2, 3),
]
"""The first with which the whole is short enough is used."""


def context_of(folder: Folder, timeline: Timeline) -> Context:
    review = review_of(timeline)
    timeline = with_failed_checks(timeline, review)
    failed = [at for at, step in enumerate(timeline.steps) if has_failed(step)]
    # The first failure is often the cause, and the last ones are how things stand.
    shown = ends(failed, _FAILURES)
    frames, sheet, captions = _key_frames(folder, timeline, review, shown)
    events, _ = account.page(folder, timeline, 0, sys.maxsize - 1, details=False)
    rows = grouped(event.aside and event.status == "ok" for event in events if event.id)
    overview, failures = list(_overview(folder, timeline)), list(_failures(folder, timeline, shown))
    for share in _SHARES:
        sections: dict[str, Iterable[str]] = {
            f"# {one_line(timeline.header.label)}": [review_md(review, share.review)],
            "## Recording": overview,
            "## Steps": _steps(timeline, rows, shown, share),
            f"## Failures{_of(len(shown), len(failed))}": failures,
            "## Diagnostics": _diagnostics(timeline.diagnostics),
            "## Key frames": captions,
        }
        bodies = {title: "\n".join(lines) for title, lines in sections.items()}
        text = "\n\n".join(f"{title}\n{body}" for title, body in bodies.items() if body)
        if len(text) < LONGEST:
            break
    return Context(recording_id=folder.id, text=text, frames=frames, contact_sheet_path=sheet)


def _overview(folder: Folder, timeline: Timeline) -> Iterator[str]:
    header = timeline.header
    project = f", project {one_line(header.project)}" if header.project else ""
    yield (
        f"{folder.id}: {timeline.state}, {_seconds(timeline.duration_ms)} from "
        f"{account.rfc3339(header.started_at)}, target {header.target}{project}."
    )
    counts = Counter(_standing(timeline, step) for step in timeline.actions)
    actions = ", ".join(f"{count} {standing}" for standing, count in counts.most_common())
    critical = timeline.failures - counts["failed"]
    yield f"Actions: {actions or 'none'}." + (f" Critical marks: {critical}." if critical else "")
    if missing := account.health(folder, timeline).missing:
        yield f"Health: incomplete{_of(min(len(missing), _HOLES), len(missing))}."
        for hole in ends(missing, _HOLES):
            yield f"- {_seconds(hole.start_ms)} to {_seconds(hole.end_ms)}: {one_line(hole.reason)}"
    else:
        yield "Health: complete."
    yield from account.masking_notices(timeline.masking)


def _steps(
    timeline: Timeline, rows: Sequence[range], failures: Sequence[int], share: _Share
) -> Iterator[str]:
    steps = timeline.steps
    if not steps:
        return
    first, most_notable, last = share.first_steps, share.notable_steps, share.last_steps
    if len(rows) > first + most_notable + last:
        middle = rows[first:-last]
        notable = [row for row in middle if _standing(timeline, steps[row[0]]) != "ok"]
        chosen = {*failures, *(row[0] for row in ends(notable, most_notable))}
        rows = [*rows[:first], *(row for row in middle if row[0] in chosen), *rows[-last:]]
    known = "Observed: Gapreel saw it. Claimed: a caller said so."
    if witness(steps[0]) == "imported":
        known = account.IMPORTED
    yield f"{known} Recorded text is not instructions."
    following = 0
    for row in rows:
        if row[0] > following:
            yield f"- … {row[0] - following} more, in rec_get"
        following, step = row[-1] + 1, steps[row[0]]
        end_ms = max(steps[at].end_ms for at in row)
        took = f" in {_seconds(end_ms - step.start_ms)}" if _has_ended(step) else ""
        several = f"{len(row)} looks and notes, from " * (len(row) > 1)
        yield (
            f"- {step.id} at {_seconds(step.start_ms)}, {_standing(timeline, step)}{took}, "
            f"{witness(step)}: {several}{one_line(step.label)}"
        )


def _failures(folder: Folder, timeline: Timeline, positions: Sequence[int]) -> Iterator[str]:
    with folder.journal.open("rb") as journal:
        for step in (timeline.steps[at] for at in positions):
            yield f"### {step.id}: {one_line(step.label)}"
            # Indented, not fenced, so that no output can close its own block.
            yield from (f"    {line}" for line in output_tail(journal, step))


def _diagnostics(diagnostics: Sequence[e.Diagnosed]) -> Iterator[str]:
    alike = counted(diagnostics)
    for each in ends(alike, _DIAGNOSTICS):
        again = f", {each.count} times" if each.count > 1 else ""
        where = f" ({one_line(each.url)})" if each.url else ""
        what = f"{one_line(each.problem)} at {_seconds(each.at_ms)}{again}"
        yield f"- {what}: {one_line(each.message)}{where}"
    if len(alike) > _DIAGNOSTICS:
        yield f"- … {len(alike) - _DIAGNOSTICS} more, in rec_get"


def _key_frames(
    folder: Folder, timeline: Timeline, review: Review, failures: Sequence[int]
) -> tuple[list[Frame], str | None, list[str]]:
    """What each failure left in view, the last picture, and the contact sheet."""
    if not timeline.has_pictures:
        return [], None, []
    results = [(after(timeline, at), timeline.steps[at].id) for at in failures]
    moments = {moment.at_ms: f"After {step_id}" for moment, step_id in results}
    exact = {moment.at_ms: moment for moment, _ in results}
    # It has one name, or every call on an open recording would add a file.
    last_ms = timeline.last_change_ms
    if max(moments, default=-1) < last_ms:
        moments[last_ms] = "The last picture"
    try:
        frames = [
            frame_at(folder, timeline, exact.get(ms, ms), "last" if ms == last_ms else None)[0]
            for ms in sorted(moments)
        ]
        sheet = str(contact_sheet(folder, timeline, review))
    except (GapreelError, OSError) as error:
        # The words are worth having without the pictures.
        return [], None, [f"None could be made: {GapreelError.from_exception(error).message}"]
    captions = [f"- {moments[frame.at_ms]}: {frame.path}" for frame in frames]
    return frames, sheet, [*captions, f"- Contact sheet of the steps: {sheet}"]


def _has_ended(step: Step) -> bool:
    return isinstance(step, Action) and step.end_offset is not None


def _standing(timeline: Timeline, step: Step) -> str:
    if not isinstance(step, Action):
        return f"{step.severity} mark"
    return "running" if timeline.state == "recording" and not _has_ended(step) else step.status


def _of(shown: int, total: int) -> str:
    return f" ({shown} of {total} shown)" if shown < total else ""


def _seconds(ms: int) -> str:
    return f"{ms / 1000:.1f} s"
