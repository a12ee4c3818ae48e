"""What a run has shown, and what any other run of its task would have to show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gapreel.review import scopes
from gapreel.review.changes import GONE, is_work
from gapreel.review.counting import distinct, passed_in
from gapreel.review.flow import is_inside, joined
from gapreel.review.outdating import Run
from gapreel.review.paths import is_prose
from gapreel.review.reruns import identity
from gapreel.review.runners import CheckKind
from gapreel.review.scopes import Scope
from gapreel.review.verdict import Case
from gapreel.review.writes import Write
from gapreel.review.written_tests import WrittenTests


@dataclass(frozen=True)
class Proof:
    verdict: str
    flags: list[str]
    failing: list[CheckKind]
    """What failed, and did not pass later."""
    checked: dict[CheckKind, list[Scope]]
    """What passed after the last change."""
    tests_passed: int | None
    existing_tests_passed: int | None
    files: list[str] | None
    """All that changed, with both names of a rename. None unless git told of it all."""
    changed_code: bool
    has_checks: bool
    needed: dict[CheckKind, list[Scope]]
    """The kinds of check that the task is about, and what those must take in."""
    tests_needed: int
    """How many of the tests that were there before are known to be meant to pass."""


def proof_in(case: Case) -> Proof:
    reading = _Reading(case)
    has_tests = any(run.ran.is_test for run in case.current)
    passed = distinct(case.current, passed_in) if has_tests else 0
    return Proof(
        verdict=case.verdict[0],
        flags=list(dict.fromkeys(flag.kind for flag in case.flags)),
        failing=sorted({run.ran.kind for run in reading.left_failing}),
        checked=_by_kind(reading.checked()),
        tests_passed=passed,
        existing_tests_passed=passed and min(passed, distinct(case.current, reading.existing) or 0),
        files=reading.files(),
        changed_code=any(not is_prose(file.path) for file in case.changes.files),
        has_checks=bool(reading.runs),
        needed=_by_kind(reading.needed()),
        tests_needed=reading.tests_needed,
    )


def _by_kind(found: Iterator[tuple[CheckKind, list[Scope]]]) -> dict[CheckKind, list[Scope]]:
    kinds: dict[CheckKind, dict[Scope, None]] = {}
    for kind, some in found:
        kinds.setdefault(kind, {}).update(dict.fromkeys(some))
    return {kind: list(some) for kind, some in kinds.items()}


class _Reading:
    def __init__(self, case: Case) -> None:
        self._case, self._root = case, case.history.root
        self.runs = [run for run in case.history.runs if run.ran.has_started]
        self._has_whole_suite = any(e.ran.total and scopes.is_whole(e.ran) for e in self.runs)
        failed = (run for run in case.latest if run.ran.result == "failed")
        self.left_failing = {run for run in failed if not case.passes.cover(run)}
        self._written = WrittenTests(case.files, self._root)
        effects = enumerate(effect for deed in case.deeds for effect in deed.effects)
        self._writes = [(at, each.path) for at, each in effects if isinstance(each, Write)]
        touched = (each for look in case.looks for each in look.touched)
        self._touches = [(each.changed_ms, joined(self._root, each.path)) for each in touched]
        self._first_change = self._first_of({*case.files} - case.history.leftovers)
        self._first_test_change = self._first_of(self._written.paths)

    def checked(self) -> Iterator[tuple[CheckKind, list[Scope]]]:
        for run in self._case.current:
            yield run.ran.kind, scopes.scopes_of(run.ran, self._root)

    def existing(self, runs: Sequence[Run]) -> int | None:
        """A whole suite holds all the earlier tests, or else the review has a flag."""
        passed = passed_in(runs)
        if passed is None or all(scopes.is_whole(run.ran) for run in runs):
            return passed
        return self._written.others(runs, passed)

    def files(self) -> list[str] | None:
        case, root = self._case, self._root
        if case.changes.basis != "git" or case.is_open or case.gap or case.looks[-1].seen.left_out:
            return None
        names = {name for file in case.changes.files for name in (file.path, file.old_path) if name}
        for path, file in case.files.items():
            # Git says nothing of a file that it ignores, or of one outside the repository.
            is_edited = file.status != GONE and (file.patch or file.withheld)
            if is_edited and is_work(path, root) and path not in case.history.leftovers:
                names.add(file.path if is_inside(path, root) else f"../…/{path.rpartition('/')[2]}")
        return sorted(names)

    def needed(self) -> Iterator[tuple[CheckKind, list[Scope]]]:
        """A linter that the agent displeased and then satisfied is no part of its task."""
        left = self.left_failing
        is_browsing = not any(run.ran.is_test for run in self.runs)
        for run in self.runs:
            ran = run.ran
            is_the_task = ran.result == "failed" and (
                run in left or (self._precedes(run, self._first_change) and not ran.is_expectation)
            )
            if ran.is_test or is_the_task:
                wanted = self._wanted(run, is_the_task)
                yield ran.kind, [each for each in wanted if not self._written.is_new(each)]
            elif ran.is_expectation and is_browsing:
                yield ran.kind, []

    @cached_property
    def tests_needed(self) -> int:
        """A run that passed tells better than one that failed, in which a test may count twice."""
        mended = {identity(run.ran) for run in self._case.current}
        is_passed = self._case.verdict[0] == "passed"
        runs = [
            run
            for run in self.runs
            if run.ran.result != "unknown"
            if not (is_passed and run.ran.result == "failed" and identity(run.ran) in mended)
            or self._written.paths
        ]
        needed = distinct(runs, self._there_before) or 0
        return min(needed, distinct(self._case.current, passed_in) or 0) if is_passed else needed

    def _wanted(self, run: Run, is_the_task: bool) -> list[Scope]:
        """Where a count can stand for the rest, a suite may be run in any parts, but no other."""
        ran = run.ran
        if is_the_task and (failing := scopes.failing_in(ran, self._root)):
            return failing
        is_counted = ran.is_test and self.tests_needed and ran.report and ran.report.passed
        # The count of a few files says nothing about which files they were.
        is_chosen = is_the_task or (ran.asks.places and not self._has_whole_suite)
        if is_counted and (scopes.is_whole(ran) or not is_chosen):
            return [scopes.some_of(ran, self._root)]
        return scopes.all_of(ran, self._root) if is_chosen or not self.tests_needed else []

    def _there_before(self, runs: Sequence[Run]) -> int | None:
        report = runs[0].ran.report
        if not report or report.passed is None:
            return None
        failed = report.failed or 0
        if not report.passed and report.failing:  # One test fails once for each of its subtests.
            failed = min(failed, len(report.failing))
        tests = report.passed + failed
        if report.runner == "pytest" and "error" in report.summary:
            tests = max(report.passed, failed)  # A test can pass, and then err in its teardown.
        if self._precedes(runs[-1], self._first_test_change):
            return tests
        return self._written.others(runs, tests, surely=True)

    def _first_of(self, paths: set[str]) -> tuple[float, float]:
        """The place and the time of the first change to any of them."""
        places = (at for at, path in self._writes if path in paths)
        times = (at_ms for at_ms, path in self._touches if path in paths)
        return min(places, default=float("inf")), min(times, default=float("inf"))

    @staticmethod
    def _precedes(run: Run, change: tuple[float, float]) -> bool:
        return run.place < change[0] and run.deed.end_ms < change[1]
