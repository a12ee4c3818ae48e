"""How many different tests several runs hold. When in doubt, two runs are taken to overlap."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from gapreel.review.checks import Ran
from gapreel.review.outdating import Run
from gapreel.review.scopes import family_of, scopes_of

_MOST_ADDED = 200
_LOOP = re.compile(r"\b(?:do|xargs|parallel)\s")
_REPEATS = re.compile(r"--keep-?duplicates|--flake-finder|-(?:count|repeat-each)[= ](?!1\b)")
_BY_PATTERN = ("jest", "vitest", "playwright", "bun test")
_FILE_OR_FOLDER = re.compile(r"/|\.[cm]?[jt]sx?$")
_PART_OF_SUITE = re.compile(r"\b(?:unit|integration|functional|acceptance|component|e2e)\b")


class _Count(NamedTuple):
    tests: int
    paths: list[str]
    """Each ends with a slash, and takes in all that begin with it."""
    is_filtered: bool


def passed_in(runs: Sequence[Run]) -> int | None:
    report = runs[0].ran.report
    return report.passed if report else None


def distinct(runs: Iterable[Run], count: Callable[[Sequence[Run]], int | None]) -> int | None:
    """At least this many, or None if nothing is known.

    `count` is given runs that share one report, as those of one shell line do.
    """
    sharing: dict[int, list[Run]] = defaultdict(list)
    for run in runs:
        if run.ran.is_test and run.ran.report and not _REPEATS.search(run.ran.words):
            sharing[id(run.ran.report)].append(run)
    families: dict[str, list[_Count]] = defaultdict(list)
    for group in sharing.values():
        if (tests := count(group)) is not None:
            paths = [path for run in group for path in _paths(run.ran)]
            is_filtered = any(run.ran.asks.filters for run in group)
            once = _Count(tests // _times(group), paths, is_filtered)
            families[family_of(group[0].ran)].append(once)
    sums = [
        max(_added_up(counts), _added_up([each for each in counts if not each.is_filtered]))
        for counts in families.values()
    ]
    return sum(sums) if sums else None


def _times(group: Sequence[Run]) -> int:
    """How often one test may be counted in the report that they share."""
    ran, deed = group[0].ran, group[0].deed
    assert ran.report
    called = sum(isinstance(each, Ran) and each.report is ran.report for each in deed.effects)
    # A project's own task may well run each of its packages in turn.
    is_own_task = not (ran.asks.runner or ran.asks.places or _LOOP.search(deed.command))
    times = called if is_own_task else max(called, ran.report.runs)
    pairs = combinations((_paths(run.ran) for run in group[:_MOST_ADDED]), 2)
    return 1 if times == len(group) and not any(_overlap(*pair) for pair in pairs) else times


def _added_up(counts: list[_Count]) -> int:
    total, taken = 0, list[str]()
    for each in sorted(counts, reverse=True)[:_MOST_ADDED]:
        if not _overlap(each.paths, taken):
            total += each.tests
            taken += each.paths
    return total


def _paths(ran: Ran) -> list[str]:
    if any(map(_is_pattern, ran.asks.places, [ran.runner] * len(ran.asks.places))):
        return ["/"]
    if not ran.asks.places and (part := _PART_OF_SUITE.search(ran.task.replace("_", "-"))):
        return [f"{ran.folder.lower()}/:{part[0]}/"]
    scopes = scopes_of(ran, "")[:_MOST_ADDED]
    return ["".join(f"/{name}" for name in each.path).lower() + "/" for each in scopes]


def _is_pattern(place: str, runner: str) -> bool:
    is_loose = runner in _BY_PATTERN and not _FILE_OR_FOLDER.search(place)
    return is_loose or bool(re.search(r"[*?\[{$~|^]", place))


def _overlap(ones: list[str], others: list[str]) -> bool:
    return any(_may_share(one, other) for one in ones for other in others)


def _may_share(one: str, other: str) -> bool:
    if ("/:" in one) != ("/:" in other):  # Nothing says which files a task such as test:unit runs.
        one, other = (f"{each.partition('/:')[0].rstrip('/')}/" for each in (one, other))
    return one.startswith(other) or other.startswith(one)
