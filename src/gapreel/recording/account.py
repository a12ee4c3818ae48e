"""A timeline in the shapes that callers are given."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import BinaryIO

from gapreel import review
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.apart import apart_if_long
from gapreel.timeline.cut import plain_reel_ms
from gapreel.timeline.gaps import Gap, with_gaps
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Action, Step, Timeline, source_shown
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk import results as r
from gapreel_sdk.arguments import HIGHLIGHTS_SECONDS

UNMASKED = (
    "This recording is not masked: any secret that was in view is in its pictures. "
    "Watch it before you share it."
)
IMPORTED = "Imported: read afterwards from the agent's own transcript; Gapreel did not see it."
FROM_FILE = "It came from a file. Gapreel here did not see it run, and cannot vouch for it."


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def masking_notices(modes: Iterable[str]) -> list[str]:
    return [UNMASKED] if "none" in modes else []


def damage_notices(timeline: Timeline) -> list[str]:
    reasons = " and ".join(dict.fromkeys(hole.reason for hole in timeline.damage))
    return [f"The recording is not whole: {reasons}. Its health says where."] if reasons else []


def summary(folder: Folder, timeline: Timeline) -> r.Summary:
    header = timeline.header
    has_reel = timeline.has_pictures and timeline.state != "recording"
    is_limit = has_reel and timeline.profile == "highlights"
    if is_limit:
        timeline.reel_ms = 1000 * (header.max_seconds or HIGHLIGHTS_SECONDS)
    elif has_reel and not timeline.reel_ms:
        timeline.reel_ms = apart_if_long(plain_reel_ms, timeline)
    verdict, reason, changed_files, _ = review.standing(timeline)
    timeline = with_video_holes(folder, timeline)
    return r.Summary(
        recording_id=folder.id,
        label=header.label,
        project=header.project,
        target=header.target,
        state=timeline.state,
        started_at=rfc3339(header.started_at),
        duration_ms=timeline.duration_ms,
        actions=len(timeline.actions),
        failures=timeline.failures,
        outcome=outcome(timeline),
        verdict=verdict,
        reason=reason,
        from_file=bool(header.from_file),
        changed_files=changed_files,
        damaged=bool(timeline.damage),
        agent=timeline.agent if header.creator == "owner" else header.creator,
        reel_ms=timeline.reel_ms,
        reel_ms_is_limit=is_limit,
    )


def outcome(timeline: Timeline) -> str:
    """A step that failed and was got over, as a test that an agent then mends, is no failure."""
    if timeline.state != "stopped":
        return timeline.state
    verdict, _, _, ended_on_failure = review.standing(timeline)
    if verdict == "failed" or ended_on_failure:
        return "failed"
    return "damaged" if timeline.damage else "ok"


def health(folder: Folder, timeline: Timeline) -> r.Health:
    """The journal's holes, and the pictures that it knows of and the video has since lost."""
    holes = sorted(with_video_holes(folder, timeline).holes)
    missing = [r.Missing(**hole._asdict()) for hole in holes]
    return r.Health(complete=not missing, missing=missing)


def masking(timeline: Timeline) -> r.Masking:
    return r.Masking(
        modes=timeline.masking,
        masked_frames=timeline.masked_frames,
        blind_frames=timeline.blind_frames,
    )


def page(
    folder: Folder, timeline: Timeline, offset: int, limit: int, *, details: bool
) -> tuple[list[r.Event], int | None]:
    """Events from `offset`, and the offset of those that follow, if any do."""
    items = list(islice(in_order(timeline), offset, offset + limit + 1))
    with folder.journal.open("rb") as journal:
        events = [event_of(item, journal, timeline, details=details) for item in items[:limit]]
    return events, offset + limit if len(items) > limit else None


def in_order(timeline: Timeline) -> Iterator[Step | Gap | e.Diagnosed]:
    """All that there is an event for."""
    steps = with_gaps(timeline.steps, timeline.duration_ms)
    return iter(heapq.merge(steps, timeline.diagnostics, key=_start_ms))


def event_of(
    item: Step | Gap | e.Diagnosed, journal: BinaryIO, timeline: Timeline, *, details: bool
) -> r.Event:
    event = _event(item)
    if isinstance(item, Step):
        _add_details(event, item, journal, timeline.edits, whole=details)
    return event


def whole_event(step: Step, journal: BinaryIO, timeline: Timeline) -> r.Event:
    return event_of(step, journal, timeline, details=True)


def _start_ms(item: Step | Gap | e.Diagnosed) -> int:
    return item.at_ms if isinstance(item, e.Diagnosed) else item.start_ms


def _event(item: Step | Gap | e.Diagnosed) -> r.Event:
    if isinstance(item, e.Diagnosed):
        return r.Event(**item.model_dump(), source="browser")
    if isinstance(item, Gap):
        return r.Event(kind="gap", start_ms=item.start_ms, end_ms=item.end_ms)
    if isinstance(item, Action):
        event = r.Event(kind="action", id=item.id, label=item.label, source=source_shown(item))
        event.start_ms, event.end_ms, event.status = item.start_ms, item.end_ms, item.status
        event.tool = item.tool
        _set_present(event, parent_id=item.parent_id)
        return event
    event = r.Event(kind="mark", id=item.id, at_ms=item.start_ms, note=item.label)
    event.severity, event.source = item.severity, source_shown(item)
    _set_present(event, still=item.still)
    return event


def _add_details(
    event: r.Event, step: Step, journal: BinaryIO, edits: dict[str, list[int]], *, whole: bool
) -> None:
    began = read_line_at(journal, step.begin_offset)
    call = ToolCall.of_action(began) if isinstance(began, e.ActionBegan) else None
    if call and review.is_aside(call):
        event.aside = True
    if not whole:
        return
    if isinstance(began, e.ActionBegan | e.Marked):
        _set_present(event, trace_id=began.trace_id, parent_span_id=began.parent_span_id)
    if isinstance(began, e.ActionBegan) and call:
        seen = (read_line_at(journal, offset) for offset in edits.get(step.id, ()))
        patch = review.hunks_of(call, [line for line in seen if isinstance(line, e.EditSeen)])
        _set_present(event, span_id=began.span_id, input=began.input, patch=patch)
    if isinstance(began, e.Marked):
        _add_act(event, began.act)
    if isinstance(step, Action) and step.end_offset is not None:
        ended = read_line_at(journal, step.end_offset)
        if isinstance(ended, e.ActionEnded):
            _set_present(event, output=ended.output, findings=ended.findings)
            _add_act(event, ended.act)


def _add_act(event: r.Event, act: e.BrowserAct | None) -> None:
    """What a browser step was given is its `input`; what came of it is told in its `output`."""
    if act:
        given = {"operation", "tab", "url", "arguments", "withheld", "element"}
        event.input = act.model_dump(mode="json", include=given, exclude_defaults=True)


def _set_present(event: r.Event, **fields: object) -> None:
    """Fields that were never set stay out of the answer."""
    for name, value in fields.items():
        if value is not None:
            setattr(event, name, value)
