"""Reading a secret, which must never be an argument: other processes can see those."""

from __future__ import annotations

import os
import select
import sys
from getpass import getpass

from gapreel.cli.door import to_stderr
from gapreel_sdk.errors import GapreelError

_MOST_BYTES = 100_000
_PASTE_S = 0.2


def read_secret() -> str:
    """From stdin, without its last line ends. A terminal asks for it, and does not echo it."""
    if not sys.stdin:
        return ""
    if not sys.stdin.isatty():
        data = sys.stdin.buffer.read(_MOST_BYTES)
    elif sys.platform == "win32":
        data = getpass("Value: ").encode()
    else:
        data = _typed(sys.stdin.fileno())
    try:
        return data.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise GapreelError(
            "invalid_request", "The value on stdin is not UTF-8.", "Save it as UTF-8."
        ) from None


def _typed(terminal: int) -> bytes:
    """Unlike `getpass`, it takes every line of a paste, of which the shell would run the rest."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no terminal modes.")
    import termios

    usual, quiet = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    quiet[3] &= ~termios.ECHO
    try:
        termios.tcsetattr(terminal, termios.TCSANOW, quiet)
        to_stderr("Value: ")
        data = os.read(terminal, _MOST_BYTES)
        quiet[3] &= ~termios.ICANON  # A paste's last line may have no end.
        quiet[6][termios.VMIN], quiet[6][termios.VTIME] = 1, 0
        termios.tcsetattr(terminal, termios.TCSANOW, quiet)
        while select.select([terminal], [], [], _PASTE_S)[0]:
            if not (more := os.read(terminal, _MOST_BYTES)):
                break
            data += more
        return data
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
        to_stderr("\n")
