"""What a harness's `stream.py` defines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar

from gapreel.harnesses.base.events import HarnessEvent, SessionNamed
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.timeline.json_node import Node


class Stream(ABC):
    """Turns the JSON lines that one kind of agent prints into events."""

    clues: ClassVar[tuple[bytes, ...]]
    """The first line of a stream holds one of these. Until then, no other line is parsed."""
    imitates: ClassVar[bool] = False
    """Whether its lines can pass for another's. Then it is asked first."""

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        self.harness = harness
        self.seen = False
        self.environment: Mapping[str, str] = {}
        """The agent's, which says where its transcripts are."""
        self.program = ""
        """That of the command which prints the stream, if it is known."""
        self.steps = Steps(harness, cwd, keys)
        self._cwd = cwd
        self._keys = keys
        self._sessions: set[str] = set()

    @abstractmethod
    def claims(self, line: Node) -> bool:
        """Whether the line is this harness's. Until `seen`, only on strong evidence."""

    @abstractmethod
    def read(self, line: Node) -> Iterator[HarnessEvent]: ...

    def finish(self) -> Iterator[HarnessEvent]:
        """The agent's run is over, and its ids may be used again."""
        yield from self.steps.abandon()
        self.steps = Steps(self.harness, self._cwd, self._keys)

    def name_session(self, key: str) -> Iterator[SessionNamed]:
        self.steps.session = key
        if key and key not in self._sessions:
            self._sessions.add(key)
            yield SessionNamed(key)
