"""The two logs about skills, which are only appended to, and an index of each in memory.

Evaluations are Gapreel's opinion of a skill's text, and can be made again. Outcomes are what
people reported, and cannot. So neither is ever computed from the other.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt
from pydantic_core import from_json

from gapreel.recording.account import rfc3339
from gapreel.storage import append_line
from gapreel_sdk.arguments import UseOutcome
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

LOG_VERSION = 1


class Entry(BaseModel):
    version: int = LOG_VERSION
    kind: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    skill: str

    @property
    def when(self) -> str:
        return rfc3339(self.at)


class Use(Entry):
    kind: Literal["use"] = "use"
    use_id: str
    outcome: UseOutcome
    retries: NonNegativeInt = 0
    interventions: NonNegativeInt = 0
    recording_id: str | None = None
    note: str | None = None
    revision: str
    """The digest of the skill's text at the time."""


class Undone(Entry):
    kind: Literal["undo"] = "undo"
    use_id: str


class Labelled(Entry):
    kind: Literal["label"] = "label"
    label: str
    removed: bool = False


class Evaluation(Entry):
    kind: Literal["evaluation"] = "evaluation"
    revision: str
    points: dict[str, int]
    """By check."""

    @property
    def score(self) -> int:
        return sum(self.points.values())


_KINDS: dict[str, type[Entry]] = {
    entry.model_fields["kind"].default: entry for entry in Entry.__subclasses__()
}


@dataclass
class Outcomes:
    """One skill's."""

    logged: dict[str, Use] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """By their spelling without case."""

    @property
    def uses(self) -> list[Use]:
        """Those that count, the newest first. A recording counts once."""
        counted: dict[str, Use] = {}
        for use in reversed(self.logged.values()):
            counted.setdefault(use.recording_id or use.use_id, use)
        return list(counted.values())

    def add(self, entry: Entry) -> None:
        match entry:
            case Use():
                self.logged[entry.use_id] = entry
            case Undone():
                self.logged.pop(entry.use_id, None)
            case Labelled(removed=True):
                self.labels.pop(entry.label.casefold(), None)
            case Labelled():
                self.labels[entry.label.casefold()] = entry.label


@dataclass
class Evaluations:
    """One skill's."""

    count: int = 0
    latest: Evaluation | None = None
    change: tuple[Evaluation, Evaluation] | None = None
    """Before and after the last time that a check's points moved."""

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Evaluation):
            if self.latest and self.latest.points != entry.points:
                self.change = self.latest, entry
            self.count, self.latest = self.count + 1, entry


F = TypeVar("F", Outcomes, Evaluations)


class Log(Generic[F]):
    """Read again only if something else has changed the file."""

    def __init__(self, path: Path, fold: Callable[[], F]) -> None:
        self._path = path
        self._fold: Callable[[], F] = fold
        self._skills: defaultdict[str, F] = defaultdict(fold)
        self._damaged: list[int] = []
        self._stamp: tuple[int, ...] | None = None

    def skills(self) -> dict[str, F]:
        if self._stamp != self._stamp_now():
            self.rebuild()
        return self._skills

    def of(self, skill: str) -> F:
        return self.skills().get(skill) or self._fold()

    def append(self, entries: Sequence[Entry]) -> None:
        skills = self.skills()
        if entries:
            lines = (entry.model_dump_json(exclude_none=True) for entry in entries)
            append_line(self._path, "\n".join(lines))
            for entry in entries:
                skills[entry.skill].add(entry)
            self._stamp = self._stamp_now()

    def rebuild(self) -> None:
        stamp, self._stamp = self._stamp_now(), None
        self._skills, self._damaged = defaultdict(self._fold), []
        with (
            suppress(FileNotFoundError),
            self._path.open(encoding="utf-8-sig", errors="replace") as file,
        ):
            for number, line in enumerate(file, 1):
                try:
                    if entry := self._parse(line):
                        self._skills[entry.skill].add(entry)
                except (ValueError, KeyError, TypeError):
                    self._damaged.append(number)
        self._stamp = stamp

    def notices(self) -> list[str]:
        if not self._damaged:
            return []
        shown = ", ".join(map(str, self._damaged[:5])) + (", …" if self._damaged[5:] else "")
        return [
            f"{self._path} has lines that do not count: {shown}. Mend or delete them or, if a "
            "later release wrote them, upgrade Gapreel."
        ]

    def _parse(self, line: str) -> Entry | None:
        if not line.strip():
            return None
        fields = from_json(line)
        if fields["version"] > LOG_VERSION:
            raise GapreelError(
                "unreadable",
                f"{self._path} has a line of version {fields['version']}; this release reads up "
                f"to {LOG_VERSION}.",
                "Upgrade Gapreel.",
            )
        return _KINDS[fields["kind"]].model_validate(fields)

    def _stamp_now(self) -> tuple[int, ...]:
        try:
            facts = self._path.stat()
        except FileNotFoundError:
            return ()
        return facts.st_ino, facts.st_size, facts.st_mtime_ns


class SkillLedger:
    """Everything here blocks, and is used with `lock` held."""

    def __init__(self, home: Home) -> None:
        self.lock = threading.RLock()
        self.outcomes = Log(home.skill_outcomes, Outcomes)
        self.evaluations = Log(home.skill_evaluations, Evaluations)
