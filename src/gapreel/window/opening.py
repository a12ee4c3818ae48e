"""Showing a link in the user's own browser."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Mapping

_TIME_TO_FAIL_S = 3
_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(input()))"


def has_desktop(environment: Mapping[str, str]) -> bool:
    if sys.platform in ("darwin", "win32"):
        return not environment.get("SSH_CONNECTION")
    return bool(environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY"))


def was_shown(url: str, environment: Mapping[str, str]) -> bool:
    """Open it, and wait just long enough to learn if that fails."""
    if not (has_desktop(environment) or environment.get("BROWSER")):
        return False
    try:
        return not open_in_browser(url, environment).wait(_TIME_TO_FAIL_S)
    except subprocess.TimeoutExpired:
        return True


def open_in_browser(url: str, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """The process exits with 1 if no browser could be started, and may last as long as one does.

    It is a process because `webbrowser` reads the environment once, and can block.
    """
    # With TERM, a text browser would count, and would use the link up where nobody sees it.
    own = {name: value for name, value in environment.items() if name != "TERM"}
    process = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN],
        env=own,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(url.encode())
    return process
