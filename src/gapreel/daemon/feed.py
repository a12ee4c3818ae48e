"""The WebSocket `/feed`: a run's output or a tab's frames, coming in to be filmed."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from gapreel.consent.gate import Gate
from gapreel.daemon.answers import failure_text, success_text
from gapreel.features.permissions import Control
from gapreel.features.recordings import (
    RunFeeds,
    RunOpening,
    RunResumption,
    TabFeeds,
    run_started,
    started,
)
from gapreel.ingest.run import Run
from gapreel.recording import tab_messages as tab
from gapreel.recording.caller import Caller
from gapreel.recording.tab_feed import TabFeed
from gapreel_sdk.arguments import faults
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import CHECK_OUTPUT, FRAME_HEAD, MOST_REPLAYED, OUTPUT_HEAD, replay_cost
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


class _Input(BaseModel):
    type: Literal["input"]
    text: str


class _CommandEnd(BaseModel):
    code: int
    at: FiniteFloat
    printed: int = 0
    """In bytes, with those that were not sent."""


class _Exited(_CommandEnd):
    type: Literal["exited"]
    is_cut_short: bool = False
    """A signal kept a check from running to its end."""


class _Check(BaseModel):
    type: Literal["check", "checked"]
    after: _CommandEnd
    number: int
    command: str
    began_at: FiniteFloat
    code: int | None = None
    at: FiniteFloat = 0


class _Replayed(BaseModel):
    type: Literal["replayed"]


_OPENING: TypeAdapter[RunOpening | RunResumption | tab.TabOpening] = TypeAdapter(
    Annotated[RunOpening | RunResumption | tab.TabOpening, Field(discriminator="type")]
)
_Control = _Resized | _Skipped | _Input | _Check | _Exited | _Replayed
_CONTROL: TypeAdapter[_Control] = TypeAdapter(Annotated[_Control, Field(discriminator="type")])


@dataclass
class Feeds:
    consent: Gate
    control: Control
    runs: RunFeeds
    tab_feeds: TabFeeds

    async def serve(self, socket: WebSocket, caller: Caller) -> None:
        """Answers the opening, and answers once more: at the end, or to refuse a message."""
        await socket.accept()
        try:
            self.consent.require(caller, REC_START)
            opening = _OPENING.validate_json(
                await self._while_allowed(caller, _next_message(socket))
            )
            if isinstance(opening, RunOpening):
                answer = success_text(await self._serve_run(caller, socket, opening))
            else:
                answer = success_text(await self._serve_tab(caller, socket, opening))
        except WebSocketDisconnect:
            return
        except ValidationError as error:
            answer = failure_text(_refused(faults(error)))
        except Exception as error:
            answer = failure_text(error)
        with suppress(WebSocketDisconnect):
            await socket.send_text(answer)
            await socket.close()

    def _while_allowed(self, caller: Caller, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
        return self.control.stoppable(caller, REC_START.scope, work, cancel=True)

    async def _serve_run(self, caller: Caller, socket: WebSocket, opening: RunOpening) -> Result:
        if isinstance(opening, RunResumption):
            replay = partial(_replay, await self._while_allowed(caller, _read_replay(socket)))
            run = await self.runs.resume(caller, opening, replay)
        else:
            run = await self.runs.begin(caller, opening)
        try:
            await socket.send_text(success_text(run_started(run, opening)))
            exited = await self._while_allowed(caller, _follow_run(socket, run))
        except BaseException:
            await self.runs.abandon(run)
            raise
        run.ended(exited.code, _age_ms(run, exited.at), exited.printed)
        return await self.runs.end(caller, run, is_cut_short=exited.is_cut_short)

    async def _serve_tab(
        self, caller: Caller, socket: WebSocket, opening: tab.TabOpening
    ) -> Result:
        feed = await self.tab_feeds.begin(caller, opening)
        try:
            begun = TabStarted(**dict(started(feed.recording)), joined=feed.joined)
            await socket.send_text(success_text(begun))
            await self._while_allowed(caller, _follow_tab(socket, feed))
        except BaseException:
            await self.tab_feeds.abandon(feed)
            raise
        return await self.tab_feeds.end(caller, feed)


def _refused(fault: str) -> GapreelError:
    message = f"The feed refused a message. {fault}."
    return GapreelError("invalid_request", message, "Correct the message.")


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
        elif descriptor == CHECK_OUTPUT:
            run.checks.output(data)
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
        case _Input(text=text):
            run.asked(text, from_stdin=True)
        case _Check(after=after) as check:
            run.ended(after.code, _age_ms(run, after.at), after.printed)
            clock = run.recording.clock
            run.checks.begin(check.number, check.command, clock.stamp_ms(check.began_at))
            if check.type == "checked":
                run.checks.end(check.code, clock.stamp_ms(check.at))
        case _Exited() as exited:
            return exited
    return None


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
