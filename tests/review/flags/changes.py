"""Changed files and checks, as the review hands them to the flags."""

import difflib
import re
import subprocess
from pathlib import Path

from gapreel.review import flags
from gapreel_sdk import results as r


def check(result="passed", kind="test", command="pytest", **fields):
    fields.setdefault("current", result == "passed")
    return r.Check(
        action_id="evt-001", command=command, kind=kind, result=result, run_by="agent", **fields
    )


def mended(*failing, command="pytest"):
    return [check("failed", command=command, failing=list(failing)), check(command=command)]


def changed(path, patch, status="modified", **fields):
    signs = [line[:1] for line in (patch or "").splitlines()]
    counts = {"added": signs.count("+"), "removed": signs.count("-")}
    return r.ChangedFile(path=path, status=status, patch=patch, **counts | fields)


def from_git(folder: Path, path, before, after):
    (folder / "a").write_text(before or "")
    (folder / "b").write_text(after or "")
    command = ["git", "diff", "--no-index", "--no-color", "--no-ext-diff", "a", "b"]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return changed(path, output[output.index("@@") :], _status(before, after))


def from_tools(folder: Path, path, before, after):
    """With bare headers and one line of context."""
    lines = difflib.unified_diff(
        (before or "").splitlines(), (after or "").splitlines(), n=1, lineterm=""
    )
    patch = "\n".join(re.sub(r"^@@.*", "@@", line) for line in list(lines)[2:])
    return changed(path, patch, _status(before, after))


def edit(text, old, new):
    assert old in text
    return text, text.replace(old, new, 1)


def kinds(files, checks):
    return {flag.kind for _, flag in flags.of_changes(files, checks)}


def _status(before, after):
    return "added" if before is None else "deleted" if after is None else "modified"
