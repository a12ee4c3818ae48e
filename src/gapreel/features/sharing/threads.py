"""Threads that the daemon's exit does not wait for, since a store can keep one a long time."""

from __future__ import annotations

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
AT_ONCE = 6


def aside(work: Callable[[], T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(_begin(work))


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

    workers = [_begin(drain) for _ in range(min(AT_ONCE, len(waiting)))]
    for error in [worker.exception() for worker in workers]:
        if error:
            raise error


def _begin(work: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="share", daemon=True).start()
    return outcome
