"""Runs the user's command as if Gapreel were not there, while a watcher sees its output."""

import sys

from gapreel.cli.child.watcher import Watcher

if sys.platform == "win32":
    from gapreel.cli.child.win32 import run_child, terminal_size
else:
    from gapreel.cli.child.posix import run_child, terminal_size

__all__ = ["Watcher", "run_child", "terminal_size"]
