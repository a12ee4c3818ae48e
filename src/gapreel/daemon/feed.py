"""The WebSocket `/feed`: a run's output or a tab's frames, coming in to be filmed."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from gapreel.agents.run import Run
from gapreel.daemon.answers import failure_text, success_text
from gapreel.features.core import Core
from gapreel.features.permissions.control import stoppable
from gapreel.features.recordings.run_feed import (
    RunOpening,
    RunResumption,
    abandon_run,
    begin_run,
    end_run,
    resume_run,
    run_started,
)
from gapreel.features.recordings.tab_feed import abandon_tab, begin_tab, end_tab
from gapreel.features.recordings.writing import started
from gapreel.recording import tab_messages as tab
from gapreel.recording.caller import Caller
from gapreel.recording.tab_feed import TabFeed
from gapreel_sdk.arguments import faults
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import FRAME_HEAD, MOST_REPLAYED, OUTPUT_HEAD, replay_cost
from gapreel_sdk.operations import REC_START
from gapreel_sdk.results import Result, TabStarted

_PAUSE_S = 1.0
_LONGEST_FRAME_HEAD = 1 << 20
T = TypeVar("T")


class _Resized(BaseModel):
    type: Literal["resized"]
    columns: int
    rows: int


class _Skipped(BaseModel):
    type: Literal["skipped"]
    only_text: bool = False


class _Exited(BaseModel):
    type: Literal["exited"]
    code: int
    at: FiniteFloat


class _Replayed(BaseModel):
    type: Literal["replayed"]


_OPENING: TypeAdapter[RunOpening | RunResumption | tab.TabOpening] = TypeAdapter(
    Annotated[RunOpening | RunResumption | tab.TabOpening, Field(discriminator="type")]
)
_CONTROL: TypeAdapter[_Resized | _Skipped | _Exited | _Replayed] = TypeAdapter(
    Annotated[_Resized | _Skipped | _Exited | _Replayed, Field(discriminator="type")]
)


async def serve_feed(core: Core, socket: WebSocket) -> None:
    """Answers the opening, and answers once more: at the end, or to refuse a message."""
    await socket.accept()
    caller = socket.scope["caller"]
    try:
        core.consent.require(caller, REC_START)
        opening = _OPENING.validate_json(await _while_allowed(core, caller, _next_message(socket)))
        if isinstance(opening, RunOpening):
            answer = success_text(await _serve_run(core, caller, socket, opening))
        else:
            answer = success_text(await _serve_tab(core, caller, socket, opening))
    except WebSocketDisconnect:
        return
    except ValidationError as error:
        answer = failure_text(_refused(faults(error)))
    except Exception as error:
        answer = failure_text(error)
    with suppress(WebSocketDisconnect):
        await socket.send_text(answer)
        await socket.close()


def _refused(fault: str) -> GapreelError:
    message = f"The feed refused a message. {fault}."
    return GapreelError("invalid_request", message, "Correct the message.")


def _while_allowed(core: Core, caller: Caller, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
    return stoppable(core, caller, REC_START.scope, work, cancel=True)


async def _serve_run(core: Core, caller: Caller, socket: WebSocket, opening: RunOpening) -> Result:
    if isinstance(opening, RunResumption):
        replay = partial(_replay, await _while_allowed(core, caller, _read_replay(socket)))
        run = await resume_run(core, caller, opening, replay)
    else:
        run = await begin_run(core, caller, opening)
    try:
        await socket.send_text(success_text(run_started(run, opening)))
        exited = await _while_allowed(core, caller, _follow_run(socket, run))
    except BaseException:
        await abandon_run(core, run)
        raise
    return await end_run(core, caller, run, exited.code, _age_ms(run, exited.at))


async def _follow_run(socket: WebSocket, run: Run) -> _Exited:
    loop = asyncio.get_running_loop()
    while True:
        pause = loop.call_later(_PAUSE_S, run.paused)
        try:
            message = await _next_message(socket)
        finally:
            pause.cancel()
        if exited := _pass_on(run, message):
            return exited


async def _read_replay(socket: WebSocket) -> list[str | bytes]:
    """All of it first, so that a run that is suspended halfway holds up nothing."""
    messages: list[str | bytes] = []
    cost = 0
    while True:
        message = await _next_message(socket)
        if isinstance(message, str) and isinstance(_CONTROL.validate_json(message), _Replayed):
            return messages
        messages.append(message)
        if (cost := cost + replay_cost(message)) > MOST_REPLAYED:
            raise _refused(f"At most {MOST_REPLAYED:,} bytes may be sent again")


async def _replay(messages: list[str | bytes], run: Run) -> None:
    for message in messages:
        _pass_on(run, message)
        await asyncio.sleep(0)
    messages.clear()
    run.replayed()


def _pass_on(run: Run, message: str | bytes) -> _Exited | None:
    if isinstance(message, bytes):
        if len(message) < OUTPUT_HEAD.size:
            raise _refused("Output begins with its descriptor and its time")
        descriptor, printed_at = OUTPUT_HEAD.unpack_from(message)
        data = message[OUTPUT_HEAD.size :]
        if descriptor == 1:
            run.stdout(data, _age_ms(run, printed_at))
        else:
            run.stderr(data)
        return None
    match _CONTROL.validate_json(message):
        case _Resized(columns=columns, rows=rows):
            run.resized(columns, rows)
        case _Skipped(only_text=True):
            run.scrolled()
        case _Skipped():
            run.skipped()
        case _Exited() as exited:
            return exited
    return None


async def _serve_tab(
    core: Core, caller: Caller, socket: WebSocket, opening: tab.TabOpening
) -> Result:
    feed = await begin_tab(core, caller, opening)
    try:
        begun = TabStarted(**dict(started(feed.recording)), joined=feed.joined)
        await socket.send_text(success_text(begun))
        await _while_allowed(core, caller, _follow_tab(socket, feed))
    except BaseException:
        await abandon_tab(core, feed)
        raise
    return await end_tab(core, caller, feed)


async def _follow_tab(socket: WebSocket, feed: TabFeed) -> None:
    while True:
        message = await _next_message(socket)
        if isinstance(message, bytes):
            jpeg_at = FRAME_HEAD.size + int.from_bytes(message[: FRAME_HEAD.size])
            if jpeg_at > FRAME_HEAD.size + _LONGEST_FRAME_HEAD:
                raise _refused(f"A frame's JSON may have at most {_LONGEST_FRAME_HEAD:,} bytes")
            head = tab.FrameHead.model_validate_json(message[FRAME_HEAD.size : jpeg_at])
            await feed.frame(head, message[jpeg_at:])
        elif isinstance(told := tab.MESSAGE.validate_json(message), tab.Stop):
            return
        else:
            feed.hear(told)


def _age_ms(run: Run, at: float) -> int:
    at_ms = run.recording.clock.stamp_ms(at)
    return run.recording.clock.now_ms() - at_ms


async def _next_message(socket: WebSocket) -> str | bytes:
    # Messages that are already waiting would otherwise keep the loop to themselves.
    await asyncio.sleep(0)
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    payload: str | bytes = message.get("text") or message.get("bytes") or ""
    return payload
