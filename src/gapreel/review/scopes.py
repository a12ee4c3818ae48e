"""What part of a project a check takes in, however its command is spelt."""

from __future__ import annotations

import re
from typing import NamedTuple

from gapreel.review.checks import Ran
from gapreel.review.flow import is_inside, joined

_FAMILIES = {
    **dict.fromkeys(("pytest", "unittest"), "python"),
    **dict.fromkeys(
        ("jest", "vitest", "node --test", "mocha", "bun test", "deno test"), "javascript"
    ),
    **dict.fromkeys(("cargo test", "cargo nextest"), "cargo"),
    **dict.fromkeys(("maven", "gradle"), "java"),
}
"""Runners of one family can run the very same tests."""
_TEST_FOLDERS = ("test", "tests", "spec", "__tests__")
_TESTS_BESIDE_CODE = ("go test", "cargo")
_FAILING_FILE = re.compile(r"[\w./-]+\.[a-z]+(?=::|:\d|\(\d| > )")


class Scope(NamedTuple):
    family: str
    """Empty for a task that did not say what it ran."""
    path: tuple[str, ...]
    """From the top of the project, down to a single test."""
    filters: frozenset[str] = frozenset()
    is_any_part: bool = False
    """A check stands for it even if it takes in only some of it."""

    def holds(self, path: tuple[str, ...]) -> bool:
        return path[: len(self.path)] == self.path


def family_of(ran: Ran) -> str:
    return _FAMILIES.get(ran.runner, ran.runner)


def path_of(place: str, root: str) -> tuple[str, ...]:
    """`place` is absolute. A Python file is named as its module, since unittest names it so."""
    inside = place.removeprefix(root) if is_inside(place, root) else place
    names = (name.removesuffix(".py") for name in re.split("/|::", inside) if name)
    return tuple("tests" if name in _TEST_FOLDERS else name for name in names)


def scopes_of(ran: Ran, root: str) -> list[Scope]:
    if ran.is_expectation:
        return [Scope("", (ran.task,))]
    places = sorted(ran.asks.places) or ["."]
    if ran.runner == "unittest":
        places = [p if re.search(r"/|\.py$|^\.$", p) else p.replace(".", "/") for p in places]
    paths = (path_of(joined(ran.folder, place), root) for place in places)
    return [Scope(family_of(ran), path, ran.asks.filters) for path in paths]


def is_whole(ran: Ran) -> bool:
    """It is limited to nothing, or only to the usual folder of tests."""
    return not ran.asks.filters and ran.asks.places <= {*_TEST_FOLDERS}


def all_of(ran: Ran, root: str) -> list[Scope]:
    """What another check must take in to stand for this one. `pytest tests` may, for `pytest`."""
    scopes = scopes_of(ran, root)
    if ran.is_test and not ran.asks.places and family_of(ran) not in _TESTS_BESIDE_CODE:
        return [each._replace(path=(*each.path, "tests")) for each in scopes]
    return scopes


def some_of(ran: Ran, root: str) -> Scope:
    """Any of the tests in its folder that a runner like its own can run."""
    return Scope(family_of(ran), path_of(ran.folder, root), is_any_part=True)


def failing_in(ran: Ran, root: str) -> list[Scope]:
    """The files in which it found failures, as far as it ran them. Not every runner names them."""
    names = ran.report.failing if ran.report else ()
    files = [path_of(joined(ran.folder, f[0]), root) for f in map(_FAILING_FILE.match, names) if f]
    found = []
    for scope in scopes_of(ran, root):
        for file in files:
            if scope.holds(file):
                found.append(scope._replace(path=file))
            elif scope.path[: len(file)] == file:
                found.append(scope)
    return found
