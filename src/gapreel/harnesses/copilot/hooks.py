"""Copilot's hooks. They give no call ids, and nothing of a call that is denied or ends late.

Its transcript has all that, but is written some time after the hooks have run.
"""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from uuid import uuid4

from pydantic import JsonValue

from gapreel.harnesses.base.events import StepBegan, StepEnded
from gapreel.harnesses.base.hooks import HookDialect, Outcome
from gapreel.harnesses.base.steps import StepKeys, Steps, kind_of
from gapreel.harnesses.base.tails import file_tail, lines_with
from gapreel.harnesses.base.transcript import stamp_of
from gapreel.harnesses.copilot.results import is_awaited, shell_report
from gapreel.harnesses.copilot.session import Session, last_lines, transcript_of
from gapreel.harnesses.copilot.usage import CopilotMeter
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import MCP_PREFIX, PATCH_TOOL

# Hooks for capitalised events get Claude Code's names. The others are not told their event.
_OWN_NAMES = {
    "Bash": "bash",
    "Read": "view",
    "Write": "create",
    "Edit": "edit",
    "Agent": "task",
    "Grep": "grep",
    "Glob": "glob",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "AskUserQuestion": "ask_user",
    "TodoWrite": "update_todo",
}
_LAUNCHED = re.compile(r"Agent started in background with agent_id: ([\w-]+)")
_RESUMED = b'"session.resume"'
_OF_CALLS = (
    *(b'"tool.execution_', b'"system.notification"', b'"subagent.'),
    *(b'"permission.completed"', b'"abort"', _RESUMED),
)
_TAIL_BYTES = 2 << 20
_MARGIN_MS = 60_000
"""For a subagent in the background, whose call may begin before the agent's own last message."""
_PATIENCE_S = 0.5
_MOST_SUBAGENTS = 4096
_sessions: dict[str, str] = {}
"""Of each subagent. A payload names only its parent, which may be a subagent too."""


class CopilotHooks(HookDialect):
    gives_call_ids = False
    hides_endings = True
    defers_to_stream = True
    meter = CopilotMeter
    told_in_part = ("Stop", "SessionEnd")
    source_variable = "COPILOT_HOOK_DIR"

    def is_own(self, fields: Node, environment: Mapping[str, str]) -> bool:
        """VS Code runs the same files of hooks."""
        return "COPILOT_CLI" in environment and not fields["tool_use_id"]

    def translate(self, fields: Node, environment: Mapping[str, str]) -> Node:
        if not isinstance(fields.raw, dict):
            return fields
        session = (fields["session_id"] or fields["sessionId"]).text
        if parent := fields["parent_agent_id"].text:
            session = _sessions[fields["agent_id"].text] = _sessions.get(parent, parent)
            if len(_sessions) > _MOST_SUBAGENTS:
                del _sessions[next(iter(_sessions))]
        event = fields["hook_event_name"].text or ("SubagentStart" if parent else "")
        own: dict[str, JsonValue] = {"hook_event_name": event, "session_id": session}
        own["transcript_path"] = transcript_of(session, environment)
        if result := fields["tool_result"]:
            own["tool_response"] = result.raw
        # The prompt has an event of its own.
        replaced = ("initial_prompt", "tool_result", "sessionId", "transcriptPath")
        return Node({name: raw for name, raw in fields.raw.items() if name not in replaced} | own)

    def completed(self, fields: Node) -> Node:
        transcript = fields["transcript_path"].text
        _wait_for(transcript, b'"timestamp":%d' % (stamp_of(fields) or 0))
        if fields["hook_event_name"].text == "Stop":
            return Node(fields.members | _end_of_turn(transcript))
        # With `-p` each turn ends the session, though the end of a command starts another turn.
        calls = (call for alike in self._calls_in(transcript).values() for call in alike)
        goes_on = fields["reason"].text == "complete" and any(not call.outcome for call in calls)
        return Node(fields.members | {"hook_event_name": "Waiting"}) if goes_on else fields

    def opens_session(self, event: str, transcript: str) -> bool:
        """Its first prompt may come before its start."""
        if event != "UserPromptSubmit":
            return event == "SessionStart"
        _, _, since_start = file_tail(transcript, _TAIL_BYTES).rpartition(_RESUMED)
        return b'"assistant.message"' not in since_start

    def call(self, name: str, given: Node, cwd: str) -> tuple[str, Node]:
        server, is_mcp, tool = name.rpartition("-")
        if is_mcp:
            return f"{MCP_PREFIX}{server}__{tool}", given
        is_patch = name == "Edit" and (given.text or given["input"]) and not given["path"]
        return PATCH_TOOL if is_patch else _OWN_NAMES.get(name, name), given

    def new_id(self, fields: Node) -> str:
        return f"{_digest(fields['tool_input'])} {stamp_of(fields) or 0} {uuid4().hex}"

    def answered_id(self, fields: Node, alike: list[str]) -> str:
        """An older call with the same arguments was denied, or is the twin of this one."""
        digest = _digest(fields["tool_input"])
        return next((each for each in alike if each.startswith(digest)), alike[0])

    def answered(self, fields: Node) -> StepEnded:
        response = fields["tool_response"]
        text = response["text_result_for_llm"].text
        if response["result_type"].text != "success":
            return StepEnded("", "failed", text)
        is_shell = kind_of(self.harness, fields["tool_name"].text) == "shell"
        return shell_report(text).ending if is_shell else StepEnded("", "ok", text)

    def awaits_ending(self, fields: Node) -> bool:
        return is_awaited(fields["tool_input"])

    def working_subagent(self, response: Node) -> str:
        found = _LAUNCHED.match(response["text_result_for_llm"].text)
        return found[1] if found else ""

    def launcher(self, transcript: str, subagent: str) -> str:
        return ""

    def subagent_transcript(self, fields: Node) -> str:
        return ""

    def outcomes(self, transcript: str, call_ids: Iterable[str]) -> dict[str, Outcome]:
        """A hook runs between the start of its call and the first answer to that."""
        awaited = {call_id: call_id.split() for call_id in call_ids}
        oldest_ms = min((int(asked_ms) for _, asked_ms, _ in awaited.values()), default=0)
        calls, found = self._calls_in(transcript, oldest_ms - _MARGIN_MS), {}
        for call_id, (digest, asked_ms, _) in awaited.items():
            twins = [c for c in calls[digest] if c.began_ms <= int(asked_ms) <= c.answered_ms]
            if twins and all(ends := [each.outcome for each in twins]):
                found[call_id] = max(filter(None, ends), key=lambda end: end.step.status != "ok")
        return found

    def _calls_in(self, transcript: str, since_ms: int = 0) -> dict[str, list[_Call]]:
        """By the digest of their arguments."""
        keys = StepKeys()
        session = Session(Steps(self.harness, "", keys))
        by_key: dict[str, _Call] = {}
        calls: defaultdict[str, list[_Call]] = defaultdict(list)
        for line in _of_calls_since(transcript, since_ms):
            at_ms, data = stamp_of(line) or 0, line["data"]
            if line["type"].text == "session.resume":
                session = Session(Steps(self.harness, "", keys))
                calls.clear()
            is_answer = line["type"].text == "tool.execution_complete"
            if is_answer and (key := session.steps.key(data["toolCallId"].text)):
                by_key[key].answered_ms = at_ms
            for told in session.read(line):
                if isinstance(told, StepBegan):
                    by_key[told.key] = _Call(at_ms)
                    calls[_digest(data["arguments"])].append(by_key[told.key])
                elif isinstance(told, StepEnded):
                    call = by_key[told.key]
                    call.answered_ms = min(call.answered_ms, at_ms)
                    call.outcome = Outcome(told, at_ms, ran=True)
        return calls


@dataclass
class _Call:
    began_ms: int
    answered_ms: float = float("inf")
    outcome: Outcome | None = None


def _of_calls_since(transcript: str, since_ms: int) -> Iterator[Node]:
    """From the agent's last message before then, which asked for the calls that were under way.

    The agent waits for this, so it must not take longer as the session grows.
    """
    lines, newest_first = [], reversed(file_tail(transcript, _TAIL_BYTES).split(b"\n"))
    for line in lines_with(newest_first, (*_OF_CALLS, b'"assistant.message"'), within=50):
        if line["type"].text != "assistant.message":
            lines.append(line)
        elif not line["agentId"] and 0 < (stamp_of(line) or 0) < since_ms:
            break
    return reversed(lines)


def _end_of_turn(transcript: str) -> dict[str, JsonValue]:
    """Its closing words, or the error on which it ended."""
    clues = (b'.message"', b'"session.error"', b'"session.task_complete"')
    own = [line for line in last_lines(transcript, _TAIL_BYTES, clues) if not line["agentId"]]
    data, kind = (own[-1]["data"], own[-1]["type"].text) if own else (Node(), "")
    if kind == "session.error":
        return {"hook_event_name": "StopFailure", "error": data["message"].text}
    is_last = kind == "assistant.message" and not data["toolRequests"]
    return {"last_assistant_message": (data["content"] if is_last else data["summary"]).text}


def _wait_for(transcript: str, note: bytes) -> None:
    """Copilot notes each hook there as it starts it, and saves its notes every 100 ms."""
    deadline = time.monotonic() + _PATIENCE_S
    while note not in file_tail(transcript, 64 << 10) and time.monotonic() < deadline:
        time.sleep(0.02)


def _digest(arguments: Node) -> str:
    return hashlib.sha256(json.dumps(arguments.value, sort_keys=True).encode()).hexdigest()[:16]
