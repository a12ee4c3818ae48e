"""Reading and replacing a file that belongs to the user."""

from __future__ import annotations

import errno
import os
import stat
from pathlib import Path

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import write_atomically

BOM = "\ufeff"


def unusable(path: Path, why: str) -> GapreelError:
    return GapreelError(
        "setup_refused", f"{path} {why}.", "Correct the file and try again; it was left as it is."
    )


def read_bytes(path: Path) -> bytes:
    """A file that is not there reads as empty."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise unusable(path, "is not a regular file")
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def read(path: Path) -> str:
    """The text with its own line ends."""
    try:
        return read_bytes(path).decode("utf-8")
    except UnicodeDecodeError as error:
        raise unusable(path, f"is not UTF-8 text (byte {error.start})") from None


def refuse_if_read_only(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise unusable(path, "is read-only")


def write(path: Path, text: str, *, mode: int = 0o666, encoding: str = "utf-8") -> None:
    """Replace the file, or what its symlink points to, keeping its mode, owner and other names.

    `mode` is for a file that is not there yet.
    """
    target = path.resolve()
    like = target.stat() if target.exists() else None
    if like:
        refuse_if_read_only(path)
    if not like or like.st_nlink == 1:
        try:
            return replace(target, text, like=like, mode=mode, encoding=encoding)
        except OSError as error:
            # It is mounted by itself, as in a container, or its folder or owner is not the user's.
            if not like or error.errno not in (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS):
                raise
    _overwrite(target, text.encode(encoding, "surrogateescape"))
    return None


def _overwrite(path: Path, content: bytes) -> None:
    """In place. The file grows first, so that a full disk fails before any old byte is lost."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def replace(
    path: Path,
    text: str,
    *,
    like: os.stat_result | None = None,
    mode: int = 0o666,
    encoding: str = "utf-8",
) -> None:
    """Put a file at exactly this name in one step. The umask applies to `mode`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(encoding, "surrogateescape"), mode=mode, like=like)
