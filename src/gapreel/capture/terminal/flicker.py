"""Telling a terminal's spinner or clock from something happening."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from gapreel.capture.terminal.cells import Cell, Line
from gapreel.capture.terminal.rows import Screen
from gapreel.media.flicker import FlickerJudge

_MOST_ROWS = 8
_SPINNER_MEMORY_MS = 3000


class ScreenFlicker:
    def __init__(self) -> None:
        self._judge = FlickerJudge()
        self._screen = Screen(0, 0, [])
        self._spinner: NDArray[np.bool_] | None = None
        """The cells that flickered lately. They are known again after output scrolls by."""
        self._spun_ms = 0

    def is_flicker(self, screen: Screen) -> bool:
        before, self._screen = self._screen, screen
        pairs = enumerate(zip(before.lines, screen.lines, strict=False))
        rows = [(y, old, new) for y, (old, new) in pairs if old != new]
        if before.grid != screen.grid or screen.at_ms - self._spun_ms > _SPINNER_MEMORY_MS:
            self._spinner = None
        if before.grid != screen.grid or len(rows) > _MOST_ROWS:
            self._judge = FlickerJudge()
            if self._spinner is not None:
                self._judge.is_flicker(self._spinner, screen.at_ms)
            return False
        changed = np.zeros((len(screen.lines), screen.columns), np.bool_)
        for y, old, new in rows:
            cells = zip(range(screen.columns), zip_longest(_cells(old), _cells(new)), strict=False)
            changed[y, [x for x, (was, now) in cells if was != now]] = True
        if flicker := self._judge.is_flicker(changed, screen.at_ms):
            self._spinner = changed if self._spinner is None else self._spinner | changed
            self._spun_ms = screen.at_ms
        return flicker


def _cells(line: Line) -> list[Cell]:
    """Widths do not matter here."""
    return [(character, style) for text, style in line.runs for character in text]
