"""Gapreel's own files, as they were when this process began."""

from __future__ import annotations

import os
import sys
import zlib

import gapreel
import gapreel_sdk
from gapreel_sdk.version import __version__

_NOT_OURS = ("__pycache__", "node_modules")


class _Install:
    """The daemon imports and serves its files as it needs them, so it would mix two releases."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[int, int] | None] = {}
        self._files: dict[str, tuple[int, int] | None] = {}
        self._has_changed = False
        for package in (gapreel, gapreel_sdk):
            for folder, inner, names in os.walk(package.__path__[0]):
                inner[:] = [name for name in inner if name not in _NOT_OURS]
                self._folders[folder] = _stamp(folder)
                paths = (folder + os.sep + name for name in names if not name.startswith("."))
                self._files |= {path: _stamp(path) for path in paths}
        code = (was for path, was in self._files.items() if path.endswith(".py"))
        sizes = sorted(was[0] for was in code if was)
        self.edition = zlib.crc32(f"{__version__} {sizes}".encode()) >> 1
        """Two installs from git may have one version, and yet judge a run differently. It goes by
        the files' sizes, which are at hand, and the same wherever the same code is installed."""
        self._files[sys.executable] = _stamp(sys.executable)

    def has_changed(self, *, thorough: bool) -> bool:
        """Installers and git replace files, which shows in their folders, a tenth as many.

        A folder also changes when Python first caches a module, so the files have the last word.
        """
        if not self._has_changed:
            folders = {folder: _stamp(folder) for folder in self._folders}
            if thorough or folders != self._folders:
                self._folders = folders
                self._has_changed = any(_stamp(path) != was for path, was in self._files.items())
        return self._has_changed


def _stamp(path: str) -> tuple[int, int] | None:
    """Not the time of change, which moves when uv links the same file into another install."""
    try:
        facts = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns


INSTALLED = _Install()
