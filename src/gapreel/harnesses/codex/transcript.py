"""Codex's `sessions/<date>/rollout-<time>-<thread>.jsonl`, and the rollouts of its subagents.

A call is there twice: as the model asked for it, and as the item that it became. The item is what
Codex's stream shows. Calls that were refused, and those of older releases, have no item.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import AgentError, Denied, Prompted, Said, Status, StepsMissing
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.transcript import (
    INTERRUPTED,
    MID_TURN,
    NO_SUBAGENT,
    Entry,
    Transcript,
    TranscriptHead,
    at,
    believable,
    stamp_of,
)
from gapreel.harnesses.codex.tools import (
    KILLED_AT_EXIT,
    asked_call,
    error_text,
    item_call,
    item_output,
    item_status,
    mcp_name,
    told_of,
)
from gapreel.timeline.json_node import Node

_STEPS = ("Bash", "apply_patch", "spawn_agent", "send_input", "resume_agent", "wait", "close_agent")
_OLDER = ("write_stdin", "exec", "web_search")
"""These matter only where there are no items."""
_THREAD_ID = re.compile(r"[0-9a-f-]{36}")
_NO_MCP_STATUS = "this release's transcript does not say whether a call of an MCP tool failed"
_NO_ANSWER = "the last turn ended without an answer, and this release's transcript lacks the cause"
_KILLED = 128 + 9
_DEEPEST_SUBAGENT = 16
_MOST_WAITING = 256


class CodexTranscript(Transcript):
    pattern = "sessions/*/*/*/rollout-*.jsonl"

    def __init__(self, harness: Harness, path: Path, session: TranscriptHead) -> None:
        super().__init__(harness, path, session)
        self._followed = {session.key}

    @staticmethod
    def head_in(line: Node) -> TranscriptHead | None:
        meta = line["payload"]
        key, epoch_ms = meta["id"].text, stamp_of(line)
        if not (key and epoch_ms and line["type"].text == "session_meta"):
            return None
        return TranscriptHead(
            key, meta["cwd"].text, epoch_ms, key if meta["source"]["subagent"] else ""
        )

    def entries(self) -> Iterator[Entry]:
        thread = _Thread(self, StepKeys(), None, 0)
        yield from thread.entries(self.path)
        self.cut_short = thread.cut_short

    def subagent_file(self, thread_id: str) -> Path | None:
        """None if it cannot be found, or has been asked for before."""
        if thread_id in self._followed or not _THREAD_ID.fullmatch(thread_id):
            return None
        self._followed.add(thread_id)
        name, folder = f"rollout-*-{thread_id}.jsonl", self.path.parent
        found = list(folder.glob(name))
        if not found and len(folder.parents) > 2 and folder.parents[2].name == "sessions":
            found = list(folder.parents[2].glob(f"*/*/*/{name}"))  # It began on a later day.
        return found[0] if found and found[0].is_file() else None

    def _is_message(self, line: Node) -> bool:
        return line["type"].text in ("session_meta", "response_item", "event_msg")

    def _cwd_in(self, line: Node) -> str:
        names_it = line["type"].text in ("session_meta", "turn_context")
        return line["payload"]["cwd"].text if names_it else ""


@dataclass
class _Asked:
    """A call of the model's that has no outcome yet."""

    epoch_ms: int
    tool: str
    arguments: Node
    patch: str = ""
    cwd: str = ""
    process: str = ""
    output: str = ""
    is_denied: bool = False


class _Thread:
    """The conversation of the agent, or of one subagent."""

    def __init__(
        self, transcript: CodexTranscript, keys: StepKeys, parent: str | None, depth: int
    ) -> None:
        self.cut_short: str | None = None
        self.has_failed = False
        self.last_words = ""
        self.last_ms = 0
        self._transcript = transcript
        self._keys = keys
        self._steps = Steps(transcript.harness, transcript.session.cwd, keys)
        self._parent = parent
        self._depth = depth
        self._asked: dict[str, _Asked] = {}
        self._meta: Node | None = None
        self._marks_turns = self._owes_answer = self._has_doubted = False

    def entries(self, path: Path) -> Iterator[Entry]:
        yield from self._transcript.read(path, self._read)
        for call_id in list(self._asked):
            yield from self._settle(call_id, self.last_ms, "unfinished")

    def _read(self, epoch_ms: int, line: Node) -> Iterator[Entry]:
        payload = line["payload"]
        self._meta = self._meta or payload
        # A subagent's file may begin with a copy of its parent's history.
        own_from = self._meta["subagent_history_start_ordinal"].integer or 0
        if (line["ordinal"].integer or 0) < own_from:
            return
        if line["type"].text == "event_msg":
            yield from self._event(epoch_ms, payload)
        elif payload["type"].text.endswith("_call"):
            yield from self._ask(epoch_ms, payload)
        elif payload["type"].text.endswith("_call_output"):
            yield from self._answer(epoch_ms, payload["call_id"].text, payload["output"])
        self.last_ms = epoch_ms

    @property
    def _has_items(self) -> bool:
        return bool(self._meta and self._meta["history_mode"].text == "paginated")

    def _event(self, epoch_ms: int, event: Node) -> Iterator[Entry]:
        match event["type"].text:
            case "item_completed":
                began_ms = believable(event["started_at_ms"].integer) or epoch_ms
                ended_ms = believable(event["completed_at_ms"].integer) or epoch_ms
                yield from self._item(event["item"], began_ms, ended_ms)
            case "user_message":
                yield from self._prompted(event["message"].text, epoch_ms)
            case "agent_message":
                yield from self._said(event["message"].text, epoch_ms)
            case "mcp_tool_call_end":
                result, call = event["result"], event["invocation"]
                status: Status = "failed" if result["Err"] or result["Ok"]["isError"] else "ok"
                output = result["Err"].text or content_text(result["Ok"]["content"])
                asked = self._asked.setdefault(event["call_id"].text, _Asked(epoch_ms, "", Node()))
                asked.tool, asked.arguments = mcp_name(call), call["arguments"]
                yield from self._settle(event["call_id"].text, epoch_ms, status, output)
            case "task_started":
                self._marks_turns, self.cut_short = True, MID_TURN
            case "task_complete":
                self.cut_short, self.has_failed = None, bool(event["error"])
                if self.has_failed:
                    text = error_text(event["error"]["message"].text)
                    yield Entry(epoch_ms, AgentError(text, fatal=not self._parent))
                elif self._owes_answer and not self._has_items:
                    self.cut_short = _NO_ANSWER
            case "turn_aborted":
                self.cut_short = INTERRUPTED
                if not self._parent:
                    yield Entry(epoch_ms, AgentError("The user interrupted the turn", fatal=False))

    def _prompted(self, text: str, epoch_ms: int) -> Iterator[Entry]:
        self.cut_short, self._owes_answer = MID_TURN, True
        if text.strip() and not self._parent:
            yield Entry(epoch_ms, Prompted(text))

    def _said(self, text: str, epoch_ms: int) -> Iterator[Entry]:
        self._owes_answer = False
        if not self._marks_turns:
            self.cut_short = None
        if text.strip():
            self.last_words = text
            yield Entry(epoch_ms, Said(text, self._parent))

    def _item(self, item: Node, began_ms: int, ended_ms: int) -> Iterator[Entry]:
        match item["type"].text:
            case "UserMessage":
                yield from self._prompted(content_text(item["content"]), ended_ms)
            case "AgentMessage":
                yield from self._said(content_text(item["content"]), ended_ms)
        call_id, code = item["id"].text, item["exit_code"].integer
        asked = self._asked.get(call_id) or _Asked(began_ms, "", Node())
        if not (call := item_call(item, self._steps.cwd, with_diffs=not asked.patch)):
            return
        threads = [*item["receiver_thread_ids"].items, item["agent_thread_id"]]
        status = item_status(item)
        # What is left running when Codex ends gets its own code for that, or the shell's.
        if code == KILLED_AT_EXIT or (code == _KILLED and self.cut_short != MID_TURN):
            status, code = "unfinished", None
        self._asked[call_id] = _Asked(began_ms, *call, asked.patch, asked.cwd)
        self._asked[call_id].is_denied = item["status"].text == "declined"
        output = item_output(item) or item["stderr"].text
        yield from self._settle(call_id, ended_ms, status, output, code, subagent=threads[0].text)

    def _ask(self, epoch_ms: int, call: Node) -> Iterator[Entry]:
        self.cut_short, self._owes_answer = MID_TURN, True
        tool, arguments, patch = asked_call(call, self._steps.cwd)
        if tool in _STEPS or tool.startswith("mcp__") or (tool in _OLDER and not self._has_items):
            call_id = call["call_id"].text or f"call-{self._transcript.messages}"
            self._asked[call_id] = _Asked(epoch_ms, tool, arguments, patch, self._transcript.cwd)
            if tool == "web_search":  # The model's provider does it, and no answer follows.
                yield from self._settle(call_id, epoch_ms, "ok")
        if len(self._asked) > _MOST_WAITING:
            yield from self._settle(next(iter(self._asked)), epoch_ms, "unfinished")

    def _answer(self, epoch_ms: int, call_id: str, answer: Node) -> Iterator[Entry]:
        if not (asked := self._asked.get(call_id)):
            return
        text = content_text(answer["content"] or answer)
        output, code, process = told_of(text)
        if asked.tool == "write_stdin":  # It only fetches more of a running command's output.
            wanted = str(self._asked.pop(call_id).arguments["session_id"].raw)
            running = (pair for pair in self._asked.items() if pair[1].process == wanted)
            call_id, asked = next(running, ("", asked))
            if not call_id or (code is None and not process):
                return
        asked.output = (asked.output + output)[-(1 << 20) :]
        if process and asked.tool == "Bash":
            asked.process = process
            return
        # With neither an item nor an exit code, a command or a patch never ran.
        refused = code is None and (self._has_items or asked.tool in ("Bash", "apply_patch"))
        status: Status = "failed" if code or refused else "ok"
        if code is None and text.endswith("aborted by user"):
            status = "unfinished"
        if asked.tool.startswith("mcp__") and not (self._has_items or self._has_doubted):
            self._has_doubted = True
            yield Entry(epoch_ms, StepsMissing(_NO_MCP_STATUS))
        subagent = Node.parse(text)["agent_id"].text
        code = code if asked.tool == "Bash" else None
        yield from self._settle(call_id, epoch_ms, status, "", code, subagent=subagent)

    def _settle(
        self,
        call_id: str,
        epoch_ms: int,
        status: Status,
        output: str = "",
        code: int | None = None,
        *,
        subagent: str = "",
    ) -> Iterator[Entry]:
        """A step is told only once it has ended, since its item says when it really began."""
        asked = self._asked.pop(call_id)
        output = output or asked.output
        if asked.tool == "write_stdin":
            return
        for began in self._steps.begin(call_id, asked.tool, asked.arguments):
            given = began.input
            if asked.patch and isinstance(given, dict):  # Where hooks give it too.
                given = given | {"command": asked.patch}
            cwd = asked.cwd or self._transcript.cwd
            yield Entry(asked.epoch_ms, replace(began, input=given, parent=self._parent, cwd=cwd))
            if asked.is_denied:
                yield Entry(epoch_ms, Denied(began.key))
            if asked.tool == "spawn_agent" and subagent:
                path = self._transcript.subagent_file(subagent)
                if path and self._depth < _DEEPEST_SUBAGENT:
                    child = _Thread(self._transcript, self._keys, began.key, self._depth + 1)
                    child.last_ms = epoch_ms
                    yield from child.entries(path)
                    epoch_ms, output = child.last_ms, child.last_words
                    status = "unfinished" if child.cut_short else status
                    status = "failed" if child.has_failed else status
                else:
                    yield Entry(epoch_ms, StepsMissing(NO_SUBAGENT))
        yield from at(epoch_ms, self._steps.end(call_id, status, output, code))
