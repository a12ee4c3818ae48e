"""Work on a long recording is done in a process of its own.

Judging or cutting 100,000 steps takes seconds and hundreds of megabytes. A thread would hold the
interpreter's lock against live recordings meanwhile, and leave the daemon's heap that large.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, TypeVarTuple, cast

from gapreel.processes.worker import WorkerFailed, result_of
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError

Ts = TypeVarTuple("Ts")
T = TypeVar("T")

MOST_STEPS = 15_000
_BYTES_PER_STEP = 2500
"""A journal with few steps and many patches is as much work as a long one."""


def is_long(timeline: Timeline, weight: int = 1) -> bool:
    """Whether work on it belongs elsewhere. `weight` is its memory for a step, in reviews."""
    steps = max(len(timeline.steps), timeline.journal_bytes // _BYTES_PER_STEP)
    return steps * weight > MOST_STEPS and not timeline.is_apart


def for_worker(timeline: Timeline) -> Timeline:
    """A copy without what was cached, for which no further process is started."""
    return replace(timeline, is_apart=True)


def apart(function: Callable[[*Ts], T], *arguments: *Ts) -> T:
    """Call a module's function in a process of its own. What it gives back should be small."""
    sent = [for_worker(each) if isinstance(each, Timeline) else each for each in arguments]
    try:
        return cast(T, result_of(f"{__name__}:_call", function, sent))
    except WorkerFailed as failure:
        raise failure.error or GapreelError(
            "internal",
            f"The process that reads a long recording {failure.cause}.",
            "Try again; daemon.log in the data folder may say why.",
        ) from None


def apart_if_long(function: Callable[[*Ts], T], *arguments: *Ts) -> T:
    """It goes by the timeline among the arguments."""
    if any(isinstance(each, Timeline) and is_long(each) for each in arguments):
        return apart(function, *arguments)
    return function(*arguments)


def _call(function: Callable[..., T], arguments: list[object], _progress: object) -> T:
    # What it makes mostly lives to the end, and looking for cycles would take a sixth of its time.
    gc.set_threshold(100_000)
    return function(*arguments)
