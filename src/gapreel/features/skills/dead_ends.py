"""Steps that succeeded and still led nowhere, and which commands only look or check."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gapreel.features.skills import shell

if TYPE_CHECKING:
    from gapreel.features.skills.steps import Step

_LOOKS = re.compile(
    r"(ls|cat|head|tail|wc|grep|rg|pwd|which|tree|stat|file|nl|diff|cd|find|sed -n"
    r"|git (status|diff|log|show))( |$)"
)
_CHECKS = re.compile(
    r"(pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|mypy|pyright|tsc|eslint"
    r"|test|\[|cmp|ruff check|playwright test|node --test|grep -q\w*"
    r"|(npm|pnpm|yarn|bun|deno|cargo|go|make|just|mvn|gradlew?|dotnet|mix|swift|rake)( run)?"
    r" (test|check|lint|verify|vet|clippy|typecheck)[\w:-]*"
    r"|((ba)?sh |python[\d.]* |node )?(\S*[/_-])?(tests?|check|verify)([_.-]\S*)?)( |$)"
)
_ACTS = re.compile(r">(?!&|\s*/dev/null)| -(delete|exec)")
_NOTHING_FOUND = re.compile(r"No (files|matches) found")
_CHANGES = ("write", "edit", "delete")


def only_looks(step: Step) -> bool:
    if step.kind != "shell":
        return step.kind in ("read", "search", "fetch")
    return not _ACTS.search(step.subject) and all(map(_LOOKS.match, _calls(step)))


def checks(step: Step) -> bool:
    """Whether it tests the work, and does nothing else."""
    calls = _calls(step) if step.kind == "shell" else []
    return any(map(_CHECKS.match, calls)) and all(
        _CHECKS.match(call) or _LOOKS.match(call) for call in calls
    )


def without_dead_ends(steps: list[Step]) -> list[Step]:
    kept: dict[int, Step] = {}
    unused: dict[str, list[int]] = {}
    """By path, the changes that no command has had the chance to depend on."""
    seen: dict[tuple[str, str], int] = {}
    """The looks and checks since then."""
    for index, step in enumerate(steps):
        same = (step.kind, step.subject)
        if step.kind in _CHANGES:
            earlier = unused.setdefault(step.subject, [])
            if earlier and _undoes(step, kept[earlier[-1]]):
                del kept[earlier.pop()]
                continue
            was_new = bool(earlier) and kept[earlier[0]].kind == "write"
            if step.kind == "delete" or "content" in step.details:
                while earlier:
                    del kept[earlier.pop()]
            if step.kind == "delete" and was_new:
                continue
            earlier.append(index)
        elif (step.kind == "search" and _NOTHING_FOUND.match(step.output)) or (
            step.kind == "read" and same in seen
        ):
            continue
        elif only_looks(step) or checks(step):
            if same in seen:
                del kept[seen[same]]
            seen[same] = index
        elif (paths := _restored(step)) and all(unused.get(path) for path in paths):
            for path in paths:
                for undone in unused.pop(path, []):
                    del kept[undone]
            continue
        else:
            unused.clear()
            seen.clear()
        kept[index] = step
    return list(kept.values())


def _calls(step: Step) -> list[str]:
    return [" ".join(command.call) for command in shell.commands(step.subject)]


def _undoes(step: Step, earlier: Step) -> bool:
    before, after = earlier.details, step.details
    return "old" in before and (before["old"], before.get("new")) == (
        after.get("new"),
        after.get("old"),
    )


def _restored(step: Step) -> list[str]:
    """The files that it takes back from git, if that is all it does."""
    match (
        [command.call for command in shell.commands(step.subject)] if step.kind == "shell" else []
    ):
        case [["git", "checkout" | "restore", *paths]]:
            return [path.removeprefix("./") for path in paths if path != "--"]
    return []
