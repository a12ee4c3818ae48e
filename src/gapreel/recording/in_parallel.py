"""Reading many recordings at once, on the cores that a thread cannot use."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TypeVar

from gapreel.processes.worker import Worker, WorkerFailed
from gapreel.recording.folder import Folder, size_of

log = logging.getLogger(__name__)
T = TypeVar("T")

TRIAL_S = 1
"""For so long they are read here, which tells how long the others would take."""
WORTH_A_WORKER_S = 3
"""It takes most of a second to start."""
_MOST_WORKERS = 4
_PATIENCE_S = 600


def read_each(read: Callable[[Folder], T], folders: Sequence[Folder]) -> Iterator[T]:
    """What a module's function gives for each, in their order. It blocks."""
    began, done = time.thread_time(), 0
    for folder in folders:
        yield read(folder)
        done += 1
        if time.thread_time() - began > TRIAL_S:
            break
    rest_s = (time.thread_time() - began) * _bytes(folders[done:]) / max(1, _bytes(folders[:done]))
    count = min(int(rest_s / WORTH_A_WORKER_S), os.cpu_count() or 1, _MOST_WORKERS)
    try:
        for found in _by_workers(read, folders[done:], count) if count > 1 else ():
            yield found
            done += 1
    except (WorkerFailed, OSError) as error:
        log.warning("The other recordings are read one by one: %r", error)
    yield from map(read, folders[done:])


def _bytes(folders: Sequence[Folder]) -> int:
    return sum(size_of(folder.journal) for folder in folders)


def _by_workers(read: Callable[[Folder], T], folders: Sequence[Folder], count: int) -> Iterator[T]:
    with ExitStack() as stack:
        shares = (folders[n::count] for n in range(count))
        started = (Worker(f"{__name__}:_read_share", read, share) for share in shares)
        workers = [stack.enter_context(closing(worker)) for worker in started]
        for at in range(len(folders)):
            yield workers[at % count].receive(_PATIENCE_S)


def _read_share(
    read: Callable[[Folder], T], folders: Sequence[Folder], send: Callable[[T], None]
) -> None:
    for folder in folders:
        send(read(folder))
