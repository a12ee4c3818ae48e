"""The calls that agents and scripts are waiting on, so that the owner can fail them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from gapreel_sdk.errors import GapreelError

T = TypeVar("T")


class PendingCall(NamedTuple):
    caller: str
    scope: str | None
    stopped: asyncio.Future[None]


def control_stopped() -> GapreelError:
    return GapreelError(
        "control_stopped",
        "The user has stopped this.",
        "Do not repeat it. Ask your user what they want.",
    )


class PendingCalls:
    def __init__(self) -> None:
        self._waiting: set[PendingCall] = set()
        self._unwatched: set[asyncio.Future[Any]] = set()

    async def run(
        self,
        caller: str,
        scope: str | None,
        work: Awaitable[T],
        undo: Callable[[], Awaitable[object]] | None = None,
    ) -> T:
        """Work that is stopped is cancelled or, if it has an `undo`, finished and then undone."""
        task = asyncio.ensure_future(work)
        pending_call = PendingCall(caller, scope, asyncio.get_running_loop().create_future())
        self._waiting.add(pending_call)
        try:
            either: list[asyncio.Future[Any]] = [task, pending_call.stopped]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            task.cancel()
            raise
        finally:
            self._waiting.discard(pending_call)
        if not pending_call.stopped.done():
            return task.result()
        if not undo:
            task.cancel()
        ending = asyncio.create_task(_finish(task, undo))
        self._unwatched.add(ending)
        ending.add_done_callback(self._unwatched.discard)
        raise control_stopped()

    def stop(self, which: Callable[[PendingCall], bool]) -> None:
        for pending_call in list(filter(which, self._waiting)):
            self._waiting.discard(pending_call)
            pending_call.stopped.set_result(None)


async def _finish(task: asyncio.Future[Any], undo: Callable[[], Awaitable[object]] | None) -> None:
    await asyncio.gather(task, return_exceptions=True)
    if undo:
        await undo()
