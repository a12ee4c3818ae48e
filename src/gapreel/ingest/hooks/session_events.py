"""Hook events that are no tool calls: their lines in the journal, and what the picture shows."""

from __future__ import annotations

from functools import lru_cache

from gapreel.ingest.calls import Calls, short_label
from gapreel.ingest.hooks.payload import Payload
from gapreel.recording.live import Origin
from gapreel.timeline.events import AgentEvent, Missed
from gapreel.timeline.scrub import secret_values
from gapreel.timeline.secrets import catalogue
from gapreel_sdk.plugins import Event

# Of any other only the name is kept: it might carry what the settings keep out.
_KNOWN = frozenset(
    {
        *("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "StopFailure", "Interrupt"),
        *("SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
        *("PermissionRequest", "PermissionDenied", "Notification"),
    }
)
_ECHO_MS = 5000
"""A plugin's hook and an installed one send the same payload within this time."""


class SessionEvents:
    def __init__(self, calls: Calls) -> None:
        self.nested: set[str] = set()
        """The sessions of agents that another agent's command has started."""
        self._calls, self._recording = calls, calls.recording
        self._latest: dict[tuple[str, str, str | None, bool], tuple[bytes, int]] = {}
        self._agent = ""
        self._titled = False
        self._mid_turn: set[str] = set()

    def learn(self, payload: Payload) -> None:
        """Take in the agent's secrets and its name, before anything of the event is written."""
        found = (value for each in payload.environment.items() for value in _secrets_in(*each))
        self._recording.scrubber.add(*(value for value in found if value != payload.session))
        catalogue.compile_soon()  # A hook waits for under a second.
        terminal = self._recording.terminal
        if terminal and not self._agent and self._recording.fed_by != "run":
            self._agent = payload.client
            terminal.use_transcript(self._agent)

    def tell(self, payload: Payload, action_id: str | None, at_ms: int, *, shown: bool) -> None:
        if self._is_echo(payload, action_id, at_ms):
            return
        line = AgentEvent(
            at_ms=at_ms,
            client=payload.client,
            event=payload.event,
            session=payload.key,
            subagent=payload.subagent or None,
            action_id=action_id or None,
            details=payload.details if payload.event in _KNOWN else None,
        )
        # A subagent's words stand among the details, and a gate knows them by their own kinds.
        prompt, answer = (payload.fields[n].text for n in ("prompt", "last_assistant_message"))
        words = (each for each in (Event("prompt", prompt), Event("answer", answer)) if each.text)
        if any(self._recording.admission.refuse(each, at_ms) for each in words):
            line.details = None
        self._recording.note_event(line)
        if payload.subagent or payload.key in self.nested:
            return
        if payload.event == "SessionEnd":
            self._calls.session_end_ms = at_ms
        if payload.dialect.hides_failed_turns:
            self._follow_turn(payload, at_ms)
        last_words = payload.fields["last_assistant_message"].text
        self._calls.turns.hear(payload.request, "hook", at_ms)
        if payload.event == "Stop" and last_words.strip():
            self._calls.conclude(payload.stream_key, last_words, at_ms)
        if shown:
            self._show(payload, at_ms)

    def _follow_turn(self, payload: Payload, at_ms: int) -> None:
        if payload.event == "UserPromptSubmit":
            self._mid_turn.add(payload.key)
        elif payload.event in ("Stop", "StopFailure", "SessionEnd"):
            if payload.event == "SessionEnd" and payload.key in self._mid_turn:
                reason = "the session ended in the middle of a turn"
                self._recording.note(Missed(at_ms=at_ms, end_ms=at_ms, reason=reason))
            self._mid_turn.discard(payload.key)

    def _is_echo(self, payload: Payload, action_id: str | None, at_ms: int) -> bool:
        """A client waits for all of an event's hooks, so within one lane copies are adjacent."""
        lane = (payload.key, payload.subagent, action_id, payload.event == "Notification")
        self._latest = {k: last for k, last in self._latest.items() if at_ms - last[1] < _ECHO_MS}
        if lane in self._latest and self._latest[lane][0] == payload.digest:
            return True
        self._latest[lane] = (payload.digest, at_ms)
        return False

    def _show(self, payload: Payload, at_ms: int) -> None:
        recording, fields, dialect = self._recording, payload.fields, payload.dialect
        last_words = fields["last_assistant_message"].text
        has_crashed = payload.event == "SessionEnd" and fields["reason"].text == "error"
        if payload.event == "StopFailure" or has_crashed:
            error = (fields["error"]["message"] or fields["error"]).text or "unknown"
            why = last_words.strip() or f"The turn failed: {error}"
            recording.mark(short_label(recording, why), "critical", Origin("hook"), at_ms=at_ms)
        elif prompt := payload.request:
            recording.see_step(at_ms)
            is_kept = prompt == self._calls.turns.last_kept
            if recording.fed_by == "hooks" and is_kept and not self._titled:
                self._titled = True
                recording.relabel(short_label(recording, f"{dialect.harness.label}: {prompt}"))


@lru_cache(maxsize=2048)
def _secrets_in(name: str, value: str) -> frozenset[str]:
    """Every hook brings the whole environment, and nearly all of it as before."""
    return frozenset(secret_values({name: value}))
