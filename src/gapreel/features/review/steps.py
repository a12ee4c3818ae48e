"""Steps as they are shown beneath a review."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from gapreel.timeline.model import Action, Step, Timeline
from gapreel_sdk.results import Event, Review


def failed_checks(review: Review) -> set[str]:
    return {check.action_id for check in review.checks if check.result == "failed"}


def as_checked(step: Step, failed: Collection[str]) -> Step:
    """An earlier release journalled a runner that failed behind a pipe as ok."""
    if step.id in failed and isinstance(step, Action) and step.status == "ok":
        return replace(step, status="failed")
    return step


def with_failed_checks(timeline: Timeline, review: Review) -> Timeline:
    """The very same timeline, if it needs no change."""
    failed = failed_checks(review)
    steps = [as_checked(step, failed) for step in timeline.steps]
    return timeline if steps == timeline.steps else replace(timeline, steps=steps)


def grouped(events: Sequence[Event]) -> list[list[int]]:
    """The positions in each row: one step, or a run of looks and notes that went well."""

    def is_quiet(position: int) -> bool:
        return bool(events[position].aside) and events[position].status == "ok"

    rows: list[list[int]] = []
    for are_quiet, run in groupby(range(len(events)), key=is_quiet):
        positions = list(run)
        rows += [positions] if are_quiet else ([at] for at in positions)
    return rows
