"""Starts processes: the command, the monitor that leads its session, and a relay left behind.

These fork by hand because subprocess cannot hand on a signal mask, an ignored signal that we
catch, or a terminal's foreground. Other threads exist, so forked code imports nothing and uses
no buffered stream.
"""

import errno
import fcntl
import os
import signal
import sys
import termios
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

assert sys.platform != "win32"

from gapreel.cli.child.descriptors import close_all_but
from gapreel.cli.child.ending import Ending, die_of
from gapreel.cli.child.terminal import Terminal

CANNOT_EXECUTE = 126
NOT_FOUND = 127


class Command(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]
    streams: Mapping[int, int]  # a standard stream, and the descriptor that takes its place
    ignored: Iterable[int]
    blocked: Iterable[int]


class Process(NamedTuple):
    pid: int
    waited: int  # our own child: the command, or the monitor, which stops and ends as it does


def start(command: Command) -> Process:
    """Start the command in our process group, which is where it would have been."""
    pid = _fork(lambda: _become(command))
    return Process(pid, pid)


def start_in_session(command: Command, terminal: Terminal, lifeline: int) -> Process:
    """Start the command as the foreground job of the pty; it is killed if `lifeline` ends."""
    answer, report = os.pipe()
    try:
        try:
            monitor = _fork(lambda: _monitor(command, terminal, lifeline, report))
        finally:
            os.close(report)
        return Process(int(os.read(answer, 32) or monitor), monitor)
    finally:
        os.close(answer)


def leave_relay(source: int, destination: int) -> None:
    """Keep output flowing for a process that outlives the command and us."""

    def relay() -> int:
        os.setsid()
        os.set_blocking(source, True)
        # cat takes the end of a pty for an error, and would say so.
        streams = {0: source, 1: destination, 2: os.open(os.devnull, os.O_WRONLY)}
        close_all_but(*streams.values())
        path = os.environ.get("PATH", "")
        return _become(Command(["cat"], {"PATH": f"{os.defpath}:{path}"}, streams, (), ()))

    _fork(relay)


def _fork(work: Callable[[], int]) -> int:
    # Blocked, so that a signal for the new process is not swallowed by a handler of ours.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        pid = os.fork()
        if pid == 0:
            code = CANNOT_EXECUTE
            try:
                code = work()
            finally:
                os._exit(code)
        return pid
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _become(command: Command) -> int:
    """Replace this process with the command, or say why not and return a shell's code for it."""
    for stream, fd in command.streams.items():
        os.dup2(fd, stream)
    for number in signal.valid_signals():
        if number in command.ignored:
            signal.signal(number, signal.SIG_IGN)
        # Python itself ignores these two from the start.
        elif callable(signal.getsignal(number)) or number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, command.blocked)

    name = command.argv[0]
    folders = command.env.get("PATH", os.defpath).split(":") if name else []
    code, reason = NOT_FOUND, os.strerror(errno.ENOENT) if "/" in name else "command not found"
    for path in [name] if "/" in name else [f"{folder or '.'}/{name}" for folder in folders]:
        try:
            os.execve(path, list(command.argv), command.env)
        except OSError as error:
            if error.errno == errno.ENOEXEC:  # a script with no #! line, which shells run too
                os.execve("/bin/sh", ["sh", path, *command.argv[1:]], command.env)
            if os.access(path, os.F_OK):
                code, reason = CANNOT_EXECUTE, os.strerror(error.errno or 0)
                if error.errno == errno.ENOENT:
                    code, reason = NOT_FOUND, "its interpreter was not found"
    if 2 in command.streams:
        with suppress(OSError):
            os.write(2, os.fsencode(f"gapreel: {name}: {reason}\n"))
    return code


def _monitor(command: Command, terminal: Terminal, lifeline: int, report: int) -> int:
    """Lead the pty's session, with every signal blocked.

    The command cannot: a leader's group is orphaned, and the kernel then discards Ctrl-Z.
    """
    os.setsid()
    fcntl.ioctl(terminal.slave, termios.TIOCSCTTY, 0)

    def job() -> int:
        os.setpgid(0, 0)
        os.tcsetpgrp(terminal.slave, os.getpid())
        os.write(report, b"%d" % os.getpid())
        return _become(command)

    pid = _fork(job)
    close_all_but(terminal.fd, terminal.slave, lifeline)
    exiting = threading.Lock()

    def clean_up_if_run_is_killed() -> None:
        os.read(lifeline, 1)
        with exiting, suppress(OSError):
            terminal.restore()
            os.killpg(pid, signal.SIGKILL)

    threading.Thread(target=clean_up_if_run_is_killed).start()
    while os.WIFSTOPPED(status := os.waitpid(pid, os.WUNTRACED)[1]):
        os.kill(os.getpid(), signal.SIGSTOP)
        with suppress(OSError):
            os.killpg(pid, signal.SIGCONT)
    with exiting, suppress(OSError):
        # A leader's exit hangs up the foreground group, where background processes may remain.
        os.tcsetpgrp(terminal.slave, os.getpid())
    ending = Ending.of_status(status)
    if ending.signal:
        die_of(ending.signal)
    return ending.code
