"""A hook's request, and the tool calls in it, in the terms that the streams use."""

from __future__ import annotations

import asyncio
import hashlib
import os
from dataclasses import replace

from pydantic import JsonValue

from gapreel.harnesses import names_with
from gapreel.harnesses.base.events import StepBegan
from gapreel.harnesses.base.harness import load_parts
from gapreel.harnesses.base.hooks import HookDialect
from gapreel.harnesses.base.steps import step_of
from gapreel.ingest.own_calls import without_typed_values
from gapreel.timeline.json_node import Node
from gapreel_sdk.errors import GapreelError

_LONGEST_KEY = 200
_COMMON_FIELDS = frozenset(
    {"session_id", "hook_event_name", "agent_id", "cwd", "transcript_path", "agent_transcript_path"}
    | {"epoch_ms", "used"}
)
_TOLD_APART = {"UserPromptSubmit": "prompt", "Stop": "last_assistant_message"}
"""The journal has lines of their own for these."""


class Payload:
    def __init__(self, client: str, query: dict[str, str], body: bytes) -> None:
        """The body is `environment` bytes of NUL-separated variables, then the client's JSON."""
        dialects = {each.name: kind(each) for each, kind in load_parts("hooks", HookDialect)}
        if client not in dialects:
            raise _refusal()
        self.client, self.dialect = client, dialects[client]
        self.always = query.get("always") == "1"
        self.parent_pid = _number(query.get("parent", ""))

        at = _number(query.get("environment", ""))
        entries = (entry.partition("=") for entry in os.fsdecode(body[:at]).split("\0"))
        self.environment = {name: value for name, _, value in entries}
        self.named_session = self.environment.get("GAPREEL_SESSION", "").strip()

        self.digest = hashlib.sha256(body[at:]).digest()
        sent = Node.parse(body[at:].lstrip())
        self.is_foreign = not self.dialect.is_own(sent, self.environment)
        self.fields = fields = self.dialect.translate(sent, self.environment)
        event = fields["hook_event_name"].text
        self.event = dict(self.dialect.event_names).get(event, event)
        self.session = fields["session_id"].text
        self.key = self.session or self.named_session
        self.subagent = fields["agent_id"].text
        self.cwd = fields["cwd"].text
        self.transcript = fields["transcript_path"].text
        self.answered_call = fields["tool_use_id"].text if self.event == "PostToolUse" else ""
        if not (self.is_foreign or (self.event and 0 < len(self.key) <= _LONGEST_KEY)):
            raise _refusal()

    async def complete(self) -> None:
        if self.event in self.dialect.told_in_part and not self.subagent:
            self.fields = await asyncio.to_thread(self.dialect.completed, self.fields)
            self.event = self.fields["hook_event_name"].text

    @property
    def details(self) -> JsonValue:
        fields = self.fields.value
        assert isinstance(fields, dict)
        if self.fields["tool_name"] and (step := self.step(self.fields)).is_own:
            fields["tool_input"] = without_typed_values(step).input
        left_out = _COMMON_FIELDS | {"" if self.subagent else _TOLD_APART.get(self.event, "")}
        return {name: value for name, value in fields.items() if name not in left_out} or None

    @property
    def stream_key(self) -> str:
        """The session, as the agent's stream knows it."""
        harness = self.dialect.harness
        return harness.name if "session" in harness.stream_lacks else self.key

    @property
    def request(self) -> str:
        """A person's prompt, if it is one."""
        is_prompt = self.event == "UserPromptSubmit" and not self.subagent
        return self.dialect.request(self.fields).strip() if is_prompt else ""

    def step(self, fields: Node) -> StepBegan:
        """`fields` are the payload's own, or those of one call in a batch."""
        harness, name, given = self.dialect.harness, fields["tool_name"].text, fields["tool_input"]
        call_id = fields["tool_use_id"].text[:_LONGEST_KEY]
        is_unstreamed = self.subagent and "subagents" in harness.stream_lacks
        streamed_in = "" if is_unstreamed else self.stream_key
        tool, arguments = self.dialect.call(name, given, self.cwd)
        step = step_of(harness, tool, arguments, self.cwd, streamed_in, call_id)
        return replace(step, input=given.value, alias=name)


def _refusal() -> GapreelError:
    return GapreelError(
        "invalid_request",
        "A hook's payload is a JSON object with hook_event_name and session_id.",
        f"Send it through `gapreel hook`, naming {' or '.join(names_with('hooks'))}.",
    )


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0
