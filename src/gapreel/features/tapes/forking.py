"""A tape with one result replaced by a fault. Nothing after it is made up."""

from __future__ import annotations

from gapreel.features.tapes.making import first_failure, summarised
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes import model as m
from gapreel_sdk.tapes.tools import Failure

STRUCTURAL = (
    "A fork is structural: it stops at the fault, and nothing after it is regenerated. "
    "It does not show what the agent would have done next."
)


def boundary_of(tape: m.Tape, seq: int | None) -> m.Event:
    calls = tape.calls
    if not calls:
        raise GapreelError(
            "invalid_request",
            "The run has no tool call whose result could be replaced.",
            "Choose another from list_tapes (`gapreel tape list`).",
        )
    if seq is None:
        return next((call for call in calls if call.status == "failed"), calls[-1])
    nearest = min(calls, key=lambda call: abs(call.seq - seq))
    if nearest.seq != seq:
        raise GapreelError(
            "invalid_request",
            f"The run has no tool call with the seq {seq}.",
            f"The nearest is {nearest.seq}; inspect_tape (`gapreel tape inspect`) lists them.",
        )
    return nearest


def fork(tape: m.Tape, boundary: m.Event, fault: Failure) -> m.Tape:
    events = {each.seq: each.model_copy() for each in tape.events if each.seq <= boundary.seq}
    call = events[boundary.seq]
    call.status, call.failure, call.exit_code = "failed", fault, None
    # A call that this one is part of ended after it, so its result is no longer known.
    while (call.parent or call.seq) < call.seq:
        call = events[call.parent or 0]
        call.status, call.failure, call.exit_code = "unfinished", None, None
    kept = list(events.values())
    reasons = [STRUCTURAL, *(tape.confidence.reasons if tape.confidence.level != "high" else [])]
    level = "low" if tape.confidence.level == "low" else "medium"
    secrets = [each for each in tape.redactions.secrets if each.seq <= boundary.seq]
    changes = {
        "run": summarised(kept, **dict(tape.run) | {"status": "failed", "exit_code": None}),
        # Whatever passed before the fault, the work was not done when it came.
        "review": m.Review(verdict="failed", tests_passed=0, existing_tests_passed=0),
        "fork": m.Fork(boundary=boundary.seq, fault=fault),
        "first_failure": first_failure(kept),
        "confidence": m.Confidence.model_validate({"level": level, "reasons": reasons}),
        "events": kept,
        "redactions": tape.redactions.model_copy(update={"secrets": secrets}),
    }
    return tape.model_copy(update=changes)
