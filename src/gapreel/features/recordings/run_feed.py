"""The recording of a `gapreel run`, which lasts as long as its connection to `/feed`."""

from __future__ import annotations

import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from gapreel.capture.source import Source
from gapreel.features import services as s
from gapreel.features.recordings.outcomes import Outcomes, started
from gapreel.features.recordings.sources import Filming, prepare
from gapreel.ingest.policy import Policy
from gapreel.ingest.run import Run, policy_for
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


@dataclass
class RunFeeds:
    home: s.Home
    recordings: s.OpenRecordings
    hooks: s.Hooks
    outcomes: Outcomes
    services: s.Services

    async def begin(self, caller: s.Caller, opening: RunOpening) -> Run:
        policy = await policy_for(self.home, opening.command, caller.cwd or "")
        scrubber = Scrubber(secret_values(opening.environment))
        title = _title(opening, scrubber)
        asked = a.RecStart(opening.filmed, opening.profile, opening.label or title, opening.project)
        opener = await prepare(
            self.services, Filming(caller, opening.filmed, title, opening.terminal)
        )
        recording = await self.recordings.start(
            caller,
            asked,
            scrubber,
            lambda: opener(scrubber),
            has_span=True,
            under=opening.traceparent,
        )
        return self._run_of(caller, opening, policy, recording)

    async def resume(
        self, caller: s.Caller, opening: RunResumption, replay: Callable[[Run], Awaitable[None]]
    ) -> Run:
        policy = await policy_for(self.home, opening.command, caller.cwd or "")
        scrubber = Scrubber(secret_values(opening.environment))
        target = opening.filmed
        if target["kind"] == "browser_tab":
            target = {"kind": "browser_tab"}  # Its tabs ended with the daemon.
        title = _title(opening, scrubber)
        opener = await prepare(self.services, Filming(caller, target, title, opening.terminal))

        def source() -> Source | None:
            if target["kind"] in ("window", "app") and not target.get("ref"):
                raise GapreelError(
                    "capture_unavailable", "another window may be the active one now", "Name one."
                )
            return opener(scrubber)

        async def catch_up(recording: Recording) -> Run:
            run = self._run_of(caller, opening, policy, recording)
            await replay(run)
            return run

        return await self.recordings.resume(
            caller, opening.recording_id, a.RecStart(target), scrubber, source, catch_up
        )

    async def end(self, caller: s.Caller, run: Run, code: int, age_ms: int) -> r.RunEnded:
        stopped_early = not run.recording.is_open
        run.ended(code, age_ms)
        result = await self.outcomes.stop(caller, run.recording, export=False)
        if stopped_early:
            result.notices = ["The recording was stopped before the command ended."]
        timeline = await self.recordings.timeline(run.recording.folder)
        return r.RunEnded(**dict(result), actions=len(timeline.actions), stream=run.stream)

    async def abandon(self, run: Run) -> None:
        run.ended(None)
        await self.recordings.stop(
            run.recording, "`gapreel run` went away before its command ended"
        )

    def _run_of(
        self, caller: s.Caller, opening: RunOpening, policy: Policy, recording: Recording
    ) -> Run:
        def link(session: str) -> None:
            # An agent that has a recording of its own keeps it.
            with suppress(GapreelError):
                self.recordings.attach(session, recording)

        recording.fed_by = "run"
        return Run(self.hooks.calls(recording), opening.command, caller.cwd or "", link, policy)


def _title(opening: RunOpening, scrubber: Scrubber) -> str:
    program, *words = opening.command
    return _command_line([PurePath(program).name, *words], scrubber)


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


def _command_line(command: list[str], scrubber: Scrubber) -> str:
    """Words are scrubbed before they are quoted, since quoting can disguise a known value."""
    words = [scrubber.excerpt(word, 10 * _LONGEST_COMMAND) for word in command[:_LONGEST_COMMAND]]
    quoted = " ".join(word if word == REDACTED else shlex.quote(word) for word in words)
    line = " ".join(scrubber.text(quoted).split())
    return shortened(line, _LONGEST_COMMAND)
