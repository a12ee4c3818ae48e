"""Exiting as the command did."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from gapreel.cli.child.ending import Ending, die_of


def leave(ending: Ending, code: int) -> NoReturn:
    """If that code stands for the signal that the command died of, die of the same."""
    if ending.signal and code == ending.code:
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        die_of(ending.signal)
    if sys.platform == "win32" and code >= 1 << 31:
        code -= 1 << 32  # Python exits with -1 for a code that does not fit a signed long.
    raise SystemExit(code)


@contextmanager
def dying_of_ctrl_c() -> Iterator[None]:
    """For before and after the command, when nobody else is there to receive it."""
    try:
        yield
    except KeyboardInterrupt:
        interrupted = Ending.by_signal(signal.SIGINT)
        leave(interrupted, interrupted.code)
