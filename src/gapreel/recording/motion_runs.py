"""Joining the changes of a picture into the journal's runs of motion."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from gapreel.timeline import events as e

RUN_BREAK_MS = 200
"""Pictures further apart than this are separate runs of motion."""


class Limits(NamedTuple):
    break_ms: int = RUN_BREAK_MS
    longest_ms: int = 1000


_USUAL = Limits()


class MotionRuns:
    """One thread at a time may use it. Times must not go back."""

    def __init__(self, note: Callable[[e.Moved], None], of_flicker: Limits = _USUAL) -> None:
        self._note = note
        self._of_flicker = of_flicker
        self._run: e.Moved | None = None

    @property
    def is_open(self) -> bool:
        return self._run is not None

    def add(self, at_ms: int, *, flicker: bool) -> None:
        run, limits = self._run, self._of_flicker if flicker else _USUAL
        if (
            run
            and run.flicker == flicker
            and at_ms - run.last_ms <= limits.break_ms
            and at_ms - run.at_ms <= limits.longest_ms
        ):
            run.last_ms = at_ms
        else:
            self.end()
            self._run = e.Moved(at_ms=at_ms, last_ms=at_ms, flicker=flicker)

    def end(self) -> None:
        run, self._run = self._run, None
        if run:
            self._note(run)
