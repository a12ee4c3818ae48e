"""Calls and announcements, neither of which ever holds up the screen."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from gapreel.cli.door import Data
from gapreel.threads import in_background
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import Wire

OFFLINE, ONLINE = "link.offline", "link.online"
_LONGEST_WAIT_MS = 600_000
_RETRY_S = 0.5
_T = TypeVar("_T")


async def aside(work: Callable[[], _T]) -> _T:
    """Not in a pool, where calls that nobody awaits any more would hold up others and the exit."""
    return await asyncio.wrap_future(in_background(work, "call"))


class Daemon:
    """Answers stay JSON, since loading the SDK's models would double the time to open."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    async def call(self, operation: str, /, **arguments: Any) -> Data:
        given = {name: value for name, value in arguments.items() if value is not None}
        answer: Data = await aside(lambda: self._wire.call(operation, given))
        return answer

    async def start(self) -> None:
        await aside(lambda: self._wire.connect(start=True).close())

    async def news(self) -> AsyncIterator[list[Data]]:
        """Announcements as they come, with `OFFLINE` and `ONLINE` among them.

        It waits in `events_poll`, because on `/events` it would count as a window that shows
        agents' requests for consent, and it shows none.
        """
        cursor, is_online = 0, True
        while True:
            wait_ms = _LONGEST_WAIT_MS * is_online
            try:
                answer = await self.call(
                    "events_poll", after=cursor, wait_ms=wait_ms, all_sessions=True
                )
            except GapreelError as error:
                if is_online:
                    yield [{"type": OFFLINE, "error": error}]
                is_online = False
                await asyncio.sleep(_RETRY_S)
                continue
            cursor = answer["cursor"]
            if not is_online:
                is_online = True
                yield [{"type": ONLINE}]
            elif answer["events"]:
                yield answer["events"]
            else:  # A daemon that is stopping answers at once, again and again.
                await asyncio.sleep(0.1)

    def close(self) -> None:
        self._wire.abort()
