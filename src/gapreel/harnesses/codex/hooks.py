"""Codex's hooks. They do not say how a call ended, so that is read from the session's rollout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gapreel.harnesses.base.content import content_text, images_in
from gapreel.harnesses.base.events import Status, StepEnded
from gapreel.harnesses.base.hooks import HookDialect, Outcome
from gapreel.harnesses.base.tails import file_tail
from gapreel.harnesses.base.transcript import stamp_of
from gapreel.harnesses.codex.tools import (
    KILLED_AT_EXIT,
    as_streamed,
    item_output,
    item_status,
    request_in,
    told_of,
    was_aborted,
)
from gapreel.harnesses.codex.usage import CodexMeter
from gapreel.timeline.json_node import Node

TAIL_BYTES = 4 << 20


class CodexHooks(HookDialect):
    hides_failures = True
    meter = CodexMeter

    def call(self, name: str, given: Node, cwd: str) -> tuple[str, Node]:
        return as_streamed(name, given, cwd)

    def outcomes(self, transcript: str, call_ids: Iterable[str]) -> dict[str, Outcome]:
        tail = file_tail(transcript, TAIL_BYTES)
        return {call_id: found for call_id in call_ids if (found := _outcome(tail, call_id))}

    def request(self, fields: Node) -> str:
        return request_in(fields["prompt"].text)

    def working_subagent(self, response: Node) -> str:
        return Node.parse(response.text)["agent_id"].text


def _outcome(tail: bytes, call_id: str) -> Outcome | None:
    refusal = None
    for line in _lines_with(tail, f'"{call_id}"'.encode()):
        payload, item = line["payload"], line["payload"]["item"]
        if payload["type"].text == "item_completed" and item["id"].text == call_id:
            code, output = item["exit_code"].integer, item_output(item) or item["stdout"].text
            step = StepEnded(call_id, item_status(item), output, code, images=images_in(item))
            if code == KILLED_AT_EXIT:
                step = StepEnded(call_id, "unfinished", output)
            return Outcome(step, stamp_of(line), ran=True)
        if payload["type"].text.endswith("call_output") and payload["call_id"].text == call_id:
            output = content_text(payload["output"])
            if not told_of(output).process:
                status: Status = "unfinished" if was_aborted(output) else "failed"
                refusal = Outcome(StepEnded(call_id, status, output), stamp_of(line), ran=False)
    return refusal


def _lines_with(data: bytes, wanted: bytes) -> Iterator[Node]:
    """Newest first."""
    end = len(data)
    while (at := data.rfind(wanted, 0, end)) >= 0:
        end = data.rfind(b"\n", 0, at) + 1
        stop = data.find(b"\n", at)
        yield Node.parse(data[end : stop if stop >= 0 else None])
