"""Codex: `codex exec --json PROMPT`. Tools get the names that Codex gives them in hooks.

The stream leaves out a subagent's tool calls and patches that Codex rejects.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gapreel.harnesses.base.content import images_in
from gapreel.harnesses.base.events import AgentError, HarnessEvent, Said, StartedAgain
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.codex.tools import error_text, item_output, item_status, mcp_name, unwrapped
from gapreel.harnesses.codex.usage import used_in
from gapreel.timeline.json_node import Node

_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_OTHER_EVENTS = ("turn.started", "turn.completed", "turn.failed", "error")


class CodexStream(Stream):
    clues = (b'"thread.started"', b'"item.')

    _last_error = ""

    def claims(self, line: Node) -> bool:
        event = line["type"].text
        if event in _ITEM_EVENTS:
            return self.seen or line["item"]["id"].text.startswith("item_")
        if event == "thread.started":
            return self.seen or bool(line["thread_id"].text)
        # Other agents have an `error` too, with its time.
        return self.seen and event in _OTHER_EVENTS and not line["timestamp"]

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        match line["type"].text:
            case "thread.started":  # Item ids start again, also in a resumed thread.
                yield from self.finish()
                if line["thread_id"].text in self._sessions:
                    yield StartedAgain()
                yield from self.name_session(line["thread_id"].text)
                self._last_error = ""
            case "item.started" | "item.updated":
                yield from self._begin(line["item"])
            case "item.completed":
                yield from self._complete(line["item"])
            case "turn.completed":
                yield from self.steps.abandon()
                yield from filter(None, [used_in(line["usage"], self.steps.session)])
            case "turn.failed":
                yield from self.steps.abandon()
                yield from self._error(line["error"]["message"].text)
            case "error":
                yield from self._error(line["message"].text)

    def _begin(self, item: Node, *, complete: bool = False) -> Iterator[HarnessEvent]:
        match item["type"].text:
            case "command_execution":
                tool, arguments = "Bash", Node({"command": unwrapped(item["command"].text)})
            case "file_change":
                tool, arguments = "apply_patch", Node({"changes": item["changes"].raw})
            case "mcp_tool_call":
                tool, arguments = mcp_name(item), item["arguments"]
            case "web_search" if item["query"].text or complete:  # It starts with no query.
                tool, arguments = "web_search", Node({"query": item["query"].raw})
            case "collab_tool_call":
                tool, arguments = item["tool"].text, Node({"prompt": item["prompt"].raw})
            case _:  # A to-do list stays open for the whole turn, so it is no step.
                return
        for began in self.steps.begin(item["id"].text, tool, arguments):
            yield replace(began, call_id="")  # The stream numbers its items itself.

    def _complete(self, item: Node) -> Iterator[HarnessEvent]:
        if item["type"].text == "agent_message" and item["text"].text.strip():
            yield Said(item["text"].text)
        elif item["type"].text == "error" and item["message"].text:
            yield AgentError(item["message"].text, fatal=False)
        yield from self._begin(item, complete=True)
        code = item["exit_code"].integer
        yield from self.steps.end(
            item["id"].text, item_status(item), item_output(item), code, images_in(item)
        )

    def _error(self, message: str) -> Iterator[HarnessEvent]:
        """A refused request is reported twice."""
        text = error_text(message)
        if text != self._last_error:
            self._last_error = text
            yield AgentError(text, fatal=not text.startswith("Reconnecting"))
