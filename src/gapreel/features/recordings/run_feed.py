"""The recording of a `gapreel run`, which lasts as long as its connection to `/feed`."""

from __future__ import annotations

import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from gapreel.agents.policy import Policy
from gapreel.agents.run import Run, policy_for
from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.features.core import Core
from gapreel.features.recordings.writing import source_for, started, stopped, tab_source
from gapreel.recording.caller import Caller
from gapreel.recording.live import Recording
from gapreel.recording.traceparent import Traceparent, read_traceparent
from gapreel.timeline.scrub import REDACTED, Scrubber, secret_values
from gapreel.timeline.shortening import shortened
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_LONGEST_COMMAND = 300


class RunOpening(BaseModel):
    type: Literal["run"]
    command: list[str] = Field(min_length=1, fail_fast=True)
    environment: dict[str, str]
    """Only to learn which values are secret, and the caller's trace. It is never stored."""
    terminal: tuple[int, int] | None = None
    target: a.Target | None = None
    label: a.Text | None = None
    profile: a.Profile = "clips_only"
    project: a.Name | None = None

    @field_validator("environment", mode="before")
    @classmethod
    def _up_to_the_first_fault(cls, given: object) -> object:
        """`fail_fast` on a dict needs pydantic 2.14, and browser-use pins an older one."""
        for name, value in given.items() if isinstance(given, dict) else ():
            if not isinstance(value, str):
                return {name: value}
        return given

    @property
    def filmed(self) -> a.Target:
        return self.target or {"kind": "terminal"}

    @property
    def traceparent(self) -> Traceparent | None:
        return read_traceparent(self.environment.get("TRACEPARENT", ""))


class RunResumption(RunOpening):
    type: Literal["resume"]  # type: ignore[assignment]
    recording_id: a.Name


async def begin_run(core: Core, caller: Caller, opening: RunOpening) -> Run:
    policy = await policy_for(core.home, opening.command, caller.cwd or "")
    scrubber = _scrubber_for(opening)
    label = opening.label or _title(opening, scrubber)
    asked = a.RecStart(opening.filmed, opening.profile, label, opening.project)
    source = await _source_opener(core, caller, opening, opening.filmed, scrubber)
    recording = await core.open_recordings.start(
        caller, asked, scrubber, source, has_span=True, under=opening.traceparent
    )
    return _run_of(core, caller, opening, policy, recording)


async def resume_run(
    core: Core, caller: Caller, opening: RunResumption, replay: Callable[[Run], Awaitable[None]]
) -> Run:
    policy = await policy_for(core.home, opening.command, caller.cwd or "")
    scrubber = _scrubber_for(opening)
    target = opening.filmed
    if target["kind"] == "browser_tab":
        target = {"kind": "browser_tab"}  # Its tabs ended with the daemon.
    open_source = await _source_opener(core, caller, opening, target, scrubber)

    def source() -> Source | None:
        if target["kind"] in ("window", "app") and not target.get("ref"):
            raise GapreelError(
                "capture_unavailable", "another window may be the active one now", "Name one."
            )
        return open_source()

    async def catch_up(recording: Recording) -> Run:
        run = _run_of(core, caller, opening, policy, recording)
        await replay(run)
        return run

    return await core.open_recordings.resume(
        caller, opening.recording_id, a.RecStart(target), scrubber, source, catch_up
    )


def _scrubber_for(opening: RunOpening) -> Scrubber:
    return Scrubber(secret_values(opening.environment))


def _title(opening: RunOpening, scrubber: Scrubber) -> str:
    program, *words = opening.command
    return _command_line([PurePath(program).name, *words], scrubber)


async def _source_opener(
    core: Core, caller: Caller, opening: RunOpening, target: a.Target, scrubber: Scrubber
) -> Callable[[], Source | None]:
    if target["kind"] == "terminal":
        title = _title(opening, scrubber)
        return lambda: TerminalSource(scrubber, title, *(opening.terminal or ()))
    tab = await tab_source(core, caller, target)
    return lambda: tab or source_for(caller, a.RecStart(target), scrubber)


def _run_of(
    core: Core, caller: Caller, opening: RunOpening, policy: Policy, recording: Recording
) -> Run:
    def link(session: str) -> None:
        # An agent that has a recording of its own keeps it.
        with suppress(GapreelError):
            core.open_recordings.attach(session, recording)

    recording.fed_by = "run"
    return Run(core.hooks.calls(recording), opening.command, caller.cwd or "", link, policy)


def run_started(run: Run, opening: RunOpening) -> r.RunStarted:
    header, given = run.recording.header, opening.traceparent
    assert header.span_id
    own = Traceparent(header.trace_id, header.span_id)
    result = r.RunStarted(
        **dict(started(run.recording)),
        traceparent=str(own._replace(flags=given.flags) if given else own),
        joined_trace=given is not None,
    )
    if not given and opening.environment.get("TRACEPARENT", "").strip():
        result.notices.append(
            "TRACEPARENT is not 00-<32 hex digits>-<16 hex digits>-<2 hex digits>, or an id in it "
            "is zero, so this run has a trace of its own."
        )
    return result


async def end_run(core: Core, caller: Caller, run: Run, code: int, age_ms: int) -> r.RunEnded:
    stopped_early = not run.recording.is_open
    run.ended(code, age_ms)
    result = await stopped(core, caller, run.recording, export=False)
    if stopped_early:
        result.notices = ["The recording was stopped before the command ended."]
    timeline = await core.open_recordings.timeline(run.recording.folder)
    return r.RunEnded(**dict(result), actions=len(timeline.actions), stream=run.stream)


async def abandon_run(core: Core, run: Run) -> None:
    run.ended(None)
    await core.open_recordings.stop(
        run.recording, "`gapreel run` went away before its command ended"
    )


def _command_line(command: list[str], scrubber: Scrubber) -> str:
    """Words are scrubbed before they are quoted, since quoting can disguise a known value."""
    words = [scrubber.excerpt(word, 10 * _LONGEST_COMMAND) for word in command[:_LONGEST_COMMAND]]
    quoted = " ".join(word if word == REDACTED else shlex.quote(word) for word in words)
    line = " ".join(scrubber.text(quoted).split())
    return shortened(line, _LONGEST_COMMAND)
