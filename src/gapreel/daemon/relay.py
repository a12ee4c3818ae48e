"""The WebSocket `/cdp`: the DevTools protocol, for one tab that the caller holds."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from gapreel.browser.relay import RelayClient, tab_for
from gapreel.daemon.answers import failure, told
from gapreel.features import services as s
from gapreel.features.permissions import Control
from gapreel_sdk.arguments import Nothing
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import Operation
from gapreel_sdk.results import Result

_PARTING_S = 1.0
_POLICY_VIOLATION = 1008
_LONGEST_REASON_BYTES = 123
_HUNG_UP = GapreelError("no_tab", "The client hung up.", "Connect again.")


class _Door(Operation[..., Any, Any]):
    """Described to the user as an operation is, though it is not in their table."""

    def __post_init__(self) -> None: ...


_RELAY = _Door("/cdp", Nothing, Result, "browser:cdp", "writes", "Drive a tab over DevTools.")


async def serve_relay(
    socket: WebSocket,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    audit: s.Audit,
    consent: s.Gate,
    tabs: s.Tabs,
    observers: s.TabObservers,
    control: Control,
) -> None:
    try:
        consent.require(caller, _RELAY)
        tab, hold = tab_for(tabs, caller, socket.query_params.get("tab"))
    except (GapreelError, OSError) as error:
        return await socket.send_denial_response(failure(error))
    client = RelayClient(tabs, recordings, observers, tab, hold)

    async def converse() -> GapreelError:
        await client.open(caller)
        await socket.accept()
        recording = client.recorded.recording
        cause = f"{tab.ref}, recorded as {recording and recording.id}"
        audit.note("relay_opened", caller.name, cause=cause)
        return await _converse(socket, client)

    why = _HUNG_UP
    try:
        why = await control.stoppable(caller, _RELAY.scope, converse(), cancel=True)
    except Exception as error:
        why = told(error)
    finally:
        client.disconnect(why)
        await asyncio.gather(_part(audit, caller, socket, tab.ref, why), client.tidy(why))
    return None


async def _converse(socket: WebSocket, client: RelayClient) -> GapreelError:
    queue = client.queue

    async def listen() -> None:
        try:
            while (message := await socket.receive())["type"] == "websocket.receive":
                await client.hear(message.get("text") or "")
                # Messages that are already waiting would otherwise keep the loop to themselves.
                await asyncio.sleep(0)
        except Exception as error:
            queue.end(told(error))
        queue.end(_HUNG_UP)

    async def speak() -> None:
        with suppress(WebSocketDisconnect):
            while (text := await queue.next()) is not None:
                await socket.send_text(text)
        queue.end(_HUNG_UP)

    listening, speaking = asyncio.create_task(listen()), asyncio.create_task(speak())
    try:
        why = await asyncio.shield(queue.ended)
        if why.code == "no_tab" and why is not _HUNG_UP:
            # Whoever closed the page is still owed the answer.
            await asyncio.wait([speaking], timeout=_PARTING_S)
        return why
    finally:
        listening.cancel()
        speaking.cancel()


async def _part(
    audit: s.Audit, caller: s.Caller, socket: WebSocket, ref: str, why: GapreelError
) -> None:
    if socket.application_state is WebSocketState.CONNECTING:
        return await socket.send_denial_response(failure(why))
    audit.note("relay_closed", caller.name, cause=f"{ref}: {why.message}")
    if why is not _HUNG_UP and socket.application_state is WebSocketState.CONNECTED:
        reason = f"{why.code}: {why.message}".encode("ascii", "replace")[:_LONGEST_REASON_BYTES]
        # A client that does not read would be waited for without end.
        with suppress(TimeoutError, WebSocketDisconnect):
            await asyncio.wait_for(socket.close(_POLICY_VIOLATION, reason.decode()), _PARTING_S)
    return None
