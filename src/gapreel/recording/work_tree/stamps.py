"""What the file system says of many files. It is also a program, and so imports next to nothing.

A thread gives up the interpreter's lock at each `lstat`, and beside a busy thread it waits 5 ms
to get it back. For a large tree that is minutes, so a process of its own does the asking.
"""

import os
import stat
import struct
import sys

STAMP = struct.Struct("=qqqQI")
"""A file's ctime and mtime in nanoseconds, its size, its inode and its mode."""
ABSENT = bytes(STAMP.size)


def stamp_of(path: bytes) -> bytes:
    """A folder, a pipe or a device is no file."""
    try:
        facts = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return STAMP.pack(0, 0, 0, 0, stat.S_IFREG)
    if not (stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode)):
        return ABSENT
    mtime_ns = min(max(facts.st_mtime_ns, 0), 2**63 - 1)
    return STAMP.pack(
        changed_ns(facts), mtime_ns, facts.st_size, facts.st_ino % 2**64, facts.st_mode
    )


def changed_ns(facts: os.stat_result) -> int:
    """No program can set a ctime back. On Windows it is only the time of the file's making."""
    if sys.platform == "win32":
        return max(facts.st_ctime_ns, facts.st_mtime_ns)
    return facts.st_ctime_ns


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    sys.stdout.buffer.write(b"".join(map(stamp_of, sys.stdin.buffer.read().split(b"\0"))))
