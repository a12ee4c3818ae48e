"""Gemini CLI's hooks. A subagent's calls come as the session's own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from uuid import uuid4

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.hooks import HookDialect, Outcome
from gapreel.harnesses.base.steps import step_of
from gapreel.harnesses.base.tails import file_tail, lines_with
from gapreel.harnesses.base.transcript import stamp_of
from gapreel.harnesses.gemini.calls import answered, call_of, failure
from gapreel.harnesses.gemini.chat import ending_of
from gapreel.harnesses.gemini.prompts import typed_in
from gapreel.harnesses.gemini.usage import GeminiMeter
from gapreel.timeline.json_node import Node

_MOST_READ = 1 << 20


class GeminiHooks(HookDialect):
    event_names = (
        ("BeforeAgent", "UserPromptSubmit"),
        ("BeforeTool", "PreToolUse"),
        ("AfterTool", "PostToolUse"),
    )
    gives_call_ids = False
    hides_endings = True  # BeforeTool comes before the user is asked, and may be the last event.
    hides_failed_turns = True
    told_in_part = ("Stop",)
    meter = GeminiMeter

    def translate(self, fields: Node, environment: Mapping[str, str]) -> Node:
        match fields["hook_event_name"].text:
            case "AfterAgent":
                said = fields["prompt_response"].text.removeprefix("[no response text]")
                return _turn_end(_without(fields, "prompt", "prompt_response"), "Stop", said)
            case "Notification":  # These quote a call that the settings may keep out.
                return _without(fields, "details", "message")
        return fields

    def completed(self, fields: Node) -> Node:
        """The payload joins all that was said in the turn, and does not tell that it failed."""
        for message in _newest_first(fields["transcript_path"].text, b'"content"'):
            kind, text = message["type"].text, message["content"].text.strip()
            if kind == "error":
                return _turn_end(fields, "StopFailure", text)
            if kind in ("gemini", "user"):
                is_end = text and fields["last_assistant_message"].text.rstrip().endswith(text)
                return _turn_end(fields, "Stop", text) if is_end else fields
        return fields

    def new_id(self, fields: Node) -> str:
        """With what `outcomes` needs to find the call."""
        what = self._digest(fields["tool_name"], fields["tool_input"])
        return f"{stamp_of(fields) or 0}_{what}_{uuid4().hex[:12]}"

    def outcomes(self, transcript: str, call_ids: Iterable[str]) -> dict[str, Outcome]:
        """Of calls that were refused, blocked by another hook, or cancelled."""
        awaited, found = [(each, *each.split("_")[:2]) for each in call_ids], {}
        for message in _newest_first(transcript, b'"cancelled"', b'"status":"error"'):
            for call in message["toolCalls"].items:
                if call["status"].text not in ("cancelled", "error"):
                    continue
                end_ms, what = stamp_of(call) or 0, self._digest(call["name"], call["args"])
                for call_id, began_ms, digest in awaited:
                    if digest == what and 0 < int(began_ms) <= end_ms:
                        found[call_id] = Outcome(ending_of(call), end_ms, ran=True)
        return found

    def call(self, name: str, given: Node, cwd: str) -> tuple[str, Node]:
        return call_of(name, given)

    def answered(self, fields: Node) -> StepEnded:
        tool, response = fields["tool_name"].text, fields["tool_response"]
        if response["error"]:
            return failure(tool, response["error"]["message"].text)
        return answered(tool, content_text(response["llmContent"]), response["returnDisplay"])

    def request(self, fields: Node) -> str:
        return typed_in(fields["prompt"].text)

    def _digest(self, name: Node, given: Node) -> str:
        step = step_of(self.harness, *call_of(name.text, given), "", self.harness.name)
        return f"{hash(step.pairing_key) & 0xFFFFFFFFFFFF:x}"


def _without(fields: Node, *names: str) -> Node:
    return Node({name: value for name, value in fields.members.items() if name not in names})


def _turn_end(fields: Node, event: str, said: str) -> Node:
    return Node(fields.members | {"hook_event_name": event, "last_assistant_message": said})


def _newest_first(transcript: str, *clues: bytes) -> Iterator[Node]:
    return lines_with(reversed(file_tail(transcript, _MOST_READ).split(b"\n")), clues)
