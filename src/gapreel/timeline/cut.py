"""The cut plan: which stretches of a recording make its reel, and where each step lands."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from operator import add
from typing import NamedTuple, NewType

from gapreel.timeline.activity import (
    HOLD_MS,
    Activity,
    Span,
    before,
    own_result_ms,
    touching,
)
from gapreel.timeline.excerpt import excerpt, step_until
from gapreel.timeline.model import Action, Mark, Moment, Motion, Step, Timeline, Words
from gapreel.timeline.spans import merged
from gapreel.timeline.table import Table
from gapreel_sdk.errors import GapreelError

ReelMs = NewType("ReelMs", int)

SHORTEST_CUT_MS = 300
"""A jump that saves less than this only looks like a stutter."""
LATE_KEY_MS = 100
"""A key frame may trail the step that asked for it by this much and still begin its clip."""
CLOSING_MS = 1000
SHORTEST_REEL_MS = 40
_SHOWING_MS = 1000
_TYPING_MS, _TYPING_PAUSE_MS = 4000, 1500


class Clip(NamedTuple):
    """Play the recording from `start_ms` to `end_ms`, then hold the picture for `freeze_ms`."""

    start_ms: int
    end_ms: int
    reel_at: ReelMs
    freeze_ms: int = 0
    until: int | None = None
    """The offset of the last journal line in the held picture, if more of `end_ms` follow it."""

    @property
    def last_moment(self) -> Moment:
        if self.until is None:
            return Moment(max(self.start_ms, self.end_ms - 1))
        return Moment(self.end_ms, self.until)

    def moment_at(self, reel_at: int) -> Moment:
        return min(Moment(self.start_ms + max(0, reel_at - self.reel_at)), self.last_moment)

    @property
    def reel_end(self) -> ReelMs:
        return ReelMs(self.reel_at + self.end_ms - self.start_ms + self.freeze_ms)


class Placed(NamedTuple):
    step: Step
    reel_at: ReelMs
    reel_end: ReelMs


@dataclass(frozen=True)
class Plan:
    clips: Sequence[Clip]
    placed: Sequence[Placed]
    window: Span
    """The stretch of the recording that was asked for."""
    card_ms: int = 0
    """How long the reel goes on after its last clip."""
    keeps_time: bool = False
    """Nothing is cut, so the reel runs with the clock except where a step is held."""
    holds: Mapping[str, int] = field(default_factory=dict)

    @property
    def reel_length(self) -> ReelMs:
        return ReelMs(self.clips[-1].reel_end + self.card_ms)


class _Stop(NamedTuple):
    """What follows this moment must stay in view for `stay_ms` before the next stop."""

    at_ms: int
    offset: int
    stay_ms: int


def reading_ms(label: str) -> int:
    return min(1800, max(900, 500 + 25 * len(label)))


def answer_reading_ms(characters: int) -> int:
    return min(8000, 2000 + 30 * characters)


def plan_cut(
    timeline: Timeline,
    profile: str,
    from_id: str | None = None,
    to_id: str | None = None,
    holds: Mapping[str, int] | None = None,
    window: Span | None = None,
) -> Plan:
    """`holds` gives, by id, how long a step must stay in view before the next.

    A `window` of time takes the place of the two ids.
    """
    padded = profile == "padded"
    holds = holds or {}
    steps, window = steps_within(timeline, from_id, to_id, window, settle=not padded)
    stays = (max(holds.get(step.id, 0), 0 if padded else reading_ms(step.label)) for step in steps)
    due: Iterable[_Stop] = (_Stop(*before(s), ms) for s, ms in zip(steps, stays, strict=True))
    if padded:
        stops, spans = Table(_Stop, due), [window]
    else:
        activity = Activity(timeline.changes)
        shown = window[0], closing_ms(timeline, window)
        part = excerpt(timeline, steps, window)
        due = chain(due, _after_images(part), _answers(timeline, part, activity))
        stops = Table(_Stop, (_until(stop, shown[1]) for stop in due))
        spans = _worth_keeping(timeline, steps, shown, activity, stops.column("at_ms"))
    spans = _decodable(spans, timeline)
    # A range shows nothing from before it, so its reel may have to make its own first key frame.
    spans = [(max(start_ms, window[0]), end_ms) for start_ms, end_ms in spans if end_ms > window[0]]
    starts = [ReelMs(0)] * len(stops)
    clips = Table(Clip, _laid_out(spans, stops, starts))
    last = clips.pop()
    ends_at = max(map(add, starts, stops.column("stay_ms")), default=0)
    closing = 0 if padded else max(CLOSING_MS - (last.end_ms - last.start_ms), HOLD_MS)
    short = max(SHORTEST_REEL_MS, ends_at) - last.reel_end
    clips.extend([last._replace(freeze_ms=max(closing, short))])
    placed = Table(Placed, map(partial(_placed, clips), steps, starts))
    return Plan(clips, placed, window, keeps_time=padded, holds=holds)


def steps_within(
    timeline: Timeline, from_id: str | None, to_id: str | None, window: Span | None,
    *, settle: bool = False,
) -> tuple[list[Step], Span]:  # fmt: skip
    """Those of a `window` of time or else of a range, as far as they lie in it, and its time."""
    steps: Sequence[Step]
    if window:
        steps = [step for step in timeline.steps if window[0] <= step.start_ms < window[1]]
    else:
        steps, window = _range(timeline, from_id, to_id, settle=settle)
    return [step_until(step, window[1]) for step in steps], window


def plain_reel_ms(timeline: Timeline) -> int:
    return plan_cut(timeline, "clips_only").reel_length


def part_for(timeline: Timeline, plan: Plan) -> Timeline:
    """All of the timeline that the plan's pictures may show."""
    return excerpt(timeline, (placed.step for placed in plan.placed), plan.window)


def closing_ms(timeline: Timeline, window: Span) -> int:
    """Where the pictures of a stretch end: with it, or else before an agent's exit screen."""
    left_ms = timeline.exit_screen_ms
    if left_ms is None or timeline.stretch_at(left_ms).view != "terminal":
        return window[1]
    if not window[0] < left_ms < window[1] or any(a.start_ms >= left_ms for a in timeline.actions):
        return window[1]
    # The command to quit is typed first, and its menu may cover the end of the answer.
    activity = Activity(timeline.changes)
    spells = merged([*activity.bursts, (left_ms, left_ms)], _TYPING_PAUSE_MS)
    ((typed_ms, _),) = touching(spells, left_ms, left_ms)
    told = [at_ms for at_ms in timeline.entries.column("at_ms") if at_ms < left_ms]
    if not told:
        return left_ms
    since_ms = max(typed_ms, _shown_ms(activity, told[-1]) + 1)
    return since_ms if max(window[0], left_ms - _TYPING_MS) < since_ms < left_ms else left_ms


def _shown_ms(activity: Activity, at_ms: int) -> int:
    """A hook may tell of something before the agent's display has all of it."""
    return min(activity.settled_ms(at_ms), at_ms + _SHOWING_MS)


def _until(stop: _Stop, end_ms: int) -> _Stop:
    return stop if stop.at_ms < end_ms else _Stop(*Moment(end_ms - 1), stop.stay_ms)


def _answers(timeline: Timeline, part: Timeline, activity: Activity) -> list[_Stop]:
    """An agent's last words in each turn are no step, but they are there to be read."""
    if all(stretch.view == "video" for stretch in timeline.stretches):
        return []
    stops, is_turn_over, next_ms = [], True, part.duration_ms + 1
    for told_ms, offset, subject, is_end in reversed(part.entries):
        kind = subject.kind if isinstance(subject, Words) else None
        if isinstance(subject, Words) and kind == "said" and is_turn_over:
            at_ms, view = told_ms, timeline.stretch_at(told_ms).view
            if view == "terminal":
                at_ms = max(at_ms, min(_shown_ms(activity, at_ms), next_ms - 1))
            if view != "video":
                stay_ms = answer_reading_ms(subject.length)
                # The second stop has the picture frozen here, before anything can replace it.
                stops.append(_Stop(at_ms, offset - 1, stay_ms))
                stops.append(_Stop(at_ms, offset, 0))
        if kind in ("prompt", "said"):
            is_turn_over = kind == "prompt"
        elif isinstance(subject, Action) and not is_end and subject.source != "verify":
            is_turn_over = False
        next_ms = told_ms
    return stops


def _after_images(part: Timeline) -> Iterator[_Stop]:
    """Whatever follows a tool's image takes its place, so the image is frozen before that."""
    for (_, _, subject, _), following in pairwise(part.entries if part.tool_images else ()):
        has_own_stop = not (following.is_end or isinstance(following.subject, Words))
        if isinstance(subject, Mark) and subject.is_tool_image and not has_own_stop:
            yield _Stop(following.at_ms, following.offset - 1, 0)


def _range(
    timeline: Timeline, from_id: str | None, to_id: str | None, *, settle: bool
) -> tuple[Sequence[Step], Span]:
    """The steps of a range, and its time. One more millisecond takes in the last picture."""
    first = timeline.position(from_id) if from_id else 0
    start_ms = timeline.steps[first].start_ms if from_id else 0
    if not to_id:
        return timeline.steps[first:], (start_ms, timeline.duration_ms + 1)
    last = timeline.position(to_id)
    last_ms = timeline.steps[last].end_ms
    if last < first and last_ms <= start_ms:
        raise GapreelError(
            "invalid_request", f"{to_id} ends before {from_id} begins.", "Swap the two."
        )
    steps = [
        step
        for position, step in enumerate(timeline.steps[first:], first)
        if position <= last or step.start_ms < last_ms
    ]
    return steps, (start_ms, (own_result_ms(timeline, last) if settle else last_ms) + 1)


def _worth_keeping(
    timeline: Timeline, steps: Sequence[Step], window: Span, activity: Activity,
    stills: Iterable[int],
) -> list[Span]:  # fmt: skip
    def moving() -> Iterator[Span]:
        busy = merged((step.start_ms, step.end_ms) for step in steps if isinstance(step, Action))
        if not timeline.actions:
            busy = [window]
            yield window[0], window[0] + HOLD_MS
        else:
            busy += _afterwards(timeline, window)
        for start_ms, end_ms in busy:
            for first_ms, last_ms in touching(activity.bursts, start_ms, end_ms):
                yield max(first_ms, start_ms), min(last_ms, end_ms) + HOLD_MS

    start_ms, end_ms = window
    spans: list[Span] = []
    # One kind at a time, since joining them holds them all.
    for wanted in (
        ((step.start_ms, step.start_ms + reading_ms(step.label)) for step in steps),
        ((step.end_ms, activity.settled_ms(step.end_ms) + HOLD_MS) for step in steps),
        ((at_ms, at_ms + 1) for at_ms in stills),
        moving(),
    ):
        spans = merged(chain(spans, ((a, min(b, end_ms)) for a, b in wanted if a < end_ms)))
    # A reel ends on the picture that the run ended on.
    if not spans or touching(activity.pictures, spans[-1][1], end_ms - 1):
        spans.append((max(start_ms, end_ms - 1), end_ms))
    return merged(spans, SHORTEST_CUT_MS)


def _afterwards(timeline: Timeline, window: Span) -> Iterator[Span]:
    """What a terminal shows after an agent's last step is the rest of the command, and no wait."""
    ends = (action.end_ms for action in timeline.actions if action.source != "verify")
    since_ms = max([window[0], *ends])
    for start_ms, end_ms, _, view in timeline.stretches:
        if view != "video" and end_ms > since_ms:
            yield max(start_ms, since_ms), end_ms


def _decodable(spans: Sequence[Span], timeline: Timeline) -> list[Span]:
    """Add the pictures that a span's first one is built on. Only stillness can always be cut."""
    keys = [key.at_ms for key in timeline.keys]
    activity = Activity([run for run in timeline.motions if _is_filmed(timeline, run)])
    needed: list[Span] = []
    played_to = 0
    for start_ms, end_ms in spans:
        following = bisect_right(keys, start_ms)
        key_ms = keys[following - 1] if following else 0
        since_ms = max(played_to, key_ms + 1)
        skipped = touching(activity.pictures, since_ms, start_ms) if since_ms <= start_ms else ()
        if timeline.stretch_at(start_ms).view != "video":
            skipped = ()
        late_key = keys[following] if following < len(keys) else end_ms
        if skipped and late_key < min(end_ms, start_ms + LATE_KEY_MS):
            start_ms = late_key
        elif skipped:
            if key_ms >= played_to:
                needed.append((key_ms, key_ms + 1))
            needed += [(max(a, since_ms), min(b, start_ms) + 1) for a, b in skipped]
        needed.append((start_ms, end_ms))
        played_to = end_ms
    return merged(needed)


def _is_filmed(timeline: Timeline, run: Motion) -> bool:
    return "video" in (
        timeline.stretch_at(run.first_ms).view,
        timeline.stretch_at(run.last_ms).view,
    )


def _laid_out(spans: Sequence[Span], stops: Table[_Stop], starts: list[ReelMs]) -> Iterator[Clip]:
    """Put spans end to end, freezing the picture where a stop would be gone too soon.

    Each stop's time in the reel is entered in `starts`.
    """
    times, offsets, stays = map(stops.column, _Stop._fields)
    reel_at = readable_at = ReelMs(0)
    waiting = sorted(range(len(stops)), key=offsets.__getitem__)
    waiting.sort(key=times.__getitem__)
    waiting.reverse()
    for start_ms, end_ms in spans:
        while waiting and times[waiting[-1]] < end_ms:
            at_ms = max(start_ms, times[number := waiting.pop()])
            arrives = ReelMs(reel_at + at_ms - start_ms)
            if arrives < readable_at:
                yield Clip(start_ms, at_ms, reel_at, readable_at - arrives, offsets[number])
                start_ms, reel_at, arrives = at_ms, readable_at, readable_at
            starts[number] = arrives
            readable_at = ReelMs(arrives + stays[number])
        yield (clip := Clip(start_ms, end_ms, reel_at))
        reel_at = clip.reel_end


def _placed(clips: Table[Clip], step: Step, reel_at: ReelMs) -> Placed:
    """If its end was cut, it ends where the reel resumes."""
    if step.end_ms <= step.start_ms:
        return Placed(step, reel_at, reel_at)
    clip = clips[min(bisect_right(clips.column("end_ms"), step.end_ms), len(clips) - 1)]
    played_ms = min(max(step.end_ms, clip.start_ms), clip.end_ms) - clip.start_ms
    return Placed(step, reel_at, max(reel_at, ReelMs(clip.reel_at + played_ms)))
