"""Copies one stream of the command's to ours, and shows it to the watcher as UTF-8."""

import errno
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from gapreel.cli.child.watcher import Display, Stream, Watcher, complain
from gapreel.cli.child.win32.text import Transcoder

if sys.platform == "win32":
    from gapreel.cli.child.win32 import console

_PAUSE_S = 0.5
# A background process may hold the stream open for good, and Windows cannot poll a pipe.
_QUIET_S = 0.5


class Output:
    def __init__(
        self,
        read: Callable[[], bytes],
        close: Callable[[], None],
        fd: int,
        watcher: Watcher,
        display: Display | None,
    ) -> None:
        """`read` blocks, and gives nothing at the end."""
        self.failed = False
        self._fd, self._watcher, self._display = fd, watcher, display
        self._stream: Stream = "stderr" if fd == 2 else "stdout"
        self._transcoder: Transcoder | None = None
        self._is_console = False
        if sys.platform == "win32":
            self._transcoder = Transcoder(console.code_page(), "mbcs")
            self._is_console = console.is_console(fd)
        self._writing = threading.Lock()
        self._chunks = 0
        self._written_at: float | None = 0.0
        """None once the display has been told of the pause."""
        self._thread = threading.Thread(target=self._copy, args=(read, close), daemon=True)
        self._thread.start()

    def notice_pause(self) -> None:
        if self._display and self._writing.acquire(blocking=False):
            try:
                if self._written_at is not None and time.monotonic() - self._written_at > _PAUSE_S:
                    self._written_at = None
                    self._write(self._display.shown(b""))
            finally:
                self._writing.release()

    def drain(self, longest_s: float) -> None:
        """Until the stream ends or falls quiet."""
        chunks, waited_s = -1, 0.0
        while self._thread.is_alive() and chunks != self._chunks and waited_s < longest_s:
            with self._writing:
                chunks = self._chunks
            self._thread.join(_QUIET_S)
            waited_s += _QUIET_S
        with self._writing:
            if self._display:
                self._write(self._display.rest())

    def _copy(self, read: Callable[[], bytes], close: Callable[[], None]) -> None:
        with suppress(OSError):
            while (data := read()) and self._pass_on(data):
                pass
        self._pass_on(b"")
        close()

    def _pass_on(self, data: bytes) -> bool:
        """A pipe or a file gets the command's own bytes, and a console gets their text."""
        with self._writing:
            self._chunks += 1
            text = self._transcoder.as_utf8(data) if self._transcoder else data
            if text:
                with suppress(Exception):  # A fault in recording must not cost any output.
                    self._watcher.output(self._stream, text)
            if self._is_console:
                data = text
            is_open = self._write(self._display.shown(data) if self._display and data else data)
            self._written_at = time.monotonic()
            return is_open

    def _write(self, data: bytes) -> bool:
        try:
            if sys.platform == "win32" and self._is_console:
                console.write(self._fd, data.decode(errors="replace"))
                return True
            while data:
                data = data[os.write(self._fd, data) :]
        except OSError as error:
            # Windows says EINVAL of a pipe whose reader has gone.
            if error.errno not in (errno.EPIPE, errno.EINVAL) and not self.failed:
                self.failed = True
                complain(self._watcher, f"cannot write {self._stream}: {error.strerror}")
            return False
        return True
