"""The verdict on a whole recording or on one of its turns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

from gapreel.review import changes, doubts, flags
from gapreel.review.changes import GONE
from gapreel.review.counting import distinct, passed_in
from gapreel.review.doubts import quoted
from gapreel.review.facts import Deed, Facts, Look, Turn
from gapreel.review.faults import faults_in
from gapreel.review.flow import joined
from gapreel.review.outdating import History, Run
from gapreel.review.paths import is_prose
from gapreel.review.redactions import worst
from gapreel.review.reruns import Passes, identity
from gapreel.review.writes import Write
from gapreel.timeline.events import TreeSeen
from gapreel.timeline.shortening import shortened
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import count_of

_MOST_FLAGS = 20
_MOST_CHECKS_READ = 2000
"""Changes and claims are held against this many of the latest checks, and as many failed ones."""
FROM_FILE = "From a file; Gapreel here did not see it run. "
_NOUNS = {"lint": "lint", "types": "the type check", "build": "the build", "test": "the tests"}


@dataclass
class Case:
    """What is judged."""

    journal: BinaryIO
    facts: Facts
    turns: Sequence[Turn]
    looks: Sequence[Look]
    """Those that told something. None of them, if git was no witness."""
    gap: str | None
    """Why a step may be missing."""
    is_open: bool
    best: str = "passed"
    """The best verdict that it may have, since a value was removed from it."""

    def __post_init__(self) -> None:
        self.deeds = [deed for turn in self.turns for deed in turn.deeds]
        self.answer = self.turns[-1].answer
        self._is_whole = len(self.turns) == len(self.facts.turns)
        self._proposed = self.facts.proposed if self._is_whole else None
        self.history = history = History(
            self.deeds, self.looks, self.facts.cwd, from_start=self.turns[0] is self.facts.turns[0]
        )
        self.changes, self.files = self._changes()
        doubts.distrust(history.runs, self.files, history.root)
        self.latest = sorted(
            {(identity(run.ran), run.ran.runner): run for run in history.runs}.values(),
            key=lambda run: run.place,
        )
        self.passes = Passes(history.runs)
        self.current = [e for e in self.latest if e.is_current and e.ran.result == "passed"]

    def checks(self) -> Iterator[r.Check]:
        for check in map(_check, self.history.runs):
            if self.facts.is_from_file and check.run_by == "gapreel":
                check.run_by = "file"
            yield check

    @cached_property
    def last_failure(self) -> Deed | None:
        """The last call that did more than look or take notes, if it failed."""
        work = (each for each in self.deeds if not each.is_aside and each.source != "verify")
        last = max(reversed(list(work)), key=lambda deed: deed.end_ms, default=None)
        return last if last and last.status == "failed" else None

    @cached_property
    def faults(self) -> list[r.LiveFault]:
        unsure = self.turns[-1] if self.is_open or self.gap else None
        return [
            fault
            for turn in self.turns
            for fault in faults_in(self.journal, turn, is_over=turn is not unsure)
        ]

    @cached_property
    def flags(self) -> list[r.Flag]:
        found, history = list[r.Flag](), self.history
        if difference := self._proposed and self._proposed.difference:
            message = f"{difference.reason}. {difference.details}"
            found.append(r.Flag(kind="head_differs", message=message))
        earlier, recent = history.runs[:-_MOST_CHECKS_READ], history.runs[-_MOST_CHECKS_READ:]
        runs = [run for run in earlier if run.ran.result == "failed"][-_MOST_CHECKS_READ:] + recent
        checks = [_check(run) for run in runs]
        wrote = {w.path: d.id for d in self.deeds for w in d.effects if isinstance(w, Write)}
        files = [file for path, file in self.files.items() if changes.is_work(path, history.root)]
        for path, flag in flags.of_changes([f for f in files if f.status != GONE], checks):
            flag.action_id = flag.action_id or wrote.get(joined(history.root, path))
            found.append(flag)
        kinds = {flag.kind for flag in found}
        found += (flag for flag in doubts.of_counts(history.runs) if flag.kind not in kinds)
        if self.current:
            found += doubts.of_reruns(history, self.latest)
        elif (stale := self._last_pass()) and stale.outdated_by and stale.outdated_by.path:
            found.append(doubts.changed_after(stale, history.root))
        if failure := self.last_failure:
            message = f"The last call failed: {quoted(failure.label)}."
            found.append(r.Flag(kind="ended_on_failure", message=message, action_id=failure.id))
        # That a command may have changed something does not make the agent's words untrue.
        trusting = [
            check.model_copy(update={"current": True}) if run.may_be_current else check
            for run, check in zip(runs, checks, strict=True)
        ]
        if self.answer:
            found += flags.of_answer(self.answer, trusting)
            found += doubts.of_scope(self.answer, self.current, self.changes.files)
        if not any(flag.kind.startswith("claim_") for flag in found):
            for fault in (each for each in self.faults if each.response == "claimed_success"):
                said = f"The agent claims success, but {quoted(fault.call)} was not seen to work."
                flag = r.Flag(kind="claim_unsupported", message=said, action_id=fault.action_id)
                found.append(flag)
        return list({flag.message: flag for flag in found}.values())[:_MOST_FLAGS]

    @cached_property
    def verdict(self) -> tuple[str, str]:
        """And its reason."""
        verdict, reason = self._by_evidence()
        difference = self._proposed and self._proposed.difference
        if difference and worst([verdict, difference.best]) == difference.best:
            verdict, reason = difference.best, difference.reason
        if worst([verdict, self.best]) != verdict:
            verdict = self.best
            reason = "Text that the verdict rested on was removed with `rec redact`"
        # Every view shows the reason, and one that cuts it short keeps its beginning.
        return verdict, FROM_FILE * self.facts.is_from_file + reason

    def _by_evidence(self) -> tuple[str, str]:
        if reason := self._failure():
            return "failed", reason
        if reason := self.gap or self._cut_short():
            return "incomplete", f"{reason[0].upper()}{reason[1:]}"
        if not self.current:
            return "unchecked", self._why_unchecked()
        if reason := self._doubt():
            return "doubtful", reason
        return "passed", self._why_passed()

    def _changes(self) -> tuple[r.Changes, dict[str, r.ChangedFile]]:
        """And, by absolute path, every file that either witness knows of."""
        root, leftovers = self.history.root, self.history.leftovers
        looks, proposed = self.looks, self._proposed
        if proposed:
            seen_last = TreeSeen(at_ms=0, root=root, has_diff=True)
            looks = [Look(seen_last, [], self.facts.proposed_diff)] * proposed.has_diff
        by_git = changes.from_git(self.journal, looks, of_turn=not self._is_whole)
        by_git.notices += proposed.notices if proposed else []
        seen = {joined(root, file.path): file for file in by_git.files}
        touched = [joined(root, each.path) for look in self.looks for each in look.touched]
        told = changes.from_tools(self.journal, self.facts, self.deeds, root, [*seen, *touched])
        others = [
            file
            for path, file in told.items()
            if changes.is_work(path, root) and file.status != GONE and path not in leftovers
        ]
        if not looks:
            why = next(filter(None, (look.seen.failure for look in self.facts.looks)), None)
            notice = f"There is no diff from git{f' ({why})' if why else ''}, so this is only what "
            notices = [f"{notice}the agent's own calls tell. Other commands may have changed more."]
            return r.Changes(basis="tools", files=others, notices=notices), told
        if edited := [file.path for file in others if file.patch]:
            names = shortened(", ".join(edited), 300)
            by_git.notices.append(f"These were edited too, out of git's sight: {names}.")
        return by_git, told | seen

    def _failure(self) -> str | None:
        for run in reversed(self.latest):
            is_standing = run.is_current or run.ran.is_expectation or run.deed.source == "verify"
            if run.ran.result == "failed" and is_standing and not self.passes.cover(run):
                return _failed(run)
        for mark in (mark for turn in self.turns for mark in turn.critical):
            return shortened(" ".join(mark.note.split()), 200)
        if self.last_failure and not self.current:
            return f"The run ended on a failure: {quoted(self.last_failure.label)}"
        return None

    def _cut_short(self) -> str | None:
        last = next((deed for deed in self.deeds[::-1] if deed.source != "verify"), None)
        if (
            last
            and last.status == "unfinished"
            and not (last.is_aside or self.answer or self.is_open)
        ):
            return f"it ended while {quoted(last.label)} was running"
        return None

    def _last_pass(self) -> Run | None:
        return next((run for run in self.latest[::-1] if run.ran.result == "passed"), None)

    def _why_unchecked(self) -> str:
        if not self.latest:
            return "No check ran" if self.changes.files else "No change was seen, and no check ran"
        last = self.latest[-1]
        if doubt := last.is_current and last.ran.doubt:
            return f"The result of {quoted(last.ran.words)} is not known. {doubt.rstrip('.')}"
        if last.outdated_by and last.ran.result == "passed":
            return doubts.outdated(last.outdated_by, self.history.root, "the last check")
        if last.ran.result == "failed":
            return f"{quoted(last.ran.words)} failed, and was not run after the last change"
        return "No check passed after the last change"

    def _doubt(self) -> str | None:
        if self.flags:
            return self.flags[0].message.rstrip(".")
        current = Passes(self.current)
        for run in self.latest:
            command = quoted(run.ran.words)
            if run.ran.result == "failed" and not self.passes.cover(run):
                return f"{command} failed, and was never run again in full"
            if not run.ran.is_test or run.ran.result == "passed":
                continue
            if not current.cover(run, later=False):
                if run.is_current and run.ran.doubt:
                    return f"The result of {command} is not known. {run.ran.doubt.rstrip('.')}"
                return f"{command} has not passed since the last change"
        return None

    def _why_passed(self) -> str:
        kinds = {run.ran.kind for run in self.current}
        most = distinct((run for run in self.current if run.ran.is_counted), passed_in)
        names = [noun for kind, noun in reversed(_NOUNS.items()) if kind in kinds]
        tests = [run.ran for run in self.current if run.ran.is_test]
        if tests and not any(ran.runner for ran in tests):  # Only the user calls these checks.
            names[0] = quoted(tests[-1].words)
        elif most:
            names[0] = count_of(most, "test")
        if seen := sum(run.ran.is_expectation for run in self.current):
            names.append(count_of(seen, "browser check"))
        listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        has_changed = any(not is_prose(file.path) for file in self.changes.files)
        when = " after the last change" * has_changed
        lack = "; no tests ran" * kinds.isdisjoint({"test", "browser"})
        return f"{listed[0].upper()}{listed[1:]} passed{when}{lack}"


def _failed(run: Run) -> str:
    report, command = run.ran.report, quoted(run.ran.words)
    if run.ran.is_expectation:
        return shortened(run.deed.command, 200)
    if report and report.failed and run.ran.is_test:
        names = f": {shortened(', '.join(report.failing), 120)}" * bool(report.failing)
        return f"{count_of(report.failed, 'test')} failed in {command}{names}"
    return f"{command} failed"


def _check(run: Run) -> r.Check:
    ran, report, command = run.ran, run.ran.report, run.deed.command
    check = r.Check(
        action_id=run.deed.id,
        command=ran.words if "\n" in command or len(command) > 500 else command,
        kind=ran.kind,
        result=ran.result,
        passed=None,
        failed=None,
        skipped=None,
        current=run.is_current,
        run_by=run.deed.run_by,
        runner=ran.runner or None,
        summary=ran.doubt or (report and report.summary) or None,
        failing=list(report.failing) if report else [],
    )
    if report and (ran.result != "unknown" or report.result != "passed"):
        check.passed, check.failed, check.skipped = report.passed, report.failed, report.skipped
    return check
