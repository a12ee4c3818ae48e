"""A recording is judged once, and every view is answered from that judgement."""

from __future__ import annotations

import gzip
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_json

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
_PROOF = TypeAdapter(Proof)


class _Judgement(Note):
    """Its parts are JSON. Those that grow with the steps are gzipped, to keep the daemon small."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    file = "review.json"
    standing: Standing
    checks: bytes
    """One on each line."""
    review: str = ""
    """Without the checks. A list of recordings needs neither this nor the proof."""
    proof: bytes = b""


def review_of(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> r.Review:
    """Of an excerpt, it tells only what lies within that stretch."""
    return r.Review.model_validate_json(review_json(timeline, turn=turn, patch=patch))


def review_json(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> bytes:
    """For whoever only passes it on."""
    judgement = _made(timeline, True, turn) if turn else _judgement(timeline, in_full=True)
    text = judgement.review.encode()
    if not patch:
        review = r.Review.model_validate_json(text)
        for file in review.changes.files:
            file.patch = None
        text = _json(review)
    checks = gzip.decompress(judgement.checks).replace(b"\n", b",")
    # Within a text the quotes would be escaped, so this can only be the field.
    before, field, after = text.partition(b'"checks":[')
    return b"".join([before, field, memoryview(checks)[:-1], after])


def standing(timeline: Timeline) -> Standing:
    return timeline.standing or _judgement(timeline).standing


def checks_of(timeline: Timeline, step_id: str | None = None) -> Iterator[r.Check]:
    wanted = b'"action_id":%b' % to_json(step_id) if step_id else b""
    with gzip.open(BytesIO(_judgement(timeline).checks)) as lines:
        yield from (r.Check.model_validate_json(line) for line in lines if wanted in line)


def proof_of(timeline: Timeline) -> Proof:
    return _PROOF.validate_json(gzip.decompress(_judgement(timeline, in_full=True).proof))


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
        case, review, proof = cases.whole(), None, b""
        if in_full:
            proof = b"" if turn else _gzipped([_PROOF.dump_json(proof_in(case))])
            review, case = cases.review(case, turn)
        lost = [line.judged for line in timeline.redactions if line.judged and not timeline.stretch]
        has_failed = bool(case.last_failure) or any(each.ended_on_failure for each in lost)
        return _Judgement(
            standing=(*case.verdict, len(case.changes.files), has_failed),
            checks=_gzipped(_json(check) + b"\n" for check in case.checks()),
            review=_json(review).decode() if review else "",
            proof=proof,
        )


def _gzipped(pieces: Iterable[bytes]) -> bytes:
    with gzip.open(packed := BytesIO(), "wb", compresslevel=1) as file:
        file.writelines(pieces)
    return packed.getvalue()


def _json(result: r.Review | r.Check) -> bytes:
    return result.model_dump_json(exclude_unset=True).encode()
