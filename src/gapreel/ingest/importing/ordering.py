"""A draft's lines in the order of their times, numbered and timed as a live run's would be."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from gapreel.timeline import events as e
from gapreel.timeline.journal import read_header, read_line_at, read_lines


class Ordered:
    """Only a time and an offset of each line are in memory."""

    def __init__(self, draft: BinaryIO, began_ms: int) -> None:
        """`began_ms` is when the session did, unless one of its lines is older."""
        self._draft = draft
        self._steps = 0
        self._busy_ms = 0
        self.has_failed = False
        """Whether an error was the agent's last word. Known once the lines have been taken."""
        times, self._offsets = array("q"), array("q")
        read_header(draft)
        for offset, line in read_lines(draft):
            assert isinstance(line, e.Line)
            times.append(line.at_ms)
            self._offsets.append(offset)
            if isinstance(line, e.ActionBegan | e.AgentSaid) and not line.parent_id:
                self._busy_ms = max(self._busy_ms, line.at_ms)
        self.count = len(times)
        self.start_ms = min(began_ms, min(times, default=began_ms))
        self.duration_ms = max(times, default=began_ms) - self.start_ms
        self._order = np.argsort(times, kind="stable")

    def __iter__(self) -> Iterator[e.Line]:
        ids: dict[str | None, str] = {}
        for position in self._order:
            line = read_line_at(self._draft, self._offsets[position])
            assert isinstance(line, e.Line)
            match line:
                case e.ActionBegan():
                    ids[line.id] = self.next_id()
                    line.id, line.parent_id = ids[line.id], ids.get(line.parent_id)
                case e.ActionEnded():
                    line.id = ids[line.id]
                case e.AgentSaid():
                    line.parent_id = line.parent_id and ids.get(line.parent_id, e.UNKNOWN_STEP)
                case e.AgentEvent():
                    line.action_id = ids.get(line.action_id)
                case e.EditSeen():
                    line.action_id = ids[line.action_id]
                case e.Marked():
                    line.id = self.next_id()
                    # An error that the session went on from is no failure of the whole.
                    if line.severity == "critical" and line.at_ms < self._busy_ms:
                        line.severity = "warning"
                    self.has_failed |= line.severity == "critical"
                case e.Missed():
                    line.end_ms -= self.start_ms
            line.at_ms -= self.start_ms
            yield line

    def next_id(self) -> str:
        self._steps += 1
        return e.step_id(self._steps)
