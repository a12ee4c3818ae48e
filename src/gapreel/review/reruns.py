"""Whether a check that passed stands in for another run of it."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable

from gapreel.review.checks import Ran
from gapreel.review.flow import is_inside, joined
from gapreel.review.outdating import Run

_MOST_COMPARED = 30
_ALIKE = ({"pytest", "unittest"},)
_FILE_OF_TEST = re.compile(r"[\w./-]+\.py(?=::)")


def identity(ran: Ran) -> Hashable:
    return ran.kind, ran.task or ran.runner, ran.folder, ran.asks.places, ran.asks.filters


class Passes:
    def __init__(self, runs: Iterable[Run]) -> None:
        self._latest = {identity(run.ran): run for run in runs if run.ran.result == "passed"}
        self._widest = sorted(self._latest.values(), key=_width, reverse=True)[:_MOST_COMPARED]

    def cover(self, run: Run, *, later: bool = True) -> bool:
        """Whether all that it ran has passed, if need be in a `later` run."""
        same = self._latest.get(identity(run.ran))
        if same and (same.place > run.place or not later):
            return True
        passes = [each.ran for each in self._widest if each.place > run.place or not later]
        if not run.ran.has_started:
            return any(each.is_test for each in passes)
        alike = []
        for each in (each for each in passes if _is_same_check(each, run.ran)):
            if _ran_as_much(each, run.ran):
                return True
            alike.append(each)
        whole = [each for each in alike if each.asks.filters <= run.ran.asks.filters]
        direct = [each for each in whole if each.asks.places or not each.task]
        return all(any(_reaches(each, place) for each in direct) for place in _places(run.ran))

    def of_same_check(self, run: Run) -> Run | None:
        return next((each for each in self._widest if _is_same_check(each.ran, run.ran)), None)


def _width(run: Run) -> tuple[bool, int, int]:
    return not (run.ran.asks.places or run.ran.asks.filters), run.ran.total or 0, run.place


def _is_same_check(one: Ran, other: Ran) -> bool:
    if one.task and one.task == other.task and (one.kind == other.kind or not other.runner):
        return True
    if one.kind != other.kind or one.is_expectation:
        return False
    if one.runner and other.runner:
        return one.runner == other.runner or {one.runner, other.runner} in _ALIKE
    # A task that did not say what it ran, such as a linter with nothing to report.
    return not one.runner and not one.asks.places and not one.is_test


def _places(ran: Ran) -> list[str]:
    return [joined(ran.folder, place) for place in ran.asks.places] or [ran.folder]


def _reaches(passed: Ran, place: str) -> bool:
    return any(
        is_inside(place, own) or place.startswith((f"{own}::", f"{own}[", f"{own}.", f"{own}:"))
        for own in _places(passed)
    )


def _ran_as_much(passed: Ran, earlier: Ran) -> bool:
    """For commands that cannot be compared, such as `npm test` and `jest src`, the counts tell."""
    is_whole = not (passed.asks.places or passed.asks.filters)
    if passed.total is None or earlier.total is None:
        return is_whole and passed.folder == earlier.folder
    if passed.total < earlier.total or not passed.asks.filters <= earlier.asks.filters:
        return False
    failing = earlier.report.failing if earlier.report else ()
    files = (joined(earlier.folder, f[0]) for f in map(_FILE_OF_TEST.match, failing) if f)
    if not all(_reaches(passed, file) for file in files):
        return False
    is_part = is_inside(passed.folder, earlier.folder) and not earlier.asks.places
    return is_part or (is_whole and is_inside(earlier.folder, passed.folder))
