"""Copilot's past sessions. A subagent's events are in the same file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from gapreel.harnesses.base.events import HarnessEvent
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.transcript import (
    INTERRUPTED,
    MID_TURN,
    Entry,
    Transcript,
    TranscriptHead,
    at,
    stamp_of,
)
from gapreel.harnesses.copilot.session import Session, is_typed
from gapreel.harnesses.copilot.usage import CopilotMeter
from gapreel.timeline.json_node import Node


class CopilotTranscript(Transcript):
    pattern = "session-state/*/events.jsonl"

    def __init__(self, harness: Harness, path: Path, session: TranscriptHead) -> None:
        super().__init__(harness, path, session)
        self._events = Session(Steps(harness, session.cwd, StepKeys()))
        self._meter = CopilotMeter(session.key)
        self._last_ms = session.epoch_ms

    @staticmethod
    def head_in(line: Node) -> TranscriptHead | None:
        key, began_ms = line["data"]["sessionId"].text, stamp_of(line)
        if line["type"].text == "session.start" and key and began_ms:
            return TranscriptHead(key, line["data"]["context"]["cwd"].text, began_ms)
        return None

    def entries(self) -> Iterator[Entry]:
        yield from self.read(self.path, self._interpret)
        yield from at(self._last_ms, self._events.finish())

    def _is_message(self, line: Node) -> bool:
        return not line["type"].text.startswith(("hook.", "permission.", "system.message"))

    def _cwd_in(self, line: Node) -> str:
        if not line["type"].text.startswith("session.") or line["agentId"]:
            return ""
        return (line["data"]["context"]["cwd"] or line["data"]["cwd"]).text

    def _interpret(self, at_ms: int, line: Node) -> Iterator[Entry]:
        if line["type"].text == "session.resume":  # What was open has ended with its process.
            yield from at(self._last_ms, self._events.finish())
        self._events.steps.moved_to = self.cwd
        if not line["agentId"]:
            self._follow_turn(line)
        told: list[HarnessEvent] = [*self._events.read(line)]
        if told:
            self._last_ms = at_ms
        yield from at(at_ms, [*told, *self._meter.read(line)])

    def _follow_turn(self, line: Node) -> None:
        match line["type"].text:
            case "user.message" if is_typed(line):
                self.cut_short = MID_TURN
            case "assistant.message":
                self.cut_short = MID_TURN if line["data"]["toolRequests"] else None
            case "session.error" | "session.task_complete":
                self.cut_short = None
            case "abort":
                self.cut_short = INTERRUPTED
