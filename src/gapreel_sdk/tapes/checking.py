"""Holding a run to assertions. A message repeats no text of the run, but for changed paths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from gapreel_sdk.review_wording import some_of
from gapreel_sdk.tapes import assertions as a
from gapreel_sdk.tapes import reviewed
from gapreel_sdk.tapes.model import Event, Tape
from gapreel_sdk.tapes.tools import ANY, SUCCEEDED, UNRESOLVED, Selector, subject

LEVELS = ("low", "medium", "high")
_ENDS = {"ok": "end well", "failed": "fail", "interrupted": "be interrupted"}


class Verdict(NamedTuple):
    number: int
    type: str
    passed: bool
    message: str


def check_fresh(run: Tape, assertions: Sequence[a.AnyAssertion]) -> list[Verdict]:
    """Every assertion must hold."""
    return [_verdict(n, each, breach(run, each)) for n, each in enumerate(assertions, 1)]


def check_saved(tape: Tape) -> list[Verdict]:
    """The tape's own run must break the assertions that catch it, and keep the others."""
    verdicts = []
    for number, each in enumerate(tape.assertions, 1):
        why = breach(tape, each)
        if reviewed.lacks_paths(tape, each) and not each.catches:
            said = f"{each}: only for fresh runs, since the tape does not hold its run's paths"
            verdicts.append(Verdict(number, each.type, True, said))
        elif lack := reviewed.lack(tape, each):
            why = f"it cannot be judged, since {lack}; save it again with this assertion"
            verdicts.append(_verdict(number, each, why))
        elif not each.catches:
            verdicts.append(_verdict(number, each, why))
        elif why:
            verdicts.append(Verdict(number, each.type, True, f"{each}: catches the saved run"))
        else:
            why = "it is marked `catches`, but the saved run keeps it"
            verdicts.append(_verdict(number, each, why))
    return verdicts


def expects_failure(tape: Tape) -> bool:
    """Whether it asserts that the command fails."""
    for each in tape.assertions:
        match each:
            case a.FinalStatus(status="failed") | a.FieldEquals(field="run.status", value="failed"):
                return True
            case a.VerdictIs(verdict="failed"):
                return True
            case a.FieldEquals(field="run.exit_code", value=code) if code:
                return True
    return False


def breach(run: Tape, assertion: a.AnyAssertion) -> str | None:
    """What was expected and what happened, if the run breaks the assertion."""
    if isinstance(assertion, a.OfReview):
        expected, found = reviewed.compared(run.review, assertion)
    else:
        expected, found = _compared(run, assertion)
    return found and f"expected {expected}, but {found}"


def _compared(run: Tape, assertion: a.OfEvents) -> tuple[str, str | None]:
    match assertion:
        case a.FinalStatus(status=status):
            return f"the run to {_ENDS[status]}", None if run.run.status == status else _ending(run)
        case a.MinConfidence(level=level):
            is_enough = LEVELS.index(run.confidence.level) >= LEVELS.index(level)
            found = None if is_enough else f"it is {run.confidence.level}"
            return f"a confidence of at least {level}", found
        case a.FieldEquals(value=value):
            return "null" if value is None else str(value), _field_breach(run, assertion)
        case a.ToolPresent(tool=tool):
            return "such a call", None if picked(run, tool) else _nearest_miss(run, tool)
        case a.ToolOrder(tools=tools):
            return "these calls in this order", _order_breach(run, tools)
        case a.ToolAbsent(tool=tool):
            calls = picked(run, tool)
            return "no such call", f"it was made at {_places(calls)}" if calls else _blindness(run)
        case a.MaxRetries(tool=tool, max=most):
            expected = f"at most {most:,} {'retry' if most == 1 else 'retries'}"
            count, last = _most_retries(run, tool or ANY)
            if last and count > most:
                return expected, f"the run made {count:,}, up to event {last.seq}"
            return expected, _blindness(run)


def picked(run: Tape, text: str) -> list[Event]:
    selector = Selector.parse(text)
    calls = [call for call in run.calls if selector.picks(call.tool, call.names)]
    if selector.outcome == SUCCEEDED:
        return [call for call in calls if call.status == "ok" and not _is_hidden(selector, call)]
    if selector.outcome == UNRESOLVED:
        last_ok = {_likeness(selector, call): call.seq for call in calls if call.status == "ok"}
        failed = (call for call in calls if call.status == "failed")
        return [call for call in failed if last_ok.get(_likeness(selector, call), -1) < call.seq]
    return [call for call in calls if selector.outcome in ("", call.status, call.failure)]


def _is_hidden(selector: Selector, call: Event) -> bool:
    return bool(call.hidden) and selector.picks(call.tool, call.hidden)


def _most_retries(run: Tape, text: str) -> tuple[int, Event | None]:
    """The longest series of calls that each repeat a failed one, and the last of them."""
    selector = Selector.parse(text)
    failures: Counter[Hashable] = Counter()
    most, last = 0, None
    for call in picked(run, text):
        likeness = _likeness(selector, call)
        if failures[likeness] > most:
            most, last = failures[likeness], call
        failures[likeness] = failures[likeness] + 1 if call.status == "failed" else 0
    return most, last


def _likeness(selector: Selector, call: Event) -> Hashable:
    """All that a name picks are attempts at one thing, whatever else their lines hold."""
    return selector.name or (call.tool, subject(call.names))


def _ending(run: Tape) -> str:
    if run.run.status != "failed":
        ends = {"ok": "ended well", "interrupted": "was interrupted", "recording": "has not ended"}
        return f"it {ends[run.run.status]}"
    last = next((event for event in reversed(run.events) if event.failure), None)
    return f"it failed at event {last.seq}" if last else "it failed"


def _blindness(run: Tape) -> str | None:
    if run.confidence.level != "low":
        return None
    return "calls may be missing from this run, whose confidence is low"


def _field_breach(run: Tape, assertion: a.FieldEquals) -> str | None:
    found: Any = run
    place = ""
    if assertion.tool:
        if not (calls := picked(run, assertion.tool)):
            return "there is no such call"
        found, place = calls[-1], f" at event {calls[-1].seq}"
    for name in assertion.field.split("."):
        found = found and getattr(found, name)
    if found == assertion.value:
        return None
    if isinstance(found, Event):
        return f"event {found.seq} failed"
    shown = "another agent" if assertion.field == "run.agent" else found
    return f"it is {'null' if found is None else shown}{place}"


def _nearest_miss(run: Tape, tool: str) -> str:
    if not (others := picked(run, tool.partition("@")[0])):
        return "there is none"
    last = others[-1]
    if tool.endswith(f"@{SUCCEEDED}") and last.status == "ok":
        return f"at event {last.seq} a pipe or a later command hid its exit code"
    return f"none ended so; the last, at event {last.seq}, has the status {last.status}"


def _order_breach(run: Tape, tools: list[str]) -> str | None:
    """One shell line may hold several of them, as `git add . && git commit` does."""
    reached = (-1, 0)
    for tool in tools:
        selector = Selector.parse(tool)
        places = (
            (call.seq, index)
            for call in picked(run, tool)
            for index, name in enumerate(call.names if selector.name else [""])
            if selector.picks(call.tool, [name])
        )
        if not (place := next((each for each in places if each > reached), None)):
            return f"there is no {tool}" + f" after event {reached[0]}" * (reached[0] >= 0)
        reached = place if selector.name else (place[0], 2**53)
    return None


def _places(calls: list[Event]) -> str:
    return f"event{'s' * (len(calls) > 1)} {some_of([str(call.seq) for call in calls])}"


def _verdict(number: int, assertion: a.AnyAssertion, why: str | None) -> Verdict:
    return Verdict(number, assertion.type, not why, f"{assertion}: {why or 'holds'}")
