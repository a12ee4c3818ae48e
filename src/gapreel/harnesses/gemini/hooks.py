"""Gemini CLI's hooks. A subagent's calls come as the session's own."""

from __future__ import annotations

from collections.abc import Mapping

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.hooks import HookDialect, file_tail
from gapreel.harnesses.gemini.calls import answered, call_of, failure
from gapreel.harnesses.gemini.prompts import typed_in
from gapreel.harnesses.gemini.usage import GeminiMeter
from gapreel.timeline.json_node import Node

_MOST_READ = 256 << 10


class GeminiHooks(HookDialect):
    event_names = (
        ("BeforeAgent", "UserPromptSubmit"),
        ("BeforeTool", "PreToolUse"),
        ("AfterTool", "PostToolUse"),
        ("AfterAgent", "Stop"),
    )
    gives_call_ids = False
    told_in_part = ("Stop",)
    meter = GeminiMeter

    def translate(self, fields: Node, environment: Mapping[str, str]) -> Node:
        if not isinstance(raw := fields.raw, dict):
            return fields
        match fields["hook_event_name"].text:
            case "AfterAgent":
                kept = {name: raw[name] for name in raw.keys() - {"prompt", "prompt_response"}}
                return Node(kept | {"last_assistant_message": fields["prompt_response"].text})
            case "Notification":  # Its details quote a call that the settings may keep out.
                return Node({name: raw[name] for name in raw.keys() - {"details", "message"}})
        return fields

    def completed(self, fields: Node) -> Node:
        assert isinstance(fields.raw, dict)
        return Node(fields.raw | {"last_assistant_message": _closing_words(fields)})

    def call(self, name: str, given: Node, cwd: str) -> tuple[str, Node]:
        return call_of(name, given)

    def answered(self, fields: Node) -> StepEnded:
        tool, response = fields["tool_name"].text, fields["tool_response"]
        if response["error"]:
            return failure(tool, response["error"]["message"].text)
        return answered(tool, content_text(response["llmContent"]), response["returnDisplay"])

    def request(self, fields: Node) -> str:
        return typed_in(fields["prompt"].text)


def _closing_words(fields: Node) -> str:
    """The payload joins all that was said in the turn. The transcript has the last message."""
    said = fields["last_assistant_message"].text
    for data in reversed(file_tail(fields["transcript_path"].text, _MOST_READ).split(b"\n")):
        if (message := Node.parse(data.decode(errors="replace")))["type"].text == "gemini":
            last = message["content"].text.strip()
            return last if last and said.rstrip().endswith(last) else said
    return "" if said == "[no response text]" else said
