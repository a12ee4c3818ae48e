"""What a run's checks tell about its changes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from gapreel.review.paths import language, pure
from gapreel_sdk import results as r


class History:
    def __init__(self, checks: Sequence[r.Check]) -> None:
        self.checks = checks
        self._tests = [check for check in checks if check.kind == "test"]
        failures = [check for check in self._tests if check.result == "failed"]
        self.failing = list(dict.fromkeys(name for each in failures for name in each.failing))
        self._failing_words = "\n".join(map(_words, self.failing))
        self._has_unnamed = any(len(each.failing) < (each.failed or 1) for each in failures)

    def matters(self, kind: str) -> bool:
        """Settings of a linter that never ran cannot have made a check pass."""
        kinds = {"test", *(check.kind for check in self.checks)}
        return not self.checks or kind in kinds or (kind == "types" and "build" in kinds)

    def failed(self, kind: str) -> bool:
        kinds = (kind, "build") if kind == "types" else (kind,)
        return any(check.kind in kinds and check.result == "failed" for check in self.checks)

    def names(self, word: str) -> bool:
        """A check's command has this word."""
        return word in self._by_word

    def naming(self, word: str) -> Sequence[r.Check]:
        """The checks whose command has this word, one for each command."""
        return self._by_word.get(word, ())

    @cached_property
    def _by_word(self) -> dict[str, list[r.Check]]:
        found: dict[str, list[r.Check]] = {}
        for check in {check.command: check for check in self.checks}.values():
            for word in set(re.findall(r"[\w:.-]+", check.command)):
                found.setdefault(word, []).append(check)
        return found

    def may_have_failed(self, path: str, test: str) -> bool:
        """Without the test's name, this is true if any test that could be in the file failed."""
        if self._has_unnamed or self.failing_in(path) == [path]:
            return True
        if not test:
            return bool(self.failing_in(path) or self.failing_without_file())
        # A title may be a template, such as "adds %i and $b".
        parts = [_words(part) for part in re.split(r"%\w|\$\{[^}]*\}|[$#]\{?\w+\}?", test)]
        return any(map(str.strip, parts)) and all(part in self._failing_words for part in parts)

    def failing_in(self, path: str) -> list[str]:
        file = pure(path)
        names = (file.name, f"{file.stem}.") if language(path) != "javascript" else (file.name,)
        return [name for name in self.failing if any(each in name for each in names)]

    def failing_without_file(self) -> list[str]:
        return [name for name in self.failing if not re.search(r"\.(py|[cm]?[jt]sx?|rb)\b", name)]

    @property
    def lost_tests(self) -> bool:
        """The last run had fewer tests than one that failed."""
        runs = [each for each in self._tests if each.passed is not None or each.failed]
        return any(each.failed and _total(each) > _total(runs[-1]) for each in runs)

    @property
    def kept_tests(self) -> bool:
        """The last run had no fewer tests than any before the last change, and there was one."""
        earlier = [_total(each) for each in self._tests if not each.current]
        return bool(earlier) and 0 < max(earlier) <= _total(self._tests[-1])

    @property
    def counts_skips(self) -> bool:
        return any(check.passed is not None for check in self._tests[-1:])

    @property
    def skipped_before(self) -> bool:
        return any(check.skipped for check in self._tests[:1])

    @property
    def skips_more(self) -> bool:
        """The last run skipped tests, and no earlier run shows that this was always so."""
        counts = [check.skipped or 0 for check in self._tests]
        return bool(counts) and counts[-1] > min(counts[:-1], default=0)


def _total(check: r.Check) -> int:
    return (check.passed or 0) + (check.failed or 0) + (check.skipped or 0)


def _words(name: str) -> str:
    """Runners join a name's parts in many ways, and Go writes a space as an underscore."""
    return " ".join(["", *re.findall(r"[^\W_]+", name.lower()), ""])
