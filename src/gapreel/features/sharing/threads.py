"""Threads that the daemon's exit does not wait for, since a store can keep one a long time."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from gapreel.threads import in_background

T = TypeVar("T")
AT_ONCE = 6


def aside(work: Callable[[], T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(in_background(work, "share"))


def for_each(items: Iterable[T], work: Callable[[T], object]) -> None:
    """After a failure nothing more is begun, and it is raised once the rest have ended."""
    waiting = deque(items)

    def take() -> list[T]:
        with suppress(IndexError):
            return [waiting.popleft()]
        return []

    def drain() -> None:
        try:
            while taken := take():
                work(*taken)
        finally:
            waiting.clear()

    workers = [in_background(drain, "share") for _ in range(min(AT_ONCE, len(waiting)))]
    for error in [worker.exception() for worker in workers]:
        if error:
            raise error
