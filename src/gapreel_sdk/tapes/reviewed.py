"""The assertions that are judged from a run's review. What is not known never satisfies one."""

from __future__ import annotations

from gapreel_sdk.review_wording import count_of, some_of
from gapreel_sdk.tapes import assertions as a
from gapreel_sdk.tapes.globs import matches
from gapreel_sdk.tapes.model import Review, Tape
from gapreel_sdk.tapes.scopes import takes_in

_CHECKS = {
    None: "a check",
    "test": "tests",
    "lint": "a linter",
    "types": "a type check",
    "build": "a build",
    "browser": "a browser check",
}
_FLAGS = {
    "ended_on_failure": "the last step failed",
    "changed_after_check": "files changed after a check",
    "tests_removed": "tests were removed or weakened",
    "tests_skipped": "tests were newly skipped",
    "check_narrowed": "a check left something out",
    "check_config_changed": "a check's script or settings changed",
    "claim_contradicted": "a check contradicts the agent's claim",
    "claim_unsupported": "no check supports the agent's claim",
}
_CAUSES = {
    "incomplete": "part of the run was not recorded",
    "unchecked": "no check passed after the last change",
}
_LAST_RESORTS = {
    "failed": "the command failed, or a mark is critical",
    "doubtful": "the result of a test run is not known",
}


def lack(tape: Tape, assertion: a.AnyAssertion) -> str | None:
    """Why a saved tape's own run cannot be held to the assertion, if it cannot."""
    if not tape.review:
        return "the tape holds no review of its run" if isinstance(assertion, a.OfReview) else None
    return "the tape was saved without its run's paths" if lacks_paths(tape, assertion) else None


def lacks_paths(tape: Tape, assertion: a.AnyAssertion) -> bool:
    """As when `files_changed` is added in an editor."""
    is_left_out = tape.review and tape.review.files_changed and tape.review.files is None
    return bool(is_left_out) and isinstance(assertion, a.FilesChanged)


def compared(review: Review | None, assertion: a.OfReview) -> tuple[str, str | None]:
    """What is expected and, if that is not so, what happened."""
    if not review:
        return "a review", "the run has none"
    match assertion:
        case a.VerdictIs(verdict=verdict):
            return f"the verdict {verdict}", None if review.verdict == verdict else _why(review)
        case a.CheckedAfterChange(kind=kind):
            return f"{_CHECKS[kind]} to pass after the last change", _unchecked(review, assertion)
        case a.MinTestsPassed(min=least):
            expected = f"at least {count_of(least, 'test')} to pass after the last change"
            return expected, _too_few(review, assertion)
        case a.FilesChanged(globs=globs):
            expected = "only such files to change" if globs else "no file to change"
            return expected, _strays(review, globs)


def _why(review: Review) -> str:
    causes = [
        _CAUSES.get(review.verdict),
        *(f"{_CHECKS[kind]} failed and did not pass later" for kind in review.failing),
        *(_FLAGS.get(flag, flag.replace("_", " ")) for flag in review.flags),
    ]
    told = "; ".join(filter(None, causes)) or _LAST_RESORTS.get(review.verdict)
    return f"it is {review.verdict}: {told}" if told else f"it is {review.verdict}"


def _unchecked(review: Review, assertion: a.CheckedAfterChange) -> str | None:
    kinds = [kind for kind in review.checked if assertion.kind in (None, kind)]
    if not kinds:
        others = " and ".join(_CHECKS[kind] for kind in review.checked)
        return f"only {others} did" if others else "none did"
    scopes = [scope for kind in kinds for scope in review.checked[kind]]
    if all(any(takes_in(scope, wanted) for scope in scopes) for wanted in assertion.covers):
        return None
    return "what passed leaves out some of what the saved run checked"


def _too_few(review: Review, assertion: a.MinTestsPassed) -> str | None:
    if (passed := review.tests_passed) is None:
        return "no runner said how many did"
    counted = (review.existing_tests_passed or 0) if assertion.existing else passed
    if counted >= assertion.min:
        return None
    own = f", apart from {passed - counted:,} that the run wrote itself" * (passed > counted)
    return f"only {counted:,} did{own}" if counted else f"none did{own}"


def _strays(review: Review, globs: list[str]) -> str | None:
    if review.files_changed is None or (review.files_changed and review.files is None):
        return "Gapreel has no whole list of the run's changes from git"
    strays = [path for path in review.files or () if not any(matches(g, path) for g in globs)]
    return f"the run changed {some_of(strays)}" if strays else None
