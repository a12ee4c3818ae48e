"""What every harness's stream adapter is, and the record of steps that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from typing import ClassVar, Literal

from gapreel.agents.happenings import Happening, SessionNamed, StepBegan, StepEnded
from gapreel.agents.labels import is_own_tool, label, shape_of
from gapreel.timeline.json_node import Node

Status = Literal["ok", "failed", "unfinished"]
Likeness = Callable[[str, str, Node], str]
"""From a call's id, tool and arguments."""


class StepKeys:
    """Makes harnesses' ids unique within one command, which may run several agents in turn."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def take(self, step_id: str) -> str:
        name = step_id.replace("#", "_")
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"


class Steps:
    """The steps of one run of an agent. Each begins once and then ends once."""

    def __init__(self, cwd: str, keys: StepKeys, likeness: Likeness | None = None) -> None:
        self.cwd = cwd
        self.moved_to = ""
        """Where the agent works now, if it has left `cwd`, to which labels stay relative."""
        self.likeness = likeness
        self._unique = keys
        self._keys: dict[str, str] = {}
        self._open: dict[str, str] = {}

    def key(self, step_id: str) -> str | None:
        return self._keys.get(step_id)

    def is_open(self, step_id: str) -> bool:
        return step_id in self._open

    def begin(
        self, step_id: str, tool: str, arguments: Node, parent_id: str = ""
    ) -> Iterator[StepBegan]:
        if step_id and step_id not in self._keys and not is_own_tool(tool):
            parent = self.key(parent_id)
            key = self._keys[step_id] = self._open[step_id] = self._unique.take(step_id)
            likeness = self.likeness(step_id, tool, arguments) if self.likeness else ""
            title = label(tool, arguments, self.cwd)
            # Codex's stream numbers its items itself.
            call_id = "" if step_id.startswith("item_") else step_id
            cwd = self.moved_to or self.cwd
            shape = shape_of(tool, arguments)
            yield StepBegan(
                key, title, tool, arguments.value, parent, likeness, call_id, cwd, shape=shape
            )

    def end(
        self, step_id: str, status: Status, output: str = "", exit_code: int | None = None
    ) -> Iterator[StepEnded]:
        if key := self._open.pop(step_id, None):
            yield StepEnded(key, status, output, exit_code)

    def abandon(self) -> Iterator[StepEnded]:
        """End what is still open, children before their parents."""
        for step_id in reversed(list(self._open)):
            yield from self.end(step_id, "unfinished")


class Harness(ABC):
    """Turns the JSON lines of one kind of agent into happenings."""

    kind: ClassVar[str]
    # The first line of a stream holds one of these. Until then, lines without one are not parsed.
    clues: ClassVar[tuple[bytes, ...]]

    def __init__(self, cwd: str, keys: StepKeys) -> None:
        self.seen = False
        self._cwd = cwd
        self._keys = keys
        self._steps = Steps(cwd, keys)
        self._sessions: set[str] = set()

    @abstractmethod
    def claims(self, line: Node) -> bool:
        """Whether the line is this harness's. Until `seen`, only on strong evidence."""

    @abstractmethod
    def read(self, line: Node) -> Iterator[Happening]: ...

    def finish(self) -> Iterator[Happening]:
        """The agent's run is over, and its ids may be used again."""
        yield from self._steps.abandon()
        self._steps = Steps(self._cwd, self._keys)

    def _name_session(self, key: str) -> Iterator[SessionNamed]:
        if key and key not in self._sessions:
            self._sessions.add(key)
            yield SessionNamed(key)
