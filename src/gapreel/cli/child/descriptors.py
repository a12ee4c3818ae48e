"""Questions about file descriptors, asked in ways that Linux and macOS both answer."""

import os
import select
import stat
import sys
from contextlib import suppress


def is_inherited(fd: int) -> bool:
    """False for a standard stream that was closed, even if a socket of ours took its number."""
    try:
        return os.get_inheritable(fd)
    except OSError:
        return False


def is_terminal(fd: int) -> bool:
    return is_inherited(fd) and os.isatty(fd)


def is_pipe(fd: int) -> bool:
    return is_inherited(fd) and stat.S_ISFIFO(os.fstat(fd).st_mode)


def is_readable(fd: int) -> bool:
    # select, here and elsewhere, because poll does not work on macOS terminals.
    return bool(select.select([fd], [], [], 0)[0])


def same_file(one: int, other: int) -> bool:
    if not (is_inherited(one) and is_inherited(other)):
        return False
    with suppress(OSError):
        # /dev/tty is a second name for the controlling terminal, with an inode of its own.
        if sys.platform != "win32" and os.tcgetpgrp(one) == os.tcgetpgrp(other):
            return True
    return os.path.sameopenfile(one, other)


def close_all_but(*kept: int) -> None:
    for fd in map(int, os.listdir("/dev/fd")):  # noqa: PTH208 - pathlib is slow to import
        if fd not in kept:
            with suppress(OSError):
                os.close(fd)
