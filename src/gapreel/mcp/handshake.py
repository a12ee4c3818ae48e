"""Serving a client that asks `server/discover`, tires of waiting, and sends `initialize`.

Copilot CLI does that on a busy machine. The SDK keeps to the protocol of the first request, and
would leave such a session without Gapreel's tools.
"""

from __future__ import annotations

import asyncio
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectSendStream
from mcp import stdio_server, types
from mcp.server import InitializationOptions, Server
from mcp.shared.message import SessionMessage

_Received = SessionMessage | Exception


async def serve_stdio(server: Server[Any], options: InitializationOptions, stdio: Any) -> None:
    file = anyio.wrap_file(stdio)
    async with (
        stdio_server(file, file) as (reading, writing),
        writing,
        asyncio.TaskGroup() as connections,
    ):

        def connect() -> MemoryObjectSendStream[_Received]:
            sending, receiving = anyio.create_memory_object_stream[_Received]()
            connections.create_task(server.run(receiving, writing.clone(), options))
            return sending

        connection, asked = connect(), set[str]()
        async for item in reading:
            if isinstance(item, SessionMessage) and isinstance(item.message, types.JSONRPCRequest):
                if item.message.method == "initialize" and asked == {"server/discover"}:
                    connection.close()
                    connection = connect()
                asked.add(item.message.method)
            await connection.send(item)
        connection.close()
