"""Muse Code: `muse exec --json PROMPT`.

Unverified: written from third parties' descriptions of the stream, chiefly the `muse-codes`
crate, and never run against the real client. The stream gives no arguments when a tool starts,
so a label names only the kind of tool.
"""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import AgentError, HarnessEvent, Prompted, Said, Status
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.timeline.json_node import Node

_FAMILIES = ("runtime.", "session.", "turn.", "run.", "task.", "tool.")
_STATUSES: dict[str, Status] = {
    "completed": "ok",
    "success": "ok",
    "failed": "failed",
    "rejected": "failed",
    "timed_out": "failed",
    "cancelled": "unfinished",
}
_LONGEST_SPEECH = 100_000


class MuseStream(Stream):
    clues = (b'"payload_type"',)

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._tasks_by_call: dict[str, str] = {}
        # A task's end and its `tool.result` may come in either order, and the result says more.
        self._ended: dict[str, tuple[Status, str]] = {}
        self._speech: list[str] = []
        self._speech_length = 0

    def claims(self, line: Node) -> bool:
        enveloped = line["stream"].raw is not None and line["sequence"].raw is not None
        return line["payload_type"].text.startswith(_FAMILIES) and (self.seen or enveloped)

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        if line["stream"]["kind"].text == "session":
            yield from self.name_session(line["stream"]["id"].text)
        payload = line["payload"]
        family, _, event = line["payload_type"].text.rpartition(".")
        if family == "task.lifecycle":
            yield from self._task(event, payload)
        elif (family, event) == ("turn.input", "user") and payload["prompt"].text:
            yield Prompted(payload["prompt"].text)
        elif (family, event) == ("tool", "result"):
            yield from self._result(payload)
        elif (family, event) == ("run.output", "delta") and self._speech_length < _LONGEST_SPEECH:
            self._speech.append(payload["text"].text)
            self._speech_length += len(self._speech[-1]) + 1
        elif family == "run.terminal":
            self._speech = self._speech or [payload["text"].text]
            yield from self.finish()
            if event != "completed":
                yield AgentError(payload["reason"].text or f"The run ended: {event}.", fatal=True)

    def finish(self) -> Iterator[HarnessEvent]:
        yield from self._settle()
        yield from super().finish()
        yield from self._speak()
        self._tasks_by_call.clear()

    def _task(self, event: str, payload: Node) -> Iterator[HarnessEvent]:
        details = payload["event"]
        task_id = details["task_id"].text or payload["task_id"].text
        if event == "proposed":
            yield from self._settle()
            family, _, tool = details["task_kind"].text.partition(".")
            if family == "tool":
                yield from self._speak()
                yield from self.steps.begin(task_id, tool, Node())
        elif self.steps.is_open(task_id):
            if call := details["idempotency_key"].text.removeprefix("tool:"):
                self._tasks_by_call[call] = task_id
            if event in _STATUSES:
                self._ended[task_id] = _STATUSES[event], details["reason"].text

    def _result(self, payload: Node) -> Iterator[HarnessEvent]:
        task_id = self._tasks_by_call.pop(payload["call_id"].text, "")
        status, _ = self._ended.pop(task_id, (None, ""))
        if outcome := payload["correlation_facts"]["outcome"].text:
            status = _STATUSES.get(outcome, "failed")
        output = content_text(payload["text"])
        shell = Node.parse(output)  # The shell tool's result is JSON that names the command.
        if shell["command"].text:
            output = f"$ {shell['command'].text}\n{shell['output'].text}"
            status = "failed" if shell["exit_code"] else status
        if status:
            code = shell["exit_code"].integer if shell["command"].text else None
            yield from self.steps.end(task_id, status, output, code)

    def _settle(self) -> Iterator[HarnessEvent]:
        for task_id, (status, reason) in self._ended.items():
            yield from self.steps.end(task_id, status, reason)
        self._ended.clear()

    def _speak(self) -> Iterator[HarnessEvent]:
        text, self._speech, self._speech_length = "".join(self._speech), [], 0
        if text.strip():
            yield Said(text)
