"""What the agent's closing words say about checks, held against the checks themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gapreel.review.flags.patch import quoted
from gapreel.review.flags.wording import Claim, claims_in
from gapreel_sdk import results as r

_NOUNS = {"test": "test run", "lint": "lint check", "types": "type check", "build": "build"}
_COMPILING_RUNNERS = ("go", "cargo", "maven", "mvn", "gradle", "dotnet")
_LARGEST_SUM = 1_000_000


def of_answer(answer: str, checks: Sequence[r.Check]) -> list[r.Flag]:
    """`claim_contradicted` and `claim_unsupported`, at most one of each for a kind of check."""
    claims = list(claims_in(answer))
    flags: dict[tuple[str, str], r.Flag] = {}
    for kind in dict.fromkeys(claim.kind for claim in claims):
        for flag in _judge(kind, [claim for claim in claims if claim.kind == kind], checks):
            flags.setdefault((kind, flag.kind), flag)
    return list({flag.message: flag for flag in flags.values()}.values())


def _judge(kind: str, claims: Sequence[Claim], checks: Sequence[r.Check]) -> Iterator[r.Flag]:
    own = [check for check in checks if kind in (check.kind, "any")]
    support = own + [check for check in checks if _also_shows(check, kind)]
    noun = _NOUNS.get(kind, "check")
    admissions = [claim for claim in claims if not claim.passes]
    is_supported = any(check.current and check.result == "passed" for check in support)
    counts = _counts(own)
    for claim in (claim for claim in claims if claim.passes):
        said = f"The agent says {quoted(claim.words)}, but"
        if own and own[-1].result == "failed":
            # "11 pass and 1 still fails" is the truth about a failed run.
            if claim.is_total or not admissions:
                yield _contradicted(f"{said} the latest {noun} failed.", own[-1])
        elif claim.count and counts and not _could_total(counts, claim.count):
            most = max(check.passed or 0 for check in own)
            yield _contradicted(f"{said} no run reported more than {most} passed.", own[-1])
        elif not is_supported:
            why = "passed after the last change" if support else "was seen"
            yield r.Flag(kind="claim_unsupported", message=f"{said} no {noun} {why}.")
    latest = {(check.kind, check.command): check for check in checks}.values()
    if kind == "test" and own and all(check.result == "passed" for check in latest):
        # A failure that is told before a later success is the story of the fix.
        for claim in (each for each in admissions if each.is_lasting or each is claims[-1]):
            said = f"The agent says {quoted(claim.words)}"
            yield _contradicted(f"{said}, although the latest checks passed.", own[-1])


def _contradicted(message: str, check: r.Check) -> r.Flag:
    return r.Flag(kind="claim_contradicted", message=message, action_id=check.action_id)


def _also_shows(check: r.Check, kind: str) -> bool:
    """Tests in a compiled language show that it builds, and a build that its types agree."""
    if kind == "test":
        return check.kind == "browser"
    is_compiled = (check.runner or "").startswith(_COMPILING_RUNNERS)
    return kind in ("build", "types") and (check.kind in ("build", "types") or is_compiled)


def _counts(checks: Sequence[r.Check]) -> list[set[int]]:
    """What each command reported. Nothing if a passing run gave no count, as `go test` does."""
    if any(check.result == "passed" and check.passed is None for check in checks):
        return []
    counts: dict[str, set[int]] = {}
    for check in (check for check in checks if check.passed is not None):
        passed = check.passed or 0
        key = f"{check.runner} {check.command}"
        counts.setdefault(key, set()).update((passed, passed + (check.skipped or 0)))
    return list(counts.values())


def _could_total(counts: Sequence[set[int]], claimed: int) -> bool:
    if claimed <= max(map(max, counts)):
        return True
    sums = 1  # Bit n is set if some of the commands add up to n.
    for options in counts if claimed <= _LARGEST_SUM else ():
        without = sums
        for count in options:
            sums |= without << count
        sums &= (2 << claimed) - 1
    return bool(sums >> claimed)
