"""Learns what the command reads from its standard input, and takes nothing else from it."""

import os
import select
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from gapreel.cli.child.descriptors import is_inherited
from gapreel_sdk.feed import OutputEnds

_MOST_BYTES = 1 << 20
_SPLICE_F_NONBLOCK = 2


@contextmanager
def overheard_input(heard: Callable[[str], None]) -> Iterator[int]:
    """Gives the descriptor for the command to read. `heard` gets its text once, if it is text."""

    def tell(kept: OutputEnds) -> None:
        if (text := kept.text()).strip() and "\0" not in text:
            heard(text)

    with ExitStack() as cleanup:
        stdin = 0
        with suppress(OSError, AttributeError):  # Not every system has the calls.
            kind = os.fstat(0).st_mode if is_inherited(0) else 0
            if stat.S_ISREG(kind):
                tell(_rest_of_file())
            elif stat.S_ISFIFO(kind) and sys.platform == "linux":
                stdin = _Relay(tell, cleanup).outlet
        yield stdin


def _rest_of_file() -> OutputEnds:
    kept, half = OutputEnds(_MOST_BYTES), _MOST_BYTES // 2
    start, size = os.lseek(0, 0, os.SEEK_CUR), os.fstat(0).st_size
    kept.add(_read_at(start, half))
    if (unread := size - start - _MOST_BYTES) > 0:
        kept.cut(unread)
    kept.add(_read_at(start + half + max(0, unread), half))
    return kept


def _read_at(offset: int, most: int) -> bytes:
    """Leaves the file's position as it was, since the command has yet to read from there."""
    if sys.platform != "win32":
        return os.pread(0, most, offset)
    position = os.lseek(0, 0, os.SEEK_CUR)
    try:
        os.lseek(0, offset, os.SEEK_SET)
        return os.read(0, most)
    finally:
        os.lseek(0, position, os.SEEK_SET)


if sys.platform == "linux":
    import fcntl
    import termios

    class _Relay:
        """Copies our pipe into another with tee(2), and removes only what the command has read.

        So the command sees the end when our writer closes, and what it leaves is there for the
        next reader, as in `while read task; do gapreel run …; done`.
        """

        def __init__(self, tell: Callable[[OutputEnds], None], cleanup: ExitStack) -> None:
            import ctypes

            self._tell = tell
            self._libc = ctypes.CDLL(None, use_errno=True)
            self._errno, self._size = ctypes.get_errno, ctypes.c_size_t(1 << 16)
            self.outlet, self._inlet, self._stop_asked, ask_stop = *_pipe(), *_pipe()
            for fd in (self.outlet, self._stop_asked, ask_stop):
                cleanup.callback(os.close, fd)
            try:
                # With room for one buffer, it is writable only once the command has emptied it.
                fcntl.fcntl(self._inlet, fcntl.F_SETPIPE_SZ, 1)
                self._lent = self._lend() or 0  # Here, so that a refusal costs no input.
            except OSError:
                os.close(self._inlet)
                raise
            thread = threading.Thread(target=self._relay, name="stdin", daemon=True)
            thread.start()
            cleanup.callback(thread.join, 1)
            cleanup.callback(os.write, ask_stop, b".")

        def _lend(self) -> int | None:
            """How many bytes were copied: 0 at the end, and None if there are none yet."""
            copied: int = self._libc.tee(0, self._inlet, self._size, _SPLICE_F_NONBLOCK)
            if copied >= 0:
                return copied
            error = OSError(self._errno(), "tee")
            if isinstance(error, BlockingIOError | InterruptedError):
                return None
            raise error

        def _left_unread(self) -> int:
            """Waits until that is nothing, or the command has ended."""
            while True:
                is_over = select.select([self._stop_asked], [self._inlet], [])[0]
                left = fcntl.ioctl(self._inlet, termios.FIONREAD, bytes(4))
                if is_over or not any(left):
                    return int.from_bytes(left, sys.byteorder)
                time.sleep(0.01)  # A sandbox's own kernel may count bytes, not buffers.

        def _relay(self) -> None:
            kept = OutputEnds(_MOST_BYTES)
            lent: int | None = self._lent
            with suppress(OSError):
                while True:
                    if lent:
                        kept.add(os.read(0, lent - self._left_unread()))
                    is_over = self._stop_asked in select.select([0, self._stop_asked], [], [])[0]
                    if is_over or (lent := self._lend()) == 0:
                        break
            self._tell(kept)  # First, so that the prompt precedes all that comes of it.
            os.close(self._inlet)

    def _pipe() -> list[int]:
        """A closed standard stream must not lend its number to it."""
        ends = os.pipe()
        moved = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 3) for fd in ends]
        for fd in ends:
            os.close(fd)
        return moved
