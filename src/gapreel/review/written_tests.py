"""The tests that a run wrote itself, which another way of doing its task would not have."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gapreel.review.changes import GONE
from gapreel.review.flags.blocks import Block, TestFile
from gapreel.review.flags.patch import Diff
from gapreel.review.outdating import Run
from gapreel.review.scopes import Scope, path_of, scopes_of
from gapreel_sdk import results as r

_MAKES_MANY = re.compile(
    r"^\+.*(?:parametrize|params=|\.each\b|Parameterized|InlineData|TestCase\(|rstest|t\.Run\()"
    r"|^\+.*(?:\bfor\b|\.forEach\().*(?:\n\+\s*)?\b(?:it|test)\(",
    re.MULTILINE,
)


class _Growth(NamedTuple):
    more: int | None = 0
    """How many more tests are declared than were. None if one of them may stand for many."""
    may_hide_more: bool = False
    """A file grew in another way, as by a row in a table of cases."""

    def plus(self, other: _Growth) -> _Growth:
        more = None if self.more is None or other.more is None else self.more + other.more
        return _Growth(more, self.may_hide_more or other.may_hide_more)


class _File(NamedTuple):
    path: tuple[str, ...]
    is_new: bool
    growth: _Growth


class WrittenTests:
    def __init__(self, files: Mapping[str, r.ChangedFile], root: str) -> None:
        """`files` are all that changed, by absolute path."""
        self._root = root
        diffs = {path: Diff(file) for path, file in files.items() if file.status != GONE}
        tests = {path: TestFile(diff) for path, diff in diffs.items() if TestFile.fits(diff)}
        self.paths = set(tests)
        files_read = [_read(test, path_of(path, root)) for path, test in tests.items()]
        self._new = {file.path for file in files_read if file.is_new}
        self._below: dict[tuple[str, ...], _Growth] = {}
        for file in files_read:
            for place in _down_to(file.path):
                self._below[place] = self._below.get(place, _Growth()).plus(file.growth)

    def is_new(self, scope: Scope) -> bool:
        """Whether it lies in a file that was not there before."""
        return not self._new.isdisjoint(_down_to(scope.path))

    def others(self, runs: Sequence[Run], tests: int, *, surely: bool = False) -> int | None:
        """How many of the `tests` that these runs held were there before, if that can be told."""
        scopes = [scope for run in runs for scope in scopes_of(run.ran, self._root)]
        if all(map(self.is_new, scopes)):
            return 0
        places, growth = {scope.path for scope in scopes}, _Growth()
        for place in (each for each in places if places.isdisjoint(_down_to(each)[:-1])):
            growth = growth.plus(self._below.get(place, _Growth()))
        if growth.more is None or (surely and growth.may_hide_more):
            return None
        return max(0, tests - (max(0, growth.more) if surely else growth.more))


def _down_to(path: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [path[:depth] for depth in range(len(path) + 1)]


def _read(test: TestFile, path: tuple[str, ...]) -> _File:
    def declared(blocks: list[Block]) -> int:
        return sum(bool(block.declaration) for block in blocks)

    file = test.diff.file
    more = declared(test.after) - declared(test.before)
    is_told = not (file.withheld or _MAKES_MANY.search(file.patch or ""))
    grew_between = any(
        line.is_changed and line.code.rstrip().endswith(",")
        for block in test.after
        if not (block.declaration and block.declaration.is_changed)
        for line in block.lines
    )
    may_hide_more = file.added > file.removed and (more <= 0 or grew_between)
    growth = _Growth(more if is_told else None, may_hide_more)
    return _File(path, file.status in ("added", "renamed"), growth)
