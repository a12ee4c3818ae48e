"""Files and folders that are still being written. Their names say by which process."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

_NAME = re.compile(r"\.gapreel-(\d{1,9})(?:-[0-9a-f]{8})?\.partial")
_SLACK_S = 2
"""A process's start is known only to about a second."""


def partial_in(folder: Path) -> Path:
    """A new name to write under, until what is written is whole and can be renamed."""
    return folder / f".gapreel-{os.getpid()}-{os.urandom(4).hex()}.partial"


def clear_abandoned(folder: Path) -> None:
    """Remove those whose writer was killed. The caller itself must not be writing one there."""
    for name in names_in(folder):
        with suppress(OSError):
            if (found := _NAME.fullmatch(name)) and not _is_writing(int(found[1]), folder / name):
                remove(folder / name)


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def remove(path: Path) -> None:
    """As far as it can be, and following no link."""
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _is_writing(pid: int, path: Path) -> bool:
    import psutil

    try:
        writer = psutil.Process(pid)
        # One that began after the file was last written has only inherited the id.
        is_older = writer.create_time() <= path.lstat().st_ctime + _SLACK_S
        return pid != os.getpid() and is_older and writer.status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
