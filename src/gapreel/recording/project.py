"""A caller's project, which is as far as anyone but the owner may read or write."""

from __future__ import annotations

import os
from pathlib import Path

from gapreel.recording.caller import Caller
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import partial_in, write_atomically


def place(caller: Caller, given: str | Path, *, confined: bool = False) -> Path:
    """Where a path leads, links followed. `confined` holds the owner to the project too."""
    path = Path(caller.cwd or "", given)
    if not path.is_absolute() or "\0" in str(given):
        raise GapreelError("invalid_request", f"{str(given)!r} leads nowhere.", "Give a full path.")
    real, root = Path(os.path.realpath(path)), caller.root
    if (confined or not caller.is_owner) and not (root and real.is_relative_to(root.resolve())):
        raise GapreelError(
            "forbidden", f"{given} lies outside the project.", "Give a path inside it."
        )
    return real


def save(caller: Caller, path: Path, text: str, verb: str, *, overwrite: bool) -> None:
    """Blocks. A file that it replaces keeps its permissions, and a link is never followed."""
    if not os.path.lexists(path):
        return write_new(path, text)
    if overwrite:
        like = None if path.is_symlink() else path.stat()
        return write_atomically(path, text.encode(), like=like)
    # Only the owner is told how to replace it, as nobody else may.
    force = f", or replace it with `gapreel {verb} --force`" * caller.is_owner
    message, step = f"{path} exists already.", f"Choose another name{force}."
    raise GapreelError("invalid_request", message, step, details={"existing_path": str(path)})


def write_new(path: Path, text: str) -> None:
    """Blocks. It appears whole, and never takes the place of another."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial_in(path.parent) as partial:
            write_atomically(partial, text.encode())
            try:
                path.hardlink_to(partial)
            except OSError:  # The name is taken, or this file system has no links.
                path.touch(exist_ok=False)
                partial.replace(path)
    except FileExistsError:
        raise GapreelError(
            "invalid_request", f"{path} exists already.", "Choose another name."
        ) from None
