"""Whether a place is in a folder that `capture.deny_cwd_prefixes` names."""

from __future__ import annotations

import os
import sys
import unicodedata
from pathlib import Path, PureWindowsPath


def may_be_inside(cwd: str, folder: str) -> bool:
    """By whole components, with symlinks followed or not. A relative folder starts at `~`."""
    if os.name != "nt" and PureWindowsPath(cwd).is_absolute() and not cwd.startswith("/"):
        return PureWindowsPath(cwd).is_relative_to(folder)  # A transcript from Windows.
    try:
        places = _spellings(Path(cwd))
        roots = _spellings(Path.home() / Path(folder).expanduser())
    except (ValueError, RuntimeError, OSError):
        return True
    inside = any(place.is_relative_to(root) for place in places for root in roots)
    return inside or not Path(cwd).is_absolute()


def _spellings(path: Path) -> set[Path]:
    found = {os.path.normpath(path), os.path.realpath(path)}
    if sys.platform == "darwin":
        # A Mac's disk takes any case and either form of an accent, and realpath keeps them.
        found = {unicodedata.normalize("NFD", each).casefold() for each in found}
    return set(map(Path, found))
