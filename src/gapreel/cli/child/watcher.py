"""What the caller is told while its command runs."""

import os
from contextlib import suppress
from typing import Literal, Protocol

Stream = Literal["stdout", "stderr"]


class Watcher(Protocol):
    def output(self, stream: Stream, data: bytes) -> None:
        """Called from any thread, and must not block. Merged output is "stdout"."""

    def resized(self, columns: int, rows: int) -> None:
        """The command's pty has a new size."""


class Display(Protocol):
    """Changes what a terminal on standard output shows. The watcher still gets every byte."""

    def shown(self, data: bytes) -> bytes:
        """What to show now. No `data` means that the output has paused, or is yet to begin."""

    def rest(self) -> bytes:
        """What is left to show once the output has ended."""


def complain(watcher: Watcher, message: str) -> None:
    """To the recording, and to standard error unless something of ours has taken its number."""
    line = os.fsencode(f"gapreel: {message}\n")
    with suppress(Exception):
        watcher.output("stderr", line)
    with suppress(OSError):
        if os.name == "nt" or os.get_inheritable(2):
            os.write(2, line)
