"""`narration-spending.jsonl`: what each line at the endpoint cost, against the monthly budget."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from filelock import FileLock
from pydantic import AwareDatetime

from gapreel.storage import Versioned, append_line
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import SPEECH_BUDGET

MICRO = 1_000_000


class Entry(Versioned):
    version: int = 1
    at: AwareDatetime
    recording_id: str
    characters: int
    micro_usd: int
    """Negative where a charge is taken back."""


class Spending:
    """A charge is on disk before its request is sent, so a crash can only count too much."""

    def __init__(self, home: Home, clock: Callable[[], datetime] = lambda: datetime.now(UTC)):
        self._home = home
        self._now = clock
        self._by_month: Counter[str] = Counter()
        self._read_to = 0

    def left(self) -> int:
        """Of this month's budget, in millionths of a dollar."""
        with self._up_to_date():
            return self._left()

    def require(self, micro_usd: int) -> None:
        with self._up_to_date():
            self._require(micro_usd)

    def charge(self, recording_id: str, characters: int, micro_usd: int) -> Entry:
        with self._up_to_date():
            self._require(micro_usd)
            entry = Entry(
                at=self._now(),
                recording_id=recording_id,
                characters=characters,
                micro_usd=micro_usd,
            )
            self._append(entry)
        return entry

    def take_back(self, charge: Entry) -> None:
        undone = {"characters": -charge.characters, "micro_usd": -charge.micro_usd}
        with self._up_to_date():
            self._append(charge.model_copy(update=undone))

    def _left(self) -> int:
        budget = round(SPEECH_BUDGET.read(self._home) * MICRO)
        return max(0, budget - self._by_month[_month(self._now())])

    def _require(self, micro_usd: int) -> None:
        if micro_usd > (left := self._left()):
            raise GapreelError(
                "over_budget",
                f"The narration would cost {_dollars(micro_usd)}, and {_dollars(left)} is left of "
                "this month's budget.",
                "The user can raise `narrate.budget_usd`, or unset `narrate.endpoint` to use the "
                "free local voice.",
            )

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        with FileLock(self._home.spending.with_suffix(".lock")):
            with suppress(FileNotFoundError), self._home.spending.open("rb") as file:
                file.seek(self._read_to)
                # A last line without its end was never finished, so its request was never sent.
                while (line := file.readline()).endswith(b"\n"):
                    entry = self._entry(line)
                    self._by_month[_month(entry.at)] += entry.micro_usd
                    self._read_to += len(line)
            yield

    def _entry(self, line: bytes) -> Entry:
        if entry := Entry.parse(line):
            return entry
        raise GapreelError(
            "unreadable",
            f"{self._home.spending} is damaged or from a later release, so what has been spent "
            "is not known.",
            "Upgrade Gapreel, or move the file away to count from nothing.",
        )

    def _append(self, entry: Entry) -> None:
        with suppress(FileNotFoundError):
            os.truncate(self._home.spending, self._read_to)
        append_line(self._home.spending, entry.model_dump_json(), durable=True)


def _month(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m}"


def _dollars(micro_usd: int) -> str:
    return f"${micro_usd / MICRO:.6f}".rstrip("0").rstrip(".")
