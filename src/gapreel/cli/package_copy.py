"""Putting a copy of a package where the user asked, and harming nothing that is there."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import clear_abandoned, partial_in
from gapreel_sdk.hashes import compare

_FILE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".mp4", ".gif", ".html")


def prepare_folder(path: Path) -> Path:
    """A new folder, an empty one, or one that holds an unaltered package and nothing else."""
    path = path.expanduser().absolute()
    if path.suffix.lower() in _FILE_SUFFIXES and not path.is_dir():
        raise GapreelError(
            "invalid_request",
            f"A package is a folder, and {path.name} is a name for a file.",
            f"Give -o a name such as {path.stem}, and zip that folder if you need one file.",
        )
    clear_abandoned(path)
    if os.path.lexists(path) and not (path.is_dir() and _is_replaceable(path)):
        raise GapreelError(
            "invalid_request",
            f"{path} {'holds files that no export put there' if path.is_dir() else 'is a file'}.",
            "Give -o a new or an empty folder.",
        )
    return writable(path)


def writable(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise GapreelError("storage_failed", f"{path} cannot be written.", "Give -o another place.")
    return path


def copy_package(package: Path, destination: Path) -> None:
    """The folder itself stays, since it may be a mount or somebody's working directory."""
    # Again, because an export can take minutes.
    prepare_folder(destination).mkdir(exist_ok=True)
    earlier = list(destination.iterdir())
    with partial_in(destination) as partial:
        shutil.copytree(package, partial, copy_function=shutil.copyfile)
        for path in earlier:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        for path in list(partial.iterdir()):
            path.rename(destination / path.name)


def _is_replaceable(folder: Path) -> bool:
    if not any(folder.iterdir()):
        return True
    try:
        found = compare(folder)
    except (GapreelError, OSError):
        return False
    return not (found.added or found.changed)
