"""What waits to go to a client, what it waits for, and why its connection ends."""

from __future__ import annotations

import asyncio
import json
from collections import deque
from typing import Any, NoReturn

from pydantic import BaseModel, ConfigDict, Field

from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError

MOST_UNREAD_BYTES = 64 << 20
MOST_UNANSWERED_BYTES = 64 << 20
_LEAST_COMMAND_BYTES = 16 << 10
"""What any command counts as, which also bounds their number."""


class Command(BaseModel):
    model_config = ConfigDict(strict=True)

    id: int = Field(ge=-(2**31), lt=2**31)
    method: str = Field(max_length=100)
    params: dict[str, Any] | None = None
    session_id: str | None = Field(None, alias="sessionId", max_length=100)


class ClientQueue:
    def __init__(self) -> None:
        self.ended: asyncio.Future[GapreelError] = asyncio.get_running_loop().create_future()
        self._unread: deque[str] = deque()
        self._unread_bytes = 0
        self._unanswered: dict[tuple[str | None, int], int] = {}
        self._unanswered_bytes = 0
        self._news = asyncio.Event()

    def end(self, why: GapreelError) -> None:
        if not self.ended.done():
            self.ended.set_result(why)
            self._news.set()

    def take(self, text: str) -> Command:
        try:
            command = Command.model_validate(json.loads(text, parse_constant=_not_json))
        except (ValueError, RecursionError):
            raise GapreelError(
                "invalid_request",
                "A message was not a DevTools command.",
                "Send JSON text with an id and a method.",
            ) from None
        key = (command.session_id or None, command.id)
        if key in self._unanswered:
            raise GapreelError(
                "invalid_request", "Two unanswered commands had one id.", "Give each its own."
            )
        size = self._unanswered[key] = max(len(text), _LEAST_COMMAND_BYTES)
        self._unanswered_bytes += size
        if self._unanswered_bytes > MOST_UNANSWERED_BYTES:
            raise GapreelError(
                "too_large", "Too many commands were unanswered.", "Wait for their answers."
            )
        return command

    def put(self, message: Json) -> None:
        if self.ended.done():
            return
        if self._unread_bytes > MOST_UNREAD_BYTES:
            self._unread.clear()
            self.end(GapreelError("too_large", "The client did not read.", "Read each message."))
            return
        if "id" in message:
            key = (message.get("sessionId"), message["id"])
            self._unanswered_bytes -= self._unanswered.pop(key, 0)
        self._unread.append(text := json.dumps(message))
        self._unread_bytes += len(text)
        self._news.set()

    async def next(self) -> str | None:
        """None once the connection has ended and all that came before has been taken."""
        while not self._unread:
            if self.ended.done():
                return None
            self._news.clear()
            await self._news.wait()
        self._unread_bytes -= len(self._unread[0])
        return self._unread.popleft()


def _not_json(word: str) -> NoReturn:
    raise ValueError(word)
