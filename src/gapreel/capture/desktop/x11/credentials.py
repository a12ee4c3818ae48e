"""Connecting with the caller's cookie file in place of the daemon's."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from gapreel.capture.desktop.targets import Desktop
from gapreel.threads import in_background

_READ_WITHIN_S = 1.0
_environment = threading.Lock()

T = TypeVar("T")


def connect_as(desktop: Desktop, connect: Callable[[], T]) -> T:
    """libxcb looks for a cookie only where XAUTHORITY says.

    So callers take turns to set it. libxcb reads the file before it waits for the server, which
    lets a frozen server's turn end early. `os.environ` is left as it is.
    """
    with _environment:
        _put(desktop.xauthority)
        try:
            outcome = in_background(connect, "desktop-call")
            wait([outcome], _READ_WITHIN_S)
        finally:
            _put(os.environ.get("XAUTHORITY"))
    return outcome.result()


def _put(path: str | None) -> None:
    if path:
        os.putenv("XAUTHORITY", path)
    else:
        os.unsetenv("XAUTHORITY")
