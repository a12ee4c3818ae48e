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
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import psutil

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
    _end_descendants()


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


def _end_descendants() -> None:
    """Ask, then insist. The tree is read afresh each time, since it may still be growing."""
    began = time.monotonic()
    known: set[psutil.Process] = set()
    while (waited_s := time.monotonic() - began) < 2 * GRACE_S:
        fresh = set(psutil.Process().children(recursive=True)) - known
        known = {process for process in known | fresh if process.is_running()}
        if not known:
            return
        for process in known:
            with suppress(psutil.Error):
                if waited_s > GRACE_S:
                    process.kill()
                elif process in fresh:
                    process.terminate()
        time.sleep(0.05)


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


if __name__ == "__main__":
    supervise(sys.argv[1:])
    os._exit(0)  # A thread that still reads our input would make an ordinary exit abort.
