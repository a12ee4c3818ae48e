"""Writing hook events into one recording."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import TypeVar

from gapreel.harnesses.base.content import images_in
from gapreel.harnesses.base.events import AgentError, Status, StepBegan, StepEnded, UsedSoFar
from gapreel.harnesses.base.hooks import Outcome
from gapreel.harnesses.base.steps import kind_of
from gapreel.ingest.calls import REMEMBERED, Call, Calls
from gapreel.ingest.hooks.metering import Metering
from gapreel.ingest.hooks.payload import Payload
from gapreel.ingest.hooks.session_events import SessionEvents
from gapreel.ingest.policy import Policy
from gapreel.recording.live import Origin, Recording
from gapreel.recording.plugins.journal_events import of_step
from gapreel.timeline.events import Missed, ToolKind
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import PATCH_TOOL
from gapreel_sdk.settings import DENY_CWD_PREFIXES

_BROKEN = "settings.toml cannot be read, so hooks recorded nothing; see `gapreel config list`"
_UNANSWERED = "the daemon did not answer the agent's hooks, so steps may be missing"
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
# A transcript lags behind its hooks, so the end of a turn is often read only at the next event.
_METERED = (
    *("SessionStart", "SessionEnd", "SubagentStart", "SubagentStop"),
    *("UserPromptSubmit", "Stop", "StopFailure"),
)
_TRANSCRIPT_LAG_S = 0.05

T = TypeVar("T")
_Key = tuple[str, str]
"""A session, and a call's id or a subagent's."""


@dataclass(eq=False)
class _HookedCall:
    call: Call
    id: str
    tool: str
    kind: ToolKind
    label: str
    session: str
    subagent: str
    transcript: str
    stream_key: str
    launched: bool = False
    """It has answered, and stays open while its subagent or its command works."""
    doubted: bool = False
    """Hooks were missed while it was open, so the lack of an end says nothing."""


class HookWriter:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.calls = Calls(recording)
        self.sessions: set[str] = set()
        self._session_events = SessionEvents(self.calls)
        self._meterings: dict[str, Metering] = {}
        self._heard: dict[_Key, _HookedCall] = {}
        self._open: dict[_Key, _HookedCall] = {}
        self._launchers: dict[_Key, _HookedCall] = {}
        self._reports: dict[_Key, str] = {}
        self._copies: dict[_Key, Counter[str]] = {}
        self._gap: Missed | None = None
        self._policy: Policy | None = None
        """That of the event in hand; None while the settings cannot be read."""

    async def write(self, payload: Payload, policy: Policy | None, asked: Payload | None) -> None:
        """`asked` is the prompt of the session's turn, which may be older than the recording."""
        if self._is_copy(payload):
            return
        clock, epoch_ms = self.recording.clock, payload.dialect.epoch_ms(payload.fields)
        at_ms = clock.stamp_ms(epoch_ms / 1000) if epoch_ms else clock.now_ms()
        outcomes = await self._read_transcripts(payload)
        totals = await self._read_usage(payload)
        if not self.recording.is_open:
            return
        is_new = payload.key not in self.sessions
        if is_new and self._is_started_by_a_call(payload):
            self._session_events.nested.add(payload.key)
        self.sessions.add(payload.key)
        self._policy, admission = policy, self.recording.admission
        agent = f"{payload.key} {payload.subagent}"
        if policy:
            self._gap, self.calls.policy, self.calls.is_hooked = None, policy, True
            admission.locate(agent, payload.cwd)
        else:
            self._miss(at_ms, at_ms, _BROKEN)
        self._session_events.learn(payload)
        if is_new and policy and asked and asked is not payload:
            self._take_up_turn(asked)
        self.calls.use(totals, at_ms)
        self._settle(payload, outcomes, at_ms)
        if payload.event in _TOOL_EVENTS:
            self._follow_calls(payload, outcomes, at_ms)
        else:
            self._follow_life(payload, at_ms)
        if payload.event in ("SubagentStop", "SessionEnd"):
            admission.locate(agent, None)

    @property
    def _response_chars(self) -> int:
        return self._policy.response_chars if self._policy else 0

    def missed(self, began: float, ended: float) -> None:
        """Between two times of the wall clock."""
        start_ms, end_ms = map(self.recording.clock.stamp_ms, (began, ended))
        if end_ms > 0:
            self._miss(start_ms, end_ms, _UNANSWERED)

    def call_before(self, payload: Payload) -> Call | None:
        """The one that waits for this event's hook, once the event is written."""
        heard = self._open.get((payload.key, payload.fields["tool_use_id"].text))
        return heard.call if heard and payload.event == "PreToolUse" else None

    def is_busy(self, session: str) -> bool:
        return any(self._open_in(session))

    def _is_copy(self, payload: Payload) -> bool:
        """Each set of hooks tells every event, and twin calls make the same payload twice."""
        if not (variable := payload.dialect.source_variable):
            return False
        key, source = (payload.key, payload.digest.hex()), payload.environment.get(variable, "")
        told = self._copies.get(key, Counter())
        is_copy = told[source] < max(told.values(), default=0)
        _remember(self._copies, key, told + Counter([source]))
        return is_copy

    def _is_started_by_a_call(self, payload: Payload) -> bool:
        """Then no person has written its prompt, and its answer is not the run's."""
        shells = (
            h for h in self._open.values() if h.kind == "shell" and self.calls.is_open(h.call)
        )
        return any(payload.dialect.harness.program in heard.label.split() for heard in shells)

    def _take_up_turn(self, asked: Payload) -> None:
        """An agent that starts a recording itself does so after it has been asked."""
        is_first = len(self.sessions) == 1 and self.recording.fed_by != "run"
        if is_first and not self.recording.plugins.deny_lists.denies_folder(asked.cwd):
            self.calls.turns.hear(asked.request, "hook", 0)

    async def _read_usage(self, payload: Payload) -> list[UsedSoFar]:
        if not (payload.dialect.meter and payload.event in _METERED):
            return payload.dialect.usage(payload.fields)
        if payload.key not in self._meterings:
            began_ms = int(self.recording.header.started_at.timestamp() * 1000)
            self._meterings[payload.key] = Metering(payload.dialect.meter(payload.key), began_ms)
        metering = self._meterings[payload.key]
        if payload.subagent:
            metering.subagents[payload.subagent] = payload.dialect.subagent_transcript(
                payload.fields
            )
            return []
        return await asyncio.to_thread(metering.read, payload.transcript)

    async def _read_transcripts(self, payload: Payload) -> dict[str, Outcome]:
        fields, dialect, subagent = payload.fields, payload.dialect, (payload.key, payload.subagent)
        if payload.subagent and subagent not in self._launchers:
            noted = await asyncio.to_thread(dialect.launcher, payload.transcript, payload.subagent)
            if noted is not None:
                self._adopt(subagent, noted)
        if not (dialect.hides_failures or dialect.hides_endings):
            return {}
        asked: defaultdict[str, set[str]] = defaultdict(set)
        for heard in self._open_in(payload.key):
            if not heard.launched or heard.kind == "shell":
                asked[heard.transcript].add(heard.id)
        if ending := payload.answered_call:
            asked[payload.transcript].add(ending)
        outcomes: dict[str, Outcome] = {}
        for transcript, ids in asked.items():
            outcomes |= await asyncio.to_thread(dialect.outcomes, transcript, ids)
        is_command = kind_of(dialect.harness, fields["tool_name"].text) == "shell"
        if ending and ending not in outcomes and is_command:
            await asyncio.sleep(_TRANSCRIPT_LAG_S)
            outcomes |= await asyncio.to_thread(dialect.outcomes, payload.transcript, [ending])
        return outcomes

    def _adopt(self, subagent: _Key, call_id: str) -> None:
        """Find a subagent's launching call. Where its id is not known, only a sole one will do."""
        taken = set(self._launchers.values())
        free = [h for h in self._open_in(subagent[0]) if h.kind == "agent" and h not in taken]
        fitting = [heard for heard in free if heard.id == call_id or not call_id]
        if len(fitting) == 1:
            _remember(self._launchers, subagent, fitting[0])

    def _settle(self, payload: Payload, outcomes: dict[str, Outcome], at_ms: int) -> None:
        """An agent may send no Post event for a call that was refused, failed or left running."""
        for heard in self._open_in(payload.key):
            outcome = outcomes.get(heard.id)
            if not outcome or heard.id == payload.answered_call:
                continue
            if heard.kind == "agent" and outcome.step.status == "ok":
                continue
            if outcome.step.status == "unfinished" and _may_answer(payload, heard):
                continue  # A call that was cancelled as it ran is answered all the same.
            step, ended = outcome.step, outcome.epoch_ms
            if not outcome.ran and heard.doubted:
                step = replace(step, status="unfinished")
            elif not outcome.ran:
                self.calls.withdraw(heard.call)
            self._end(heard, step, self.recording.clock.stamp_ms(ended / 1000) if ended else at_ms)

    def _follow_calls(self, payload: Payload, outcomes: dict[str, Outcome], at_ms: int) -> None:
        fields = payload.fields
        if payload.event == "PostToolBatch":
            for each in fields["tool_calls"].items:
                self._close_unanswered(payload, each, at_ms)
            # An interrupted turn has no Stop, and may have left a call open.
            self._abandon(payload, at_ms)
            return
        began_ms = max(0, at_ms - max(0, fields["duration_ms"].integer or 0))
        heard = self._hear(payload, fields, began_ms)
        if heard and heard.call.seen_by_both and payload.dialect.defers_to_stream:
            return
        if heard and payload.event == "PostToolUseFailure":
            output, code = payload.dialect.failure(fields["error"].text)
            status: Status = "unfinished" if fields["is_interrupt"] else "failed"
            self._end(heard, StepEnded("", status, output, code), at_ms)
        elif heard and payload.event == "PostToolUse":
            self._answered(payload, heard, outcomes.get(heard.id), at_ms)

    def _hear(self, payload: Payload, fields: Node, at_ms: int) -> _HookedCall | None:
        if not (step := payload.step(fields)).may_be_step:
            return None
        call_id = step.call_id if payload.dialect.gives_call_ids else self._id_for(payload, step)
        key = (payload.key, call_id)
        # A patch that the agent takes out of a shell command is announced a second time.
        outer = self._heard.get((payload.key, payload.fields["parent_tool_use_id"].text))
        if outer and outer.tool == step.tool == PATCH_TOOL:
            return outer
        if heard := self._open.get(key) or self._heard.get(key):
            return heard
        if not (call_id and self._policy):
            return None
        parent = self._launchers.get((payload.key, payload.subagent))
        step = replace(step, key=" ".join(key))
        call = self.calls.begin(step, "hook", parent.call if parent else None, at_ms)
        where = payload.key, payload.subagent, payload.transcript, payload.stream_key
        heard = _HookedCall(call, call_id, step.tool, step.shape.kind, step.label, *where)
        self._open[key] = heard
        _remember(self._heard, key, heard)
        return heard

    def _id_for(self, payload: Payload, step: StepBegan) -> str:
        own = (h for h in self._open_in(payload.key) if h.subagent == payload.subagent)
        alike = [heard.id for heard in own if heard.label == step.label and not heard.launched]
        if alike and payload.event != "PreToolUse":
            return payload.dialect.answered_id(payload.fields, alike)
        return payload.dialect.new_id(payload.fields)

    def _answered(
        self, payload: Payload, heard: _HookedCall, outcome: Outcome | None, at_ms: int
    ) -> None:
        dialect, response = payload.dialect, payload.fields["tool_response"]
        result = replace(dialect.answered(payload.fields), images=images_in(response))
        if heard.kind == "agent" and (name := dialect.working_subagent(response)):
            _remember(self._launchers, (payload.key, name), heard)
            heard.launched = True
            if (report := self._reports.get((payload.key, name))) is not None:
                self._end(heard, StepEnded("", "ok", report), at_ms)
        elif result.still_running and dialect.awaits_ending(payload.fields):
            heard.launched = True
        elif outcome and outcome.ran:
            images = outcome.step.images or result.images  # A hook's own may have been cut.
            self._end(heard, replace(outcome.step, output=result.output, images=images), at_ms)
        elif dialect.hides_failures and heard.kind == "shell":
            if self.calls.is_open(heard.call) and not self._is_streamed(heard):
                call = heard.call.action_id or "a call"
                reason = f"{dialect.harness.label}'s transcript does not say whether {call} failed"
                self.recording.note(Missed(at_ms=heard.call.start_ms, end_ms=at_ms, reason=reason))
                self._end(heard, replace(result, status="unfinished"), at_ms)
        else:
            self._end(heard, result, at_ms)

    def _close_unanswered(self, payload: Payload, fields: Node, at_ms: int) -> None:
        """A denied call has had no Post event, and an invalid one no event at all."""
        output = payload.dialect.output(fields["tool_response"])
        invalid = payload.dialect.was_invalid(output)
        heard = self._open.get((payload.key, fields["tool_use_id"].text))
        if invalid and not heard:
            heard = self._hear(payload, fields, at_ms)
        if heard and not heard.launched:
            output, _ = payload.dialect.failure(output)
            unknown = heard.doubted and not invalid
            step = StepEnded("", "unfinished" if unknown else "failed", output)
            self._end(heard, step, at_ms)

    def _follow_life(self, payload: Payload, at_ms: int) -> None:
        event, subagent = payload.event, (payload.key, payload.subagent)
        about = self._launchers.get(subagent)
        step = payload.step(payload.fields) if payload.fields["tool_name"] else None
        if step:  # A permission request gives no id.
            alike = (h for h in self._open_in(payload.key) if h.label == step.label)
            about = self._heard.get((payload.key, step.call_id)) or next(alike, None)
        if event in ("Stop", "StopFailure", "Interrupt", "SubagentStop", "SessionEnd"):
            self._abandon(payload, at_ms)
        if event == "SubagentStop":
            report = payload.fields["last_assistant_message"].text
            if about and about.launched:
                self._end(about, StepEnded("", "ok", report), at_ms)
            else:  # A quick one ends before the call that launched it has answered.
                kept = self.recording.scrubber.excerpt(report, self._response_chars)
                _remember(self._reports, subagent, kept, most=64)
        elif event == "PermissionDenied" and about:
            self._end(about, StepEnded("", "failed", payload.fields["reason"].text), at_ms)
        self._tell(payload, step, about.call if about else None, at_ms)

    def _tell(
        self, payload: Payload, step: StepBegan | None, about: Call | None, at_ms: int
    ) -> None:
        if not self._policy:
            return
        admission = self.recording.admission
        setting = (about and about.left_out_by) or (
            step and admission.setting_against(of_step(step, "hook"))
        )
        if self.recording.plugins.deny_lists.denies_folder(payload.cwd):
            setting = DENY_CWD_PREFIXES.name
        if not setting:
            # `run` shows the agent's own output.
            shown = self.recording.fed_by != "run" or self.calls.hides_display
            self._session_events.tell(
                payload, about.action_id if about else None, at_ms, shown=shown
            )
        elif payload.event == "StopFailure":
            self.calls.warn(AgentError("The turn failed", fatal=True), Origin("hook"), at_ms)
        else:
            admission.leave_out(setting, at_ms)

    def _abandon(self, payload: Payload, at_ms: int) -> None:
        """A turn's end leaves subagents at work; the session's leaves nothing."""
        everything = payload.event == "SessionEnd"
        for heard in self._open_in(payload.key):
            ours = heard.subagent == payload.subagent and not heard.launched
            if (everything or ours) and not self._is_streamed(heard):
                # Such an agent ends a turn only once every call but a command has been answered.
                refused = payload.dialect.hides_failures and heard.kind != "shell"
                failed = refused and not (
                    everything or heard.doubted or payload.event == "Interrupt"
                )
                self._end(heard, StepEnded("", "failed" if failed else "unfinished"), at_ms)

    def _is_streamed(self, heard: _HookedCall) -> bool:
        """Whether a stream will say how the call ended."""
        call = heard.call
        expected = call.pairing_key and heard.stream_key in self.calls.streamed
        return call.seen_by_both or bool(expected and heard.kind == "shell")

    def _end(self, heard: _HookedCall, step: StepEnded, at_ms: int) -> None:
        self._open.pop((heard.session, heard.id), None)
        self.calls.end(heard.call, step, at_ms, self._response_chars)

    def _open_in(self, session: str) -> list[_HookedCall]:
        """Newest first, so children come before their parents."""
        self._open = {key: h for key, h in self._open.items() if self.calls.is_open(h.call)}
        return [heard for heard in reversed(self._open.values()) if heard.session == session]

    def _miss(self, start_ms: int, end_ms: int, reason: str) -> None:
        """Misses with nothing heard between them are one stretch."""
        if (gap := self._gap) and gap.reason == reason:
            start_ms, end_ms = gap.at_ms, max(end_ms, gap.end_ms)
        self._gap = Missed(at_ms=start_ms, end_ms=end_ms, reason=reason)
        self.recording.note(self._gap)
        for heard in self._open.values():
            heard.doubted = True


def _may_answer(payload: Payload, heard: _HookedCall) -> bool:
    is_unnamed = payload.event == "PostToolUse" and not payload.dialect.gives_call_ids
    return is_unnamed and payload.step(payload.fields).label == heard.label


def _remember(table: dict[_Key, T], key: _Key, value: T, most: int = REMEMBERED) -> None:
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]
