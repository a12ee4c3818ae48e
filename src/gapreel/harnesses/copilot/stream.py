"""Copilot CLI: `copilot -p PROMPT --output-format json`."""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base.events import Denied, HarnessEvent
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.base.transcript import stamp_of
from gapreel.harnesses.copilot.session import Session, transcript_of
from gapreel.harnesses.copilot.usage import used_since
from gapreel.timeline.json_node import Node

_FAMILIES = ("session.", "user.", "assistant.", "tool.")


class CopilotStream(Stream):
    clues = (b'"parentId"', b'"premiumRequests"')

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._session = self._next_session()
        self._began_ms: int | None = None

    def claims(self, line: Node) -> bool:
        kind = line["type"].text
        if kind == "result":
            return bool(line["sessionId"].text) and line["exitCode"].integer is not None
        is_event = isinstance(line["data"].raw, dict) and line["id"].text and line["timestamp"].text
        return bool(is_event) and (self.seen or kind.startswith(_FAMILIES))

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        self._began_ms = self._began_ms or stamp_of(line)
        if line["type"].text == "result":  # Only this last line names the session.
            yield from self.name_session(line["sessionId"].text)
            yield from self._end_session()
        elif not line["ephemeral"]:
            yield from (each for each in self._session.read(line) if not isinstance(each, Denied))

    def finish(self) -> Iterator[HarnessEvent]:
        """Only now are the transcripts whole."""
        yield from self._end_session()
        for key in self._sessions:
            yield from used_since(self._began_ms or 0, key, transcript_of(key, self.environment))

    def _end_session(self) -> Iterator[HarnessEvent]:
        yield from self._session.finish()
        yield from super().finish()
        self._session = self._next_session()

    def _next_session(self) -> Session:
        self.steps.session = self.harness.name
        return Session(self.steps)
