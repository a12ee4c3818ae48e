"""Hooks tell no usage, so it is read from what a session's transcripts have gained."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.harnesses.base.meter import Meter
from gapreel.harnesses.base.tails import file_tail, lines_with
from gapreel.harnesses.base.transcript import stamp_of

_MOST_READ = 16 << 20
"""Of one file at a time, because the agent is waiting for its hook."""


class Metering:
    """That of one session."""

    def __init__(self, meter: Meter, began_ms: int) -> None:
        """What was used before `began_ms` of the epoch is no part of the recording."""
        self._meter, self._began_ms = meter, began_ms
        self.subagents: dict[str, str] = {}
        """The path of each one's transcript."""
        self._offsets: dict[str, int] = {}
        self._current: set[str] = set()
        """The files that have reached the recording's start."""

    def read(self, transcript: str) -> list[UsedSoFar]:
        """Blocks."""
        # The session's own comes last, since it may end with a total that includes the others.
        files = self.subagents | self._meter.subagents_beside(transcript) | {"": transcript}
        return [total for whose, path in files.items() for total in self._totals(path, whose)]

    def _totals(self, path: str, subagent: str) -> Iterator[UsedSoFar]:
        for line in lines_with(self._new_lines(path), self._meter.clues):
            if (stamp_of(line) or 0) >= self._began_ms:
                self._current.add(path)
            for total in self._meter.read(line, subagent):
                yield total if path in self._current else replace(total, is_earlier=True)

    def _new_lines(self, path: str) -> list[bytes]:
        with suppress(OSError, ValueError):
            size = os.stat(path).st_size  # noqa: PTH116
            start = max(self._offsets.get(path, 0), size - _MOST_READ)
            *lines, unended = (data := file_tail(path, _MOST_READ, start)).split(b"\n")
            self._offsets[path] = start + len(data) - len(unended)
            return lines
        return []
