"""The WebSocket `/events`: announcements, going out. Whoever is on it can be asked."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from gapreel.features import services as s


async def serve_events(
    socket: WebSocket, announcer: s.Announcer, tokens: s.Tokens, approvals: s.Approvals
) -> None:
    """Every session's announcements, one to a message, from now or from `?after=<cursor>`."""
    after = socket.query_params.get("after", "")
    cursor = int(after) if after.isdecimal() and len(after) < 20 else announcer.cursor
    protocol, *token = socket.scope["subprotocols"] or [None]

    async def relay(cursor: int) -> None:
        with suppress(WebSocketDisconnect):
            while (news := await announcer.since(cursor, None, None)).events:
                if token and protocol == "bearer" and not tokens.identify(token[0]):
                    await socket.close()
                    return
                for item in news.events:
                    await socket.send_text(item.model_dump_json(exclude_unset=True))
                cursor = news.cursor

    with approvals.listening():
        await socket.accept(protocol if protocol == "bearer" else None)
        relaying = asyncio.create_task(relay(cursor))
        try:
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            relaying.cancel()
