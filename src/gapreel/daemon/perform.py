"""From a request to its operation's answer."""

from __future__ import annotations

import asyncio
from codecs import BOM_UTF8
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response

from gapreel.capture.desktop import list_targets
from gapreel.consent.pending_calls import control_stopped
from gapreel.consent.wording import desktop_target, purpose_of
from gapreel.daemon.answers import success
from gapreel.features import services as s
from gapreel.features.handlers import handler_of
from gapreel.features.permissions import Control
from gapreel.features.recordings import with_ids_resolved
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import refusal
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import OWNER, Operation, R


async def perform(
    services: s.Services,
    operation: Operation[..., Any, Any],
    request: Request,
    /,
    **in_address: str,
) -> Response:
    """The arguments are the body's, and those that a route found in its address."""
    caller, consent = request.scope["caller"], services[s.Gate]
    body = (await request.body()).removeprefix(BOM_UTF8).strip()
    try:
        arguments = operation.adapter.validate_json(body or b"{}")
        if in_address:
            arguments = operation.adapter.validate_python(vars(arguments) | in_address)
    except ValidationError as error:
        consent.require(caller, operation)
        raise refusal(operation.name, error) from None
    handler = await handler_of(operation)
    purpose = await _purpose(consent, caller, operation, arguments)
    consent.require(caller, operation, purpose=purpose)
    arguments = await with_ids_resolved(services, caller, operation, arguments)
    work = services.call(handler, arguments, caller=caller)
    cancel = operation.can_be_cancelled
    work = services[Control].stoppable(caller, operation.scope, work, cancel=cancel)
    return success(await (_while_attended(request, work) if operation.attended else work))


async def _purpose(
    consent: s.Gate, caller: s.Caller, operation: Operation[..., Any, Any], arguments: object
) -> str | None:
    """A window is named by its title, since its ref means nothing to the owner."""
    if not operation.scope or operation.scope == OWNER or consent.holds(caller, operation.scope):
        return None
    title = None
    if wanted := desktop_target(arguments):
        with suppress(GapreelError):
            for target in await asyncio.to_thread(list_targets, caller.desktop):
                if (target.kind, target.ref) == wanted:
                    title = Scrubber().text(target.title)
    return purpose_of(arguments, title)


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
