"""Writing a file so that it is there whole or not at all.

It is written under a partial name, which says by which process, and then renamed. If that process
is killed, the next one to write in the same folder removes what it left.
"""

from __future__ import annotations

import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"\.gapreel-(\d{1,9})(?:-[0-9a-f]{8})?\.partial")
_SLACK_S = 2
"""A process's start is known only to about a second."""
_own_partials: set[str] = set()


def write_private(path: Path, text: str) -> None:
    """Replace a file, or what its symlink points to, with one that only its owner can read."""
    write_atomically(path.resolve(), text.encode(), mode=0o600)


def write_atomically(
    path: Path, content: bytes, *, mode: int = 0o666, like: os.stat_result | None = None
) -> None:
    """Put a file at exactly this name, and wait for the disk. The umask applies to `mode`.

    With `like`, the facts of the file that is there, it keeps that one's owner and permissions.
    """
    with replacing(path) as partial:
        # Settings can hold keys, so it is never more readable than the file that it replaces.
        partial.touch(0o600 if like else mode, exist_ok=False)
        with partial.open("wb") as file:
            if like:
                made = partial.stat()
                owner = like.st_uid, like.st_gid
                if sys.platform != "win32" and (made.st_uid, made.st_gid) != owner:
                    os.chown(partial, *owner)
                with suppress(OSError):
                    shutil.copystat(path, partial)  # For Linux's access lists and other attributes.
                    os.utime(partial)
                partial.chmod(stat.S_IMODE(like.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write under, which becomes `path` unless the block raises."""
    with partial_in(path.parent) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def partial_in(folder: Path) -> Iterator[Path]:
    """A new name for a file or a folder. Whatever is still under it at the end is removed."""
    clear_abandoned(folder)
    name = f".gapreel-{os.getpid()}-{os.urandom(4).hex()}.partial"
    _own_partials.add(name)
    try:
        yield folder / name
    finally:
        remove(folder / name)
        _own_partials.discard(name)


def clear_abandoned(folder: Path) -> None:
    """Remove the partial files whose writer was killed."""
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
    if pid == os.getpid():
        return path.name in _own_partials
    import psutil

    try:
        writer = psutil.Process(pid)
        # One that began after the file was last written has only inherited the id.
        is_older = writer.create_time() <= path.lstat().st_ctime + _SLACK_S
        return is_older and writer.status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
