"""Passes each signal on to the command once.

The command usually shares our process group, so a signal for the group has reached it already,
while one for our pid has not. Nothing in a signal says which it was. A witness does: an idle
process in the group, which only the first kind reaches.
"""

import os
import signal
import sys
import time
from contextlib import ExitStack, suppress

assert sys.platform != "win32"

from gapreel.cli.child.descriptors import is_readable

_PASSED_ON = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGTSTP,
)
_ENDING = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_CAUGHT = (*_PASSED_ON, signal.SIGCHLD, signal.SIGCONT, signal.SIGWINCH)

# `timeout` signals our pid and then our group. Waiting this long makes the two count as one.
_GATHER_S = 0.05

# A shell, not a fork of ours, so that killing Gapreel by name does not look like a group signal.
# It prints each signal's number and answers each line with a dot. Its input ends only if we are
# killed outright, and then the command goes the same way.
_WITNESS = """
trap '' TTIN TTOU
for number; do trap "echo $number; interrupted=1" "$number"; done
while interrupted=; do
    if read -r line; then pid=${line:-$pid}; echo .
    elif [ -z "$interrupted" ]; then kill -9 "$pid"; exit
    fi
done
"""


class Signals:
    """Catches signals until `cleanup` unwinds. `fd` turns readable whichever thread gets one."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.ignored = [n for n in _CAUGHT if signal.getsignal(n) == signal.SIG_IGN]
        self.due: float | None = None  # when to call `pass_on`
        self.received: list[int] = []  # those that can end a command
        self._typed: set[int] = set()
        self._pending: list[int] = []
        self._witnessed: set[int] = set()

        self.fd, self._wakeup = os.pipe()
        cleanup.callback(os.close, self.fd)
        cleanup.callback(os.close, self._wakeup)
        os.set_blocking(self._wakeup, False)
        cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(self._wakeup))
        for number in _CAUGHT:
            cleanup.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        self.blocked = signal.pthread_sigmask(signal.SIG_UNBLOCK, _CAUGHT)
        cleanup.callback(signal.pthread_sigmask, signal.SIG_SETMASK, self.blocked)
        self._start_witness(cleanup)

    @property
    def has_interrupted(self) -> bool:
        return bool({*self.received, *self._typed}.intersection(_ENDING).difference(self.ignored))

    def collect(self) -> None:
        while is_readable(self.fd):
            for number in os.read(self.fd, 256):
                if number in _PASSED_ON and number != signal.SIGTSTP:
                    self.received.append(number)
                if number in _PASSED_ON and number not in self._pending:
                    self._pending.append(number)
                    self.due = self.due or time.monotonic() + _GATHER_S

    def pass_on(self, pid: int) -> None:
        self._ask_witness()
        self.collect()
        for number in self._pending:
            with suppress(OSError):
                if number not in self._witnessed:
                    os.kill(pid, number)
                elif (group := os.getpgid(pid)) != os.getpgrp():
                    os.killpg(group, number)
        self._pending, self._witnessed, self.due = [], set(), None

    def kill_with_us(self, pid: int) -> None:
        self._ask_witness(b"%d" % pid)

    def send_to_group(self, number: int) -> None:
        """Signal the rest of our group, such as a calling script, as the real terminal would."""
        self._typed.add(number)
        self._send(0, number, signal.SIG_IGN)

    def stop(self, *, whole_group: bool) -> None:
        """Return once we are continued; at once if there is no shell that could continue us."""
        self._send(0 if whole_group else os.getpid(), signal.SIGTSTP, signal.SIG_DFL)

    def _send(self, pid: int, number: int, own_action: signal.Handlers) -> None:
        self.collect()
        handler = signal.signal(number, own_action)
        os.kill(pid, number)
        signal.signal(number, handler)
        self._ask_witness()
        self._witnessed.discard(number)
        self._pending = [other for other in self._pending if other != number]

    def _start_witness(self, cleanup: ExitStack) -> None:
        its_input, self._questions = os.pipe()
        self._answers, its_output = os.pipe()
        cleanup.callback(os.close, self._questions)
        cleanup.callback(os.close, self._answers)
        try:
            self._witness = os.posix_spawn(
                "/bin/sh",
                ["sh", "-c", _WITNESS, "sh", *(f"{number:d}" for number in _PASSED_ON)],
                {},
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, its_input, 0),
                    (os.POSIX_SPAWN_DUP2, its_output, 1),
                    (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                ],
            )
        finally:
            os.close(its_input)
            os.close(its_output)
        cleanup.callback(os.waitpid, self._witness, 0)
        cleanup.callback(os.kill, self._witness, signal.SIGKILL)
        self._ask_witness()
        self._witnessed.clear()  # The command was not there to receive these.

    def _ask_witness(self, line: bytes = b"") -> None:
        answer = b""
        with suppress(OSError):  # Without a witness, every signal is passed on.
            os.kill(self._witness, signal.SIGCONT)
            os.write(self._questions, line + b"\n")
            while b"." not in answer and (more := os.read(self._answers, 4096)):
                answer += more
        self._witnessed.update(int(word) for word in answer.split() if word.isdigit())
