"""The one judge of whether a run worked. It reads the journal, and nothing else."""

from gapreel.review.changes import is_work
from gapreel.review.checks import NEVER_RAN, findings_in, may_check, names_check, runner_failed
from gapreel.review.compact import compact_review
from gapreel.review.facts import Look
from gapreel.review.flow import vouched_for
from gapreel.review.hunks import hunks_of
from gapreel.review.judgements import (
    checks_of,
    judgement_lost,
    proof_of,
    review_json,
    review_of,
    standing,
)
from gapreel.review.paths import is_prose
from gapreel.review.proof import Proof
from gapreel.review.redactions import worst
from gapreel.review.runners import telling_lines
from gapreel.review.scopes import Scope
from gapreel.review.turn_work import Snapshot, TurnWork, work_of
from gapreel.review.writes import is_aside

__all__ = [
    "NEVER_RAN",
    "Look",
    "Proof",
    "Scope",
    "Snapshot",
    "TurnWork",
    "checks_of",
    "compact_review",
    "findings_in",
    "hunks_of",
    "is_aside",
    "is_prose",
    "is_work",
    "judgement_lost",
    "may_check",
    "names_check",
    "proof_of",
    "review_json",
    "review_of",
    "runner_failed",
    "standing",
    "telling_lines",
    "vouched_for",
    "work_of",
    "worst",
]
