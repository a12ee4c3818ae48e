"""The cut plan: which stretches of a recording make its reel, and where each step lands."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NewType

from gapreel.timeline.activity import HOLD_MS, Activity, Span, merged, own_result_ms, touching
from gapreel.timeline.excerpt import step_until
from gapreel.timeline.model import Action, Step, Timeline
from gapreel_sdk.errors import GapreelError

ReelMs = NewType("ReelMs", int)

SHORTEST_CUT_MS = 300
"""A jump that saves less than this only looks like a stutter."""
LATE_KEY_MS = 100
"""A key frame may trail the step that asked for it by this much and still begin its clip."""
CLOSING_MS = 1000
SHORTEST_REEL_MS = 40


class Clip(NamedTuple):
    """Play the recording from `start_ms` to `end_ms`, then hold the picture for `freeze_ms`."""

    start_ms: int
    end_ms: int
    reel_at: ReelMs
    freeze_ms: int = 0

    @property
    def reel_end(self) -> ReelMs:
        return ReelMs(self.reel_at + self.end_ms - self.start_ms + self.freeze_ms)


class Placed(NamedTuple):
    step: Step
    reel_at: ReelMs
    reel_end: ReelMs


@dataclass(frozen=True)
class Plan:
    clips: list[Clip]
    placed: list[Placed]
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


def reading_ms(label: str) -> int:
    return min(1800, max(900, 500 + 25 * len(label)))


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
    steps: Sequence[Step]
    if window:
        steps = [step for step in timeline.steps if window[0] <= step.start_ms < window[1]]
    else:
        steps, window = _range(timeline, from_id, to_id, settle=not padded)
    steps = [step_until(step, window[1]) for step in steps]
    activity = Activity(timeline.motions)
    spans = [window] if padded else _worth_keeping(steps, window, activity, bool(timeline.actions))
    spans = _decodable(spans, [key.at_ms for key in timeline.keys], activity)
    # A range shows nothing from before it, so its reel may have to make its own first key frame.
    spans = [(max(start_ms, window[0]), end_ms) for start_ms, end_ms in spans if end_ms > window[0]]
    stays = [max(holds.get(step.id, 0), 0 if padded else reading_ms(step.label)) for step in steps]
    clips, starts = _lay_out(spans, steps, stays)
    last = clips[-1]
    ends_at = starts[-1] + stays[-1] if steps else 0
    closing = 0 if padded else max(CLOSING_MS - (last.end_ms - last.start_ms), HOLD_MS)
    short = max(SHORTEST_REEL_MS, ends_at) - last.reel_end
    clips[-1] = last._replace(freeze_ms=max(closing, short))
    placed = [
        Placed(step, at, max(at, _reel_time(clips, step.end_ms)) if _lasts(step) else at)
        for step, at in zip(steps, starts, strict=True)
    ]
    return Plan(clips, placed, window, keeps_time=padded, holds=holds)


def _lasts(step: Step) -> bool:
    return step.end_ms > step.start_ms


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
    steps: Sequence[Step], window: Span, activity: Activity, has_actions: bool
) -> list[Span]:
    def wanted() -> Iterator[Span]:
        for step in steps:
            yield step.start_ms, step.start_ms + reading_ms(step.label)
            yield step.end_ms, activity.settled_ms(step.end_ms) + HOLD_MS
        busy = merged((step.start_ms, step.end_ms) for step in steps if isinstance(step, Action))
        if not has_actions:
            busy = [window]
            yield window[0], window[0] + HOLD_MS
        for start_ms, end_ms in busy:
            for first_ms, last_ms in touching(activity.bursts, start_ms, end_ms):
                yield max(first_ms, start_ms), min(last_ms, end_ms) + HOLD_MS

    start_ms, end_ms = window
    spans = merged((start, min(end, end_ms)) for start, end in wanted() if start < end_ms)
    # A reel ends on the picture that the run ended on.
    if not spans or touching(activity.pictures, spans[-1][1], end_ms - 1):
        spans.append((max(start_ms, end_ms - 1), end_ms))
    return merged(spans, SHORTEST_CUT_MS)


def _decodable(spans: Sequence[Span], keys: Sequence[int], activity: Activity) -> list[Span]:
    """Add the pictures that a span's first one is built on. Only stillness can always be cut."""
    needed: list[Span] = []
    played_to = 0
    for start_ms, end_ms in spans:
        following = bisect_right(keys, start_ms)
        key_ms = keys[following - 1] if following else 0
        since_ms = max(played_to, key_ms + 1)
        skipped = touching(activity.pictures, since_ms, start_ms) if since_ms <= start_ms else ()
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


def _lay_out(
    spans: Sequence[Span], steps: Sequence[Step], stays: Sequence[int]
) -> tuple[list[Clip], list[ReelMs]]:
    """Put spans end to end, freezing the picture where a step would be gone too soon."""
    clips: list[Clip] = []
    starts: list[ReelMs] = []
    reel_at = readable_at = ReelMs(0)
    waiting = list(zip(steps, stays, strict=True))[::-1]
    for start_ms, end_ms in spans:
        while waiting and waiting[-1][0].start_ms < end_ms:
            step, stay_ms = waiting.pop()
            at_ms = max(start_ms, step.start_ms)
            arrives = ReelMs(reel_at + at_ms - start_ms)
            if arrives < readable_at:
                clips.append(Clip(start_ms, at_ms, reel_at, readable_at - arrives))
                start_ms, reel_at, arrives = at_ms, readable_at, readable_at
            starts.append(arrives)
            readable_at = ReelMs(arrives + stay_ms)
        clips.append(Clip(start_ms, end_ms, reel_at))
        reel_at = clips[-1].reel_end
    return clips, starts


def _reel_time(clips: Sequence[Clip], at_ms: int) -> ReelMs:
    """Where a moment is in the reel; for one that was cut, where the reel resumes."""
    index = min(bisect_right(clips, at_ms, key=lambda clip: clip.end_ms), len(clips) - 1)
    clip = clips[index]
    return ReelMs(clip.reel_at + min(max(at_ms, clip.start_ms), clip.end_ms) - clip.start_ms)
