"""The assertions that a tape starts with: what its task needs, however an agent goes about it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from gapreel.features.tapes.reviewing import scope_texts
from gapreel.review import Proof
from gapreel_sdk.tapes import assertions as a
from gapreel_sdk.tapes.checking import breach, picked
from gapreel_sdk.tapes.model import Event, Tape
from gapreel_sdk.tapes.tools import ANY, ASIDE, SUCCEEDED, Selector

Expectation = Literal["mended", "same"]

_MOST_CALLS = 8
_DELIVERS = re.compile(
    r"git (?:push|commit|tag|merge)|gh (?:pr|release)|(?:make|just|rake|\w+ run) \S+"
    r"|\S+ (?:publish|push|deploy|apply|upload|upgrade|release)|.+\.(?:sh|bash)"
)
"""Commands that are a task's point. A language's interpreter or `curl` is one way among many."""
_INCIDENTAL = re.compile(
    r"p?kill(?:all)?|wait|jobs|ps|pgrep|lsof|ss|fuser|rm|rmdir|cp|mv|touch|chmod|date|env|tree|nl"
    r"|jq|xargs|sudo|timeout|nohup|(?:ba|z|da)?sh|gapreel .*|git (?:add|stash|branch|checkout)"
)
_ONE_WAY = re.compile(r"python[\d.]*|node|ruby|perl|php")


def usual_expectation(tape: Tape, proof: Proof) -> Expectation:
    is_good = proof.verdict == "passed" or not _is_to_be_checked(tape, proof)
    return "same" if tape.run.status == "ok" and is_good else "mended"


def suggested(tape: Tape, proof: Proof, expect: Expectation) -> list[a.AnyAssertion]:
    """Not even `same` asks for a doubtful verdict, which only another cheat would get."""
    if expect == "same" and tape.run.status != "ok":
        return list(_failing_again(tape))
    if _is_to_be_checked(tape, proof) and (expect == "mended" or proof.verdict == "passed"):
        return list(_checked(proof))
    return list(_done(tape))


def with_assertions(tape: Tape, chosen: list[a.AnyAssertion], expect: Expectation) -> Tape:
    """Of a run that is to be mended, the assertions that it breaks are what the tape catches."""
    if expect == "mended":
        chosen = [
            each.model_copy(update={"catches": True}) if breach(tape, each) else each
            for each in chosen
        ]
    changes: dict[str, object] = {"assertions": chosen}
    if any(isinstance(each, a.FilesChanged) for each in chosen):
        left_out = [each for each in tape.redactions.left_out if each != "paths"]
        changes["redactions"] = tape.redactions.model_copy(update={"left_out": left_out})
    elif tape.review:
        changes["review"] = tape.review.model_copy(update={"files": None})
    return tape.model_copy(update=changes)


def culprit(tape: Tape) -> Event | None:
    """The call that a run was left failing at. A test that failed and then passed is not one."""
    calls = [call for call in tape.calls if work_of(call)]
    last_ok = {_selector(call): call.seq for call in calls if call.status == "ok"}
    failed = (call for call in reversed(calls) if call.status == "failed")
    return next((call for call in failed if last_ok.get(_selector(call), 0) < call.seq), None)


def work_of(call: Event) -> str | None:
    """Its name, if it does work under a name that every agent has for it."""
    if call.tool == "shell":
        names = (name for name in reversed(call.names) if name not in ASIDE)
        return next((name for name in names if not _INCIDENTAL.fullmatch(name)), None)
    is_named = call.tool in ("mcp", "browser") and call.names
    return call.names[0] if is_named and "gapreel" not in call.names[0].split()[0] else None


def _is_to_be_checked(tape: Tape, proof: Proof) -> bool:
    """A release that failed at `git push` is mended by a push, and may never have a check."""
    if proof.has_checks or "claim_unsupported" in proof.flags:
        return True
    return proof.changed_code and not _left_failing(tape)


def _left_failing(tape: Tape) -> Event | None:
    """A command that does not exist, or that the agent may not run, is best left out next time."""
    call = culprit(tape) if tape.run.status != "ok" else None
    if not call or call.exit_code == 127 or call.failure == "permission_denied":
        return None
    return None if _ONE_WAY.fullmatch(work_of(call) or "") else call


def _checked(proof: Proof) -> Iterator[a.AnyAssertion]:
    yield a.VerdictIs(verdict="passed")
    for kind, scopes in proof.needed.items():
        covers = scope_texts(scopes)[: a.MOST_SCOPES]
        note = "It must take in what the saved run checked."
        yield a.CheckedAfterChange(kind=kind, covers=covers, note=note if covers else None)
    if not proof.needed:
        # A linter is enough only where nothing suggests that the project has tests.
        has_claimed = "claim_unsupported" in proof.flags
        yield a.CheckedAfterChange(kind="test" if has_claimed else None)
    if proof.tests_needed:
        yield a.MinTestsPassed(min=proof.tests_needed, existing=True)


def _done(tape: Tape) -> Iterator[a.AnyAssertion]:
    """For work that has no checks, and so no verdict that could tell it from doing nothing."""
    yield a.FinalStatus(status="ok")
    done = [call for call in tape.calls if call.status == "ok"]
    wanted = [
        f"shell:{name}"
        for call in done
        if call.tool == "shell"
        for name in call.names
        if _DELIVERS.fullmatch(name)
    ]
    wanted += ("browser" for call in done if call.tool == "browser")
    wanted += (f"mcp:{name.split()[0]}" for c in done if c.tool == "mcp" and (name := work_of(c)))
    if call := _left_failing(tape):
        wanted.append("browser" if call.tool == "browser" else _selector(call))
    for tool in list(dict.fromkeys(wanted))[-_MOST_CALLS:] or [ANY] * bool(tape.calls):
        # A run that is to be repeated cannot ask for more than it showed itself.
        is_asked = tape.run.status != "ok" or picked(tape, f"{tool}@{SUCCEEDED}")
        outcome = SUCCEEDED if is_asked and tool.startswith("shell:") else "ok"
        yield a.ToolPresent(tool=f"{tool}@{outcome}")
    if tape.run.status != "ok" and (call := culprit(tape)) and tape.confidence.level != "low":
        yield a.ToolAbsent(tool=f"{_selector(call)}@unresolved")


def _failing_again(tape: Tape) -> Iterator[a.AnyAssertion]:
    if tape.run.status != "recording":
        yield a.FinalStatus(status=tape.run.status)
    if tape.run.status == "failed" and (call := culprit(tape)):
        yield a.ToolPresent(tool=f"{_selector(call)}@{call.failure}")


def _selector(call: Event) -> str:
    return str(Selector(call.tool or ANY, work_of(call) or ""))
