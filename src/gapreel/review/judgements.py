"""A recording is judged once, and every view is answered from that judgement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gapreel.review.proof import Proof, proof_in
from gapreel.review.redactions import worst
from gapreel.review.turns import Cases, TurnAsked
from gapreel.timeline.apart import apart, is_long
from gapreel.timeline.events import Judged
from gapreel.timeline.model import Timeline
from gapreel.timeline.notes import Note
from gapreel_sdk import results as r

Standing = tuple[str, str, int, bool]
"""The verdict, its reason, how many files changed, and whether it ended on a failure."""


class _Judgement(Note):
    """Its parts are JSON, which takes a fifth of the memory of models."""

    file = "review.json"
    standing: Standing
    checks: dict[str, bytes]
    """Each step's, one on a line."""
    review: bytes = b""
    """Without the checks. A list of recordings needs neither this nor the proof."""
    proof: Proof | None = None


def review_of(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> r.Review:
    """Of an excerpt, it tells only what lies within that stretch."""
    return r.Review.model_validate_json(review_json(timeline, turn=turn, patch=patch))


def review_json(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> bytes:
    """For whoever only passes it on."""
    judgement = _made(timeline, True, turn) if turn else _judgement(timeline, in_full=True)
    text = judgement.review
    if not patch:
        review = r.Review.model_validate_json(text)
        for file in review.changes.files:
            file.patch = None
        text = _json(review)
    checks = b"\n".join(judgement.checks.values()).replace(b"\n", b",")
    # Within a text the quotes would be escaped, so this can only be the field.
    return text.replace(b'"checks":[]', b'"checks":[%b]' % checks)


def standing(timeline: Timeline) -> Standing:
    return timeline.standing or _judgement(timeline).standing


def checks_of(timeline: Timeline, step_id: str | None = None) -> Iterator[r.Check]:
    checks = _judgement(timeline).checks
    kept = [checks.get(step_id, b"")] if step_id else checks.values()
    return (r.Check.model_validate_json(line) for lines in kept for line in lines.splitlines())


def proof_of(timeline: Timeline) -> Proof:
    proof = _judgement(timeline, in_full=True).proof
    assert proof
    return proof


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


def _judgement(timeline: Timeline, *, in_full: bool = False) -> _Judgement:
    """One that will be stored is made in full, so that its review opens at once."""
    judgement = timeline.notes.get(_Judgement)
    if not judgement or (in_full and not judgement.review):
        judgement = _made(timeline, in_full or timeline.notes.are_stored)
        timeline.notes.keep(judgement)
    timeline.standing = judgement.standing
    return judgement


def _made(timeline: Timeline, in_full: bool, turn: TurnAsked = None) -> _Judgement:
    if is_long(timeline):
        # The judge reads the steps from the journal.
        bare = replace(timeline, steps=[*timeline.tool_images], words=[], motions=[], work=set())
        return apart(_made, bare, in_full, turn)
    with timeline.journal.open("rb") as journal:
        cases = Cases(journal, timeline)
        case, review, proof = cases.whole(), None, None
        if in_full:
            proof = None if turn else proof_in(case)
            review, case = cases.review(case, turn)
        lost = [line.judged for line in timeline.redactions if line.judged and not timeline.stretch]
        has_failed = bool(case.last_failure) or any(each.ended_on_failure for each in lost)
        checks: dict[str, list[bytes]] = {}
        for check in case.checks():
            checks.setdefault(check.action_id, []).append(_json(check))
        return _Judgement(
            standing=(*case.verdict, len(case.changes.files), has_failed),
            checks={step_id: b"\n".join(lines) for step_id, lines in checks.items()},
            review=_json(review) if review else b"",
            proof=proof,
        )


def _json(result: r.Review | r.Check) -> bytes:
    return result.model_dump_json(exclude_unset=True).encode()
