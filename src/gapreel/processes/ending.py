"""Ending a child process together with those that it started."""

from __future__ import annotations

import os
import signal
import sys
import time
from asyncio.subprocess import Process
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from subprocess import Popen

import psutil


def kill_group(leader: Process | Popen[bytes]) -> None:
    """It must have been started in a session of its own."""
    with suppress(OSError):
        if sys.platform == "win32":
            leader.kill()
        else:
            os.killpg(leader.pid, signal.SIGKILL)


def family_of(leader: int) -> Callable[[], Iterable[psutil.Process]]:
    """For `end_all`. Ask while the leader lives, since Windows has no groups to outlast it."""
    if sys.platform != "win32":
        return partial(in_group, leader)
    children: list[psutil.Process] = []
    with suppress(psutil.Error):
        children = psutil.Process(leader).children(recursive=True)
    return lambda: children


def in_group(group: int) -> Iterable[psutil.Process]:
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no process groups.")
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group:
                yield psutil.Process(pid)


def end_all(find: Callable[[], Iterable[psutil.Process]], grace_s: float, *, ask: bool) -> None:
    """Blocks until they are gone, and kills those that outlast the grace.

    With `ask`, each is first told to end. They are looked for afresh, since more may be starting.
    """
    began = time.monotonic()
    known: set[psutil.Process] = set()
    while (waited_s := time.monotonic() - began) < 2 * grace_s:
        fresh = set(find()) - known
        known = set(filter(_is_running, known | fresh))
        if not known:
            return
        for process in known:
            with suppress(psutil.Error):
                if waited_s > grace_s:
                    process.kill()
                elif ask and process in fresh:
                    process.terminate()
        time.sleep(0.02)


def _is_running(process: psutil.Process) -> bool:
    """A process shows as a zombie once its first thread has ended, though others may go on."""
    with suppress(psutil.Error):
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    return False
