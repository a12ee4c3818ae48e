"""Keeps the picture, and repaints the parts of it that a new scene changes."""

from __future__ import annotations

from itertools import takewhile

import numpy as np
from PIL import Image, ImageDraw

from gapreel.capture.terminal import layout, theme
from gapreel.capture.terminal.cells import BLANK, Cells, Scene, Strip, shortened
from gapreel.capture.terminal.layout import MARGIN, SIZE, STATUS_HEIGHT, TITLE_HEIGHT, Grid
from gapreel.capture.terminal.tiles import OPAQUE, PIXEL, Tile, Tiles
from gapreel.media.picture import Picture
from gapreel.media.stills import paste_fitted

_STATUS_TOP = SIZE.height - STATUS_HEIGHT
_INSET = 10
_STRIP_COLUMNS = layout.STRIP_METRICS.capacity.columns


class Painter:
    def __init__(self) -> None:
        self._pixels: Tile = np.full((SIZE.height, SIZE.width), OPAQUE | theme.CHROME, PIXEL)
        self._pixels[[TITLE_HEIGHT - 1, _STATUS_TOP]] = OPAQUE | theme.RULE
        self._strip_tiles = Tiles(layout.STRIP_METRICS, theme.CHROME)
        self._tiles = Tiles(layout.metrics_for(layout.DEFAULT_GRID), theme.BACKGROUND)
        self._grid: Grid | None = None
        self._painted: dict[int, Cells] = {}  # By the pixel row at which they start.
        self._changed: list[int] = []
        self._image: Image.Image | None = None

    def paint(self, scene: Scene, *, as_band: bool) -> Picture | None:
        """The picture, or the band of it that changed. None if nothing did."""
        if not scene.image:
            self._paint_body(scene)
        elif scene.image is not self._image:
            self._paint_image(scene.image)
        self._image = scene.image
        inset = (STATUS_HEIGHT - layout.STRIP_METRICS.cell_height) // 2
        self._row(self._strip_tiles, _STATUS_TOP + 1 + inset, _spread(scene.status))
        inset = (TITLE_HEIGHT - layout.STRIP_METRICS.cell_height) // 2
        if self._row(self._strip_tiles, inset, _centred(scene.title)):
            self._dots()
        if not self._changed:
            return None
        top, bottom = min(self._changed) & ~1, (max(self._changed) + 1) & ~1
        self._changed.clear()
        if not as_band:
            top, bottom = 0, SIZE.height
        pixels = self._pixels[top:bottom].copy().view(np.uint8).reshape(-1, SIZE.width, 4)
        return Picture(pixels, top if bottom - top < SIZE.height else None)

    def image(self, scene: Scene) -> Image.Image:
        self.paint(scene, as_band=True)
        return Image.frombytes("RGB", SIZE, self._pixels.tobytes(), "raw", "BGRX")

    def _paint_body(self, scene: Scene) -> None:
        grid = layout.drawn_grid(scene)
        if grid != self._grid or self._image:
            self._clear(grid)
        metrics = self._tiles.metrics
        self._scroll(scene.body, metrics.top(grid.rows), metrics.cell_height)
        for y in range(grid.rows):
            top = metrics.top(grid.rows) + y * metrics.cell_height
            self._row(self._tiles, top, scene.body[y] if y < len(scene.body) else [])

    def _paint_image(self, image: Image.Image) -> None:
        stage = Image.new(
            "RGB", (SIZE.width, _STATUS_TOP - TITLE_HEIGHT), f"#{theme.BACKGROUND:06x}"
        )
        paste_fitted(image, stage, (_INSET, _INSET, stage.width - _INSET, stage.height - _INSET))
        pixels = np.frombuffer(stage.tobytes("raw", "BGRX"), PIXEL) | OPAQUE
        self._pixels[TITLE_HEIGHT:_STATUS_TOP] = pixels.reshape(-1, SIZE.width)
        self._changed += TITLE_HEIGHT, _STATUS_TOP

    def _clear(self, grid: Grid) -> None:
        self._grid = grid
        if (metrics := layout.metrics_for(grid)) != self._tiles.metrics:
            self._tiles = Tiles(metrics, theme.BACKGROUND)
        self._pixels[TITLE_HEIGHT:_STATUS_TOP] = OPAQUE | theme.BACKGROUND
        self._painted.clear()
        self._changed += 0, SIZE.height

    def _scroll(self, body: list[Cells], top: int, height: int) -> None:
        """Move the pixels of rows that have only gone up, which is far quicker than painting."""
        was = [self._painted.get(top + y * height) for y in range(len(body))]
        if len(body) < 2 or not body[0] or was[:2] == body[:2]:
            return
        if by := next((y for y in range(1, len(was) - 1) if was[y : y + 2] == body[:2]), 0):
            kept = list(takewhile(lambda cells: cells is not None, was[by:]))
            source, size = top + by * height, len(kept) * height
            self._pixels[top : top + size] = self._pixels[source : source + size]
            self._painted |= {top + y * height: cells or [] for y, cells in enumerate(kept)}
            self._changed += top, top + size

    def _row(self, tiles: Tiles, top: int, cells: Cells) -> bool:
        if self._painted.get(top) == cells:
            return False
        bottom = top + tiles.metrics.cell_height
        tiles.paint(cells, self._pixels[top:bottom, MARGIN:-MARGIN])
        self._painted[top] = cells
        self._changed += top, bottom
        return True

    def _dots(self) -> None:
        """The three dots that make a title bar read as one."""
        scale, across, down = 4, 52, 12
        image = Image.new("RGBA", (across * scale, down * scale), f"#{theme.CHROME:06x}")
        for x in (6, 26, 46):
            ImageDraw.Draw(image).circle((x * scale, 6 * scale), 5.5 * scale, f"#{theme.CARET:06x}")
        dots = np.frombuffer(image.reduce(scale).tobytes("raw", "BGRA"), PIXEL)
        top = (TITLE_HEIGHT - down) // 2
        self._pixels[top : top + down, 18 : 18 + across] = dots.reshape(down, across)


def _spread(strip: Strip) -> Cells:
    right = shortened(strip.right, _STRIP_COLUMNS // 4)
    left = shortened(strip.left, _STRIP_COLUMNS - len(right) - 2)
    return left + [BLANK] * (_STRIP_COLUMNS - len(left) - len(right)) + right


def _centred(strip: Strip) -> Cells:
    title = shortened(strip.left, _STRIP_COLUMNS * 2 // 3)
    return _spread(Strip([BLANK] * ((_STRIP_COLUMNS - len(title)) // 2) + title, strip.right))
