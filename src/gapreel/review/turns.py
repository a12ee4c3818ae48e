"""The cases that a recording is judged as: the whole of it, and each of its turns."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import BinaryIO, Literal

from gapreel.review.facts import Facts, Look, Turn, read_facts
from gapreel.review.redactions import best_verdict, restore_results
from gapreel.review.verdict import Case
from gapreel.timeline.activity import Span
from gapreel.timeline.model import JOURNAL_DAMAGED, Timeline
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

TurnAsked = int | Literal["last"] | None


class Cases:
    def __init__(self, journal: BinaryIO, timeline: Timeline) -> None:
        self._journal, self._timeline = journal, timeline
        self.facts: Facts = read_facts(timeline.journal, timeline.journal_bytes, timeline.stretch)
        self._judged = [line.judged for line in timeline.redactions if line.judged]
        restore_results(self.facts, self._judged)
        self._looks = [look for look in self.facts.looks if not look.seen.failure]
        self._times = [look.seen.at_ms for look in self._looks]

    def review(self, whole: Case, turn: TurnAsked = None) -> tuple[r.Review, Case]:
        """With its patches, but without the checks, which are those of the case."""
        timeline, count = self._timeline, len(self.facts.turns)
        number = count if turn == "last" else turn
        if number and number > count:
            raise GapreelError(
                "not_found",
                f"{timeline.header.recording_id} has {count_of(count, 'turn')}.",
                f"Ask for a turn from 1 to {count}, or for the last.",
            )
        case = self.of_turn(number) if number and count > 1 else whole
        (verdict, reason), turns = case.verdict, []
        for each in [number] if number else range(1, count + 1):
            own = case if number or count == 1 else self.of_turn(each)
            start_ms, end_ms = self.span_of(each)
            turns.append(
                r.Turn(
                    turn=each,
                    asked=own.turns[0].asked,
                    verdict=own.verdict[0],
                    changed_files=len(own.changes.files),
                    start_ms=start_ms,
                    end_ms=end_ms,
                )
            )
        start_ms, end_ms = self.span_of(number) if number else (0, timeline.duration_ms)
        images = sum(start_ms <= each.start_ms <= end_ms for each in timeline.tool_images)
        review = r.Review(
            recording_id=timeline.header.recording_id,
            turn=number,
            verdict=verdict,
            reason=reason,
            asked=case.turns[0].asked,
            answer=case.answer,
            changes=case.changes,
            checks=[],
            flags=case.flags,
            faults=case.faults,
            unmasked_images=images,
            turns=turns,
            usage=_usage(case.turns, self.facts.turns),
        )
        return review, case

    def whole(self) -> Case:
        """Make it first, since it takes back passes that any turn's scripts have made up."""
        last = self.facts.looks[-1:]
        # A stretch may begin anywhere between two looks.
        is_seen = last and not last[0].seen.failure and not self._timeline.stretch
        looks = self._looks if is_seen else []
        return self._case(self.facts.turns, looks, (0, self._timeline.duration_ms))

    def of_turn(self, number: int, *, until_done: bool = False) -> Case:
        """The last turn takes in all that changed after it, unless it is `until_done`."""
        turn, (start_ms, end_ms) = self.facts.turns[number - 1], self.span_of(number)
        first = bisect_right(self._times, start_ms) if number > 1 else 0
        last = len(self._looks)
        if until_done or number < len(self.facts.turns):
            # What a person edits before the next prompt is no part of this turn.
            done_ms = max((deed.end_ms for deed in turn.deeds), default=start_ms)
            since = max(first, bisect_left(self._times, done_ms))
            ends = range(since, bisect_right(self._times, end_ms))
            last = next((at + 1 for at in ends if self._looks[at].seen.has_diff), first)
        looks = [] if self._timeline.stretch else self._looks[first:last]
        return self._case([turn], looks, (start_ms, end_ms), number)

    def span_of(self, number: int) -> Span:
        this, *following = self.facts.turns[number - 1 : number + 1]
        return this.start_ms, following[0].start_ms if following else self._timeline.duration_ms

    def _case(
        self, turns: list[Turn], looks: list[Look], span: Span, turn: int | None = None
    ) -> Case:
        timeline, is_last = self._timeline, turns[-1] is self.facts.turns[-1]
        gaps = (
            hole.reason
            for hole in timeline.holes
            if hole.reason not in timeline.harmless
            if hole.start_ms <= span[1] and hole.end_ms >= span[0]
        )
        damage = (hole.reason for hole in timeline.holes if hole.reason == JOURNAL_DAMAGED)
        gap = next(damage, None) or next(gaps, None)
        if is_last and timeline.state == "interrupted":
            gap = gap or "the recording was interrupted"
        if not any(look.seen.has_diff for look in looks):
            looks = []
        is_open = is_last and timeline.state == "recording"
        best = best_verdict(self._judged, turn, is_excerpt=bool(timeline.stretch))
        return Case(self._journal, self.facts, turns, looks, gap, is_open, best)


def _usage(turns: Sequence[Turn], every: Sequence[Turn]) -> r.Usage | None:
    if not (used := [line for turn in turns for line in turn.used]):
        return None
    costs = [line.cost_usd for line in used if line.cost_usd is not None]
    # A cost that is reported only at the session's end is not that of its last turn.
    is_shared = any(e.used and all(line.cost_usd is None for line in e.used) for e in every)
    costs = [] if is_shared and len(turns) < len(every) else costs
    return r.Usage(
        input_tokens=sum(line.input_tokens for line in used),
        output_tokens=sum(line.output_tokens for line in used),
        cost_usd=round(sum(costs), 6) if costs else None,
    )
