"""Counting the tokens that a transcript tells of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.timeline.json_node import Node


class Meter(ABC):
    """Takes a session's lines, each once. Its subagents' come under their own ids."""

    clues: ClassVar[tuple[bytes, ...]]
    """Only a line that holds one of these need be parsed."""

    def __init__(self, session: str) -> None:
        self.session = session
        self._total = UsedSoFar(session)

    def subagents_beside(self, transcript: str) -> dict[str, str]:
        """The paths of their transcripts by their ids, where no hook names them. Blocks."""
        return {}

    @abstractmethod
    def read(self, line: Node, subagent: str = "") -> Iterator[UsedSoFar]: ...


def dollars(cost: Node) -> float:
    return cost.raw if isinstance(cost.raw, float | int) and 0 < cost.raw < 1e9 else 0


def tokens(usage: Node, names: str) -> int:
    """The sum of the fields with these names."""
    return sum(max(0, usage[name].integer or 0) for name in names.split())
