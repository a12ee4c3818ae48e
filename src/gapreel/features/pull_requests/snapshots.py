"""Comparing the files that a turn saw with those of another turn, or of a commit."""

from __future__ import annotations

import re
from collections.abc import Collection

from gapreel.recording.work_tree.commits import Commits
from gapreel.review import Snapshot, is_prose, is_work
from gapreel.timeline.events import NO_CONTENT, UNKNOWN_CONTENT

# What editors, agents and reports leave lying about is no part of what a check runs.
_LITTER = re.compile(
    r"(?:^|/)(?:\.(?:claude|codex|cursor|gemini|idea|vscode|gapreel)|htmlcov|[^/]*\.egg-info)/"
    r"|^(?:coverage|test-results|playwright-report)/"
    r"|(?:^|/)(?:\.DS_Store|Thumbs\.db|\.mcp\.json|\.coverage|(?:coverage|junit)\.xml)$"
    r"|\.sw[op]$|~$"
)


def differing(
    repository: Commits, one: Snapshot | None, other: Snapshot | None, leftovers: Collection[str]
) -> list[str] | None:
    """The paths whose difference could change a check's result. None if it cannot be told."""
    if not (one and other) or not all(map(repository.find, filter(None, [one[0], other[0]]))):
        return None
    first, second = repository.tree(one.commit), repository.tree(other.commit)
    paths = {*one.files, *other.files, *repository.changed(one.commit, other.commit)}
    paths = {path for path in paths if not is_prose(path)}
    loose = paths & (one.files.keys() | other.files.keys())
    ids = repository.ids_of([tree.get(path) for tree in (first, second) for path in loose])

    def differs(path: str) -> bool:
        if path not in loose:
            return True
        ours = one.files.get(path) or ids[first.get(path)]
        theirs = other.files.get(path) or ids[second.get(path)]
        is_untracked = path not in first and path not in second and NO_CONTENT in (ours, theirs)
        if is_untracked and (path in leftovers or is_litter(path)):
            return False
        return ours != theirs or ours == UNKNOWN_CONTENT

    return sorted(filter(differs, paths))


def is_litter(path: str) -> bool:
    return bool(_LITTER.search(path)) or not is_work(f"/project/{path}", "/project")
