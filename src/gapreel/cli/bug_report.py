"""What a bug report says of a machine, and what it must leave out."""

import getpass
import os
import platform
import re
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from gapreel_sdk.version import __version__

_LIBRARIES = ("av", "mss", "playwright", "pyobjc-core", "pywinpty")
# From a root or a drive. A space belongs to it if more of the path follows.
_PATH = re.compile(r"""(?<![\w/])(?:~?/|[A-Za-z]:\\)(?:[^\s'"`]| (?=[^\s'"`/\\]+[/\\]))*[\w/\\]""")


def system() -> str:
    name = f"macOS {platform.mac_ver()[0]}" if sys.platform == "darwin" else platform.platform()
    session = [os.environ.get(each) for each in ("XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE")]
    parts = [f"Gapreel {__version__}", f"Python {platform.python_version()}", name]
    parts += [platform.machine()] if platform.machine() not in name else []
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            parts.append(f"{library} {metadata.version(library)}")
    return ", ".join([*parts, *filter(None, session)])


def anonymous(text: str) -> str:
    """Without paths, or the names of the user and of the machine."""
    names = {"<host>": platform.node().partition(".")[0]}
    with suppress(KeyError, OSError, RuntimeError):
        names["<user>"] = getpass.getuser()
        if len(home := str(Path.home())) > 1:
            text = text.replace(home, "/home")
    text = _PATH.sub("<path>", text)
    for stand_in, name in names.items():
        if name and name != "user":
            text = re.sub(rf"(?<![\w<]){re.escape(name)}\b", stand_in, text)
    return text
