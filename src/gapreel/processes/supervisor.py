"""`python -m gapreel.processes.supervisor COMMAND…`: run a command, and leave nothing of it behind.

The first line of input is a JSON string, which becomes the command's whole input. The end of
input, which is also what the daemon's death looks like, ends the command and all that it started.
A process group would not do: agents start their shell commands in sessions of their own.
"""

from __future__ import annotations

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import psutil

from gapreel.processes.ending import end_all

GRACE_S = 3.0
_PR_SET_CHILD_SUBREAPER = 36


def supervise(command: list[str]) -> None:
    if sys.platform == "linux":
        # A process whose parent has gone becomes our child, so it can still be found.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    child = subprocess.Popen(command, stdin=subprocess.PIPE)
    _in_background(_reap, child, over)
    _in_background(_listen, child.stdin, over)
    over.wait()
    end_all(lambda: psutil.Process().children(recursive=True), GRACE_S, ask=True)


def _listen(inlet: IO[bytes], over: threading.Event) -> None:
    if (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        # A command that reads nothing must not keep us from noticing the end of our input.
        _in_background(_pour, inlet, json.loads(line).encode(errors="replace"))
        sys.stdin.buffer.read()
    over.set()


def _pour(inlet: IO[bytes], data: bytes) -> None:
    with suppress(OSError), inlet:
        inlet.write(data)


def _reap(child: subprocess.Popen[bytes], over: threading.Event) -> None:
    if sys.platform == "win32":
        child.wait()
    else:
        with suppress(ChildProcessError):
            while True:
                if os.wait()[0] == child.pid:
                    over.set()
    over.set()


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


if __name__ == "__main__":
    supervise(sys.argv[1:])
    os._exit(0)  # A thread that still reads our input would make an ordinary exit abort.
