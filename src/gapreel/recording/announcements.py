"""Announcements of what happens in the daemon, for `events_poll` and `/events`."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile

from gapreel_sdk.results import Announcement, Announcements

KEPT = 10_000
PER_ANSWER = 500


class Announcer:
    """One shared ring that readers follow by cursor, so a slow reader holds nothing up."""

    def __init__(self) -> None:
        self._ring: deque[tuple[Announcement, frozenset[str]]] = deque(maxlen=KEPT)
        # From the wall clock, so that a cursor from before a restart is older than any after it.
        self.cursor = time.time_ns() // 1000
        self._news = asyncio.Event()
        self.closed = False
        self.listeners: list[Callable[[str], None]] = []
        """Each is told the type of every announcement about a recording."""

    def announce(
        self, type: str, recording_id: str, sessions: Iterable[str], **details: str
    ) -> None:
        self._post(frozenset(sessions), type=type, recording_id=recording_id, **details)
        for listener in self.listeners:
            listener(type)

    def tell_owner(self, type: str, **details: str) -> None:
        """What concerns no recording, and no agent is to see."""
        self._post(frozenset(), type=type, **details)

    async def since(
        self, after: int, session: str | None, wait_s: float | None, *, for_owner: bool = True
    ) -> Announcements:
        """What a session, or with None anyone, has not seen. Waits only if there is nothing."""
        found: list[Announcement] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                while not (found := self._unseen(after, session, for_owner)) and not self.closed:
                    after = self.cursor
                    await self._news.wait()
        return Announcements(events=found, cursor=found[-1].cursor if found else after)

    def close(self) -> None:
        self.closed = True
        self._wake()

    def _post(self, sessions: frozenset[str], **fields: str) -> None:
        self.cursor += 1
        self._ring.append((Announcement(cursor=self.cursor, **fields), sessions))
        self._wake()

    def _unseen(self, after: int, session: str | None, for_owner: bool) -> list[Announcement]:
        newer = takewhile(lambda entry: entry[0].cursor > after, reversed(self._ring))
        items = [item for item, sessions in newer if session is None or session in sessions]
        return [item for item in reversed(items) if for_owner or item.recording_id][:PER_ANSWER]

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
