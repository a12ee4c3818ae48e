"""Hearing from the kernel that a folder may have been moved or emptied, with no timer."""

from __future__ import annotations

import asyncio
import ctypes
import logging
import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

log = logging.getLogger(__name__)

_IN_MOVED_FROM, _IN_DELETE, _IN_MOVE_SELF = 0x40, 0x200, 0x800


@contextmanager
def watching(folder: Path, look: Callable[[], object]) -> Iterator[None]:
    """Call `look` when the folder or one above it is moved, or a file leaves it.

    Windows needs no watch: it neither moves nor deletes a folder in which a file is open.
    """
    with ExitStack() as held:
        try:
            _watch(folder.resolve(), look, held)
        except OSError as error:
            log.warning("%s cannot be watched, so it is checked at each call: %s", folder, error)
        yield


if sys.platform == "linux":

    def _watch(folder: Path, look: Callable[[], object], held: ExitStack) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        if (events := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        held.callback(os.close, events)
        # A folder's own deletion is told only once no file in it is open, which would be never.
        leaving = _IN_MOVE_SELF | _IN_MOVED_FROM | _IN_DELETE
        libc.inotify_add_watch(events, bytes(folder), leaving)
        for parent in folder.parents:
            libc.inotify_add_watch(events, bytes(parent), _IN_MOVE_SELF)
        _listen(events, lambda: os.read(events, 1 << 16), look, held)

elif sys.platform == "darwin":

    def _watch(folder: Path, look: Callable[[], object], held: ExitStack) -> None:
        events = select.kqueue()
        held.callback(events.close)
        for path in (folder, *folder.parents):
            with suppress(PermissionError):
                descriptor = os.open(path, os.O_EVTONLY)
                held.callback(os.close, descriptor)
                notes = select.KQ_NOTE_RENAME | (select.KQ_NOTE_WRITE if path == folder else 0)
                flags = select.KQ_EV_ADD | select.KQ_EV_CLEAR
                events.control([select.kevent(descriptor, select.KQ_FILTER_VNODE, flags, notes)], 0)
        _listen(events.fileno(), lambda: events.control(None, 64, 0), look, held)

else:

    def _watch(folder: Path, look: Callable[[], object], held: ExitStack) -> None:
        pass


def _listen(
    events: int, drain: Callable[[], object], look: Callable[[], object], held: ExitStack
) -> None:
    def hear() -> None:
        with suppress(BlockingIOError):
            drain()
        look()

    loop = asyncio.get_running_loop()
    loop.add_reader(events, hear)
    held.callback(loop.remove_reader, events)
