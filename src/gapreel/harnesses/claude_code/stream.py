"""Claude Code: `claude -p PROMPT --output-format stream-json --verbose`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gapreel.harnesses.base.content import content_text, images_in
from gapreel.harnesses.base.events import (
    SOME_SUBAGENT,
    AgentError,
    HarnessEvent,
    Located,
    Prompted,
    Said,
    StartedAgain,
    Status,
)
from gapreel.harnesses.base.folders import folders_entered
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.claude_code import HARNESS
from gapreel.harnesses.claude_code.prompts import prompt_in
from gapreel.harnesses.claude_code.results import answered, failure
from gapreel.harnesses.claude_code.usage import totals_in
from gapreel.timeline.json_node import Node

AGENT_TOOLS = HARNESS.tools["agent"].split()
_CWD_RESET = re.compile(r"^Shell cwd was reset to (.+)\s*\Z", re.MULTILINE)
TASK_STATUSES: dict[str, Status] = {"completed": "ok", "failed": "failed"}


class ClaudeStream(Stream):
    clues = (b'"subtype"', b'"assistant"', b'"rate_limit_event"')

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        # Every line names its session, so runs may follow each other or overlap.
        self._runs: dict[str, _Run] = {}
        self._located = cwd

    def claims(self, line: Node) -> bool:
        if not line["session_id"].text:
            return False
        match line["type"].text:
            case "system":  # Hooks report before `init` does.
                return bool(line["uuid"].text or line["subtype"].text == "init")
            case "assistant" | "user" as role:
                return self.seen or line["message"]["role"].text == role
            case "result":
                return bool(line["subtype"].text) and isinstance(line["is_error"].raw, bool)
            case "stream_event" | "rate_limit_event":
                return bool(line["uuid"].text)
        return line["session_id"].text in self._runs

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        session = line["session_id"].text
        yield from self.name_session(session)
        if session not in self._runs:
            self._runs[session] = _Run(Steps(self.harness, self._cwd, self._keys, session))
        run = self._runs[session]
        if line["subtype"].text == "init" and line["cwd"].text not in ("", run.steps.cwd):
            run.steps.cwd, run.steps.moved_to = line["cwd"].text, ""
        if (cwd := run.steps.moved_to or run.steps.cwd) != self._located:
            self._located = cwd
            yield Located(cwd)
        match line["type"].text:
            case "assistant":
                yield from run.assistant(line)
            case "user":
                yield from run.user(line)
            case "system":
                yield from run.system(line)
            case "result":
                yield from run.result(line)

    def finish(self) -> Iterator[HarnessEvent]:
        for run in self._runs.values():
            yield from run.finish()


@dataclass
class _Run:
    steps: Steps
    agents: set[str] = field(default_factory=set)
    in_background: set[str] = field(default_factory=set)
    launchers: dict[str, str] = field(default_factory=dict)
    """For each task, the call that started it."""
    outcomes: dict[str, Status] = field(default_factory=dict)
    """Of agents that have ended, kept in case no notification follows with their report."""
    spoken: set[int] = field(default_factory=set)
    """The hashes of what the agent itself has said."""
    has_started: bool = False
    is_notified: bool = False
    """Whether a background task has ended, which starts the agent again unasked."""

    def finish(self) -> Iterator[HarnessEvent]:
        for step_id, status in self.outcomes.items():
            yield from self.steps.end(step_id, status)
        yield from self.steps.abandon()

    def assistant(self, line: Node) -> Iterator[HarnessEvent]:
        if line["is_api_error_message"]:  # The result, or the subagent's end, says it again.
            return
        parent_id = line["parent_tool_use_id"].text
        for block in line["message"]["content"].items:
            if block["type"].text == "text" and block["text"].text.strip():
                if parent_id:
                    yield Said(block["text"].text, self.steps.key(parent_id) or SOME_SUBAGENT)
                else:
                    self.spoken.add(hash(block["text"].text.strip()))
                    yield Said(block["text"].text)
            elif block["type"].text == "tool_use":
                step_id, tool = block["id"].text, block["name"].text
                if tool in AGENT_TOOLS:
                    self.agents.add(step_id)
                for began in self.steps.begin(step_id, tool, block["input"], parent_id):
                    # Its shell stays where a command leaves it, which the stream does not report.
                    if tool == "Bash" and not parent_id:
                        self.steps.moved_to = folders_entered(began)[-1]
                    yield began

    def user(self, line: Node) -> Iterator[HarnessEvent]:
        if line["isReplay"] and (prompt := prompt_in(line)):
            yield Prompted(prompt)
        outcome = line["tool_use_result"]
        for block in line["message"]["content"].items:
            step_id, output = block["tool_use_id"].text, content_text(block["content"])
            if reset := _CWD_RESET.search(output[-5000:]):
                self.steps.moved_to = reset[1]
            images = images_in(block["content"])
            if block["is_error"]:
                yield from self.steps.end(step_id, "failed", *failure(output), images)
            elif outcome["status"].text == "async_launched" or step_id in self.in_background:
                self.agents.add(step_id)
            else:
                is_shell, session = self.steps.is_shell(step_id), self.steps.session
                ending = answered(output, outcome, is_shell=is_shell, session_folder=session)
                yield from self.steps.end_as(step_id, replace(ending, images=images))

    def system(self, line: Node) -> Iterator[HarnessEvent]:
        task, step_id = line["task_id"].text, line["tool_use_id"].text
        if task:  # Not every line about a task names its call.
            step_id = self.launchers[task] = step_id or self.launchers.get(task, "")
        match line["subtype"].text:
            case "init":
                if self.has_started and not self.is_notified:
                    yield StartedAgain()
                self.has_started, self.is_notified = True, False
            case "task_started" if line["is_backgrounded"] and step_id in self.agents:
                self.in_background.add(step_id)
            case "task_updated" if step_id in self.agents:
                reported = line["patch"]["status"].text
                if reported == "killed":
                    yield from self.steps.end(step_id, "unfinished")
                elif reported in TASK_STATUSES:
                    self.outcomes[step_id] = TASK_STATUSES[reported]
            case "task_notification":
                self.is_notified = True
                status = TASK_STATUSES.get(line["status"].text, "unfinished")
                if step_id in self.agents:
                    yield from self.steps.end(step_id, status, line["summary"].text)
                elif status == "failed" and not self.steps.is_open(step_id):
                    # A background command's step ends at its launch: a development server
                    # would otherwise be one action as long as the run, with no gaps to cut.
                    summary = line["summary"].text or "A background task failed."
                    yield AgentError(summary, fatal=False, about=self.steps.key(step_id))
            case "model_fallback" | "model_refusal_fallback" if line["content"].text:
                yield AgentError(line["content"].text, fatal=False)
            case "api_retry":
                yield AgentError("A model request failed and is being retried.", fatal=False)

    def result(self, line: Node) -> Iterator[HarnessEvent]:
        """Not the end of the run: a background agent's report leads to a second result."""
        text = line["result"].text
        if line["is_error"]:  # `subtype` says "success" even when the API refused.
            errors = content_text(line["errors"])
            yield AgentError(text or errors or line["subtype"].text, fatal=True)
        elif text.strip() and hash(text.strip()) not in self.spoken:
            yield Said(text)  # `--output-format json` prints this line alone.
        yield from filter(None, [totals_in(line, self.steps.session)])
