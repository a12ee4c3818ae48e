"""The tables that describe a runner: the options that it takes and the lines that it prints."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from gapreel.review.runners.model import CheckKind

Meaning = Literal[
    "begins",  # A run has started, so there is no pass until it closes.
    "continues",  # The same, for a line that is printed many times in one run.
    "closes",  # The closing summary.
    "ends",  # It closes a run, but is not worth quoting.
    "confirms",  # A second line that each closing summary needs before it can be believed.
    "sums",  # A further line of the summary.
    "works",  # Tests passed, though the runner does not count them.
    "fails",
    "doubts",  # There is no pass, although nothing has failed.
    "nothing",  # No test or file was found.
    "hollow",  # One of the counted passes is no test.
    "passed",  # This line stands for one test, as do the next two.
    "failed",
    "skipped",
    "tail",  # With this line in sight a pass survives that cut, as with the next two.
    "head",
    "grep",
    "vague",  # Other programs print this too, so it counts only if another line names the runner.
    "common",  # The runner's rivals print this too, so it is theirs if they speak.
]
ANY_CUT: tuple[Meaning, ...] = ("tail", "head", "grep")


class Sign:
    """A kind of line.

    Only lines that contain the cue are tried, which is what makes long outputs quick to read.
    The pattern is for the whole line. Its group `name` is a failing test or a finding, `counts`
    is a list such as `2 failed, 1 passed`, and `of` is what those must add up to.
    """

    def __init__(self, cue: str, pattern: str, *means: Meaning) -> None:
        self.cues = cue.split("|")
        self.means = means
        self._pattern = pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._pattern, re.ASCII)


@dataclass(frozen=True, slots=True)
class Options:
    """Names that are separated by spaces. Those that end in `=` take a value."""

    plain: str = ""
    """These limit nothing. Those without a value need no listing."""
    places: str = ""
    filters: str = ""
    exclusions: str = ""
    lenient: str = ""
    rewrites: str = ""
    no_check: str = ""
    """With one of these, or with one of these words first, it checks nothing."""
    needs: str = ""
    """It is a check only with one of these options or words."""
    operands: Literal["places", "filters", "plain"] = "places"
    joins_letters: bool = True
    """Whether `-xk` is `-x -k`."""


@dataclass(frozen=True, eq=False)
class Runner:
    name: str
    kind: CheckKind
    commands: tuple[str, ...] = ()
    """Each is a program and any words that must follow it."""
    options: Options = Options()
    signs: tuple[Sign, ...] = ()
    rivals: tuple[str, ...] = ()
    closes_often: bool = False
    """One run prints a summary for each package or target."""
    prepare: Callable[[list[str]], list[str] | None] | None = None
    """Rewrites arguments that the options cannot describe. None means that it is not this check."""

    def has(self, meaning: Meaning) -> bool:
        return any(meaning in sign.means for sign in self.signs)
