"""Commands that failed, each with what worked in its place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from gapreel.features.skills.destructive import destructive
from gapreel.features.skills.habits import of_line
from gapreel.features.skills.steps import CHECKING_ROLES, Step, working
from gapreel.features.skills.wording import code

_CAUSES = (r"Error: \w", r"(?i)error\b.*\w \w", r"(?i)fail|not? |missing|refus|denied|must")
_DID_NOT_START = re.compile(r"(?i)not f[io]u?nd|missing script|no (such|module|rule)|unrecogni")


def dead_ends(steps: Sequence[Step]) -> Iterator[tuple[Step, str]]:
    """A failure that an edit mended was the task's own, and teaches nothing about the project."""
    works = working(steps)
    for at, step in enumerate(steps):
        if not step.failed or step.kind != "shell" or any(destructive(step.subject)):
            continue
        nearby = takewhile(lambda e: e.role != "change", steps[at + 1 : at + 9])
        later = [e for e in nearby if works.get(e.subject, 0) > at and e.kind == "shell"]
        lines = [line.strip() for line in step.output.splitlines() if 0 < len(line.strip()) < 200]
        causes = (x for rule in _CAUSES for x in lines if re.search(rule, x))
        told = replace(step, output=next(causes, "".join(lines[-1:])))
        if works.get(step.subject, 0) > at:
            again = next((n for n, e in enumerate(later) if e.subject == step.subject), 0)
            remedies = [e for e in later[:again] if e.role in ("", "set up", "build", "serve")]
            yield from ((told, f"It got further after {code(e.subject)}") for e in remedies[-1:])
        elif other := next((each for each in later if _stands_in(each, told)), None):
            yield told, f"What worked instead: {code(other.subject)}"


def _stands_in(other: Step, failed: Step) -> bool:
    """Where tests failed, running others is no remedy, but another folder or setting is."""
    ours, theirs = failed.subject.split(), other.subject.split()
    is_same = of_line(failed.subject) == of_line(other.subject) and ours[0] != theirs[0]
    if failed.role in CHECKING_ROLES and not _DID_NOT_START.search(failed.output):
        return is_same
    is_alike = bool(failed.role) or 3 * len({*ours} & {*theirs}) >= len({*ours, *theirs})
    return is_same or (other.role == failed.role and is_alike)
