"""The WebSocket `/extension`. The daemon proves itself first, and then the extension does."""

from __future__ import annotations

import asyncio
import json
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel, Field
from starlette.websockets import WebSocket, WebSocketDisconnect

from gapreel.browser.extension.bridge import Bridge
from gapreel.features import services as s
from gapreel.features.permissions import Control
from gapreel.storage import in_turn
from gapreel_sdk.cdp.sessions import Json, Tasks
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import identity_proof

log = logging.getLogger(__name__)

PROTOCOL_VERSION = 1
_GREETING_S = 15


class _Introduction(BaseModel):
    version: int
    code: str | None = Field(None, max_length=100)
    credential: str = Field("", max_length=100)
    brand: str = Field(max_length=100)
    product: str = Field(pattern=r"^[A-Za-z]{1,30}/\d[\d.]{0,30}$")
    user_agent: str = Field(max_length=500)


async def _introduction(socket: WebSocket) -> _Introduction:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    with suppress(ValueError):
        introduction = _Introduction.model_validate_json(message.get("text") or "")
        if introduction.version == PROTOCOL_VERSION:
            return introduction
    raise GapreelError(
        "invalid_request",
        "The extension and the daemon are from different releases.",
        "Reload the extension on the browser's extensions page, and run `gapreel daemon stop`.",
    )


@dataclass
class ExtensionSockets:
    daemon: s.DaemonState
    announcer: s.Announcer
    audit: s.Audit
    tabs: s.Tabs
    browsers: s.Browsers
    extensions: s.Extensions
    control: Control
    _stops: Tasks = field(default_factory=Tasks, init=False)
    """Stop must run to its end even if the browser goes meanwhile."""

    async def serve(self, socket: WebSocket, key: str) -> None:
        await socket.accept()
        with suppress(WebSocketDisconnect, TimeoutError):
            try:
                nonce = socket.query_params.get("nonce", "")
                await socket.send_json({"proof": identity_proof(key, nonce, self.daemon.port)})
                async with asyncio.timeout(_GREETING_S):
                    introduction = await _introduction(socket)
                name, credential = await self._admit(introduction)
            except (GapreelError, OSError) as error:
                refused = GapreelError.from_exception(error).envelope()
                await socket.send_json({"type": "refused", **refused})
                await socket.close()
            else:
                await self._converse(socket, name, credential, introduction)

    async def _admit(self, introduction: _Introduction) -> tuple[str, str]:
        pairings = self.extensions.pairings
        if introduction.code is None:
            return pairings.identify(introduction.credential), introduction.credential
        name, credential = await in_turn(
            pairings.redeem, introduction.code, introduction.brand, introduction.product
        )
        self.audit.note("paired", cause=name)
        return name, credential

    async def _converse(
        self, socket: WebSocket, name: str, credential: str, introduction: _Introduction
    ) -> None:
        outbox: asyncio.Queue[Json] = asyncio.Queue()
        version = {"product": introduction.product, "userAgent": introduction.user_agent}
        bridge = Bridge(name, version, self.tabs, outbox.put_nowait)

        def dismiss(why: str) -> None:
            bridge.close()
            outbox.put_nowait({"type": "dismissed", "why": why})

        async def speak() -> None:
            while True:
                await socket.send_text(json.dumps(message := await outbox.get()))
                if message["type"] == "dismissed":
                    return await socket.close()

        async def listen() -> None:
            await self.browsers.add(bridge.browser)
            self.announcer.tell_owner("pairings.changed")
            async for text in socket.iter_text():
                if bridge.browser.root.ended:
                    continue
                if (message := json.loads(text))["type"] == "stop":
                    self._stops.spawn(self.control.stop_all())
                else:
                    bridge.hear(message)

        self.extensions.dismiss(name, "replaced")
        self.extensions.dismissals[name] = dismiss
        outbox.put_nowait({"type": "welcome", "browser": name, "credential": credential})
        sides = [asyncio.create_task(speak()), asyncio.create_task(listen())]
        try:
            done, _ = await asyncio.wait(sides, return_when=asyncio.FIRST_COMPLETED)
            for error in (side.exception() for side in done):
                if error and not isinstance(error, WebSocketDisconnect):
                    log.error("The connection with %s failed", name, exc_info=error)
        finally:
            for side in sides:
                side.cancel()
            bridge.close()
            if self.extensions.dismissals.get(name) is dismiss:
                del self.extensions.dismissals[name]
            self.announcer.tell_owner("pairings.changed")
