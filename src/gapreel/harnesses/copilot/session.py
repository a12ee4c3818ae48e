"""The events of one session of Copilot's. Its stream and its transcript have the same ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gapreel.harnesses.base.events import (
    SOME_SUBAGENT,
    AgentError,
    Denied,
    HarnessEvent,
    Prompted,
    Said,
    StepEnded,
)
from gapreel.harnesses.base.steps import Steps
from gapreel.harnesses.base.tails import file_tail, lines_with
from gapreel.harnesses.copilot import HARNESS
from gapreel.harnesses.copilot.results import (
    SHELL_READERS,
    SHELL_STOPPERS,
    is_awaited,
    shell_report,
)
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import MCP_PREFIX


class Session:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self._unanswered: dict[str, Node] = {}
        self._shells: dict[str, tuple[str, StepEnded]] = {}
        """For each shell that goes on, the call that waits for it and what is known so far."""
        self._in_background: set[str] = set()
        """The calls whose subagent is still at work."""
        self._refused: set[str] = set()
        self._reports: dict[str, str] = {}

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        data = line["data"]
        call_id, parent_id = data["toolCallId"].text, data["parentToolCallId"].text
        is_subagents = bool(parent_id or line["agentId"])
        match line["type"].text:
            case "user.message" if is_typed(line):
                yield Prompted(data["content"].text)
            case "assistant.message" if data["content"].text.strip():
                if parent_id in self._in_background:
                    self._reports[parent_id] = data["content"].text
                parent = (self.steps.key(parent_id) or SOME_SUBAGENT) if is_subagents else None
                yield Said(data["content"].text, parent)
            case "session.task_complete" if data["summary"].text.strip() and not is_subagents:
                yield Said(data["summary"].text)
            case "tool.execution_start" | "tool.user_requested":
                yield from self._begin(call_id, data, parent_id)
            case "tool.execution_complete" if call_id in self._unanswered:
                yield from self._answer(call_id, self._unanswered.pop(call_id), data)
            case "subagent.started" if data["executionMode"].text == "background":
                self._in_background.add(call_id)
            case "subagent.completed" | "subagent.failed" if call_id in self._in_background:
                self._in_background.remove(call_id)
                report = self._reports.pop(call_id, "")
                if line["type"].text == "subagent.failed":
                    yield from self.steps.end(call_id, "failed", data["error"].text)
                else:
                    yield from self.steps.end(
                        call_id, "unfinished" if data["cancelled"] else "ok", report
                    )
            case "system.notification" if data["kind"]["shellId"].text in self._shells:
                # Its output usually follows, in a call that Copilot makes by itself.
                shell, code = data["kind"]["shellId"].text, data["kind"]["exitCode"].integer
                if code:
                    waiting, known = self._shells[shell]
                    self._shells[shell] = waiting, StepEnded("", "failed", known.output, code)
            case "permission.completed" if not data["result"]["kind"].text.startswith("approved"):
                self._refused.add(call_id)
            case "abort" if not is_subagents:
                yield from self._interrupt()
            case "session.error":
                yield AgentError(data["message"].text or "The turn failed.", fatal=not is_subagents)

    def finish(self) -> Iterator[HarnessEvent]:
        for shell in list(self._shells):
            yield from self._give_up(shell)
        self._unanswered.clear()
        yield from self.steps.abandon()

    def _begin(self, call_id: str, data: Node, parent_id: str) -> Iterator[HarnessEvent]:
        if self.steps.is_open(call_id):
            return
        self.steps.calls.discard(call_id)  # Some models use an id again.
        tool = data["toolName"].text
        if server := data["mcpServerName"].text:
            tool = f"{MCP_PREFIX}{server}__{data['mcpToolName'].text}"
        self._unanswered[call_id] = data
        self._refused.discard(call_id)
        yield from self.steps.begin(call_id, tool, data["arguments"], parent_id)

    def _answer(self, call_id: str, asked: Node, data: Node) -> Iterator[HarnessEvent]:
        tool, shell = asked["toolName"].text, asked["arguments"]["shellId"].text
        text, code = data["result"]["content"].text, data["shellExecution"]["exitCode"].integer
        if not data["success"]:
            key = self.steps.key(call_id)
            if key and data["error"]["code"].text in ("denied", "rejected"):
                yield Denied(key)
            yield from self.steps.end(
                call_id, "failed", data["error"]["message"].text or text, code
            )
        elif self.steps.is_shell(call_id):
            ending, shell = shell_report(text, code)
            if shell and is_awaited(asked["arguments"]):
                yield from self._give_up(shell)
                self._shells[shell] = call_id, StepEnded("", "unfinished", ending.output)
            else:
                yield from self._give_up(shell or asked["arguments"]["shellId"].text)
                yield from self.steps.end_as(call_id, ending)
        elif call_id not in self._in_background:
            yield from self.steps.end(call_id, "ok", text)
            if tool in SHELL_STOPPERS:
                yield from self._give_up(shell)
            elif tool in SHELL_READERS and shell in self._shells:
                yield from self._follow(shell, shell_report(text, code).ending)

    def _interrupt(self) -> Iterator[HarnessEvent]:
        """Esc ends the turn, and answers none of its calls."""
        for call_id, asked in reversed([*self._unanswered.items()]):
            if {call_id, asked["parentToolCallId"].text} & self._in_background:
                continue
            del self._unanswered[call_id]
            if call_id in self._refused and (key := self.steps.key(call_id)):
                yield Denied(key)
                yield from self.steps.end(call_id, "failed", "The user did not approve it.")
            yield from self.steps.end(call_id, "unfinished")

    def _follow(self, shell: str, told: StepEnded) -> Iterator[HarnessEvent]:
        """Each read gives all the output so far."""
        call_id, known = self._shells[shell]
        if told.exit_code is not None:
            del self._shells[shell]
            yield from self.steps.end_as(call_id, told)
        elif told.still_running:
            self._shells[shell] = call_id, replace(known, output=told.output)

    def _give_up(self, shell: str) -> Iterator[HarnessEvent]:
        if shell in self._shells:
            yield from self.steps.end_as(*self._shells.pop(shell))


def transcript_of(session: str, environment: Mapping[str, str]) -> str:
    home = environment.get("HOME") or environment.get("USERPROFILE", "")
    folder = environment.get(HARNESS.folder_variable) or Path(home, HARNESS.folder)
    return str(Path(folder, "session-state", Path(session).name, "events.jsonl"))


def last_lines(transcript: str, most_bytes: int, clues: Sequence[bytes]) -> Iterator[Node]:
    """Of the types that the clues name. Each line begins with its type."""
    return lines_with(file_tail(transcript, most_bytes).split(b"\n"), clues, within=50)


def is_typed(line: Node) -> bool:
    """Whether a person wrote this `user.message`, and no skill, agent or autopilot."""
    data = line["data"]
    source = data["source"].text
    is_made = source.startswith(("skill", "agent", "system")) or data["isAutopilotContinuation"]
    return bool(data["content"].text.strip()) and not (is_made or line["agentId"])
