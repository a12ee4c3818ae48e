"""Command Code: `-p PROMPT --output-format json`.

Unverified: the real client needs a sign-in, and only its refusal without one has been seen. The
events are those that the program of release 1.64.0 names.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import AgentError, HarnessEvent, Said, StepEnded, UsedSoFar
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.meter import tokens
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.timeline.json_node import Node

_FAILURES = ("tool_denied", "tool_hook_blocked", "tool_errored")
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,10})\b")


class CommandCodeStream(Stream):
    clues = (b'"run_start"', b'"toolCallId"', b'"finalText"')

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._queued: dict[str, Node] = {}  # Only `tool_queued` has the arguments.
        self._used = UsedSoFar(harness.name)

    def claims(self, line: Node) -> bool:
        if line["type"].text == "result":  # Without a sign-in, it is the only line.
            is_whole = line["subtype"] and line["durationMs"].raw is not None
            return isinstance(line["finalText"].raw, str) and bool(self.seen or is_whole)
        event = line["event"]
        starts = event["type"].text == "run_start" and event["sessionId"].text
        calls = event["type"].text.startswith("tool_") and event["toolCallId"].text
        return line["type"].text == "event" and bool(self.seen or starts or calls)

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        if line["type"].text == "result":
            yield from self._result(line)
            return
        event = line["event"]
        name, call = event["type"].text, event["toolCallId"].text
        if name == "run_start":
            yield from self.finish()
            yield from self.name_session(event["sessionId"].text)
        elif name == "tool_queued":
            self._queued[call] = event
        elif name in ("tool_running", "tool_completed", *_FAILURES):
            queued = self._queued.pop(call, event)
            yield from self.steps.begin(call, queued["toolName"].text, queued["input"])
            if name != "tool_running":
                yield from self.steps.end_as(call, _ending(event, self.steps.is_shell(call)))

    def finish(self) -> Iterator[HarnessEvent]:
        self._queued.clear()
        yield from super().finish()

    def _result(self, line: Node) -> Iterator[HarnessEvent]:
        yield from self.finish()
        if line["finalText"].text.strip():
            yield Said(line["finalText"].text)
        if usage := line["usage"]:
            self._used += UsedSoFar("", tokens(usage, "inputTokens"), tokens(usage, "outputTokens"))
            yield self._used
        if line["subtype"].text not in ("", "success"):
            yield AgentError(_message(line["error"]) or line["subtype"].text, fatal=True)


def _ending(event: Node, is_shell: bool) -> StepEnded:
    output = content_text(event["result"]) or _message(event["error"] or event["hookOutput"])
    # A command that failed is a completed call, whose text begins with its code.
    told = _EXIT_CODE.match(output) if is_shell else None
    code = int(told[1]) if told else None
    if event["type"].text in _FAILURES or event["isError"] or code:
        return StepEnded("", "failed", output, code)
    is_text = isinstance(event["result"].raw, str | list)
    is_unknown = is_shell and not told and (not is_text or output.startswith("Exit code:"))
    return StepEnded("", "unfinished" if is_unknown else "ok", output, code)


def _message(error: Node) -> str:
    return error.text or error["message"].text
