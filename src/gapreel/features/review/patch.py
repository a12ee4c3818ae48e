"""A review's changes as one patch, in the form that `git apply` reads."""

from __future__ import annotations

import re

from gapreel_sdk.results import ChangedFile, Changes
from gapreel_sdk.review_wording import WITHHELD

_UNUSUAL = re.compile(r'[\x00-\x1f\x7f-\x9f"\\]')


def patch_of(changes: Changes) -> str:
    """What is left out is named above the first file, where git reads nothing."""
    notes = [*changes.notices, *["This patch may not apply."] * (changes.basis == "tools")]
    diffs = []
    for file in changes.files:
        needs_hunks = file.added or file.removed or file.status == "modified"
        if file.withheld or (not file.patch and (needs_hunks or changes.basis == "tools")):
            why = WITHHELD.get(file.withheld or "", "no lines were recorded")
            notes.append(f"Left out: {_name('', file.path)} ({why})")
        else:
            diffs.append(_diff(file))
    return "".join([*(f"# {' '.join(note.split())}\n" for note in notes), *diffs])


def _diff(file: ChangedFile) -> str:
    old = file.old_path or file.path
    before, after = _name("a/", old), _name("b/", file.path)
    lines = [f"diff --git {before} {after}"]
    # Modes are not recorded, and git needs one here.
    if file.status == "added":
        lines, before = [*lines, "new file mode 100644"], "/dev/null"
    elif file.status == "deleted":
        lines, after = [*lines, "deleted file mode 100644"], "/dev/null"
    elif old != file.path:
        lines += [f"rename from {_name('', old)}", f"rename to {_name('', file.path)}"]
    if file.patch:
        lines += [f"--- {_ended(before)}", f"+++ {_ended(after)}", file.patch.removesuffix("\n")]
    return "".join(f"{line}\n" for line in lines)


def _name(side: str, path: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return "".join(f"\\{byte:03o}" for byte in found[0].encode())

    return f'"{side}{_UNUSUAL.sub(escaped, path)}"' if _UNUSUAL.search(path) else side + path


def _ended(name: str) -> str:
    """Without a tab, what follows a space could be taken for a date."""
    return name + "\t" * (" " in name)
