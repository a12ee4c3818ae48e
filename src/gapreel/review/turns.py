"""A review of a whole recording, with the verdict of each of its turns."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO, Literal, TypeVar

from gapreel.review.facts import Facts, Look, Turn, read_facts
from gapreel.review.proof import Proof, proof_in
from gapreel.review.redactions import best_verdict, restore_results, worst
from gapreel.review.verdict import Case
from gapreel.timeline.activity import Span
from gapreel.timeline.apart import apart, is_long
from gapreel.timeline.events import Judged
from gapreel.timeline.model import JOURNAL_DAMAGED, Timeline
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

T = TypeVar("T")
TurnAsked = int | Literal["last"] | None
Standing = tuple[str, str, int, bool]
"""The verdict, its reason, how many files changed, and whether it ended on a failure."""


def review_of(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> r.Review:
    """Of an excerpt, it tells only what lies within that stretch."""
    if is_long(timeline):
        return r.Review.model_validate_json(review_json(timeline, turn=turn, patch=patch))
    with timeline.journal.open("rb") as journal:
        cases = Cases(journal, timeline)
        count = len(cases.facts.turns)
        number = count if turn == "last" else turn
        if number and number > count:
            raise GapreelError(
                "not_found",
                f"{timeline.header.recording_id} has {count_of(count, 'turn')}.",
                f"Ask for a turn from 1 to {count}, or for the last.",
            )
        # The whole comes first, since it takes back passes that any turn's scripts have made up.
        whole = cases.whole()
        case = cases.of_turn(number) if number and count > 1 else whole
        if case is whole:
            _keep(whole, timeline)
        turns = []
        for each in [number] if number else range(1, count + 1):
            own = case if number or count == 1 else cases.of_turn(each)
            start_ms, end_ms = cases.span_of(each)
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
        (verdict, reason), flags, faults = case.verdict, case.flags, case.faults
    for file in () if patch else case.changes.files:
        file.patch = None
    start_ms, end_ms = cases.span_of(number) if number else (0, timeline.duration_ms)
    return r.Review(
        recording_id=timeline.header.recording_id,
        turn=number,
        verdict=verdict,
        reason=reason,
        asked=case.turns[0].asked,
        answer=case.answer,
        changes=case.changes,
        checks=list(case.checks()),
        flags=flags,
        faults=faults,
        unmasked_images=sum(start_ms <= each.start_ms <= end_ms for each in timeline.tool_images),
        turns=turns,
        usage=_usage(case.turns, cases.facts.turns),
    )


def review_json(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> bytes:
    """For whoever only passes it on. A model of each check takes five times the memory."""
    return _judged(partial(_json_of, turn=turn, patch=patch), timeline)


def standing(timeline: Timeline) -> Standing:
    if not timeline.standing:
        _judged(_judge_whole, timeline)
    assert timeline.standing
    return timeline.standing


def checks_of(timeline: Timeline, step_id: str | None = None) -> Iterator[r.Check]:
    """They are kept with the timeline, for whoever goes through its steps one by one."""
    if timeline.checks is None:
        _judged(_judge_whole, timeline)
    assert timeline.checks is not None
    kept = [timeline.checks.get(step_id, b"")] if step_id else timeline.checks.values()
    return (r.Check.model_validate_json(line) for lines in kept for line in lines.splitlines())


def proof_of(timeline: Timeline) -> Proof:
    return _judged(_proof_of, timeline)


def _judged(judge: Callable[[Timeline], T], timeline: Timeline) -> T:
    """What `judge` finds. What it keeps with a long timeline is brought back from its process."""
    if not is_long(timeline):
        return judge(timeline)
    # The judge reads the steps from the journal.
    bare = replace(timeline, steps=[*timeline.tool_images], words=[], motions=[], work=set())
    found, kept, checks = apart(_with_kept, bare, judge)
    if checks is not None:
        timeline.standing, timeline.checks = kept, checks
    return found


def _with_kept(
    timeline: Timeline, judge: Callable[[Timeline], T]
) -> tuple[T, Standing | None, dict[str, bytes] | None]:
    return judge(timeline), timeline.standing, timeline.checks


def _json_of(timeline: Timeline, turn: TurnAsked, patch: bool) -> bytes:
    return review_of(timeline, turn=turn, patch=patch).model_dump_json(exclude_unset=True).encode()


def _judge_whole(timeline: Timeline) -> None:
    with timeline.journal.open("rb") as journal:
        _keep(Cases(journal, timeline).whole(), timeline)


def _proof_of(timeline: Timeline) -> Proof:
    with timeline.journal.open("rb") as journal:
        _keep(whole := Cases(journal, timeline).whole(), timeline)
        return proof_in(whole)


def _keep(case: Case, timeline: Timeline) -> None:
    judged = [line.judged for line in timeline.redactions if line.judged and not timeline.stretch]
    has_failed = bool(case.last_failure) or any(each.ended_on_failure for each in judged)
    timeline.standing = (*case.verdict, len(case.changes.files), has_failed)
    checks: dict[str, bytes] = {}
    for check in case.checks():
        line = check.model_dump_json(exclude_unset=True).encode()
        checks[check.action_id] = checks.get(check.action_id, b"") + line + b"\n"
    timeline.checks = checks


def judgement_lost(before: Timeline, after: Timeline) -> Judged | None:
    """That of a journal before a value was removed, unless the review finds the same without it."""

    def findings(timeline: Timeline, review: r.Review) -> object:
        checks = [(c.action_id, c.result, c.current, c.passed, c.failed) for c in review.checks]
        flags = {(flag.kind, flag.action_id) for flag in review.flags}
        verdicts = [review.verdict, *(turn.verdict for turn in review.turns)]
        return verdicts, checks, flags, standing(timeline)[2:]

    review = review_of(before)
    if findings(before, review) == findings(after, review_of(after)):
        return None
    # An open recording may yet be given steps that only the lost text would cast doubt on.
    limit = "doubtful" if before.state == "recording" else "passed"
    turns = [turn.verdict for turn in review.turns]
    results = ("unknown", "failed")
    return Judged.model_validate(
        {
            "verdict": worst([review.verdict, limit]),
            "turns": [*turns[:-1], worst([turns[-1], limit])],
            "checks": {c.action_id: x for x in results for c in review.checks if c.result == x},
            "ended_on_failure": standing(before)[3],
        }
    )


class Cases:
    def __init__(self, journal: BinaryIO, timeline: Timeline) -> None:
        self._journal, self._timeline = journal, timeline
        self.facts: Facts = read_facts(timeline.journal, timeline.journal_bytes, timeline.stretch)
        self._judged = [line.judged for line in timeline.redactions if line.judged]
        restore_results(self.facts, self._judged)
        self._looks = [look for look in self.facts.looks if not look.seen.failure]
        self._times = [look.seen.at_ms for look in self._looks]

    def whole(self) -> Case:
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
