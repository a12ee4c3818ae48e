"""Where things go on the picture, and how large the text can be."""

from __future__ import annotations

from typing import NamedTuple

from gapreel.capture.terminal.cells import BLANK, Scene
from gapreel.media.picture import Size
from gapreel.media.typeface import ADVANCE

SIZE = Size(1280, 720)
TITLE_HEIGHT = 36
STATUS_HEIGHT = 32
MARGIN = 46

_BODY_WIDTH = SIZE.width - 2 * MARGIN
_BODY_HEIGHT = SIZE.height - TITLE_HEIGHT - STATUS_HEIGHT
_LEAST_PADDING = 14
_LEADING = 1.28
# Two pixels for each column. No monitor holds a larger terminal.
_MOST_COLUMNS, _MOST_ROWS = _BODY_WIDTH // 2, 200


class Grid(NamedTuple):
    columns: int
    rows: int


class Metrics(NamedTuple):
    font_size: int
    cell_width: int
    cell_height: int

    @classmethod
    def of(cls, font_size: int) -> Metrics:
        return cls(font_size, round(font_size * ADVANCE), round(font_size * _LEADING))

    @property
    def capacity(self) -> Grid:
        height = _BODY_HEIGHT - 2 * _LEAST_PADDING
        return Grid(_BODY_WIDTH // self.cell_width, height // self.cell_height)

    def top(self, rows: int) -> int:
        """Where the first row starts: centred, unless that would leave a few rows adrift."""
        return TITLE_HEIGHT + min(MARGIN, (_BODY_HEIGHT - rows * self.cell_height) // 2)


# Sizes whose advance is close to a whole number of pixels, largest first.
_CHOICES = [Metrics.of(size) for size in (22, 20, 18, 17, 15, 13, 12, 10, 8)]
_SMALLEST = _CHOICES[-1]
# For a still larger terminal the letters are condensed, which reads better than shrinking them.
_NARROWER = [_SMALLEST._replace(cell_width=width) for width in (4, 3, 2)]
_LOWER = [_SMALLEST._replace(cell_height=height) for height in range(9, 2, -1)]

DEFAULT_GRID = Grid(108, 26)
STRIP_METRICS = Metrics.of(15)


def tty_grid(columns: int | None, rows: int | None) -> Grid:
    """A pty that nobody has sized reports zeros."""
    columns = columns if columns and columns > 0 else DEFAULT_GRID.columns
    rows = rows if rows and rows > 0 else DEFAULT_GRID.rows
    return Grid(min(columns, _MOST_COLUMNS), min(rows, _MOST_ROWS))


def drawn_grid(scene: Scene) -> Grid:
    """Letters are condensed only while the columns or the rows that need it are in use."""
    for metrics in (_SMALLEST, *_NARROWER):
        columns = min(scene.columns, metrics.capacity.columns)
        if all(cell == BLANK for row in scene.body for cell in row[columns:]):
            break
    for metrics in (_SMALLEST, *_LOWER):
        rows = min(scene.rows, metrics.capacity.rows)
        if all(cell == BLANK for row in scene.body[rows:] for cell in row):
            break
    return Grid(columns, rows)


def metrics_for(grid: Grid) -> Metrics:
    """The largest text with which a `drawn_grid` fits."""
    wide = next(m for m in (*_CHOICES, *_NARROWER) if grid.columns <= m.capacity.columns)
    high = next(m for m in (*_CHOICES, *_LOWER) if grid.rows <= m.capacity.rows)
    return Metrics(*map(min, wide, high))
