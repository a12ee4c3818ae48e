"""A command as a line for an agent's shell."""

import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_SPECIAL = re.compile(r"""(?P<expands>[$`"“”„\\]+)|[^\w/:.=~$`"“”„\\-]+""")


def shell_line(words: Sequence[str]) -> str:
    """`shlex.split` gives the words back. The first is a `program_word`."""
    return for_windows(words) if sys.platform == "win32" else shlex.join(words)


def program_word(program: str) -> str:
    """On Windows it has forward slashes, and its folder's short name if that saves quotes.

    cmd hands on a line as it was written, and Python's launchers take its first space, quoted or
    not, for the end of their own name.
    """
    if sys.platform == "win32":
        path = Path(program)
        if _SPECIAL.search(path.as_posix()):
            import pywintypes
            import win32api

            with suppress(pywintypes.error):
                path = Path(win32api.GetShortPathName(str(path.parent)), path.name)
        return path.as_posix()
    return program


def for_windows(words: Sequence[str]) -> str:
    """One line for cmd, PowerShell and Git Bash, since the user's set-up decides which runs it.

    To PowerShell a word that begins with a quote is a string and no program, and the `&` that
    would call it is an error in the other two. All three take quotes in the middle of a word.
    """
    return " ".join(_SPECIAL.sub(_quoted, word) for word in words)


def _quoted(found: re.Match[str]) -> str:
    return f"'{found[0]}'" if found["expands"] else f'"{found[0]}"'
