"""What a session of Gemini CLI's has used, its subagents included."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.harnesses.base.meter import Meter, tokens
from gapreel.harnesses.gemini.chat import messages_in
from gapreel.timeline.json_node import Node


def used(session: str, sent: int, total: int) -> UsedSoFar:
    """Output includes thoughts, which a stream counts only in its total."""
    return UsedSoFar(session, sent, max(0, total - sent))


class GeminiMeter(Meter):
    clues = (b'"tokens"',)

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._counted: set[int] = set()

    def subagents_beside(self, transcript: str) -> dict[str, str]:
        folder = Path(transcript).parent / Path(self.session).name
        return {path.stem: str(path) for path in folder.glob("*.jsonl")} if transcript else {}

    def read(self, line: Node, subagent: str = "") -> Iterator[UsedSoFar]:
        for message in messages_in(line):
            usage, key = message["tokens"], hash(message["id"].text)
            if usage and key not in self._counted:
                self._counted.add(key)
                self._total += used(self.session, tokens(usage, "input"), tokens(usage, "total"))
                yield self._total
