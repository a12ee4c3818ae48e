"""Colour and weight for text on a terminal, and its width there."""

from __future__ import annotations

import os
import sys
from typing import TextIO

_WEIGHTS = {"bold": 1, "dim": 2, "underline": 4}
_COLOURS = {"red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}
_VIRTUAL_TERMINAL_PROCESSING = 0x4


def styled(text: str, style: str, stream: TextIO | None = None) -> str:
    """A style is words such as `bold red`. It is left out unless `stream`, or stdout, shows it."""
    if not (text and style and _shows_styles(stream or sys.stdout)):
        return text
    known = _WEIGHTS if os.environ.get("NO_COLOR") else _WEIGHTS | _COLOURS
    codes = ";".join(str(known[word]) for word in style.split() if word in known)
    return f"\x1b[{codes}m{text}\x1b[0m" if codes else text


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitted(text: str, columns: int) -> str:
    """No character is more than two columns wide, so a short text need not be measured."""
    if 2 * len(text) <= columns or width(text) <= columns:
        return text
    if text.isascii():
        return text[: columns - 1] + "…"
    from rich.cells import set_cell_size

    return set_cell_size(text, columns - 1) + "…"


def _shows_styles(stream: TextIO | None) -> bool:
    if not (stream and stream.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        import msvcrt

        import pywintypes
        import win32console

        try:
            console = win32console.PyConsoleScreenBufferType(msvcrt.get_osfhandle(stream.fileno()))
            console.SetConsoleMode(console.GetConsoleMode() | _VIRTUAL_TERMINAL_PROCESSING)
        except pywintypes.error:
            return False
    return True
