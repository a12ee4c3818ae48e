"""A command on a pseudoconsole (ConPTY, through pywinpty) that stands in for the user's console."""

import errno
import math
import re
import signal
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from subprocess import list2cmdline

assert sys.platform == "win32"

import psutil
import pywintypes
import win32api
from winpty import PTY, Backend, WinptyError

from gapreel.cli.child.watcher import Display, Watcher
from gapreel.cli.child.win32 import console
from gapreel.cli.child.win32.output import Output

# What ConPTY first says to the terminal. It would spoil the first line of an agent's JSON.
_GREETING = re.compile(r"(?:\x1b\[(?:1t|c|6n|\?1004h|\?9001h))*")
# It takes these back only as it closes, when nobody reads it any more.
_FAREWELL = "\x1b[?9001l\x1b[?1004l"
# As a character, or as a key that is pressed in win32-input-mode.
_CTRL_C = re.compile(r"\x03|\x1b\[\d*;\d*;3;1[;_]")


class Unavailable(Exception):
    """There is no pseudoconsole to be had, and the command has not been started."""


class Job:
    def __init__(
        self,
        line: list[str] | str,
        env: Mapping[str, str],
        watcher: Watcher,
        display: Display | None,
        cleanup: ExitStack,
    ) -> None:
        self.was_interrupted = False
        self._watcher, self._size = watcher, console.size()
        self._has_greeted = self._heard_ctrl_c = False
        with ExitStack() as begun:
            try:
                begun.enter_context(console.raw_modes())
                self._pty = PTY(*self._size, backend=Backend.ConPTY)
            except (WinptyError, pywintypes.error) as error:
                raise Unavailable from error
            self._keyboard = console.Keyboard()
            variables = "".join(f"{name}={value}\0" for name, value in env.items())
            try:
                self._pty.spawn(*_program_and_rest(line), env=variables)
            except WinptyError as error:
                raise OSError(errno.ENOEXEC, str(error)) from None
            cleanup.enter_context(begun.pop_all())
        cleanup.callback(_say, _FAREWELL)
        # Ctrl-Break is never a key, so only we hear of it.
        before = signal.signal(signal.SIGBREAK, lambda *_: self._break_off())
        cleanup.callback(signal.signal, signal.SIGBREAK, before)
        # ConPTY counts rows from an empty screen, so what is there is scrolled out of its way.
        _say("\n" * (self._size[1] - 1) + "\x1b[H\x1b[2K")
        self.outputs = [Output(self._read, lambda: None, 1, watcher, display)]

    def wait(self, seconds: float) -> int | None:
        if not self._pty.isalive():
            code: int = self._pty.get_exitstatus()
            # To an agent, Ctrl-C may be only a key, after which it goes on and succeeds.
            self.was_interrupted |= self._heard_ctrl_c and code != 0
            return code
        with suppress(WinptyError):  # The command may have just ended.
            if keys := self._keyboard.read(seconds):
                self._heard_ctrl_c = self._heard_ctrl_c or bool(_CTRL_C.search(keys))
                self._pty.write(keys)
            if (size := console.size()) != self._size:
                self._size = size
                self._pty.set_size(*size)
                with suppress(Exception):  # A fault in recording must not end the command.
                    self._watcher.resized(*size)
        return None

    def drain(self) -> None:
        # pywinpty holds any amount for a slow console, and itself gives up on a straggler.
        self.outputs[0].drain(math.inf)
        with suppress(WinptyError):
            self._pty.cancel_io()

    def _read(self) -> bytes:
        with suppress(WinptyError):
            while (text := self._pty.read(blocking=True)) or self._pty.isalive():
                if not text:
                    time.sleep(0.01)
                elif not self._has_greeted and (greeting := _GREETING.match(text)):
                    _say(greeting[0])
                    text = text[greeting.end() :]
                if text:
                    self._has_greeted = True
                    return str(text).encode(errors="replace")
        return b""

    def _break_off(self) -> None:
        self.was_interrupted = True
        with suppress(psutil.Error):
            psutil.Process(self._pty.pid).kill()


def _program_and_rest(line: list[str] | str) -> tuple[str, str | None]:
    """pywinpty joins the two with a space and quotes neither, so the program had best have none."""
    if isinstance(line, str):
        _, program, rest = line.split('"', 2)
    else:
        program, rest = line[0], list2cmdline(line[1:])
    if " " in program:
        folder, _, name = program.rpartition("\\")
        with suppress(pywintypes.error):
            program = f"{win32api.GetShortPathName(folder)}\\{name}"
    return list2cmdline([program]), rest.lstrip() or None


def _say(text: str) -> None:
    with suppress(OSError):  # The console may have been closed.
        console.write(1, text)
