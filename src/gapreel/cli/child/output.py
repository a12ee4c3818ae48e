"""Carries one of the command's output streams to where ours goes, showing it to the watcher."""

import errno
import fcntl
import os
import select
import sys
import termios
import threading
from contextlib import suppress

assert sys.platform != "win32"

from gapreel.cli.child.descriptors import is_pipe, is_readable
from gapreel.cli.child.launch import leave_relay
from gapreel.cli.child.terminal import Terminal
from gapreel.cli.child.watcher import Display, Stream, Watcher, complain

_CHUNK_BYTES = 1 << 16
_PTY_HOLDS_BYTES = 1 << 17  # an upper bound: a pty does not tell how much is on its way
_LINE_FEED_WAIT_S = 0.05
_PAUSE_S = 0.5


class Output:
    """Copies on a thread of its own, so that a stalled reader holds up nothing but its stream."""

    def __init__(
        self, destination: int, watcher: Watcher, terminal: Terminal | None, display: Display | None
    ) -> None:
        self._display = display
        self.terminal = terminal
        self.failed = False
        """Some of what the command wrote could not be passed on."""
        self._destination = destination
        self._stream: Stream = "stdout" if destination == 1 else "stderr"
        self._watcher = watcher
        if terminal:
            self._source, self.inlet = os.dup(terminal.master), os.dup(terminal.slave)
        else:
            self._source, self.inlet = os.pipe()
            os.set_blocking(self._source, False)
        self._finish_asked, self._ask_finish = os.pipe()
        self._held = b""
        self._chunks_begun = self._chunks_finished = 0
        self._ended = False
        self._thread = threading.Thread(target=self._copy, name=self._stream, daemon=True)

    def start(self) -> None:
        os.close(self.inlet)
        self._thread.start()

    def has_caught_up(self) -> bool:
        # A pty can look empty during a read, so no chunk may be in hand while we look.
        finished = self._chunks_finished
        idle = not is_readable(self._source) and self._chunks_begun == finished
        return idle or not self._thread.is_alive()

    def finish(self) -> None:
        """Copy what has been written so far, then stop."""
        with suppress(OSError):
            os.write(self._ask_finish, b".")

    def hang_up(self) -> None:
        """Close our end now, as the real terminal's was closed."""
        self._ended = True
        self.finish()

    def wait(self, seconds: float) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def close(self) -> None:
        if self._thread.is_alive():
            return  # It is stuck on a stalled reader, and still needs its descriptors.
        if self._thread.ident is None:
            os.close(self.inlet)
        elif not self._ended:
            with suppress(OSError):
                leave_relay(self._source, self._destination)
        for fd in (self._source, self._finish_asked, self._ask_finish):
            os.close(fd)

    def _copy(self) -> None:
        watched = [self._source, self._finish_asked]
        if _turns_readable_without_reader(self._destination):
            watched.append(self._destination)
        try:
            ready: list[int] = []
            if self._display:
                self._write(self._display.shown(b""))
            while not self._ended:
                ready = select.select(
                    watched, [], [], _PAUSE_S if self._display and ready else None
                )[0]
                if self._display and not ready:
                    self._write(self._display.shown(b""))
                elif self._destination in ready:
                    self._ended = True
                    self._show(self._read())
                elif self._finish_asked in ready:
                    self._drain()
                    break
                else:
                    self._copy_chunk()
            if self._display:
                self._write(self._display.rest())
        except OSError as error:
            self._ended = True
            self._report(error)
        if self._ended:
            # Closes the source, so the command's next write fails, but keeps its number ours.
            os.dup2(self._finish_asked, self._source, inheritable=False)

    def _drain(self) -> None:
        """Bounded, because a background process may never stop writing."""
        if self.terminal:
            left = _PTY_HOLDS_BYTES
        else:
            waiting = fcntl.ioctl(self._source, termios.FIONREAD, bytes(4))
            left = int.from_bytes(waiting, sys.byteorder)
        while left >= 0 and (copied := self._copy_chunk()):
            left -= copied

    def _copy_chunk(self) -> int:
        self._chunks_begun += 1
        data = self._read()
        self._show(data)
        self._write(self._display.shown(data) if self._display and data else data)
        self._chunks_finished += 1
        return len(data)

    def _write(self, data: bytes) -> None:
        rest = memoryview(self._for_display(data, self.terminal) if self.terminal else data)
        while rest:
            try:
                rest = rest[os.write(self._destination, rest) :]
            except BlockingIOError:
                select.select([], [self._destination], [])

    def _for_display(self, data: bytes, terminal: Terminal) -> bytes:
        """Hold a last CR back if more follows, since the terminal needs a CR LF in one piece."""
        data, self._held = self._held + data, b""
        may_be_split = data.endswith(b"\r") and not (terminal.is_raw or self._ended)
        if may_be_split and select.select([self._source], [], [], _LINE_FEED_WAIT_S)[0]:
            data, self._held = data[:-1], b"\r"
        return terminal.for_display(data)

    def _read(self) -> bytes:
        try:
            data = os.read(self._source, _CHUNK_BYTES)
        except BlockingIOError:
            return b""
        except OSError:  # how Linux ends a pty
            data = b""
        if not data:
            self._ended = True
        return data

    def _show(self, data: bytes) -> None:
        if data:
            with suppress(Exception):  # A fault in recording must not cost the user any output.
                self._watcher.output(self._stream, data)

    def _report(self, error: OSError) -> None:
        """The command's write succeeded, so it cannot tell the user that the bytes were lost."""
        if error.errno != errno.EPIPE and not self.terminal:
            self.failed = True
            complain(self._watcher, f"cannot write {self._stream}: {error.strerror}")


def _turns_readable_without_reader(fd: int) -> bool:
    """On macOS, a pipe that has a name is also readable whenever there is something in it."""
    if not is_pipe(fd) or (sys.platform != "linux" and os.fstat(fd).st_nlink):
        return False
    return fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
