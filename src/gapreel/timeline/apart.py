"""A long recording is judged in a process of its own.

Judging 100,000 steps takes seconds and over a hundred megabytes. A thread would hold the
interpreter's lock against live recordings meanwhile, and leave the daemon's heap that large.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, TypeVarTuple, cast

from gapreel.processes.worker import result_of
from gapreel.timeline.model import Timeline

Ts = TypeVarTuple("Ts")
T = TypeVar("T")

MOST_STEPS = 15_000
_BYTES_PER_STEP = 2500
"""A journal with few steps and many patches is as much work as a long one."""


def is_long(timeline: Timeline) -> bool:
    """Whether judging it belongs elsewhere."""
    steps = max(len(timeline.steps), timeline.journal_bytes // _BYTES_PER_STEP)
    return steps > MOST_STEPS and not timeline.is_apart


def apart(function: Callable[[*Ts], T], *arguments: *Ts) -> T:
    """Call a module's function in a process of its own. What it gives back should be small."""
    # A copy has nothing of what was cached, and no further process is started for it.
    sent = [replace(a, is_apart=True) if isinstance(a, Timeline) else a for a in arguments]
    doing = "reads a long recording"
    return cast(T, result_of(f"{__name__}:_call", function, sent, doing=doing, code="internal"))


def apart_if_long(function: Callable[[*Ts], T], *arguments: *Ts) -> T:
    """It goes by the timeline among the arguments."""
    if any(isinstance(each, Timeline) and is_long(each) for each in arguments):
        return apart(function, *arguments)
    return function(*arguments)


def _call(function: Callable[..., T], arguments: list[object], _progress: object) -> T:
    # What it makes mostly lives to the end, and looking for cycles would take a sixth of its time.
    gc.set_threshold(100_000)
    return function(*arguments)
