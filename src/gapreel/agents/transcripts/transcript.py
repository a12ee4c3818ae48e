"""What every client's transcript reader is, and what it tells."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar, NamedTuple

from gapreel.agents.happenings import Located, Said, StepBegan, StepEnded, Trouble
from gapreel.agents.transcripts.lines import read_lines
from gapreel.timeline.json_node import Node

MID_TURN = "the transcript ends in the middle of a turn"
INTERRUPTED = "the user interrupted the last turn"
NO_SUBAGENT = "a subagent's own transcript is not there, so its steps are missing"
# 2020 to 2100. A time outside them is that of a clock that was never set.
_BELIEVABLE_MS = range(1_577_836_800_000, 4_102_444_800_000)


@dataclass(frozen=True)
class Prompted:
    text: str


@dataclass(frozen=True)
class Denied:
    """The user or a rule refused an open step."""

    key: str


@dataclass(frozen=True)
class Lacking:
    reason: str


Told = Located | Prompted | Said | StepBegan | StepEnded | Denied | Trouble | Lacking


class Entry(NamedTuple):
    epoch_ms: int
    what: Told


@dataclass(frozen=True)
class Session:
    """What a transcript's first message says, and so stays the same as the file grows."""

    key: str
    cwd: str
    epoch_ms: int
    subagent: str = ""
    """Its id, if this is a subagent's own file."""


class Transcript(ABC):
    kind: ClassVar[str]
    """As the client's stream is called."""
    pattern: ClassVar[str]
    """Where the client keeps sessions, within its own folder."""

    def __init__(self, path: Path, session: Session) -> None:
        self.path = path
        self.session = session
        self.cwd = session.cwd
        """Where the agent or subagent of the last line read was working."""
        self.messages = 0
        """How many have been read, subagents' included. Bookkeeping lines do not count."""
        self.is_torn = False
        self.cut_short: str | None = None
        """Why, if the last turn so far did not reach its end."""
        self.launchers: set[str] = set()
        """The keys of the steps that start a subagent."""

    @staticmethod
    @abstractmethod
    def session_in(line: Node) -> Session | None:
        """The session, if this line shows that the file is this client's."""

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """Read it, once. A step's start precedes its end and its children; times are as found."""

    @abstractmethod
    def _is_message(self, line: Node) -> bool: ...

    @abstractmethod
    def _cwd_in(self, line: Node) -> str:
        """The working folder, if this line gives it."""

    def read(self, path: Path) -> Iterator[tuple[int, Node] | Entry]:
        """A file's messages, each with its time, or else the one before. Damage is an entry."""
        at_ms, damaged = self.session.epoch_ms, 0
        first_damage: tuple[int, int] | None = None
        cwd = self.cwd
        for number, line, ended in read_lines(path):
            cwd = (line and self._cwd_in(line)) or cwd
            if cwd != self.cwd:
                self.cwd = cwd
                yield Entry(at_ms, Located(cwd))
            if line is None and not ended:
                self.is_torn = True
            elif line is None:
                damaged += 1
                first_damage = first_damage or (at_ms, number)
            elif self._is_message(line):
                self.messages += 1
                at_ms = stamp_of(line) or at_ms
                yield at_ms, line
        if first_damage:
            at_ms, number = first_damage
            more = f", like {damaged - 1:,} more," if damaged > 1 else ""
            whose = "the" if path == self.path else "a subagent's"
            reason = f"line {number:,} of {whose} transcript{more} is damaged; steps may be missing"
            yield Entry(at_ms, Lacking(reason))


def stamp_of(line: Node) -> int | None:
    with suppress(ValueError, OverflowError, OSError):
        return believable(round(datetime.fromisoformat(line["timestamp"].text).timestamp() * 1000))
    return None


def believable(epoch_ms: int | None) -> int | None:
    return epoch_ms if epoch_ms and epoch_ms in _BELIEVABLE_MS else None


def at(epoch_ms: int, told: Iterable[Told]) -> Iterator[Entry]:
    return (Entry(epoch_ms, what) for what in told)
