"""Whose settings an installer works on."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gapreel.harnesses.base.harness import Harness
from gapreel_sdk.errors import GapreelError


@dataclass(frozen=True, eq=False)
class User:
    """Everything is found from here, since the daemon's own environment is not its caller's."""

    environment: Mapping[str, str]
    project: Path
    """An absolute path."""
    system_bin: Path = Path("/usr/local/bin")

    @property
    def home(self) -> Path:
        home = Path(self.environment.get("HOME") or self.environment.get("USERPROFILE", ""))
        if not home.is_absolute():
            raise GapreelError(
                "invalid_request",
                "HOME is not an absolute path, so the clients' settings cannot be found.",
                "Set HOME to your home folder.",
            )
        return home

    @property
    def search_path(self) -> list[Path]:
        """PATH without its relative entries, which a project could fill."""
        folders = map(Path, self.environment.get("PATH", "").split(os.pathsep))
        return [folder for folder in folders if folder.is_absolute()]

    def program(self, name: str) -> Path | None:
        """By its path, or on PATH, or where installers put one that a daemon's PATH may lack."""
        folders = self.search_path
        with suppress(GapreelError):  # A service may have no HOME.
            folders.append(self.home / ".local" / "bin")
        if Path(name).name != name:
            name = str(self.project / (self.home / name[2:] if name[:2] == "~/" else name))
        found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
        return Path(found) if found else None

    def folder(self, variable: str, in_home: str) -> Path:
        chosen = self.environment.get(variable)
        return self.project / chosen if chosen else self.home / in_home

    def folder_of(self, harness: Harness) -> Path:
        folder = self.folder(harness.folder_variable, harness.folder)
        is_moved = self.environment.get(harness.folder_variable)
        return folder / harness.below_variable if is_moved else folder
