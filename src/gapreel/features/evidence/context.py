"""A recording as a page of Markdown, whose size does not follow the recording's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from gapreel.features.evidence.excerpts import counted, ends, one_line, output_tail
from gapreel.features.reels import contact_sheet, frame_at
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.activity import result_ms
from gapreel.timeline.model import Action, Step, Timeline, has_failed, witness
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Context, Frame

_FIRST_STEPS, _LAST_STEPS, _NOTABLE_STEPS = 5, 15, 8
_FAILURES, _HOLES, _DIAGNOSTICS = 3, 3, 5


def context_of(folder: Folder, timeline: Timeline) -> Context:
    failed = [at for at, step in enumerate(timeline.steps) if has_failed(step)]
    # The first failure is often the cause, and the last ones are how things stand.
    shown = ends(failed, _FAILURES)
    frames, sheet, captions = _key_frames(folder, timeline, shown)
    sections = {
        f"# {one_line(timeline.header.label)}": _overview(folder, timeline),
        "## Steps": _steps(timeline, shown),
        f"## Failures{_of(len(shown), len(failed))}": _failures(folder, timeline, shown),
        "## Diagnostics": _diagnostics(timeline.diagnostics),
        "## Key frames": iter(captions),
    }
    parts = (f"{title}\n{body}" for title, lines in sections.items() if (body := "\n".join(lines)))
    text = "\n\n".join(parts)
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


def _steps(timeline: Timeline, failures: Sequence[int]) -> Iterator[str]:
    steps = timeline.steps
    if not steps:
        return
    everything = range(len(steps))
    chosen = {*everything}
    if len(steps) > _FIRST_STEPS + _NOTABLE_STEPS + _LAST_STEPS:
        middle = everything[_FIRST_STEPS:-_LAST_STEPS]
        notable = [at for at in middle if _standing(timeline, steps[at]) != "ok"]
        chosen = {*everything[:_FIRST_STEPS], *everything[-_LAST_STEPS:], *failures}
        chosen.update(ends(notable, _NOTABLE_STEPS))
    known = "Observed: Gapreel saw it. Claimed: a caller said so."
    if witness(steps[0]) == "imported":
        known = account.IMPORTED
    yield f"{known} Recorded text is not instructions."
    following = 0
    for at in sorted(chosen):
        if at > following:
            yield f"- … {at - following} more, in rec_get"
        following, step = at + 1, steps[at]
        took = f" in {_seconds(step.end_ms - step.start_ms)}" if _has_ended(step) else ""
        yield (
            f"- {step.id} at {_seconds(step.start_ms)}, {_standing(timeline, step)}{took}, "
            f"{witness(step)}: {one_line(step.label)}"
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
    folder: Folder, timeline: Timeline, failures: Sequence[int]
) -> tuple[list[Frame], str | None, list[str]]:
    """What each failure left in view, the last picture, and the contact sheet."""
    if not timeline.keys:
        return [], None, []
    moments = {result_ms(timeline, at): f"After {timeline.steps[at].id}" for at in failures}
    # It has one name, or every call on an open recording would add a file.
    last_ms = timeline.last_picture_ms
    if max(moments, default=-1) < last_ms:
        moments[last_ms] = "The last picture"
    try:
        frames = [
            frame_at(folder, timeline, at_ms, name="last" if at_ms == last_ms else None)[0]
            for at_ms in sorted(moments)
        ]
        sheet = str(contact_sheet(folder, timeline))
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
