"""Questions about when the picture moved, answered from the journal alone."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from gapreel.timeline.model import Action, Moment, Motion, Step, Timeline
from gapreel.timeline.spans import merged

HOLD_MS = 700
"""How long a picture stays in a reel after it has changed."""
QUIET_MS = 500
"""A picture that has not moved for this long has settled."""
SETTLE_LIMIT_MS = 5000
"""Motion that outlasts a step by more than this is scenery, not the step's result."""
_PAINT_MS = 200
_NEXT_PICTURE_MS = 50
_NEW_PAGE_MS = 1000
_AGENTS = ("hook", "stream")
_NAVIGATIONS = ("browser_navigate", "Page.navigate")

Span = tuple[int, int]


def touching(runs: Sequence[Span], start_ms: int, end_ms: int) -> Sequence[Span]:
    """Those of the sorted, separate runs that reach into `start_ms` to `end_ms`, inclusive."""
    first = bisect_left(runs, start_ms, key=lambda run: run[1])
    return runs[first : bisect_right(runs, end_ms, key=lambda run: run[0])]


class Activity:
    def __init__(self, motions: Sequence[Motion]) -> None:
        self.pictures = merged((run.first_ms, run.last_ms) for run in motions)
        self.bursts = merged(
            ((run.first_ms, run.last_ms) for run in motions if not run.flicker), QUIET_MS
        )

    def settled_ms(self, at_ms: int) -> int:
        """When the motion under way at, or starting just after, `at_ms` comes to rest."""
        bursts = touching(self.bursts, at_ms, at_ms + QUIET_MS)
        if bursts and bursts[-1][1] - at_ms <= SETTLE_LIMIT_MS:
            return bursts[-1][1]
        return at_ms


def own_result_ms(timeline: Timeline, position: int) -> int:
    """Once the picture has settled after a step, but before the next step can have touched it."""
    step = timeline.steps[position]
    settled = Activity(timeline.changes).settled_ms(step.end_ms)
    if following := next(_following(timeline, position), None):
        return max(step.end_ms, min(settled, following.start_ms - 1))
    return settled


def result_ms(timeline: Timeline, position: int) -> int:
    """When a step's result is in view. A tab or a terminal may draw it after the next has begun."""
    step = timeline.steps[position]
    view = timeline.stretch_at(step.end_ms).view
    if view == "transcript" and step.source != "browser":
        return step.end_ms
    at_ms = own_result_ms(timeline, position)
    if "fields" in timeline.masking:
        return _painted_ms(timeline, position, at_ms)
    if view == "transcript":
        return step.end_ms
    if "text" in timeline.masking:
        return max(at_ms, _drawn_ms(timeline, step))
    return at_ms


def before(step: Step) -> Moment:
    return Moment(step.start_ms, step.begin_offset - 1)


def after(timeline: Timeline, position: int) -> Moment:
    """When a step's result is in view."""
    step, at_ms = timeline.steps[position], result_ms(timeline, position)
    if isinstance(step, Action) and step.end_offset and _is_behind_tab(timeline, step):
        return Moment(step.end_ms, step.end_offset)
    offset = step.end_offset if isinstance(step, Action) else step.begin_offset
    return Moment(at_ms, offset) if offset and at_ms == step.end_ms else Moment(at_ms)


def view_at(timeline: Timeline, moment: Moment) -> str:
    """What is on air, but for the very end of a step that was over before a tab made way for it."""
    stretch = timeline.stretch_at(moment.at_ms)
    if stretch.target == "browser_tab" and moment != Moment(moment.at_ms):
        ended = (each for each in timeline.actions if each.end_offset == moment.offset)
        if any(_is_behind_tab(timeline, each) for each in ended):
            return "transcript"
    return stretch.view


def _is_behind_tab(timeline: Timeline, step: Action) -> bool:
    """Whether an agent's step that had nothing to do with a tab ended while one was on air."""
    return (
        step.source in _AGENTS
        and timeline.stretch_at(step.end_ms).target == "browser_tab"
        and any(line.stored == "text" for line in timeline.aired)
        and bool(step.tool and "browser" not in step.tool)
        and not any(
            each.source not in _AGENTS and step.start_ms <= each.start_ms < step.end_ms
            for each in timeline.actions
        )
    )


def _following(timeline: Timeline, position: int) -> Iterator[Step]:
    end_ms = timeline.steps[position].end_ms
    return (step for step in timeline.steps[position + 1 :] if step.start_ms >= end_ms)


def _painted_ms(timeline: Timeline, position: int, at_ms: int) -> int:
    """A tab's pictures do not say whose work they show, so the next action's get half its time."""
    step = timeline.steps[position]
    actions = (each for each in _following(timeline, position) if isinstance(each, Action))
    if following := next(actions, None):
        halfway_ms = (following.start_ms + following.end_ms) // 2
        at_ms = max(at_ms, min(step.end_ms + _PAINT_MS, halfway_ms))
    if isinstance(step, Action) and step.status == "ok" and step.tool in _NAVIGATIONS:
        # With no picture since it began, the page that it left is still in view.
        bursts = Activity(timeline.changes).bursts
        if since := touching(bursts, step.start_ms + 1, step.end_ms + _NEW_PAGE_MS):
            at_ms = max(at_ms, since[0][0])
    return at_ms


def _drawn_ms(timeline: Timeline, step: Step) -> int:
    """A terminal draws how a step ended in its next picture. A screenshot draws nothing."""
    if isinstance(step, Action) or not step.still:
        pictures = Activity(timeline.changes).pictures
        for first_ms, last_ms in touching(pictures, step.end_ms, step.end_ms + _PAINT_MS)[:1]:
            return min(max(first_ms, step.end_ms) + _NEXT_PICTURE_MS, last_ms)
    return step.end_ms
