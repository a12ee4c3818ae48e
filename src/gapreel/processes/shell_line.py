"""A command as a line for an agent's shell."""

import re
import shlex
import sys
from collections.abc import Sequence

_SPECIAL = re.compile(r"""(?P<expands>[$`"“”„\\]+)|[^\w/:.=~$`"“”„\\-]+""")


def shell_line(words: Sequence[str]) -> str:
    """`shlex.split` gives the words back. On Windows, paths must have forward slashes."""
    return for_windows(words) if sys.platform == "win32" else shlex.join(words)


def for_windows(words: Sequence[str]) -> str:
    """One line for cmd, PowerShell and Git Bash, since the user's set-up decides which runs it.

    To PowerShell a word that begins with a quote is a string and no program, and the `&` that
    would call it is an error in the other two. All three take quotes in the middle of a word.
    """
    return " ".join(_SPECIAL.sub(_quoted, word) for word in words)


def _quoted(found: re.Match[str]) -> str:
    return f"'{found[0]}'" if found["expands"] else f'"{found[0]}"'
