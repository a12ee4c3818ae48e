"""A recorder's connection to the daemon's `/feed`. Sending never waits and never raises."""

from __future__ import annotations

import asyncio
import json
from collections import deque
from typing import Any, Protocol

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import FRAME_HEAD, MAX_MESSAGE_BYTES
from gapreel_sdk.wire import HOST, Wire, to_json, unwrap

_BACKLOG_BYTES = 32 << 20
_PATIENCE_S = 30


class Outlet(Protocol):
    """Where a camera sends its frames and words."""

    def send(self, message: Json) -> None: ...

    def send_frame(self, head: Json, jpeg: bytes) -> bool: ...


class Uplink:
    def __init__(self, wire: Wire) -> None:
        self.has_frame = False
        self._wire = wire
        self._backlog: deque[str | bytes] = deque()
        self._backlog_bytes = 0
        self._more = asyncio.Event()
        self._socket: ClientConnection | None = None
        self._writer: asyncio.Task[None] | None = None

    async def open(self, opening: Json) -> Any:
        """Start or join the recording, and send what has gathered so far."""
        connection = await asyncio.to_thread(self._wire.connect, start=True)
        try:
            socket = self._socket = await connect(
                f"ws://{HOST}:{connection.port}/feed",
                sock=connection.sock,
                additional_headers=self._wire.headers(),
                compression=None,
                ping_interval=None,
                close_timeout=1,
                max_size=None,
            )
            await socket.send(to_json({"type": "tab", **opening}))
        except InvalidStatus as refused:
            raise GapreelError.from_envelope(json.loads(refused.response.body)) from None
        except (OSError, WebSocketException):
            raise self._wire.fell_silent() from None
        started = await self._answer(socket)
        self._writer = asyncio.create_task(self._write(socket))
        return started

    def send(self, message: Json) -> None:
        self._put(to_json(message))

    def send_frame(self, head: Json, jpeg: bytes) -> bool:
        """False if it was dropped, because the daemon is too far behind or it is too large."""
        text = json.dumps(head).encode()
        message = FRAME_HEAD.pack(len(text)) + text + jpeg
        if self._backlog_bytes > _BACKLOG_BYTES or len(message) > MAX_MESSAGE_BYTES:
            self.send({"type": "dropped", "at": head["at"]})
            return False
        self.has_frame = True
        self._put(message)
        return True

    async def finish(self) -> Any:
        """What the daemon says of the recording, once it has everything."""
        assert self._socket
        self.send({"type": "stop"})
        return await self._answer(self._socket)

    async def close(self) -> None:
        if self._writer:
            self._writer.cancel()
        if self._socket:
            await self._socket.close()

    def _put(self, message: str | bytes) -> None:
        if not (self._writer and self._writer.done()):
            self._backlog.append(message)
            self._backlog_bytes += len(message)
            self._more.set()

    async def _write(self, socket: ClientConnection) -> None:
        try:
            while True:
                await self._more.wait()
                self._more.clear()
                while self._backlog:
                    message = self._backlog.popleft()
                    self._backlog_bytes -= len(message)
                    await socket.send(message)
        except (OSError, WebSocketException):
            self._backlog.clear()

    async def _answer(self, socket: ClientConnection) -> Any:
        try:
            async with asyncio.timeout(_PATIENCE_S):
                return unwrap(json.loads(await socket.recv()))
        except (OSError, WebSocketException):
            raise self._wire.fell_silent() from None
