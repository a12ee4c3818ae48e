"""Steps that succeeded and still led nowhere."""

from __future__ import annotations

import re

from gapreel.features.skills.steps import Step, checks, commands, only_looks

_NOTHING_FOUND = re.compile(r"No (files|matches) found")
_CHANGES = ("write", "edit", "delete")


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


def _undoes(step: Step, earlier: Step) -> bool:
    before, after = earlier.details, step.details
    return "old" in before and (before["old"], before.get("new")) == (
        after.get("new"),
        after.get("old"),
    )


def _restored(step: Step) -> list[str]:
    """The files that it takes back from git, if that is all it does."""
    match [each.call.texts for each in commands(step.subject)] if step.kind == "shell" else []:
        case [["git", "checkout" | "restore", *paths]]:
            return [path.removeprefix("./") for path in paths if path != "--"]
    return []
