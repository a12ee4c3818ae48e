"""The DevTools protocol over one stream of messages, with its flat sessions."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from gapreel_sdk.cdp.sessions import CdpError, Json

log = logging.getLogger(__name__)
T = TypeVar("T")

Answer = Callable[[Json], None]
"""Takes the whole answer to a command, with its `result` or its `error`."""
GONE: Json = {"error": {"code": -32001, "message": "The target has gone."}}


def failed(message: str) -> Json:
    return {"error": {"code": -32000, "message": message}}


class Session:
    """With the browser itself, a page, a frame or a worker. It fits the SDK's `CdpSession`."""

    def __init__(self, connection: Connection, id: str | None, parent: Session | None) -> None:
        self.id = id
        self.parent = parent
        self.children: dict[str, Session] = {}
        self.ended = False
        self.tap: Callable[[Json], None] | None = None
        """Gets each event whole, before the listeners do."""
        self._connection = connection
        self._listeners: defaultdict[str, list[Callable[[Json], object]]] = defaultdict(list)
        self._waiting: dict[int, Answer] = {}

    def post(self, method: str, params: Json, answered: Answer | None = None) -> None:
        """`answered` gets the whole answer at once, so in its order among the events."""
        if self.ended:
            return answered(GONE) if answered else None
        number = next(self._connection.ids)
        if answered:
            self._waiting[number] = answered
        addressed = {"sessionId": self.id} if self.id else {}
        return self._connection.write(
            {"id": number, "method": method, "params": params, **addressed}
        )

    async def send(self, method: str, params: Json | None = None, /) -> Any:
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.post(method, params or {}, partial(settle, answer))
        if "error" in (message := await answer):
            raise CdpError(f"{method}: {message['error']['message']}")
        return message["result"]

    def on(self, event: str, listener: Callable[[Json], object], /) -> None:
        """The event `close` comes when the session ends, however it does."""
        self._listeners[event].append(listener)

    def detach(self) -> None:
        if self.parent and not self.ended:
            self.parent.post("Target.detachFromTarget", {"sessionId": self.id})
            self.end()

    def end(self) -> None:
        if self.ended:
            return
        self.ended = True
        self._connection.sessions.pop(self.id, None)
        if self.parent:
            self.parent.children.pop(str(self.id), None)
        for child in list(self.children.values()):
            child.end()
        while self._waiting:
            self._waiting.popitem()[1](GONE)
        self._tell("close", {})

    def receive(self, message: Json) -> None:
        if "id" in message:
            if answered := self._waiting.pop(message["id"], None):
                answered(message)
            return
        method, params = message["method"], message.get("params", {})
        if method == "Target.attachedToTarget":
            child = Session(self._connection, params["sessionId"], self)
            self.children[params["sessionId"]] = self._connection.sessions[child.id] = child
        if self.tap:
            self.tap(message)
        self._tell(method, params)
        if method == "Target.detachedFromTarget" and params["sessionId"] in self.children:
            self.children[params["sessionId"]].end()

    def _tell(self, event: str, params: Json) -> None:
        for listener in self._listeners.get(event, ()):
            try:
                listener(params)
            except Exception:
                log.exception("A listener failed on %s", event)


class Connection:
    def __init__(self, write: Callable[[Json], None]) -> None:
        """`write` must neither block nor raise."""
        self.write = write
        self.ids = itertools.count(1)
        self.root = Session(self, None, None)
        self.sessions: dict[str | None, Session] = {None: self.root}

    def receive(self, message: Json) -> None:
        if "id" not in message and "method" not in message:
            log.warning("The browser could not read a command: %s", message.get("error"))
        elif session := self.sessions.get(message.get("sessionId")):
            session.receive(message)

    def close(self) -> None:
        self.root.end()


def settle(future: asyncio.Future[T], result: T) -> None:
    """Unless it has a result already, or its waiter has given up."""
    if not future.done():
        future.set_result(result)
