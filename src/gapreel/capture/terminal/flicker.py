"""Telling a terminal's spinner or clock from something happening."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np

from gapreel.capture.terminal.cells import Cell, Line
from gapreel.capture.terminal.rows import Screen
from gapreel.media.flicker import FlickerJudge

_MOST_ROWS = 8


class ScreenFlicker:
    def __init__(self) -> None:
        self._judge = FlickerJudge()
        self._screen = Screen(0, 0, [])

    def is_flicker(self, screen: Screen) -> bool:
        before, self._screen = self._screen, screen
        pairs = enumerate(zip(before.lines, screen.lines, strict=False))
        rows = [(y, old, new) for y, (old, new) in pairs if old != new]
        if before.grid != screen.grid or len(rows) > _MOST_ROWS:
            self._judge = FlickerJudge()
            return False
        changed = np.zeros((len(screen.lines), screen.columns), np.bool_)
        for y, old, new in rows:
            cells = zip(range(screen.columns), zip_longest(_cells(old), _cells(new)), strict=False)
            changed[y, [x for x, (was, now) in cells if was != now]] = True
        return self._judge.is_flicker(changed, screen.at_ms)


def _cells(line: Line) -> list[Cell]:
    """Widths do not matter here."""
    return [(character, style) for text, style in line.runs for character in text]
