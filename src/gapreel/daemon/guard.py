"""The one door to the daemon, for HTTP and WebSockets alike. What it does not know, it refuses."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import nullcontext
from urllib.parse import unquote

from pydantic import BaseModel, Field
from starlette.datastructures import Headers
from starlette.routing import Match
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from gapreel.capture.desktop import Desktop
from gapreel.consent.gate import owner_only
from gapreel.consent.identity import Identity
from gapreel.daemon.answers import failure
from gapreel.daemon.memory import Tidying
from gapreel.daemon.routes import Access, Routes
from gapreel.features import services as s
from gapreel.features.administration import Owner
from gapreel.setup.native_host import EXTENSION_ORIGIN
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import DEFAULT_SESSION, HOST, MAX_BODY_BYTES, own_context, too_large

CALLS_PER_SECOND = 2000
STRANGERS_PER_SECOND = 50
LONGEST_SESSION_KEY = 200
_MOST_HOOK_BYTES = 8 << 20
MOST_HEADER_BYTES = 64 << 10


class Bucket:
    """Admits `rate` a second, and a burst of twice that."""

    def __init__(self, rate: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = rate
        self._clock = clock
        self._level = 2.0 * rate
        self._filled_at = clock()

    def take(self) -> None:
        now = self._clock()
        self._level = min(2 * self._rate, self._level + (now - self._filled_at) * self._rate)
        self._filled_at = now
        if self._level < 1:
            raise GapreelError(
                "rate_limited",
                f"More than {self._rate:,} such requests came in a second.",
                "Wait a moment and try again.",
            )
        self._level -= 1


class _Context(BaseModel):
    cwd: str | None = Field(None, max_length=4096, pattern=r"^[^\x00]*$")
    display: str | None = Field(None, max_length=300, pattern=r"^[^\x00]*$")
    xauthority: str | None = Field(None, max_length=4096, pattern=r"^[^\x00]*$")
    wayland: bool = False
    bus: str | None = Field(None, max_length=4096, pattern=r"^[^\x00]*$")


class Guard:
    """Lets a request through only to a route that `access` names, and sets `scope["caller"]`."""

    def __init__(self, routes: Routes) -> None:
        self._app = routes.app
        self.routes = routes.app.routes
        self.access = routes.access
        self._passes = routes.services[s.Passes]
        self._tokens = routes.services[s.Tokens]
        self._owner = routes.services[Owner]
        self._tidying = routes.services[Tidying]
        port = routes.services[s.DaemonState].port
        self._hosts = (f"{HOST}:{port}", f"localhost:{port}")
        # Apart, so that a flood from an agent or a stranger costs the owner nothing.
        self._calls = {kind: Bucket(CALLS_PER_SECOND) for kind in ("owner", "agent", "script")}
        self._stranger_calls = Bucket(STRANGERS_PER_SECOND)
        self._extension_calls = Bucket(STRANGERS_PER_SECOND)
        # For callers that send no context, such as curl. Read once: capture changes XAUTHORITY.
        self._own_context = _Context.model_validate({**own_context(), "cwd": None})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._admit(scope)
        except (GapreelError, OSError) as error:
            if scope["type"] == "websocket":
                await WebSocket(scope, receive, send).send_denial_response(failure(error))
            else:
                await failure(error)(scope, receive, send)
            return
        # What only waits for news may go on for as long as the daemon does.
        is_work = scope["path"].startswith("/tools/") and scope["path"] != "/tools/events_poll"
        try:
            with self._tidying.during_call() if is_work else nullcontext():
                await self._app(scope, _limited(receive, _most_bytes(scope)), send)
        finally:
            self._tidying.put_off()

    def _admit(self, scope: Scope) -> None:
        # The server has the same limit, but only for headers that do not arrive in one piece.
        if sum(len(name) + len(value) for name, value in scope["headers"]) > MOST_HEADER_BYTES:
            message = f"A request's headers may hold at most {MOST_HEADER_BYTES:,} bytes."
            raise GapreelError("too_large", message, "Send less.")
        headers = Headers(scope=scope)
        hosts = headers.getlist("host")
        if len(hosts) != 1 or hosts[0] not in self._hosts:
            raise _forbidden(f"The daemon answers only to the host name {self._hosts[0]}.")
        route = next((r for r in self.routes if r.matches(scope)[0] is Match.FULL), None)
        access = self.access.get(getattr(route, "path", ""))
        if access is Access.EXTENSION and headers.getlist("origin") == [EXTENSION_ORIGIN]:
            self._extension_calls.take()
            return
        # An image or a video that another page embeds is fetched with no Origin.
        embedded = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        followed = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        foreign = any(origin != f"http://{hosts[0]}" for origin in headers.getlist("origin"))
        if foreign or (embedded and not followed):
            raise _forbidden("The daemon does not answer pages from another origin.")
        if route and access is Access.PASS:
            if not self._passes.admits(**route.matches(scope)[1]["path_params"]):
                self._stranger_calls.take()
                raise GapreelError("unauthorized", "This link has expired.", "Ask for a new one.")
        elif access is not Access.ANYONE:
            identity = self._authenticate(headers)
            if access is Access.EXTENSION:
                raise _forbidden("Only Gapreel's extension may connect here.")
            if access is Access.OWNER and identity.kind != "owner":
                raise owner_only(scope["path"][:100])
            scope["caller"] = self._owner.meet(self._caller(identity, headers))
        if access is None:
            raise GapreelError(
                "not_found",
                f"There is no {scope.get('method', 'WebSocket')} {scope['path'][:100]}.",
                "Operations are POST /tools/<name>; GET /openapi.json lists them.",
            )
        if int(headers.get("content-length", 0)) > (most_bytes := _most_bytes(scope)):
            raise too_large(most_bytes)

    def _authenticate(self, headers: Headers) -> Identity:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        # The only header that a page can set on a WebSocket: "bearer, <token>".
        if not scheme:
            scheme, _, token = headers.get("sec-websocket-protocol", "").partition(",")
        identity = self._tokens.identify(unquote(token.strip()))
        if identity and scheme.lower() == "bearer":
            self._calls[identity.kind].take()
            return identity
        self._stranger_calls.take()
        raise GapreelError(
            "unauthorized",
            "The request has no token that this daemon knows; it may have been revoked.",
            "Send `Authorization: Bearer` with the token that the user gave you, and check "
            "GAPREEL_CORE_TOKEN and GAPREEL_CORE_TOKEN_PATH.",
        )

    def _caller(self, identity: Identity, headers: Headers) -> s.Caller:
        session = session_key(unquote(headers.get("gapreel-session", "")))
        context = self._own_context
        if sent := headers.get("gapreel-context"):
            try:
                context = _Context.model_validate_json(unquote(sent))
            except ValueError:
                raise GapreelError(
                    "invalid_request",
                    "Gapreel-Context is not percent-encoded JSON with cwd, display, xauthority, "
                    "wayland and bus.",
                    "Correct the header, or leave it out.",
                ) from None
        desktop = Desktop(context.display, context.xauthority, context.wayland, context.bus)
        given = unquote(headers.get("gapreel-given-session", headers.get("gapreel-session", "")))
        given_session = session_key(given) if given.strip() else None
        return s.Caller(identity.name, session, context.cwd, desktop, identity.kind, given_session)


def session_key(text: str) -> str:
    session = text.strip() or DEFAULT_SESSION
    if len(session) > LONGEST_SESSION_KEY:
        raise GapreelError(
            "invalid_request",
            f"A session key may have at most {LONGEST_SESSION_KEY} characters.",
            "Choose a shorter one.",
        )
    return session


def _most_bytes(scope: Scope) -> int:
    """Only a hook may also bring the images that a tool returned."""
    return _MOST_HOOK_BYTES if scope["path"].startswith("/hooks/") else MAX_BODY_BYTES


def _limited(receive: Receive, most_bytes: int) -> Receive:
    """Holds a chunked body, which declares no length, to the same limit."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > most_bytes:
            raise too_large(most_bytes)
        return message

    return counted


def _forbidden(message: str) -> GapreelError:
    return GapreelError("forbidden", message, "Call it directly, by the address in daemon.json.")
