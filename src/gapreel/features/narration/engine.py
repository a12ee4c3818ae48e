"""What a voice must be able to do, and a way to wait for one that can be cut short."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple, Protocol

LONGEST_LINE_MS = 30_000
_HEED_S = 0.1


class Quote(NamedTuple):
    cost_usd: float = 0.0
    budget_left_usd: float | None = None


class Engine(Protocol):
    kind: str
    voice: str
    latin_only: bool
    """It would spell out other scripts, letter by letter."""
    identity: list[object]

    def quote(self, recording_id: str, texts: Sequence[str]) -> Quote: ...

    def require_ready(self, recording_id: str, texts: Sequence[str]) -> None:
        """Raise what would stop `speak`, as far as is known without trying."""

    async def speak(
        self, recording_id: str, texts: Sequence[str], hear: Callable[[bytes], None]
    ) -> None:
        """Give `hear` the samples of each text in turn."""


def run_heeding(work: Coroutine[Any, Any, None], heed: Callable[[], None]) -> None:
    """Block until `work` is done. `heed` is called often, and raises to cancel it."""

    async def watch() -> None:
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=_HEED_S))[0]:
                heed()
        finally:
            task.cancel()
            await asyncio.wait([task])
        task.result()

    asyncio.run(watch())
