"""What is known of one run of a test runner, a linter, a type checker or a build tool."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

CheckKind = Literal["test", "lint", "types", "build", "browser"]
_NONE = frozenset[str]()


@dataclass(frozen=True, slots=True)
class Invocation:
    """What a runner's command line asks for."""

    runner: str
    kind: CheckKind
    places: frozenset[str] = frozenset()
    """The files, folders and packages that it is limited to. None means the whole project."""
    filters: frozenset[str] = frozenset()
    """Whatever else makes it run only some of what is there, such as `-k cart` or `--lf`."""
    exclusions: frozenset[str] = frozenset()
    """Those of the filters that leave out named tests, files or rules, such as `--deselect x`."""
    is_lenient: bool = False
    """It was told to exit 0 whatever it finds, as with `--exit-zero`."""
    rewrites: bool = False
    """It was told to change files, as with `--fix` or `--update-snapshots`."""

    def __post_init__(self) -> None:
        """Each empty set would take 216 bytes, and a long run has many."""
        for name in ("places", "filters", "exclusions"):
            object.__setattr__(self, name, getattr(self, name) or _NONE)


@dataclass(frozen=True, slots=True)
class Report:
    """All that one runner says in an output."""

    runner: str
    kind: CheckKind
    result: Literal["passed", "failed", "unknown"]
    """Any sign of failure is `failed`. Only the runner's own closing summary gives `passed`, and
    for tests only if at least one passed. The rest, such as a run of zero tests, is `unknown`."""
    summary: str = ""
    passed: int | None = None
    failed: int | None = None
    """Errors count as failures."""
    skipped: int | None = None
    failing: tuple[str, ...] = ()
    runs: int = field(default=1, compare=False)
    """How many runs the counts add up, as far as the output shows."""
    ran_nothing: bool = False
    """The runner says that it found or ran no test."""
    survives_tail: bool = True
    """A `passed` holds even if any number of lines before these were cut off."""
    survives_head: bool = False
    """A `passed` holds even if any number of lines after these were cut off."""
    survives_grep: bool = False
    """A `passed` holds even if any other lines were dropped, as one line has all of the counts."""
