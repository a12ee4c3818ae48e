"""The checks in one shell call, and how each ended."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from gapreel.review import sight, writes
from gapreel.review.callers import Caller, caller, looks_like_check
from gapreel.review.flow import Placed, flow, joined, within
from gapreel.review.runners import CheckKind, Invocation, Report, reports, telling_lines
from gapreel.timeline.tool_call import ToolCall, ToolResult

Result = Literal["passed", "failed", "unknown"]

NEVER_RAN = _DID_NOT_START, _RAN_NO_TESTS = "It did not start.", "It ran no tests."
"""The summaries of a check that checked nothing."""

_MOST_COMMANDS = 500
_CUT = re.compile(r"\[[\d,]+ characters left out\]|\n\[\.\.\.\]\n|truncated\W{0,4}(?:\.\.\.|…)")
_NOT_STARTED = re.compile(
    r"command not found|sh: \d+: \S+: not found|python[\d.]*: No module named|: cd: |"
    r"is not recognized as|Missing script|No rule to make target|no makefile found|"
    r"Could not read package\.json|could not determine executable|Failed to spawn|"
    r"unrecognized arguments|file or directory not found|does not contain main module|"
    r"go\.mod file not found|could not find `Cargo\.toml`|: directory not found"
)
_TASK_FAILED = re.compile(
    r"^(?:make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|error Command failed)|ELIFECYCLE", re.M
)
_NO_OUTPUT = re.compile(r"(?m)^\(Bash completed with no output\)|^> .*|^Shell cwd was reset .*")
_ALL_DOTS = re.compile(r"\.[.sx]* +\[100%\]")
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:ba|z|da)?sh\b(.*)")
_NEVER_FAILING = ("echo", "printf", "true", "cd", "set", "export", "tail", "tee", "cat", "sleep")
_SUMMARISING = re.compile(r"pytest|unittest|jest|vitest|node|mocha|playwright|go|cargo|rspec|php")
_FAILING_WHEN_EMPTY = ("pytest", "jest", "vitest", "playwright")


@dataclass(slots=True)
class Ran:
    """One check, as its own call tells it."""

    asks: Invocation
    task: str
    folder: str
    result: Result
    report: Report | None = None
    doubt: str | None = None
    """Why the result is unknown."""
    has_started: bool = True
    script: str | None = None
    """The file that it ran, if the result holds only as long as that file is honest."""
    outputs: list[str] = field(default_factory=list)
    """The files that its output went to."""
    words: str = ""
    """Its own part of the line."""
    is_counted: bool = False
    """Its counts are those of all that it ran."""

    @property
    def runner(self) -> str:
        return self.asks.runner or (self.report.runner if self.report else "")

    @property
    def kind(self) -> CheckKind:
        return self.report.kind if self.report and not self.asks.runner else self.asks.kind

    @property
    def is_test(self) -> bool:
        return self.kind == "test"

    @property
    def is_expectation(self) -> bool:
        """Of a page, by `browser_expect`."""
        return self.kind == "browser"

    @property
    def total(self) -> int | None:
        if not (self.is_counted and (told := self.report)) or told.passed is None:
            return None
        return told.passed + (told.failed or 0) + (told.skipped or 0)


def may_check(call: ToolCall) -> bool:
    return any(caller(each) for each in flow(call.command)[:_MOST_COMMANDS])


def names_check(line: str) -> bool:
    """Whether its words alone say that it tests, lints or checks types."""
    found = filter(None, map(caller, flow(line)[:_MOST_COMMANDS]))
    return any(e.asks.kind != "build" and (e.is_sure or looks_like_check(e.task)) for e in found)


def findings_in(output: str) -> str:
    """What runners say in it. If some of it is known to be missing, that is kept too."""
    lines = telling_lines(output)
    cut = _CUT.search(output) if lines else None
    return f"{lines}\n{cut[0]}" if cut else lines


def runner_failed(call: ToolCall, findings: str | None) -> bool:
    """Whether a runner that the call ran says that it failed, whatever the exit code."""
    if not (call.command and call.result):
        return False
    if all(each.result != "failed" for each in reports(findings or call.result.output)):
        return False
    latest = {e.runner: e.result for e in effects(call, findings) if isinstance(e, Ran)}
    return "failed" in latest.values()


def effects(
    call: ToolCall,
    findings: str | None,
    *,
    folder: str = "",
    scripts: Mapping[str, str] | None = None,
    own_checks: Sequence[str] = (),
    is_named: bool = False,
) -> list[Ran | writes.Write]:
    """A shell call's checks and writes, in order. `scripts` has the files that the agent wrote."""
    found = flow(call.command)
    commands = list(_with_scripts(found[:_MOST_COMMANDS], folder, dict(scripts or {})))
    callers = [caller(each, own_checks) for each in commands]
    line = _Line(call, findings, commands, callers, is_named) if any(callers) else None
    done: list[Ran | writes.Write] = []
    outputs: set[str | None] = set()
    for at, placed in enumerate(commands):
        ran = list(line.checks_at(at)) if line else []
        for each in ran:
            sinks = (placed.command, *placed.filters)
            paths = [*(w.path for sink in sinks for w in writes.redirected(sink)), placed.saved_to]
            each.outputs = [joined(each.folder, path) for path in paths if path]
            outputs.update(each.outputs)
            each.folder = joined(folder, each.folder)
            each.outputs = [joined(folder, path) for path in each.outputs]
            each.script = each.script and joined(each.folder, each.script)
        if any(each.asks.rewrites and not each.is_test for each in ran):
            done.append(writes.Write(None, only_formats=True))
        done += ran
        if not (ran or ((who := callers[at]) and who.is_sure)):
            written = (w for w in writes.of_command(placed) if w.path not in outputs)
            done += (write.under(folder) for write in written)
    return done + [writes.Write(None)] * (len(found) > _MOST_COMMANDS or not found)


def _with_scripts(
    commands: Sequence[Placed], folder: str, scripts: dict[str, str]
) -> Iterator[Placed]:
    """A shell script that the agent wrote is judged as if it had typed the commands."""
    for placed in commands:
        who = caller(placed) if scripts else None
        path = joined(joined(folder, placed.folder), who.script) if who and who.script else ""
        text = scripts.get(path, "")
        if text and ((first := _SHELL_SCRIPT.match(text)) or path.endswith(".sh")):
            strict = "set -e\n" if first and "-e" in first[1] else ""
            yield from list(within(strict + text, placed))[:_MOST_COMMANDS]
            continue
        yield placed
        for write in writes.redirected(placed.command):
            if write.path and write.text and not write.keeps_rest:
                scripts[joined(joined(folder, placed.folder), write.path)] = write.text


class _Line:
    def __init__(
        self,
        call: ToolCall,
        findings: str | None,
        commands: list[Placed],
        callers: list[Caller | None],
        is_named: bool,
    ) -> None:
        self._commands, self._callers, self._is_named = commands, callers, is_named
        self._in_background = call.in_background
        self._result = result = call.result or ToolResult("unfinished")
        self._output = result.output
        self._reports = {each.runner: each for each in reports(findings or result.output)}
        self._is_cut = bool(_CUT.search(findings or result.output))
        self._lines = 1 << 30 if findings or self._is_cut else result.output.strip().count("\n") + 1
        self._code = result.exit_code
        if self._code is None and result.status == "ok":
            self._code = 0
        self._runners = [each.asks.runner for each in callers if each]

    @cached_property
    def _is_forged(self) -> bool:
        return bool(self._reports) and sight.is_forged(self._commands)

    def checks_at(self, at: int) -> Iterator[Ran]:
        if not (who := self._callers[at]):
            return
        if who.asks.runner:
            # With a reporter such as TAP, a runner speaks as another does.
            alike = (each for each in self._reports.values() if each.kind == who.asks.kind)
            other = next(alike, None) if len(self._runners) == 1 else None
            told = [self._reports.get(who.asks.runner, other)]
        else:
            told = [each for name, each in self._reports.items() if name not in self._runners]
            if not (who.is_sure or looks_like_check(who.task) or self._runners == [""]):
                told = []
            if sum(not name for name in self._runners) > 1:
                told = [each for each in told if each and each.kind == who.asks.kind]
        for report in told or [None] * who.is_sure:
            ran = Ran(who.asks, who.task, self._commands[at].folder, "unknown", report)
            ran.script, ran.words = who.script, self._words(at)
            self._judge(ran, who, at)
            if ran.has_started or not self._failed_before(at):
                yield ran

    def _words(self, at: int) -> str:
        calls = self._commands[at].command.calls
        return " ".join(_as_typed(word.text) for word in calls[0].words)[:500]

    def _judge(self, ran: Ran, who: Caller, at: int) -> None:
        placed, report = self._commands[at], ran.report
        filters = sight.filters_of(placed, self._commands[at + 1 :])
        code = self._code_of(at, has_spoken=bool(report))
        is_seen = filters is not None and sight.hides_nothing(filters, report, self._lines)
        is_seen |= filters is not None and sight.shows_every_count(filters, report, self._output)
        is_whole = not self._is_cut and sight.hides_nothing(filters or (), None, self._lines)
        is_alone = self._runners.count(who.asks.runner) == 1
        ran.is_counted = is_alone and bool(report and (is_whole or report.survives_grep))
        has_worked = report and (report.passed or report.failed or report.failing)
        if not has_worked and code != 0 and self._never_started(at, has_spoken=bool(report)):
            ran.doubt, ran.has_started = _DID_NOT_START, False
        elif (
            report and report.result == "failed" and (is_alone or code != 0 or not who.asks.runner)
        ):
            ran.result = "failed"
        elif self._in_background or placed.is_detached or self._result.status == "unfinished":
            ran.doubt = "It was not seen to end."
        elif code is None and sight.may_be_stale(placed, self._output):
            ran.doubt = "It may not have run, and what is shown may be an earlier run's."
        elif report and report.ran_nothing and is_whole:
            ran.doubt, ran.has_started = _RAN_NO_TESTS, False
        elif code or (who.task and _TASK_FAILED.search(self._output)):
            ran.result = "failed"
        elif report and report.result == "failed":
            ran.result, ran.report = "passed", None  # The failure was an earlier run's.
        elif report and report.result == "passed" and not self._is_forged:
            is_sure = code == 0 and who.asks.runner and not who.asks.is_lenient
            if is_sure or (is_seen and (report.survives_tail or not self._is_cut)):
                ran.result = "passed"
            else:
                ran.doubt = "Its exit code was lost, and a failure may have been filtered out."
        elif self._is_forged:
            ran.doubt = "The command itself prints a summary."
        elif (
            self._exit_is_enough(ran, who, is_shown=filters == ())
            if code == 0
            else is_seen and self._was_silent(ran, at)
        ):
            ran.result = "passed"
        else:
            lost = "" if code == 0 else ", and its exit code was lost"
            ran.doubt = f"It printed no summary that shows a pass{lost}."

    def _code_of(self, at: int, *, has_spoken: bool) -> int | None:
        """The command's own exit code, if that can be told."""
        placed = self._commands[at]
        if placed.status_echo and len(echoed := re.findall(placed.status_echo, self._output)) == 1:
            return int(echoed[0][:9])
        if not placed.decides or self._in_background:
            return None
        if self._code:
            others = self._commands[at + 1 :] + ([] if has_spoken else self._commands[:at])
            if any(_may_fail(each) for each in others):
                return None
        return self._code

    def _never_started(self, at: int, *, has_spoken: bool) -> bool:
        was_refused = self._code is None and self._result.status == "failed"
        stopped_before = self._code and self._commands[at].decides and self._failed_before(at)
        was_kept = not has_spoken and (was_refused or stopped_before or self._code == 127)
        return bool(was_kept or _NOT_STARTED.search(self._output))

    def _failed_before(self, at: int) -> bool:
        earlier = (each.asks.runner for each in self._callers[:at] if each)
        told = (self._reports.get(runner) for runner in earlier)
        return any(each and each.result == "failed" for each in told)

    def _exit_is_enough(self, ran: Ran, who: Caller, *, is_shown: bool) -> bool:
        if who.asks.is_lenient:
            return False
        if ran.runner == "pytest" and _ALL_DOTS.search(self._output):
            return True
        if not ran.is_test or ((who.is_named or self._is_named) and not ran.runner):
            return True
        if not _SUMMARISING.match(ran.runner):
            return bool(who.asks.runner)
        # One that ends well and shows no summary was made to exit early.
        return ran.runner in _FAILING_WHEN_EMPTY and not (ran.report or is_shown)

    def _was_silent(self, ran: Ran, at: int) -> bool:
        """A compiler or a linter that says nothing, with all of its output in view, has passed."""
        placed = self._commands[at]
        drops_errors = any(each.target.text == "/dev/null" for each in placed.command.redirects)
        is_first = all(each.command.program in _NEVER_FAILING for each in self._commands[:at])
        is_silent = not _NO_OUTPUT.sub("", self._output).strip() and self._code == 0
        return not ran.is_test and is_silent and is_first and not drops_errors


def _may_fail(placed: Placed) -> bool:
    return (
        placed.decides and not placed.is_fed and placed.command.program not in ("", *_NEVER_FAILING)
    )


def _as_typed(word: str) -> str:
    return f"'{word}'" if " " in word else word
