"""Runs the user's command as if Gapreel were not there, while a watcher sees its output."""

import os
import sys
from contextlib import suppress

from gapreel.cli.child.watcher import Watcher

if sys.platform == "win32":
    from gapreel.cli.child.win32 import run_aside, run_child, terminal_size
else:
    from gapreel.cli.child.posix import run_aside, run_child, terminal_size

__all__ = ["Watcher", "callers_environment", "run_aside", "run_child", "terminal_size"]

_PYTHONS_OWN_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


def callers_environment() -> dict[str, str]:
    """In the C locale, Python overwrites LC_CTYPE as it starts. The system keeps the original."""
    environment = dict(os.environ)
    if environment.get("LC_CTYPE") in _PYTHONS_OWN_LOCALES:
        import psutil

        # Only this variable, because psutil changes the line ends within a value.
        with suppress(psutil.Error, OSError):
            if (given := psutil.Process().environ().get("LC_CTYPE")) is None:
                del environment["LC_CTYPE"]
            else:
                environment["LC_CTYPE"] = given
    return environment
