"""A stream that only looks like a known one. Its words are kept, and its steps are a hole.

The same line may mean something else there: a command that failed need not be called an error.
"""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.base.unread_clients import PROGRAMS, printer_of
from gapreel.timeline.json_node import Node


class OtherStream(Stream):
    clues = (b'"subtype"',)
    imitates = True

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._named: set[str] = set()
        self._last_words = ""

    def claims(self, line: Node) -> bool:
        session = line["session_id"].text
        is_its_own = session in self._sessions or (session and self.seen and not self._sessions)
        return bool(line["type"].text and (is_its_own or self._client(line)))

    def read(self, line: Node) -> Iterator[h.HarnessEvent]:
        session = line["session_id"].text
        client = "" if session in self._sessions else self._client(line)
        if client and client not in self._named:
            self._named.add(client)
            yield h.StepsMissing(f"Gapreel does not read the stream of {client}; steps are missing")
        yield from self.name_session(session)
        blocks = line["message"]["content"].items if line["type"].text == "assistant" else []
        words = content_text(Node([each["text"].raw for each in blocks]))
        words = words or line["result"].text or line["finalText"].text
        if line["type"].text == "result" and line["is_error"]:
            error = words or line["error"].text or line["error"]["message"].text
            yield h.AgentError(error or "The agent's run failed.", fatal=True)
        elif words.strip() and words != self._last_words and not line["parent_tool_use_id"]:
            self._last_words = words
            yield h.Said(words)

    def _client(self, line: Node) -> str:
        return PROGRAMS.get(self.program) or printer_of(line)
