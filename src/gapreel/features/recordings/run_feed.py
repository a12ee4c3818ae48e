"""The recording of a `gapreel run`, which lasts as long as its connection to `/feed`."""

from __future__ import annotations

import asyncio
import logging
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.features import services as s
from gapreel.features.recordings.outcomes import Outcomes, started
from gapreel.features.recordings.sources import Filming, prepare
from gapreel.ingest.agent_command import AgentCommand
from gapreel.ingest.plain_command import command_line
from gapreel.ingest.policy import Policy
from gapreel.ingest.run import Run, policy_for
from gapreel.recording.live import Recording
from gapreel.recording.plugins.journal_events import of_command
from gapreel.recording.traceparent import Traceparent, read_traceparent
from gapreel.review import review_of
from gapreel.timeline.scrub import Scrubber, secret_values
from gapreel.timeline.shortening import shortened
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.faults import read_faults

log = logging.getLogger(__name__)

_LONGEST_TITLE = 300


class RunOpening(BaseModel):
    type: Literal["run"]
    command: list[str] = Field(min_length=1, fail_fast=True)
    environment: dict[str, str]
    """Only to learn which values are secret, and the caller's trace. It is never stored."""
    terminal: tuple[int, int] | None = None
    target: a.Target | None = None
    label: a.Text | None = None
    profile: a.Profile | None = None
    max_seconds: a.MaxSeconds | None = None
    project: a.Name | None = None
    prompt: str | None = None
    hook: list[str] = Field([], fail_fast=True)
    """The caller's words for `gapreel hook`, if it can attach that to an agent."""
    faults: list[str] = Field([], fail_fast=True)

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
        read_faults(opening.faults)  # So that a bad one costs no recording.
        policy = await policy_for(
            self.home, self.recordings.plugins, opening.command, caller.cwd or ""
        )
        scrubber = Scrubber(secret_values(opening.environment))
        title = await asyncio.to_thread(self._admitted_title, caller, opening, scrubber)
        label = opening.label or title
        asked = a.RecStart(
            opening.filmed, opening.profile, label, opening.project, opening.max_seconds
        )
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
        policy = await policy_for(
            self.home, self.recordings.plugins, opening.command, caller.cwd or ""
        )
        scrubber = Scrubber(secret_values(opening.environment))
        target = opening.filmed
        if target["kind"] == "browser_tab":
            target = {"kind": "browser_tab"}  # Its tabs ended with the daemon.
        title = await asyncio.to_thread(self._admitted_title, caller, opening, scrubber)
        opener = await prepare(self.services, Filming(caller, target, title, opening.terminal))

        def source() -> Source | TerminalSource | None:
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

    async def end(self, caller: s.Caller, run: Run, *, is_cut_short: bool) -> r.RunEnded:
        recording, stopped_early = run.recording, not run.recording.is_open
        why = "a signal came before its checks had ended" if is_cut_short else None
        result = await self.outcomes.end(caller, recording, why, export=False)
        if stopped_early:
            result.notices = ["The recording was stopped before the command ended."]
        else:
            result.notices = [*result.notices, *run.advice]
        timeline = await self.recordings.timeline(recording.folder)
        ended = r.RunEnded(**dict(result), actions=len(timeline.actions), stream=run.stream)
        ended.verify_ids = run.checks.action_ids
        if run.unfired:
            ended.unfired_faults = run.unfired
        try:
            ended.review = await asyncio.to_thread(review_of, timeline)
        except Exception:  # The recording is whole, and its reel can still be made.
            log.exception("%s could not be reviewed", recording.id)
            ended.notices = [*ended.notices, f"The review failed; see {self.home.log}."]
        return ended

    async def abandon(self, run: Run) -> None:
        run.ended(None)
        await self.recordings.stop(
            run.recording, "`gapreel run` went away before its command ended"
        )

    def _admitted_title(self, caller: s.Caller, opening: RunOpening, scrubber: Scrubber) -> str:
        """A command line may hold a prompt, which the gates have yet to see."""
        plugins, command = self.recordings.plugins, opening.command
        if (plugins.has_text_gates and (opening.prompt or AgentCommand(command).starts_agent)) or (
            plugins.has_gates and plugins.refusal(of_command(shlex.join(command), caller.cwd))
        ):
            return command_line([PurePath(command[0]).name], scrubber, _LONGEST_TITLE)
        return _title(opening, scrubber)

    def _run_of(
        self, caller: s.Caller, opening: RunOpening, policy: Policy, recording: Recording
    ) -> Run:
        def link(session: str) -> None:
            # An agent that has a recording of its own keeps it.
            with suppress(GapreelError):
                self.recordings.attach(session, recording)

        recording.fed_by = "run"
        calls, cwd = self.hooks.calls(recording), caller.cwd or ""
        run = Run(calls, opening.command, cwd, link, policy, opening.environment)
        if faults := read_faults(opening.faults):
            plan = run.plan(faults, is_resumed=isinstance(opening, RunResumption))
            self.hooks.answer_with(recording, plan.answer)
        if opening.type == "run" and not opening.label:
            run.take_title_from_prompt()
        if opening.prompt:
            with suppress(OSError):
                run.asked(opening.prompt)
        return run


def _title(opening: RunOpening, scrubber: Scrubber) -> str:
    program, *words = opening.command
    shown = [PurePath(program).name, *words[:_LONGEST_TITLE]]
    line = command_line(shown, scrubber, 10 * _LONGEST_TITLE)
    return shortened(" ".join(line.split()), _LONGEST_TITLE)


def run_started(run: Run, opening: RunOpening) -> r.RunStarted:
    header, given = run.recording.header, opening.traceparent
    assert header.span_id
    own = Traceparent(header.trace_id, header.span_id)
    result = r.RunStarted(
        **dict(started(run.recording)),
        traceparent=str(own._replace(flags=given.flags) if given else own),
        joined_trace=given is not None,
        hears_input=run.is_agent and not opening.prompt,
        has_denied_folders=run.has_denied_folders,
        attachment=run.attach(opening.hook),
        stream_clues=run.stream_clues,
        injects_faults=bool(opening.faults),
    )
    if not given and opening.environment.get("TRACEPARENT", "").strip():
        result.notices.append(
            "TRACEPARENT is not 00-<32 hex digits>-<16 hex digits>-<2 hex digits>, or an id in it "
            "is zero, so this run has a trace of its own."
        )
    return result
