"""The route table, in which no route can be entered without its access decision."""

from __future__ import annotations

import enum
from collections.abc import Awaitable, Callable
from typing import Concatenate

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.websockets import WebSocket

from gapreel.daemon.answers import failure
from gapreel.features.services import Services

Endpoint = Callable[Concatenate[Request, ...], Awaitable[Response]]
SocketEndpoint = Callable[Concatenate[WebSocket, ...], Awaitable[None]]


class Access(enum.Enum):
    ANYONE = enum.auto()
    PASS = enum.auto()
    """Whoever has the short-lived URL."""
    TOKEN = enum.auto()
    """Any caller's. The route itself then asks for a scope."""
    OWNER = enum.auto()
    EXTENSION = enum.auto()
    """The extension's origin and no other. The route itself then asks for its credential."""


class Routes:
    """After the request, an endpoint takes the caller and services, as a handler does."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.app = Starlette()
        self.access: dict[str, Access] = {}

    def http(self, path: str, who: Access, method: str) -> Callable[[Endpoint], None]:
        def add(endpoint: Endpoint) -> None:
            async def answer(request: Request) -> Response:
                try:
                    return await self.services.call(endpoint, request, caller=request.get("caller"))
                except Exception as error:
                    return failure(error)

            self.access[path] = who
            self.app.add_route(path, answer, [method])

        return add

    def socket(self, path: str, who: Access, endpoint: SocketEndpoint) -> None:
        async def serve(socket: WebSocket) -> None:
            await self.services.call(endpoint, socket, caller=socket.get("caller"))

        self.access[path] = who
        self.app.router.add_websocket_route(path, serve)
