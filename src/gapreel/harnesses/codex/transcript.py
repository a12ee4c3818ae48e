"""Codex's `sessions/<date>/rollout-<time>-<thread>.jsonl`, and the rollouts of its subagents."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import (
    AgentError,
    Prompted,
    Said,
    StepEnded,
    StepsMissing,
)
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys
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
from gapreel.harnesses.codex.calls import Calls
from gapreel.harnesses.codex.lines import as_item, is_harmless, may_hold_call
from gapreel.harnesses.codex.tools import (
    error_text,
    request_in,
)
from gapreel.harnesses.codex.usage import CodexMeter
from gapreel.timeline.json_node import Node

_THREAD_ID = re.compile(r"[0-9a-f-]{36}")
_NO_ANSWER = "the last turn ended without an answer, and this release's transcript lacks the cause"
_DEEPEST_SUBAGENT = 16
_MOST_WAITING = 256


class CodexTranscript(Transcript):
    pattern = "sessions/*/*/*/rollout-*.jsonl"

    def __init__(self, harness: Harness, path: Path, session: TranscriptHead) -> None:
        super().__init__(harness, path, session)
        self._followed = {session.key}
        self.meter = CodexMeter(session.key)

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
        known = line["type"].text in ("session_meta", "response_item", "event_msg")
        return known or may_hold_call(line)

    def _cwd_in(self, line: Node) -> str:
        names_it = line["type"].text in ("session_meta", "turn_context")
        return line["payload"]["cwd"].text if names_it else ""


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
        self._parent = parent
        self._depth = depth
        self._calls = Calls(transcript, keys, parent, self._subagent)
        self._last_message: tuple[str, bool] | None = None
        self._meta: Node | None = None
        self._marks_turns = self._owes_answer = False

    def entries(self, path: Path) -> Iterator[Entry]:
        yield from self._transcript.read(path, self._read)
        yield from self._calls.abandon(self.last_ms)

    def _read(self, epoch_ms: int, line: Node) -> Iterator[Entry]:
        payload = line["payload"]
        if not self._meta:
            self._meta = payload
            self._calls.has_items = payload["history_mode"].text == "paginated"
        # A subagent's file may begin with a copy of its parent's history.
        own_from = self._meta["subagent_history_start_ordinal"].integer or 0
        if (line["ordinal"].integer or 0) < own_from:
            return
        if line["type"].text == "event_msg":
            yield from at(epoch_ms, self._transcript.meter.read(line, self._parent or ""))
            yield from self._event(epoch_ms, payload)
        elif line["type"].text != "response_item":
            if line["type"].text != "session_meta":
                yield from self._calls.not_understood(epoch_ms, line)
        elif payload["type"].text.endswith("_call") and not is_harmless(payload):
            self.cut_short, self._owes_answer = MID_TURN, True
            yield from self._calls.ask(epoch_ms, payload)
        elif payload["type"].text.endswith("_call_output"):
            yield from self._calls.answer(epoch_ms, payload)
        else:
            yield from self._calls.not_understood(epoch_ms, payload)
        yield from self._calls.abandon(epoch_ms, keep=_MOST_WAITING)
        self.last_ms = epoch_ms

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
                yield from self._calls.mcp_ended(epoch_ms, event)
            case "task_started":
                self._marks_turns, self.cut_short = True, MID_TURN
            case "task_complete":
                self.cut_short, self.has_failed = None, bool(event["error"])
                if self.has_failed:
                    text = error_text(event["error"]["message"].text)
                    yield Entry(epoch_ms, AgentError(text, fatal=not self._parent))
                elif self._owes_answer and not self._calls.has_items:
                    self.cut_short = _NO_ANSWER
            case "turn_aborted":
                self.cut_short = INTERRUPTED
                if not self._parent:
                    yield Entry(epoch_ms, AgentError("The user interrupted the turn", fatal=False))
            case _ if item := as_item(event):
                yield from self._item(item, None, epoch_ms)
            case _ if may_hold_call(event):
                yield from self._calls.not_understood(epoch_ms, event["item"] or event)

    def _prompted(self, text: str, epoch_ms: int, *, is_item: bool = False) -> Iterator[Entry]:
        self.cut_short, self._owes_answer = MID_TURN, True
        request = request_in(text).strip()
        if request and not self._parent and not self._is_echo(request, is_item):
            yield Entry(epoch_ms, Prompted(request))

    def _is_echo(self, text: str, is_item: bool) -> bool:
        """Some releases write a message both as an event and as an item."""
        is_echo = self._last_message == (text, not is_item)
        self._last_message = None if is_echo else (text, is_item)
        return is_echo

    def _said(self, text: str, epoch_ms: int, *, is_item: bool = False) -> Iterator[Entry]:
        self._owes_answer = False
        if not self._marks_turns:
            self.cut_short = None
        if text.strip() and not self._is_echo(text, is_item):
            self.last_words = text
            yield Entry(epoch_ms, Said(text, self._parent))

    def _item(self, item: Node, began_ms: int | None, ended_ms: int) -> Iterator[Entry]:
        match item["type"].text:
            case "UserMessage":
                yield from self._prompted(content_text(item["content"]), ended_ms, is_item=True)
            case "AgentMessage":
                yield from self._said(content_text(item["content"]), ended_ms, is_item=True)
        yield from self._calls.item(
            item, began_ms, ended_ms, is_mid_turn=self.cut_short == MID_TURN
        )

    def _subagent(self, thread_id: str, launch: StepEnded) -> Generator[Entry, None, StepEnded]:
        """Its entries, and then how the call that launched it has really ended."""
        path, launched_ms = self._transcript.subagent_file(thread_id), launch.epoch_ms or 0
        if not path or self._depth >= _DEEPEST_SUBAGENT:
            yield Entry(launched_ms, StepsMissing(NO_SUBAGENT))
            return launch
        child = _Thread(self._transcript, self._keys, launch.key, self._depth + 1)
        child.last_ms = launched_ms
        yield from child.entries(path)
        status = (
            "failed" if child.has_failed else "unfinished" if child.cut_short else launch.status
        )
        return replace(launch, status=status, output=child.last_words, epoch_ms=child.last_ms)
