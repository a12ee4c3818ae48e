"""Codex: `codex exec --json PROMPT`. Tools get the names that Codex gives them in hooks.

The stream leaves out a subagent's tool calls and patches that Codex rejects.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath

from gapreel.agents.content import content_text
from gapreel.agents.happenings import Happening, Said, Trouble
from gapreel.agents.harness import Harness, Status
from gapreel.agents.labels import label
from gapreel.timeline.json_node import Node

KILLED_AT_EXIT = -1
"""The exit code of a command that was still running when Codex ended."""
_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_OTHER_EVENTS = ("turn.started", "turn.completed", "turn.failed", "error")
_STATUSES: dict[str, Status] = {"": "ok", "completed": "ok", "in_progress": "unfinished"}
_WRAPPER = re.compile(r"(?:\S*/)?(?:ba|z|da)?sh -l?c ")
# shlex takes quadratic time over one long word.
_LONGEST_UNWRAPPED = 100_000


class Codex(Harness):
    kind = "codex"
    clues = (b'"thread.started"', b'"item.')

    _last_error = ""

    def claims(self, line: Node) -> bool:
        event = line["type"].text
        if event in _ITEM_EVENTS:
            return self.seen or line["item"]["id"].text.startswith("item_")
        if event == "thread.started":
            return self.seen or bool(line["thread_id"].text)
        return self.seen and event in _OTHER_EVENTS

    def read(self, line: Node) -> Iterator[Happening]:
        match line["type"].text:
            case "thread.started":  # Item ids start again, also in a resumed thread.
                yield from self.finish()
                yield from self._name_session(line["thread_id"].text)
                self._steps.likeness = partial(likeness, line["thread_id"].text)
                self._last_error = ""
            case "item.started" | "item.updated":
                yield from self._begin(line["item"])
            case "item.completed":
                yield from self._complete(line["item"])
            case "turn.completed":
                yield from self._steps.abandon()
            case "turn.failed":
                yield from self._steps.abandon()
                yield from self._error(line["error"]["message"].text)
            case "error":
                yield from self._error(line["message"].text)

    def _begin(self, item: Node, *, complete: bool = False) -> Iterator[Happening]:
        match item["type"].text:
            case "command_execution":
                tool, arguments = "Bash", Node({"command": unwrapped(item["command"].text)})
            case "file_change":
                tool, arguments = "apply_patch", Node({"changes": item["changes"].raw})
            case "mcp_tool_call":
                tool = f"mcp__{item['server'].text}__{item['tool'].text}"
                arguments = item["arguments"]
            case "web_search" if item["query"].text or complete:  # It starts with no query.
                tool, arguments = "web_search", Node({"query": item["query"].raw})
            case "collab_tool_call":
                tool, arguments = item["tool"].text, Node({"prompt": item["prompt"].raw})
            case _:  # A to-do list stays open for the whole turn, so it is no step.
                return
        yield from self._steps.begin(item["id"].text, tool, arguments)

    def _complete(self, item: Node) -> Iterator[Happening]:
        if item["type"].text == "agent_message" and item["text"].text.strip():
            yield Said(item["text"].text)
        elif item["type"].text == "error" and item["message"].text:
            yield Trouble(item["message"].text, fatal=False)
        yield from self._begin(item, complete=True)
        code = item["exit_code"].integer
        yield from self._steps.end(item["id"].text, item_status(item), item_output(item), code)

    def _error(self, message: str) -> Iterator[Happening]:
        """A refused request is reported twice."""
        text = error_text(message)
        if text != self._last_error:
            self._last_error = text
            yield Trouble(text, fatal=not text.startswith("Reconnecting"))


def likeness(session: str, call_id: str, tool: str, arguments: Node) -> str:
    """The stream and the hooks give a call different ids, so it is known by what it does."""
    if tool == "apply_patch":  # The two may spell its folder differently.
        what = sorted(PurePath(change["path"].text).name for change in arguments["changes"].items)
    elif tool.startswith("mcp__"):  # Hooks have _ for the punctuation in a server's name.
        what = [re.sub(r"\W", "_", tool)]
    elif len(arguments["command"].text) > _LONGEST_UNWRAPPED // 10:
        what = ["a long command"]  # Its quoted form may be too long to unwrap.
    else:
        what = [label(tool, arguments, "")]
    return " ".join([session, *what])


def error_text(message: str) -> str:
    """That of a refused request is the API's own JSON."""
    return Node.parse(message)["error"]["message"].text or message or "The turn failed."


def item_status(item: Node) -> Status:
    return "failed" if item["exit_code"] else _STATUSES.get(item["status"].text, "failed")


def unwrapped(command: str) -> str:
    """`/bin/bash -lc 'npm test'` is `npm test`."""
    if not _WRAPPER.match(command) or len(command) > _LONGEST_UNWRAPPED:
        return command
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return words[2] if len(words) == 3 else command


def item_output(item: Node) -> str:
    result = item["result"]
    text = content_text(item["aggregated_output"] or item["error"]["message"] or result["content"])
    if not text and result["structured_content"]:
        return content_text(
            Node(json.dumps(result["structured_content"].value, ensure_ascii=False))
        )
    return text
