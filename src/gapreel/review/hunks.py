"""An edit step's own hunks, from the words of its call."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import unified_diff

from gapreel.timeline.events import EditSeen
from gapreel.timeline.secrets.provenance import Provenance, of_file
from gapreel.timeline.tool_call import FileChange, ToolCall

_MOST_COMPARED = 400
"""Comparing more lines than these can take a time that grows with their square."""


def holds_secrets(path: str) -> bool:
    """Such a file is listed by name only, even though its values have been scrubbed."""
    return of_file(path) >= Provenance.STORE


def hunks_of(call: ToolCall, seen: Sequence[EditSeen] = ()) -> str | None:
    """Those of several files each follow a `+++ PATH` line. None if the call does not tell."""
    named = len(call.paths) > 1
    found = [(line.path, line.patch) for line in seen]
    found = found or [(change.path, hunk(change)) for change in call.changes]
    found = [(path, text) for path, text in found if not holds_secrets(path)]
    return "".join(f"+++ {path}\n" * named + text for path, text in found if text) or None


def hunk(change: FileChange) -> str:
    if change.patch:
        lines = [line for line in change.patch.splitlines() if not line.startswith("*** ")]
        start = next((n for n, line in enumerate(lines) if line.startswith("@@")), 0)
        lines = lines[start:] if lines and lines[0].startswith(("--- ", "diff ")) else lines
        if not (lines and lines[0].startswith("@@")):
            lines.insert(0, "@@")
        return "\n".join(lines) + "\n"
    return between(change.old or "", change.content or change.new or "")


def between(old: str, new: str) -> str:
    """The place in the file is not known, so the header is a bare `@@`."""
    before, after = old.splitlines(), new.splitlines()
    if min(len(before), len(after)) > 1 and max(len(before), len(after)) <= _MOST_COMPARED:
        whole = len(before) + len(after)
        lines = list(unified_diff(before, after, n=whole, lineterm=""))[3:]
    else:
        lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return "\n".join(["@@", *lines, ""]) if lines else ""
