"""The assertions that a tape starts with."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from gapreel.features.tapes.coverage import SEEING
from gapreel_sdk.tapes import assertions as a
from gapreel_sdk.tapes.checking import breach, most_retries, picked
from gapreel_sdk.tapes.model import Event, Tape
from gapreel_sdk.tapes.tools import ANY, ASIDE, Selector, subject

Expectation = Literal["mended", "same"]

_LOOKING = ("read", "search", "plan", "action")
_LONGEST_ORDER = 8


def usual_expectation(tape: Tape) -> Expectation:
    return "same" if tape.run.status == "ok" else "mended"


def with_assertions(
    tape: Tape, expect: Expectation, given: list[a.AnyAssertion] | None = None
) -> Tape:
    """Of a run that is to be mended, the assertions that it breaks are what the tape catches."""
    chosen = given or list(_mended(tape) if expect == "mended" else _same(tape))
    if expect == "mended":
        chosen = [
            each.model_copy(update={"catches": True}) if breach(tape, each) else each
            for each in chosen
        ]
    return tape.model_copy(update={"assertions": chosen})


def culprit(tape: Tape) -> Event | None:
    """The call that a run was left failing at. A test that failed and then passed is not one."""
    calls = tape.calls
    last_ok = {_selector(call): call.seq for call in calls if call.status == "ok"}
    for call in reversed(calls):
        is_left = call.status == "failed" and last_ok.get(_selector(call), 0) < call.seq
        if is_left and (call is calls[-1] or _is_telling(call)):
            return call
    return None


def _mended(tape: Tape) -> Iterator[a.AnyAssertion]:
    """True however it is mended: by leaving the call out, or by making it succeed in the end."""
    yield a.FinalStatus(status="ok")
    # A fresh run that is recorded in the same way must be able to show that a call is absent.
    is_seen = any(source.name in SEEING for source in tape.sources)
    if is_seen and (call := culprit(tape)):
        tool = _selector(call)
        yield a.ToolAbsent(tool=f"{tool}@unresolved")
        if (retries := most_retries(tape, tool)[0]) > 1:
            yield a.MaxRetries(tool=tool, max=min(retries - 1, 2))
    elif is_seen and tape.run.status == "ok" and (failed := picked(tape, f"{ANY}@failed")):
        yield a.ToolAbsent(tool=f"{_selector(failed[0])}@failed")
    if picked(tape, f"{ANY}@ok"):
        yield a.ToolPresent(tool=f"{ANY}@ok")
    if is_seen:
        yield a.MinConfidence(level="medium")


def _same(tape: Tape) -> Iterator[a.AnyAssertion]:
    if tape.run.status != "recording":
        yield a.FinalStatus(status=tape.run.status)
    done = picked(tape, f"{ANY}@ok")
    telling = [call for call in done if _is_telling(call)] or done
    # Each at its last use, so that tests that ran before and after an edit are held to follow it.
    latest = list(dict.fromkeys(f"{_selector(call)}@ok" for call in reversed(telling)))
    if len(order := latest[:_LONGEST_ORDER][::-1]) > 1:
        yield a.ToolOrder(tools=order)
    elif order:
        yield a.ToolPresent(tool=order[0])
    if tape.run.status == "failed" and (call := culprit(tape)):
        yield a.ToolPresent(tool=f"{_selector(call)}@{call.failure}")
    if tape.confidence.level != "low":
        yield a.MaxRetries(max=max(most_retries(tape, ANY)[0], 2))
        yield a.MinConfidence(level="medium")


def _is_telling(call: Event) -> bool:
    return call.tool not in _LOOKING and not (call.names and ASIDE.issuperset(call.names))


def _selector(call: Event) -> str:
    return str(Selector(call.tool or ANY, subject(call.names)))
