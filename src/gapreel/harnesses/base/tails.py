"""Reading the end of a file that an agent writes, while the agent waits."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from gapreel.timeline.json_node import Node

_MOST_OUTPUT = 1 << 20


def file_tail(path: str, most: int, start: int | None = None) -> bytes:
    """Its last bytes, or those from `start`.

    Empty unless it is a regular file: a pipe or a device could hold the thread for ever.
    """

    def without_waiting(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))

    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            with open(path, "rb", opener=without_waiting) as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - most) if start is None else start)
                return file.read(most)
    return b""


def lines_with(
    lines: Iterable[bytes], clues: Sequence[bytes], within: int | None = None
) -> Iterator[Node]:
    """Only those that hold a clue, `within` so many bytes of their start, are parsed."""
    return (Node.parse(line) for line in lines if any(clue in line[:within] for clue in clues))


def saved_output(beginning: str, path: str) -> str:
    """A command's long output, of which the agent tells only the beginning and saves the whole.

    The end is needed, since a runner sums up there.
    """
    data = file_tail(path, _MOST_OUTPUT)
    text = data.decode(errors="replace")
    if 0 < len(data) < _MOST_OUTPUT:
        return text
    # Half of a secret is no longer recognised, so both cuts fall between lines.
    return "\n".join([beginning.rpartition("\n")[0], "[...]", text.partition("\n")[2]])
