"""Steps as they are shown beneath a review."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from gapreel.timeline.model import Action, Step, Timeline
from gapreel_sdk.results import Review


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


def grouped(are_quiet: Iterable[object]) -> list[range]:
    """The positions in each row: one step, or a run of quiet ones.

    A quiet step is a look or a note that went well.
    """
    rows: list[range] = []
    was_quiet = False
    for at, is_quiet in enumerate(map(bool, are_quiet)):
        rows.append(range(rows.pop().start if is_quiet and was_quiet else at, at + 1))
        was_quiet = is_quiet
    return rows
