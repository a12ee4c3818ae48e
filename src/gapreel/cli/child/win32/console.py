"""The user's console. Only this and `pseudoconsole` call into Windows."""

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

assert sys.platform == "win32"

import msvcrt

import pywintypes
import win32console
import win32event

_VIRTUAL_TERMINAL_INPUT = 0x200
_PROCESSED_OUTPUT, _WRAP_AT_EOL, _VIRTUAL_TERMINAL_PROCESSING = 0x1, 0x2, 0x4
_NO_NEWLINE_AUTO_RETURN = 0x8
_MOST_CHARACTERS = 8000


def is_console(fd: int) -> bool:
    """`isatty` is true of NUL as well."""
    with suppress(OSError, pywintypes.error):
        _buffer(fd).GetConsoleMode()
        return True
    return False


def has_every_stream() -> bool:
    return all(map(is_console, (0, 1, 2)))


def size() -> tuple[int, int]:
    columns, rows = os.get_terminal_size(1)
    return columns, rows


def code_page() -> str:
    """What cmd and the system's own programs write to a pipe."""
    with suppress(LookupError):
        return codecs.lookup(f"cp{win32console.GetConsoleOutputCP()}").name
    return "oem"


def write(fd: int, text: str) -> None:
    """As text, since bytes would be read in the console's code page."""
    try:
        for start in range(0, len(text), _MOST_CHARACTERS):
            _buffer(fd).WriteConsole(text[start : start + _MOST_CHARACTERS])
    except pywintypes.error as error:
        raise OSError(None, error.strerror) from None


@contextmanager
def raw_modes() -> Iterator[None]:
    """Every key, Ctrl-C too, comes as text, and escape sequences are obeyed."""
    output = _PROCESSED_OUTPUT | _WRAP_AT_EOL | _VIRTUAL_TERMINAL_PROCESSING
    with ExitStack() as restore:
        for fd, mode in ((0, _VIRTUAL_TERMINAL_INPUT), (1, output | _NO_NEWLINE_AUTO_RETURN)):
            buffer = _buffer(fd)
            restore.callback(buffer.SetConsoleMode, buffer.GetConsoleMode())
            buffer.SetConsoleMode(mode)
        yield


class Keyboard:
    def __init__(self) -> None:
        self._buffer = _buffer(0)
        # An emoji comes as two events, each with half of it.
        self._halves = codecs.getincrementaldecoder("utf-16-le")("replace")

    def read(self, seconds: float) -> str:
        """What is typed within that time. Keys that come later are left for the shell."""
        win32event.WaitForSingleObject(msvcrt.get_osfhandle(0), round(seconds * 1000))
        waiting = self._buffer.GetNumberOfConsoleInputEvents()
        events = self._buffer.ReadConsoleInput(waiting) if waiting else ()
        keys = "".join(
            each.Char * each.RepeatCount
            for each in events
            if each.EventType == win32console.KEY_EVENT and each.KeyDown and each.Char != "\0"
        )
        return self._halves.decode(keys.encode("utf-16-le", "surrogatepass"))


def _buffer(fd: int) -> Any:
    """It holds a duplicate of the handle."""
    return win32console.PyConsoleScreenBufferType(msvcrt.get_osfhandle(fd))
