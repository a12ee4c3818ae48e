"""What the daemon's child processes are started with."""

import os
import sys

PYTHON_MODULE = (sys.executable, "-P", "-m")
"""With -P, no file in the working folder can pass for a module."""


def plain_environment() -> dict[str, str]:
    """Ours without Gapreel's own variables, which can hold keys."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GAPREEL_")}
