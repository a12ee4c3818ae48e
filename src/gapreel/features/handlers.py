"""The table that binds a handler to each operation.

A handler takes the operation's arguments, and then the `Caller` and the services that it uses:

    @handles(o.SECRET_LIST)
    async def listing(_: a.Nothing, secrets: s.Secrets) -> r.StoredSecrets: ...

It stands in a feature's package, in a module whose name ends in `handlers`.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate

from gapreel_sdk.operations import A, Operation, R

Handler = Callable[Concatenate[A, ...], Coroutine[Any, Any, R]]
JsonHandler = Callable[..., Coroutine[Any, Any, bytes]]
HANDLERS: dict[str, Handler[Any, Any]] = {}
EVERYDAY = ("administration/", "permissions/*", "recordings/*", "review/", "exports/")
"""The daemon starts with these handlers. They call no others."""
_ready: set[str] = set()
"""Not every name in `HANDLERS`: while they load, one may be there before another that it calls."""


def handles(operation: Operation[..., A, R]) -> Callable[[Handler[A, R]], Handler[A, R]]:
    def bind(handler: Handler[A, R]) -> Handler[A, R]:
        HANDLERS[operation.name] = handler
        return handler

    return bind


def handles_as_json(operation: Operation[..., Any, Any]) -> Callable[[JsonHandler], JsonHandler]:
    """For a result that may be too large to hold as models."""
    return handles(operation)


def load_handlers(*beginnings: str) -> None:
    """Those whose paths begin so, or all of them."""
    for beginning in beginnings or ["*/*"]:
        for path in sorted(Path(__file__).parent.glob(f"{beginning}handlers.py")):
            import_module(f"gapreel.features.{path.parent.name}.{path.stem}")
    _ready.update(HANDLERS)


async def handler_of(operation: Operation[..., A, R]) -> Handler[A, R]:
    """The first call that needs another has the rest loaded, off the event loop."""
    if operation.name not in _ready:
        await asyncio.to_thread(load_handlers)
    return HANDLERS[operation.name]
