"""What a timeline says of one stretch of its time, and nothing else."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from gapreel.timeline.activity import Span, before
from gapreel.timeline.model import JOURNAL_DAMAGED, Action, Hole, Moment, Step, Timeline, Words


def step_until(step: Step, end_ms: int) -> Step:
    """An action that outlasts the stretch is unfinished: how it ended lies outside."""
    if isinstance(step, Action) and step.end_ms >= end_ms:
        return replace(step, end_ms=end_ms - 1, status="unfinished", end_offset=None)
    return step


def holes_within(holes: Iterable[Hole], stretch: Span) -> list[Hole]:
    """A damaged line may have told of any time, so it is a hole in every stretch."""
    start_ms, end_ms = stretch

    def inside(at_ms: int) -> int:
        return min(max(at_ms, start_ms), end_ms - 1)

    return [
        Hole(inside(hole.start_ms), inside(hole.end_ms), hole.reason)
        for hole in holes
        if hole.reason == JOURNAL_DAMAGED
        or (hole.start_ms < end_ms and (hole.end_ms > start_ms or hole.start_ms >= start_ms))
    ]


def _words_among(timeline: Timeline, kept: list[Step], stretch: Span) -> list[Words]:
    """Many steps can share a millisecond, so the steps on either side bound them as well."""
    first, last = Moment(stretch[0], 0), Moment(stretch[1] - 1)
    if kept and timeline.words:
        opening, closing = before(kept[0]), before(kept[-1])
        for start in map(before, timeline.steps):
            if start < opening:
                first = max(first, start)
            if start > closing:
                last = min(last, start)
    return [each for each in timeline.words if first <= Moment(each.at_ms, each.offset) <= last]


def excerpt(timeline: Timeline, steps: Iterable[Step], stretch: Span) -> Timeline:
    """Times stay those of the recording. Key frames stay too, since decoding needs them, and so
    does the commit that the work began on.
    """
    start_ms, end_ms = stretch
    is_whole = start_ms <= 0 and end_ms > timeline.duration_ms
    kept = [step_until(step, end_ms) for step in steps]
    parents = {step.parent_id for step in kept if isinstance(step, Action)} - {None}
    left_out = parents.difference(step.id for step in kept)
    return replace(
        timeline,
        state=timeline.state if end_ms > timeline.duration_ms else "stopped",
        duration_ms=min(timeline.duration_ms, end_ms - 1),
        steps=[
            replace(step, parent_id=None)
            if isinstance(step, Action) and step.parent_id in left_out
            else step
            for step in kept
        ],
        motions=[
            run if run.last_ms < end_ms else run._replace(last_ms=end_ms - 1)
            for run in timeline.motions
            if run.first_ms < end_ms
        ],
        words=_words_among(timeline, kept, stretch),
        holes=holes_within(timeline.holes, stretch),
        diagnostics=[line for line in timeline.diagnostics if start_ms <= line.at_ms < end_ms],
        git={moment: seen for moment, seen in timeline.git.items() if seen.at_ms < end_ms},
        reel_ms=None,
        stretch=timeline.stretch if is_whole else stretch,
        standing=timeline.standing if is_whole else None,
        is_part_of_pictures=timeline.has_pictures,
    )
