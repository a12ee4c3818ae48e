"""Runs the command on Windows: on a pseudoconsole if it would have had a console, else on pipes."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import Protocol

from gapreel.cli.child.ending import Ending
from gapreel.cli.child.watcher import Display, Watcher, complain
from gapreel.cli.child.win32.output import Output
from gapreel.cli.child.win32.programs import command_line

if sys.platform == "win32":
    from gapreel.cli.child.win32 import console

_POLL_S = 0.05
_LONGEST_DRAIN_S = 5.0
_STATUS_CONTROL_C_EXIT = 0xC000013A


class _Job(Protocol):
    outputs: list[Output]
    was_interrupted: bool

    def wait(self, seconds: float) -> int | None:
        """The exit code, if the command ends in that time."""

    def drain(self) -> None: ...


def terminal_size() -> tuple[int, int] | None:
    """Columns and rows of the pseudoconsole that the command would get; None if it gets none."""
    if sys.platform == "win32" and console.has_every_stream():
        return console.size()
    return None


def run_child(
    argv: Sequence[str],
    env: Mapping[str, str],
    watcher: Watcher,
    stdin: int = 0,
    display: Display | None = None,
) -> Ending:
    def start(cleanup: ExitStack) -> _Job:
        line = command_line(argv, env)
        if sys.platform == "win32" and terminal_size():
            from gapreel.cli.child.win32 import pseudoconsole

            with suppress(pseudoconsole.Unavailable):  # Pipes still let the command run.
                return pseudoconsole.Job(line, env, watcher, display, cleanup)
        child = Popen(line, env=env, stdin=stdin or None, stdout=PIPE, stderr=PIPE, bufsize=0)
        return _OnPipes(child, 1, watcher, display)

    return _run(argv[0], start, watcher)


def run_aside(line: str, env: Mapping[str, str], watcher: Watcher) -> Ending:
    def start(_: ExitStack) -> _Job:
        child = Popen(
            line, shell=True, env=env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, bufsize=0
        )
        # Never closed, since a background process may go on writing to it.
        return _OnPipes(child, os.open(os.devnull, os.O_WRONLY), watcher, None)

    return _run(line, start, watcher)


def _run(name: str, start: Callable[[ExitStack], _Job], watcher: Watcher) -> Ending:
    received: list[int] = []
    with ExitStack() as cleanup:
        # The console sends Ctrl-C and Ctrl-Break to the command as well, and we must outlive it.
        for number in {signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGINT)}:
            before = signal.signal(number, lambda number, _: received.append(number))
            cleanup.callback(signal.signal, number, before)
        try:
            job = start(cleanup)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            complain(watcher, f"{name}: {'command not found' if missing else error.strerror}")
            return Ending(127 if missing else 126)
        while (code := job.wait(_POLL_S)) is None:
            for output in job.outputs:
                output.notice_pause()
        job.drain()
    was_interrupted = bool(received) or job.was_interrupted or code == _STATUS_CONTROL_C_EXIT
    ending = Ending(code, was_interrupted=was_interrupted)
    return ending.with_lost_output() if any(each.failed for each in job.outputs) else ending


class _OnPipes:
    was_interrupted = False

    def __init__(
        self, child: Popen[bytes], stdout: int, watcher: Watcher, display: Display | None
    ) -> None:
        self._child = child
        self.outputs = [
            Output(partial(pipe.read, 1 << 16), pipe.close, fd, watcher, shown_by)
            for pipe, fd, shown_by in ((child.stdout, stdout, display), (child.stderr, 2, None))
            if pipe
        ]

    def wait(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._child.wait(seconds)
        return None

    def drain(self) -> None:
        for output in self.outputs:
            output.drain(_LONGEST_DRAIN_S)
