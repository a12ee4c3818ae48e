"""What changed: by Gapreel's looks at the work tree, or else by the agent's own calls."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from gapreel.review import hunks
from gapreel.review.facts import Deed, Facts, Look
from gapreel.review.flow import is_inside, joined
from gapreel.review.writes import Write
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk import results as r

GONE = "gone"
"""The status of a file that the agent made and removed again."""
_LONGEST_PATCH = 64_000
_SCRATCH = re.compile(
    r"/(?:tmp|var/tmp|var/folders|dev)/|\$"
    r"|.*/\.(?:claude|codex|copilot|gemini|local|cache)/(?!worktrees/)"
)
_LEFTOVER = re.compile(
    r"(?:^|/)(?:__pycache__|node_modules|\.venv|\.\w+_cache|\.git|nohup\.out)(?:/|$)"
    r"|\.(?:log|pid|pyc|bak|orig|tmp)$"
)


def is_work(path: str, cwd: str) -> bool:
    """Not a scratch file outside the project, nor what running it leaves behind."""
    if cwd and is_inside(path, cwd):
        return not _LEFTOVER.search(path[len(cwd) :])
    return not (_SCRATCH.match(path) or _LEFTOVER.search(path))


def from_git(journal: BinaryIO, looks: Sequence[Look], *, of_turn: bool) -> r.Changes:
    files = []
    for path, offset in sorted({p: at for look in looks for p, at in look.differed}.items()):
        if isinstance(line := read_line_at(journal, offset), e.FileDiffered):
            found = line.in_turn if of_turn and line.changed_before_turn else line.since_start
            files += [r.ChangedFile(path=path, **dict(found))] if found else []
    notices = []
    if left_out := next((look.seen.left_out for look in looks[::-1] if look.seen.has_diff), 0):
        notices.append(f"{left_out:,} more files changed, and are not listed.")
    if any(file.withheld == "too_large" for file in files):
        notices.append("The diff is very large, so some of it is left out.")
    return r.Changes(basis="git", files=files, notices=notices)


def from_tools(
    journal: BinaryIO, facts: Facts, deeds: Sequence[Deed], root: str, unless: Sequence[str] = ()
) -> dict[str, r.ChangedFile]:
    """By absolute path, scratch files too. `unless` are the paths that need no reading."""
    files: dict[str, r.ChangedFile] = {}
    known = set(unless)
    for deed in deeds:
        written = [w for w in deed.effects if isinstance(w, Write) and w.path]
        if deed.was_refused or all(write.path in known for write in written):
            continue
        for path, status, patch in _told(journal, facts, deed, written):
            if path in known:
                continue
            if not (file := files.get(path)):
                name = path.removeprefix(f"{root.rstrip('/')}/") if root else path
                file = files[path] = r.ChangedFile(path=name, status=status, added=0, removed=0)
            elif status == "deleted" and file.status == "added":
                file.status = GONE
                continue
            elif file.status == GONE:
                file.status = "added"
            elif "deleted" in (status, file.status):
                file.status = "deleted" if status == "deleted" else "modified"
            if hunks.holds_secrets(path):
                file.withheld = "secrets"
            else:
                _add(file, patch)
        for write in written:
            old, new = files.get(write.moved_from or ""), files.get(write.path or "")
            if old and new and old.status == "deleted" and not old.patch:
                new.status, new.old_path, old.status = "renamed", old.path, GONE
    return files


def _add(file: r.ChangedFile, patch: str) -> None:
    file.added += patch.count("\n+")
    file.removed += patch.count("\n-")
    if len(file.patch or "") + len(patch) > _LONGEST_PATCH:
        file.withheld = "too_large"
    elif file.withheld != "too_large":
        file.patch, file.withheld = (file.patch or "") + patch or None, None


def _told(
    journal: BinaryIO, facts: Facts, deed: Deed, written: list[Write]
) -> Iterator[tuple[str, str, str]]:
    """Each file's path, status and hunks."""
    began = read_line_at(journal, deed.offset) if deed.is_edit else None
    if not isinstance(began, e.ActionBegan):
        for write in written:
            status = "deleted" if write.removes else "modified"
            yield write.path or "", status, hunks.between("", write.text or "")
        return
    for change in ToolCall.of_action(began).changes:
        path = joined(deed.folder, change.path)
        offset = facts.edits.get((deed.id, path))
        seen = read_line_at(journal, offset) if offset else None
        is_new = change.kind == "write" and deed.made_file
        status = "deleted" if change.kind == "delete" else "added" if is_new else "modified"
        if isinstance(seen, e.EditSeen):
            yield path, "modified" if is_new and "\n-" in seen.patch else status, seen.patch
        elif change.path:
            yield path, status, hunks.hunk(change)
