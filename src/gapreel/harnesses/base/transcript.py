"""What a harness's `transcript.py` defines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar, NamedTuple

from gapreel.harnesses.base.events import HarnessEvent, Located, StepsMissing
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.json_lines import json_lines
from gapreel.setup.user import User
from gapreel.timeline.json_node import Node

MID_TURN = "the transcript ends in the middle of a turn"
INTERRUPTED = "the user interrupted the last turn"
NO_SUBAGENT = "a subagent's own transcript is not there, so its steps are missing"
# 2020 to 2100. A time outside them is that of a clock that was never set.
_BELIEVABLE_MS = range(1_577_836_800_000, 4_102_444_800_000)


class Entry(NamedTuple):
    epoch_ms: int
    what: HarnessEvent


@dataclass(frozen=True)
class TranscriptHead:
    """What a transcript's first message says, and so stays the same as the file grows."""

    key: str
    cwd: str
    epoch_ms: int
    subagent: str = ""
    """Its id, if this is a subagent's own file."""


class Transcript(ABC):
    pattern: ClassVar[str]
    """Where the client keeps sessions, within its own folder."""
    has_folder_per_project: ClassVar[bool] = False

    def __init__(self, harness: Harness, path: Path, session: TranscriptHead) -> None:
        self.harness = harness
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
        """The keys of the steps that start a subagent. The import adds those of kind `agent`."""

    @classmethod
    def folder(cls, harness: Harness, user: User) -> Path:
        """Where `pattern` starts."""
        return user.folder_of(harness)

    @classmethod
    def stored(cls, harness: Harness, user: User) -> Iterator[tuple[int, Path]]:
        """All of the user's sessions: when each last changed, in nanoseconds, and its path."""
        for path in cls.folder(harness, user).glob(cls.pattern):
            with suppress(OSError):
                yield path.stat().st_mtime_ns, path

    @classmethod
    def at_path(cls, harness: Harness, path: Path) -> Transcript | None:
        """The session, if the path is this client's and names no file of JSON lines."""
        return None

    @staticmethod
    @abstractmethod
    def head_in(line: Node) -> TranscriptHead | None:
        """The session, if this line shows that the file is this client's."""

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """Read it, once. A step's start precedes its end and its children; times are as found."""

    def _is_message(self, line: Node) -> bool:
        return True

    def _note(self, line: Node) -> None:  # noqa: B027
        """Take a line that is no message."""

    def _cwd_in(self, line: Node) -> str:
        """The working folder, if this line gives it."""
        return line["cwd"].text

    def read(
        self, path: Path, interpret: Callable[[int, Node], Iterable[Entry]]
    ) -> Iterator[Entry]:
        """`interpret` gets each message with its time, or else the one before."""
        at_ms, damaged = self.session.epoch_ms, 0
        first_damage: tuple[int, int] | None = None
        cwd = self.cwd
        for number, line, ended in json_lines(path):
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
                yield from interpret(at_ms, line)
            else:
                self._note(line)
        if first_damage:
            at_ms, number = first_damage
            more = f", like {damaged - 1:,} more," if damaged > 1 else ""
            whose = "the" if path == self.path else "a subagent's"
            reason = f"line {number:,} of {whose} transcript{more} is damaged; steps may be missing"
            yield Entry(at_ms, StepsMissing(reason))


def stamp_of(line: Node) -> int | None:
    with suppress(ValueError, OverflowError, OSError):
        return believable(round(datetime.fromisoformat(line["timestamp"].text).timestamp() * 1000))
    return None


def believable(epoch_ms: int | None) -> int | None:
    return epoch_ms if epoch_ms and epoch_ms in _BELIEVABLE_MS else None


def at(epoch_ms: int, told: Iterable[HarnessEvent]) -> Iterator[Entry]:
    return (Entry(epoch_ms, what) for what in told)
