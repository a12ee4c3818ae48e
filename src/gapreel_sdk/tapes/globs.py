"""The globs of `files_changed`, which are matched from the top of the repository."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

_MISTAKES = {
    r"\A\Z": "a glob is empty",
    r"\A[/~]|\A[A-Za-z]:|(?:\A|/)\.\.(?:/|\Z)": "a glob starts at the top of the repository and "
    "stays inside it, as src/** does",
    r"\\": "a glob's folders are separated by /",
    r"\A!": "a glob cannot begin with !, so list the files that may change",
    r"[{}]|,": "a glob has no braces or commas, so give each choice as a glob of its own",
    r"\A['\"“‘]|['\"”’]\Z": "a glob has no quotes around it",
    r"\[[^\]/]*(?:/|\Z)": "a glob has a [ that is not closed",
    r"[^/]\*\*|\*\*[^/]": "** stands alone between slashes, as in src/**/*.js",
}


def checked_glob(text: str) -> str:
    """One that would silently mean something else than it seems to is refused."""
    glob = text.strip()
    for sign, why in _MISTAKES.items():
        if re.search(sign, glob):
            raise ValueError(why)
    return "/".join(part for part in glob.split("/") if part not in ("", ".")) or "**"


def matches(glob: str, path: str) -> bool:
    """A glob that matches a folder matches all that is in it."""
    names = path.split("/")
    if names[0] == "..":
        return False
    reached = {0}
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # Some frameworks have folders with names such as [id].
            ahead = (at for at in reached if at < len(names))
            reached = {at + 1 for at in ahead if names[at] == part or fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True
