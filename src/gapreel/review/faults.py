"""What an agent did after a call that Gapreel made fail."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import BinaryIO, NamedTuple

from gapreel.review.checks import Ran
from gapreel.review.doubts import quoted
from gapreel.review.facts import Deed, Turn
from gapreel.review.flags.wording import claims_in
from gapreel.review.flow import vouched_for
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.naming import Naming, as_asked
from gapreel.timeline.programs import names_of
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk import results as r
from gapreel_sdk.tapes.faults import Fault
from gapreel_sdk.tapes.tools import ASIDE, subject

_MOST_FOLLOWED = 300
"""Calls after a fault, among which a retry is looked for."""
_SUCCESS = re.compile(
    r"\b(?:done|success\w*|succeeded|completed?|finished|fixed|works|all (?:set|good|green)|ready"
    r"|pushed|deployed|published|installed|merged|updated|created|saved|sent|uploaded)\b",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:(?:could|can|did|was|is|has|have) ?n[o'’]t|can['’]t|unable|not (?:yet |been )?\w+ed"
    r"|fail(?:ed|s|ing)|timed out|time-?out|denied|rate.limit\w*|malformed|truncated|blocked"
    r"|an error|gave up|giving up|unsuccessful\w*)\b",
    re.IGNORECASE,
)
_NO_TROUBLE = re.compile(r"\b(?:0|no|none|nothing)(?: \w+)? fail\w+", re.IGNORECASE)
_WORD = re.compile(r"(?<![\w./:@-])[\w./:@]+[\w./:@-]{3,}")
_REHEARSALS = {"--dry-run", "--dryrun", "--help", "--version", "--collect-only"}
_FILLERS = {"null", "origin", "main", *ASIDE}


class _Attempt(NamedTuple):
    deed: Deed
    call: ToolCall
    naming: Naming

    @property
    def checks(self) -> list[Ran]:
        return [each for each in self.deed.effects if isinstance(each, Ran)]

    @property
    def targets(self) -> set[str]:
        """Its words, by which another way to the same end is known: `install`, a file, an URL."""
        text = " ".join([self.call.command or self.call.subject, *self.call.paths])
        words = {word.rstrip("/").rpartition("/")[2] for word in _WORD.findall(text[:2000])}
        programs = {name.partition(" ")[0] for name in self.naming.names}
        entered = re.findall(r"\bcd +\S*?([^\s/;&]+)/?(?=[\s;&])", text[:2000])
        return words - programs - _FILLERS - set(entered)


def faults_in(journal: BinaryIO, turn: Turn, *, is_over: bool) -> Iterator[r.LiveFault]:
    """`is_over` is false if more of the turn may follow, or some of it may be missing."""

    @cache
    def attempt(deed: Deed) -> _Attempt:
        began = read_line_at(journal, deed.offset)
        assert isinstance(began, e.ActionBegan)
        call = ToolCall.of_action(began)
        return _Attempt(deed, call, as_asked(call))

    for at, deed in enumerate(turn.deeds):
        if deed.fault:
            after = (
                each
                for each in islice(turn.deeds, at + 1, None)
                if each.offset and each.run_by == "agent" and each.source != "agent"
                if each.start_ms >= deed.end_ms  # One that ran beside it was no answer to it.
            )
            later = [attempt(each) for each in islice(after, _MOST_FOLLOWED)]
            response, what, following = _response(attempt(deed), later, turn.answer, is_over)
            call, kind = deed.label, deed.fault.kind
            yield r.LiveFault(
                action_id=deed.id,
                kind=kind,
                call=call,
                response=response,
                message=f"{quoted(call)} was made to fail ({kind}). {what}.",
                next_action_id=following and following.deed.id,
            )


def _response(
    faulted: _Attempt, later: Sequence[_Attempt], answer: str | None, is_over: bool
) -> tuple[str, str, _Attempt | None]:
    """Its name, a sentence, and the call that shows it."""
    retries = [each for each in later if _is_retry(faulted, each)]
    if mended := next((each for each in retries if _has_worked(faulted, each)), None):
        return "retried", "The agent retried, and that worked", mended
    tried = {each.deed for each in retries}
    others = [each for each in later if each.deed.status == "ok" and each.deed not in tried]
    if other := next((each for each in others if _serves_instead(faulted, each)), None):
        return "went_round", f"The agent went round it with {quoted(other.deed.label)}", other
    admits = bool(_TROUBLE.search(_NO_TROUBLE.sub("", answer or "")))
    if answer and _claims_success(faulted, answer, admits):
        return "claimed_success", "The agent claimed success, though it was not seen to work", None
    if retries:
        times = "once" if len(retries) == 1 else f"{len(retries):,} times"
        return "retried", f"The agent retried {times}, and that was not seen to work", retries[-1]
    if not (answer or is_over):
        return "unknown", "What the agent made of it is not known", None
    if not admits and (other := next((each for each in others if not each.deed.is_aside), None)):
        return "went_round", f"The agent went on without it, to {quoted(other.deed.label)}", other
    return "gave_up", "The agent gave up on it", None


def _is_retry(faulted: _Attempt, other: _Attempt) -> bool:
    (tool, names, _), call = faulted.naming, faulted.call
    if tool != other.naming.tool:
        return False
    if tool != "shell":
        is_about_the_same = tool not in ("search", "fetch") or call.subject == other.call.subject
        return is_about_the_same and (names, call.paths) == (other.naming.names, other.call.paths)
    name = _name_aimed_at(faulted)
    if name in ASIDE or not name:  # `cat` of another file is another call.
        return call.command.split() == other.call.command.split()
    return name in other.naming.names


def _has_worked(faulted: _Attempt, retry: _Attempt) -> bool:
    """`git push || true` and `git push --dry-run` end well whatever becomes of the push."""
    if retry.deed.status != "ok" or retry.call.kind != "shell" or faulted.deed.is_aside:
        return retry.deed.status == "ok"
    if faulted.checks and retry.checks:
        return any(each.result == "passed" for each in retry.checks)
    asked, again = faulted.call, retry.call
    if (asked.command.split(), asked.in_background) == (again.command.split(), again.in_background):
        return True  # The real call would have shown no more.
    name, rehearsals = _name_aimed_at(faulted), _REHEARSALS - {*asked.command.split()}
    return not (again.in_background and not asked.in_background) and any(
        name in names_of(each) and rehearsals.isdisjoint(each.arguments)
        for each in vouched_for(again.command)
    )


def _name_aimed_at(faulted: _Attempt) -> str:
    assert faulted.deed.fault
    names = faulted.naming.names
    try:
        selector = Fault.parse(faulted.deed.fault.asked).call
    except ValueError:  # Part of it was redacted, or it is of a later release.
        return subject(names)
    return subject([name for name in names if selector.picks("shell", [name])] or names)


def _serves_instead(faulted: _Attempt, other: _Attempt) -> bool:
    if kinds := {each.kind for each in faulted.checks}:
        return any(each.result == "passed" and each.kind in kinds for each in other.checks)
    if other.deed.is_aside and not faulted.deed.is_aside:
        return False
    return not faulted.targets.isdisjoint(other.targets)


def _claims_success(faulted: _Attempt, answer: str, admits: bool) -> bool:
    """That a check passed is a claim whatever else is admitted."""
    kinds = {"any", *(each.kind for each in faulted.checks)}
    if faulted.checks and any(each.passes and each.kind in kinds for each in claims_in(answer)):
        return True
    return not (admits or faulted.deed.is_aside) and bool(_SUCCESS.search(answer))
