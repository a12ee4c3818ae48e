"""A step of a skill, and whether it only looks or checks."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from gapreel import shell
from gapreel.timeline.events import ToolKind

Kind = ToolKind | Literal["tool", "note"]
"""A call that has no instruction of its own is a `tool`, and what was only told is a `note`."""
LOOKING_KINDS = ("read", "search", "fetch")

_CHECKS = re.compile(
    r"(pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|mypy|pyright|tsc|eslint"
    r"|test|\[|cmp|ruff check|playwright test|node --test|grep -q\w*"
    r"|(npm|pnpm|yarn|bun|deno|cargo|go|make|just|mvn|gradlew?|dotnet|mix|swift|rake)( run)?"
    r" (test|check|lint|verify|vet|clippy|typecheck)[\w:-]*"
    r"|((ba)?sh |python[\d.]* |node )?(\S*[/_-])?(tests?|check|verify)([_.-]\S*)?)( |$)"
)


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    """Of its event. One patch of several files is several steps with one id."""
    kind: Kind
    subject: str
    """The command, the path, the pattern, the address or the tool's name; else the label."""
    details: Mapping[str, str] = field(default_factory=dict)
    """As far as they were recorded: a write's `content`, an edit's `old` and `new` or its
    `patch`, a tool's `arguments`, a browser step's `url`, `value` or `text`."""
    why: str = ""
    """What the agent said that it was for."""
    output: str = ""
    verifies: bool = False
    """The user gave it to `run --verify`."""

    def map(self, change: Callable[[str], str]) -> Step:
        """The step with each of its texts changed, such as a value for its placeholder."""
        details = {name: change(text) for name, text in self.details.items()}
        subject, why, output = change(self.subject), change(self.why), change(self.output)
        return Step(self.id, self.kind, subject, details, why, output)


def commands(line: str) -> list[shell.Command]:
    """Its simple commands. A script that one of them runs is part of that command."""
    return [
        each for each in shell.parse(line).commands(scripts=False) if each.calls or each.assignments
    ]


def only_looks(step: Step) -> bool:
    if step.kind != "shell":
        return step.kind in LOOKING_KINDS
    line = shell.parse(step.subject)
    return line.is_whole and all(map(shell.only_looks, line.commands()))


def checks(step: Step) -> bool:
    """Whether it tests the work, and does nothing else."""
    if step.verifies:
        return True
    found = commands(step.subject) if step.kind == "shell" else []
    others = [each for each in found if not _CHECKS.match(" ".join(each.call.texts))]
    return len(others) < len(found) and all(map(shell.only_looks, others))
