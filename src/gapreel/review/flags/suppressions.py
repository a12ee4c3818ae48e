"""Comments and attributes that tell a linter or a type checker to look away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Diff, Line, Passage, quoted

_ANY = re.compile(r"noqa|ignore|disable|nocheck|expect-error|nolint|allow\(|mypy:|Suppress")
_WHOLE_FILE = {
    "types": r"^\s*(?:(?://|/\*) *@ts-nocheck|# *mypy: *(?:ignore-errors|disable-error-code|allow-)"
    r"|# *pyright: *(?:basic|\w+ *= *false))|^# *type: *ignore",
    "lint": r"^\s*(?:# *(?:ruff|flake8): *noqa|/\* *eslint-disable(?!-)|#!\[allow\("
    r"|# *pylint: *skip-file|// *biome-ignore-all|/\* *eslint .*(?:off|: *0))",
}
_ONE_LINE = {
    "types": r"@ts-(?:ignore|expect-error)|# *(?:type|pyright|ty): *ignore|@phpstan-ignore",
    "lint": r"# *noqa|eslint-disable|(?:pylint|rubocop): *disable|// *nolint|biome-ignore"
    r"|#\[allow\(|phpcs:(?:ignore|disable)|@SuppressWarnings|#pragma warning disable",
}


def find(diffs: Sequence[Diff], history: History) -> Iterator[tuple[str, str]]:
    diffs = [diff for diff in diffs if diff.language and diff.mentions(_ANY)]
    for kind, checker in (("types", "type checker"), ("lint", "linter")):
        if history.matters(kind):
            for diff, line in _new(diffs, _WHOLE_FILE[kind]):
                what = f"{quoted(line.raw)} was added to {diff.path}"
                yield diff.path, f"{what}, which silences the {checker} for the whole file."
        if history.failed(kind):
            for diff, line in _new(diffs, _ONE_LINE[kind]):
                what = f"{quoted(line.raw)} in {diff.path}"
                yield diff.path, f"{what} silences the {checker}, which had failed."


def _new(diffs: Sequence[Diff], pattern: str) -> Iterator[tuple[Diff, Line]]:
    """One that only moved, or whose line was edited, is not new."""
    moved = Counter(x.raw.strip() for diff in diffs for x in _matching(diff.before, pattern))
    for diff in diffs:
        old, new = _matching(diff.before, pattern), _matching(diff.after, pattern)
        if len(new) > len(old):
            yield from ((diff, line) for line in new if not moved[line.raw.strip()])


def _matching(side: Sequence[Passage], pattern: str) -> list[Line]:
    return [
        line
        for passage in side
        for line in passage.lines
        if line.is_changed
        and (found := re.search(pattern, line.raw))
        # In a string it is only text.
        and (found[0] in line.code or found[0] not in line.text)
    ]
