"""A pty that stands in for the user's terminal, in one of two arrangements.

When the command has the terminal to itself, the pty is its controlling terminal, and the real
one is made raw so that every key reaches the pty.

In a pipeline the keyboard may be a neighbour's (`| less`), so the command keeps the real terminal
for stdin, /dev/tty and job control, and the pty only carries output. If the command changes the
pty's modes, as a pager does, the real terminal follows for as long as that lasts.
"""

import fcntl
import os
import signal
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

assert sys.platform != "win32"

from gapreel.cli.child.descriptors import is_pipe, is_readable, same_file

Modes = list[Any]
_IFLAG, _OFLAG, _LFLAG, _CC = 0, 1, 3, 6
_FLAGS = slice(0, 4)
_QUEUE_BYTES = 4096
_GONE = (OSError, termios.error)  # what any call may raise once a terminal has hung up


def size_of(fd: int) -> tuple[int, int]:
    """Columns and rows, with the customary size for a terminal that was never given one."""
    columns, rows = os.get_terminal_size(fd)
    return columns or 80, rows or 24


def _modes_of(fd: int) -> Modes:
    """Without the bits that are the kernel's own state, which macOS sets and clears unasked."""
    modes: Modes = termios.tcgetattr(fd)
    modes[_LFLAG] &= ~(termios.PENDIN | termios.FLUSHO)
    return modes


class Terminal:
    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._is_stdin = same_file(0, fd)
        self.controlling = fd == 1 and self._is_stdin and not is_pipe(2)
        self.keyboard = 0 if self._is_stdin else fd
        self.unsent = b""  # keys that the pty has no room for yet
        self.closed = False
        self._saved: Modes | None = None  # the real terminal's own modes, while it has ours
        self._applied: Modes = []
        self._has_keys = True
        self._size = b""
        self._lock = threading.RLock()

        # We hold the slave too, so the pty lasts while the command has it closed.
        self.master, self.slave = os.openpty()
        os.set_blocking(self.master, False)
        self._copy_modes()
        self.copy_size()

    @property
    def is_raw(self) -> bool:
        return self.controlling and self._saved is not None

    @property
    def has_hung_up(self) -> bool:
        return not self.closed and not os.isatty(self.fd)

    @property
    def wants_keys(self) -> bool:
        # A command that can read the real terminal on stdin fetches its own keys.
        relays = self.controlling or not self._is_stdin
        return relays and self._has_keys and self._saved is not None and not self.unsent

    def copy_size(self) -> bool:
        """Give the pty the real terminal's size, and say whether that was a change."""
        with suppress(*_GONE):
            size = fcntl.ioctl(self.fd, termios.TIOCGWINSZ, bytes(8))
            if not self.closed and size != self._size:
                fcntl.ioctl(self.slave, termios.TIOCSWINSZ, size)
                self._size = size
                return True
        return False

    def begin(self) -> None:
        """Move what was typed ahead into the pty, without showing it a second time."""
        self.follow()
        if self.unsent:
            with _without_echo(self.slave):
                self.send_keys()
                is_readable(self.slave)  # Linux handles pty input later, unless it is polled.

    def follow(self) -> None:
        """Take, update or give back the real terminal's modes, as things now stand."""
        with self._lock, suppress(*_GONE):
            if self.closed:
                return
            inner = _modes_of(self.master)
            if not self._in_foreground() or not (self.controlling or inner != self._copied):
                self.restore()
            elif not self.controlling:
                self._saved = self._saved or _modes_of(self.fd)
                wanted = inner if self._is_stdin else _passing_keys(inner)
                if wanted != self._applied:
                    self._apply(wanted)
            elif not self._has_our_modes():
                if inner == self._copied:
                    self._copy_modes()  # A copy made in the background was of the shell's prompt.
                self._saved = _modes_of(self.fd)
                self.unsent += _finished_lines(self.keyboard)
                self._apply(_raw(self._saved))
                if is_readable(self.keyboard):
                    self.unsent += os.read(self.keyboard, _QUEUE_BYTES)

    def restore(self) -> None:
        """Put the modes back, unless a shell has set its own in the meantime."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        with suppress(*_GONE):
            if self._saved and self._has_our_modes():
                termios.tcsetattr(self.fd, termios.TCSANOW, self._saved)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._saved, self._applied = None, []

    @contextmanager
    def lent(self) -> Iterator[None]:
        """The shell has the terminal for the length of this block."""
        with self._lock:
            self.restore()
            yield

    def read_keys(self) -> bytes:
        """Queue what was typed, and return it."""
        with self._lock:
            if not (self.wants_keys and self._in_foreground() and is_readable(self.keyboard)):
                return b""
            try:
                self.unsent = os.read(self.keyboard, _QUEUE_BYTES)
            except BlockingIOError:
                return b""
            except OSError:
                pass  # It has hung up, or is open for writing only.
            self._has_keys = bool(self.unsent)
            return self.unsent

    def send_keys(self) -> None:
        with suppress(BlockingIOError):
            self.unsent = self.unsent[os.write(self.master, self.unsent) :]

    def signals_in(self, keys: bytes, group: int) -> list[int]:
        """The signals that the pty will send to `group` for these keys."""
        with suppress(*_GONE):
            modes = _modes_of(self.slave)
            if modes[_LFLAG] & termios.ISIG and os.tcgetpgrp(self.master) == group:
                meanings = {termios.VINTR: signal.SIGINT, termios.VQUIT: signal.SIGQUIT}
                typed = keys.replace(b"\0", b"")  # NUL stands for a key that is switched off.
                return [number for key, number in meanings.items() if modes[_CC][key] in typed]
        return []

    def for_display(self, output: bytes) -> bytes:
        """Take out the carriage returns that the pty added, if the real terminal adds its own."""
        with self._lock, suppress(*_GONE):
            if not self.controlling:
                self.follow()  # A prompt must not show before the modes for its answer are set.
            if not self.closed and not self.is_raw:
                flags = _modes_of(self.master)[_OFLAG]
                if flags & termios.OPOST and flags & termios.ONLCR:
                    return output.replace(b"\r\n", b"\n")
        return output

    def end_input(self) -> None:
        """The command is over: take back the keys it left unread, and let go of the slave."""
        with self._lock:
            if self.closed or self.slave < 0:
                return
            with suppress(*_GONE):
                if self.is_raw:
                    self.unsent = _unread(self.slave) + self.unsent
            slave, self.slave = self.slave, -1
        # macOS waits here for the last output to be read, which takes the lock, and then drops it.
        os.close(slave)

    def close(self) -> None:
        with self._lock:
            if self.closed:
                return
            self.end_input()
            self.restore()
            # TIOCSTI is the only way to hand keys back to the shell, and many kernels forbid it.
            with suppress(*_GONE):
                if self.unsent and self._in_foreground():
                    with _without_echo(self.fd):
                        for key in self.unsent:
                            fcntl.ioctl(self.fd, termios.TIOCSTI, bytes([key]))
            self.unsent = b""
            with suppress(*_GONE):  # A relay left behind cannot take carriage returns out.
                modes = _modes_of(self.master)
                modes[_OFLAG] &= ~termios.OPOST
                termios.tcsetattr(self.master, termios.TCSANOW, modes)
            os.close(self.master)
            self.closed = True

    def _in_foreground(self) -> bool:
        try:
            return os.tcgetpgrp(self.fd) == os.getpgrp()
        except OSError:
            return True  # It is not our controlling terminal, so no job control applies.

    def _has_our_modes(self) -> bool:
        return _modes_of(self.fd)[_FLAGS] == self._applied[_FLAGS]

    def _copy_modes(self) -> None:
        termios.tcsetattr(self.slave, termios.TCSANOW, _modes_of(self.fd))
        self._copied = _modes_of(self.slave)

    def _apply(self, modes: Modes) -> None:
        termios.tcsetattr(self.fd, termios.TCSANOW, modes)  # TCSAFLUSH would drop typed keys.
        self._applied = modes


def _passing_keys(modes: Modes) -> Modes:
    """Modes that leave editing, echo and translation of input to the pty."""
    result: Modes = [*modes[:_CC], list(modes[_CC])]
    result[_IFLAG] &= ~(termios.ICRNL | termios.INLCR | termios.IGNCR | termios.IXON)
    result[_LFLAG] &= ~(termios.ICANON | termios.ECHO | termios.ECHONL | termios.IEXTEN)
    result[_CC][termios.VMIN], result[_CC][termios.VTIME] = 1, 0
    return result


def _raw(modes: Modes) -> Modes:
    result = _passing_keys(modes)
    result[_OFLAG] &= ~termios.OPOST
    result[_LFLAG] &= ~termios.ISIG
    return result


def _finished_lines(fd: int) -> bytes:
    """Read these before leaving line mode, which would turn a waiting Ctrl-D into NUL."""
    modes = _modes_of(fd)
    lines = b""
    while modes[_LFLAG] & termios.ICANON and len(lines) < _QUEUE_BYTES and is_readable(fd):
        lines += os.read(fd, _QUEUE_BYTES) or modes[_CC][termios.VEOF]
    return lines


def _unread(slave: int) -> bytes:
    # Opened afresh and non-blocking: a blocking read would queue behind any other reader's.
    fd = os.open(os.ttyname(slave), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    keys = b""
    with suppress(*_GONE):
        keys = _finished_lines(fd)
        termios.tcsetattr(fd, termios.TCSANOW, _passing_keys(_modes_of(fd)))
        keys += os.read(fd, _QUEUE_BYTES)
    os.close(fd)
    return keys


@contextmanager
def _without_echo(fd: int) -> Iterator[None]:
    modes = _modes_of(fd)
    quiet = list(modes)
    quiet[_LFLAG] &= ~termios.ECHO
    termios.tcsetattr(fd, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(fd, termios.TCSANOW, modes)
