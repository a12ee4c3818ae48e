"""The card of real footage: the last things that were done to a page or a screen."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Film, Shot, reading_ms
from gapreel.features.reels.highlights.steps import Steps
from gapreel.timeline import events as e
from gapreel.timeline.activity import Activity, Span, after, touching
from gapreel.timeline.cut import Clip, ReelMs
from gapreel.timeline.model import AGENTS_OWN, LEFT_OUT, Action, Step, Stretch, Timeline, has_failed

LONGEST_MS = 12_000

_MOST_SHOTS = 8
_LEAD_MS = 700
"""The pointer glides to its target and the view closes in."""
_PLAY_MS = 700
_FREE_PLAY_MS = 3000
_HOLD_MS, _LAST_HOLD_MS = 500, 1700


class Shots:
    def __init__(self, timeline: Timeline, steps: Steps, window: Span) -> None:
        self._timeline, self._steps = timeline, steps
        self._activity = Activity(timeline.motions)
        self._filmed = [
            each._replace(start_ms=start_ms, end_ms=end_ms)
            for each in timeline.stretches
            for start_ms, end_ms in [(max(each.start_ms, window[0]), min(each.end_ms, window[1]))]
            if each.target != "terminal" and start_ms < end_ms and timeline.last_picture_ms >= 0
        ]
        # An agent's own calls only happen while a page is filmed. They do nothing to it.
        acts = [
            (step, stretch)
            for step in steps.all
            if step.source not in AGENTS_OWN and (stretch := self._stretch_of(step))
        ]
        failed = [act for act in acts if has_failed(act[0])][-1:]
        chosen = [*failed, *(act for act in acts[::-1][:_MOST_SHOTS] if act not in failed)]
        self._shots = [shot for act in chosen if (shot := self._shot(*act))]
        """The most telling first."""
        if self._filmed and not self._shots:
            self._shots = list(filter(None, [self._ending(self._filmed[-1])]))

    def card(self, most_ms: int) -> Film | None:
        cards = map(self._card, range(len(self._shots), 0, -1))
        return next((card for card in cards if card.ms <= most_ms), None)

    def _card(self, count: int) -> Film:
        shots = list(_in_order(self._shots[:count]))
        shots[-1] = shots[-1]._replace(hold_ms=max(shots[-1].hold_ms, _LAST_HOLD_MS))
        part = "Browser" if self._filmed[-1].target == "browser_tab" else "Screen"
        is_stale = shots[-1].result_ms < self._steps.last_edit_ms
        place = "In the browser" if part == "Browser" else "On the screen"
        return Film(
            part=part,
            heading=part,
            note="before the last edit" * is_stale,
            caption=f"{place}: {'; '.join(shot.label for shot in shots)}",
            sayings=(f"{place}: {shots[-1].label}.", f"{place}."),
            step_ids=tuple(shot.step_id for shot in shots if shot.step_id),
            shots=tuple(shots),
        )

    def _stretch_of(self, step: Step) -> Stretch | None:
        index = bisect_right(self._filmed, step.end_ms, key=lambda each: each.start_ms) - 1
        return (
            self._filmed[index] if index >= 0 and step.end_ms < self._filmed[index].end_ms else None
        )

    def _shot(self, step: Step, stretch: Stretch) -> Shot | None:
        result_ms = after(self._timeline, self._timeline.position(step.id)).at_ms
        result_ms = min(result_ms, stretch.end_ms - 1)
        since_ms, lead_ms = max(step.start_ms, stretch.start_ms), 0
        start_ms = end_ms = result_ms
        if (touched_ms := self._touched_ms(step, since_ms, result_ms)) is not None:
            # A page may answer a moment before the click is reported.
            start_ms, lead_ms = max(since_ms, touched_ms - 100), _LEAD_MS
            end_ms = min(max(result_ms, touched_ms + 1), start_ms + _PLAY_MS)
        elif isinstance(step, Action) and step.tool != "browser_navigate":
            start_ms = max(since_ms, result_ms - _PLAY_MS)
        label = words.cut(words.prose(step.label), 36)
        hold_ms = max(_HOLD_MS, reading_ms([label]) - lead_ms - (end_ms - start_ms))
        shot = Shot(step.id, label, has_failed(step), lead_ms, start_ms, end_ms, result_ms, hold_ms)
        return shot if self._is_whole(shot) else None

    def _ending(self, stretch: Stretch) -> Shot | None:
        moved = touching(self._activity.pictures, stretch.start_ms, stretch.end_ms - 1)
        first_ms, last_ms = moved[-1] if moved else (stretch.end_ms - 1, stretch.end_ms - 1)
        if bursts := touching(self._activity.bursts, stretch.start_ms, stretch.end_ms - 1):
            first_ms = bursts[-1][0]
        last_ms = min(last_ms, stretch.end_ms - 1)
        first_ms = min(last_ms, max(first_ms, stretch.start_ms, last_ms - _FREE_PLAY_MS))
        shot = Shot(None, "How it ended", False, 0, first_ms, last_ms, last_ms, _LAST_HOLD_MS)
        return shot if self._is_whole(shot) else None

    def _touched_ms(self, step: Step, since_ms: int, until_ms: int) -> int | None:
        touches = (
            line.at_ms
            for line in self._steps.lines_from(step.begin_offset)
            if isinstance(line, e.Pointed) and line.action != "move"
        )
        return next((at for at in touches if since_ms <= at <= min(step.end_ms, until_ms)), None)

    def _is_whole(self, shot: Shot) -> bool:
        """The last picture before a hole must not pass for what a step led to."""
        return not any(
            hole.start_ms < shot.result_ms
            and (shot.result_ms < hole.end_ms or hole.end_ms >= self._timeline.duration_ms)
            for hole in self._timeline.holes
            if LEFT_OUT not in hole.reason
        )


def _in_order(shots: list[Shot]) -> Iterator[Shot]:
    """Each ends where the next begins, or a quick click would be seen under the label before."""
    ordered = sorted(shots, key=lambda shot: (shot.start_ms, shot.result_ms))
    for shot, following in pairwise(ordered):
        end_ms = min(shot.end_ms, following.start_ms)
        result_ms = max(end_ms, min(shot.result_ms, following.start_ms))
        hold_ms = shot.hold_ms + shot.end_ms - end_ms
        yield shot._replace(end_ms=end_ms, result_ms=result_ms, hold_ms=hold_ms)
    yield ordered[-1]


def clips_of(shot: Shot, reel_at: int) -> list[Clip]:
    lead = Clip(shot.start_ms, shot.start_ms, ReelMs(reel_at), shot.lead_ms)
    play = Clip(shot.start_ms, shot.end_ms, lead.reel_end)
    hold = Clip(shot.result_ms, shot.result_ms, play.reel_end, shot.hold_ms)
    return [clip for clip in (lead, play, hold) if clip.reel_end > clip.reel_at]
