"""From a request to its operation's answer."""

from __future__ import annotations

import asyncio
from codecs import BOM_UTF8
from collections.abc import Coroutine
from typing import Any

from fastapi import Request
from pydantic import ValidationError
from starlette.responses import Response

from gapreel.consent.flights import control_stopped
from gapreel.daemon.answers import success
from gapreel.operations.control import stoppable
from gapreel.operations.core import HANDLERS, Core
from gapreel.operations.last import with_last_resolved
from gapreel_sdk.arguments import refusal
from gapreel_sdk.operations import Operation, R


async def perform(
    core: Core, operation: Operation[..., Any, Any], request: Request, /, **in_address: str
) -> Response:
    """The arguments are the body's, and those that a route found in its address."""
    caller = request.scope["caller"]
    body = (await request.body()).removeprefix(BOM_UTF8).strip()
    core.consent.require(caller, operation)
    try:
        arguments = operation.adapter.validate_json(body or b"{}")
        if in_address:
            arguments = operation.adapter.validate_python(vars(arguments) | in_address)
    except ValidationError as error:
        raise refusal(operation.name, error) from None
    arguments = await with_last_resolved(core.library, caller, arguments)
    work = HANDLERS[operation.name](core, caller, arguments)
    harmless = operation.effect == "reads" or operation.name.startswith(("browser_", "spec_"))
    work = stoppable(core, caller, operation.scope, work, cancel=harmless or operation.attended)
    return success(await (_while_attended(request, work) if operation.attended else work))


async def _while_attended(request: Request, work: Coroutine[Any, Any, R]) -> R:
    """Once the body has been read, all that can still be received is that the caller has gone."""
    task, gone = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    gone.add_done_callback(lambda _: task.cancel())
    try:
        return await task
    except asyncio.CancelledError:
        if gone.done():
            raise control_stopped() from None
        raise
    finally:
        gone.cancel()
