"""Whether a summary that says "passed" can be believed, given what else the line does."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gapreel.review.flow import Placed
from gapreel.review.runners import Report, reports
from gapreel.review.writes import redirected
from gapreel.shell import UNKNOWN, Command

_WHOLE = ("cat", "tee", "less", "more", "stdbuf")
_GREPS = ("grep", "egrep", "rg")
_READERS = ("cat", "head", "tail", *_GREPS)
_SAVED_OUTPUT = re.compile(r".*(?:\.(?:log|txt|out)|output|results?)")
_COUNT = re.compile(r"(?:-n ?|--lines=|-)(\d+)")
_COLOURS = re.compile(r"s/\\(?:x1[bB]|e|033)\\\[[^/]*//g")
_PLACEHOLDER = re.compile(rf"%[ds]|{UNKNOWN}|\{{\w*\}}")
_ALL_OF_NODES = re.compile(r"[#ℹ] tests (\d+)\n(?:. suites \d+\n)?. pass \1\n")
_GUARD_FAILED = re.compile(r"\bcd: |No such file")
_RESULT_WORD = re.compile(r"(?i)pass|ok|succe|fail|error|issue")
_FAILURE_WORDS = {"go test": "FAIL", "cargo test": "FAILED", "unittest": "FAILED", "mocha": "fail"}
"""Any failure of these runners leaves a line with that word."""


def filters_of(check: Placed, later: Sequence[Placed]) -> tuple[Command, ...] | None:
    """What its output went through before it was shown. None if it was not shown."""
    if check.saved_to is None:
        return check.filters
    for each in later if check.saved_to else ():
        if each.command.program in _READERS and check.saved_to in each.command.arguments:
            return (*check.filters, each.command, *each.filters) if each.saved_to is None else None
    return None


def may_be_stale(check: Placed, output: str) -> bool:
    """Whether what was read from the file of its output may be an earlier run's."""
    if not check.saved_to:
        return False
    appends = any(">>" in each.operator for each in check.command.redirects)
    is_guarded = any(program not in ("cd", "source", ".", "export") for program in check.guards)
    return appends or is_guarded or bool(check.guards and _GUARD_FAILED.search(output))


def hides_nothing(filters: Sequence[Command], report: Report | None, lines: int) -> bool:
    """Whether a failure would have got through. `lines` is how many did."""
    return all(_is_safe(each, report, lines, each is filters[-1]) for each in filters)


def shows_every_count(filters: Sequence[Command], report: Report | None, output: str) -> bool:
    """Node's runner has a line for each count. If all of its tests passed, none can be missing."""
    only_drops = all(each.program in ("head", "tail", *_GREPS) for each in filters)
    is_node = bool(report and report.runner == "node --test" and report.survives_tail)
    return only_drops and is_node and bool(_ALL_OF_NODES.search(output))


def _is_safe(command: Command, report: Report | None, lines: int, is_last: bool) -> bool:
    program, words = command.program, command.arguments
    if program in _WHOLE or (program == "sed" and _COLOURS.fullmatch("".join(words[-1:]))):
        return True
    options = "".join(word[1:] for word in words if re.fullmatch(r"-[a-zA-Z]+\d*", word))
    if program in ("head", "tail") and "c" not in options:
        count = _COUNT.search(" ".join(words))
        if is_last and lines < (int(count[1]) if count else 10) and "+" not in "".join(words):
            return True
        return bool(
            report and (report.survives_tail if program == "tail" else report.survives_head)
        )
    if not report or program not in _GREPS or set(options) & set("ocqlLm"):
        return False
    if not (word := _FAILURE_WORDS.get(report.runner)):
        return report.survives_grep
    pattern = " ".join(words)
    keeps_failures = word.lower() in pattern.lower() if "i" in options else word in pattern
    return report.survives_grep or (
        "v" not in options and (keeps_failures or "test result" in words)
    )


def is_forged(commands: Sequence[Placed]) -> bool:
    """Whether something other than a runner may have printed a summary."""
    saved = {write.path for each in commands for write in redirected(each.command)}
    for each in commands:
        command = each.command
        if command.program in _READERS:
            files = (word for word in command.arguments if word not in saved)
            if any(map(_SAVED_OUTPUT.fullmatch, files)):
                return True
        if command.program in _GREPS or (
            command.program == "git" and "commit" in command.arguments
        ):
            continue
        texts = [" ".join(word.known for word in command.call.words[1:])]
        texts += (redirect.document for redirect in command.redirects if redirect.document)
        is_shown = each.saved_to is None or _SAVED_OUTPUT.fullmatch(each.saved_to)
        if is_shown and any(map(holds_summary, texts)):
            return True
    return False


def holds_summary(source: str) -> bool:
    """Whether a script or a command has a runner's summary among its own words."""
    if not _RESULT_WORD.search(source):
        return False
    text = _PLACEHOLDER.sub("1", source.replace("\\n", "\n").replace("\\t", "\t"))
    return bool(reports(re.sub(r"""["'`]|\b(?:echo|printf) (?:-e )?|^-e """, "\n", text)))
