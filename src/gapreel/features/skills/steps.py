"""A step of a skill, and the part that it plays in the work."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from gapreel import shell
from gapreel.timeline.events import ToolKind

Kind = ToolKind | Literal["tool", "note"]
"""A call that has no instruction of its own is a `tool`, and what was only told is a `note`."""
LOOKING_KINDS = ("read", "search", "fetch")
CHANGING_KINDS = ("write", "edit", "delete")
CHECKING_ROLES = ("test", "types", "lint", "build")
"""The review's kinds of check. The other roles are those of `_ROLES`, and `look`."""

_ROLES = {
    "set up": r"^\S+ (\S+ )?(install|ci|sync|venv|download)\b|^\S+ (run )?(\S*[:/])?(seed|setup)\b",
    "serve": r"^\S+ (.* )?(up|run) (.* )?(-d|--detach)\b| &$",
    "stop": r"^(p?kill(all)?|fuser)\b|^\S+ (\S+ )?(stop|down)\b",
    "ask": r"^(curl|wget|nc|https?|wait-on)\b.*(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1])",
}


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
    role: str = ""
    failed: bool = False
    proof: str = ""
    """What the review says of it, if it is a check that passed."""

    def map(self, change: Callable[[str], str]) -> Step:
        """The step with each of its texts changed, such as a value for its placeholder."""
        texts = {name: change(text) for name, text in self.details.items()}
        subject, why, output = change(self.subject), change(self.why), change(self.output)
        return replace(self, subject=subject, details=texts, why=why, output=output)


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


def working(steps: Sequence[Step]) -> dict[str, int]:
    """Where each line last worked, by itself or as the start of a longer one."""
    found = ((at, step.subject.split(" && ")) for at, step in enumerate(steps) if not step.failed)
    return {" && ".join(parts[:n]): at for at, parts in found for n in (1, 2, len(parts))}


def role_of(line: str) -> str:
    """Of a line in which the review finds no check."""
    found = [
        " ".join(each.call.texts)[:300] + " &" * (pipeline.joint == "&")
        for pipeline in shell.parse(line).pipelines()
        for each in pipeline.commands
    ]
    roles = [role for role, rule in _ROLES.items() if any(re.search(rule, x) for x in found)]
    return "serve" if "serve" in roles and len(found) > 1 else next(iter(roles), "")
