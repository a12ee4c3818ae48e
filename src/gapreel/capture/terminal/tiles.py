"""The pixels of single cells at one text size, kept so that a row is a mere concatenation."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from PIL.ImageFont import FreeTypeFont

from gapreel.capture.terminal import boxes
from gapreel.capture.terminal.cells import BAR, Cells, Style, cell_width
from gapreel.capture.terminal.layout import Metrics
from gapreel.media import typeface

# A pixel is 0xAARRGGBB, which a little-endian array stores as BGRA.
PIXEL = np.dtype("<u4")
OPAQUE = 0xFF000000
Tile = NDArray[np.uint32]

# Signs that test runners and agents favour, and the bundled font's nearest.
_STAND_INS = str.maketrans("✔✘✖⏺⎿⎯", "✓✗✕●└─")
# For a machine with no font that has these. A flag becomes its country's two letters.
_LAST_RESORTS = str.maketrans("ℹ※✅❌❎✨➕➖", "i*✓✗✗*+-") | {
    0x1F1E6 + n: ord("A") + n for n in range(26)
}
_SLANT = 0.2
_MOST_KEPT = 4096


class Tiles:
    def __init__(self, metrics: Metrics, paper: int) -> None:
        self.metrics = metrics
        # Letters are drawn in cells of their own size, and condensed afterwards.
        self._height = Metrics.of(metrics.font_size).cell_height
        self._paper = paper
        size = metrics.font_size
        self._fonts = {bold: typeface.monospace(size, bold=bold) for bold in (False, True)}
        self._advance = round(size * typeface.ADVANCE)
        self._baseline = round((self._height + size * typeface.CAP_HEIGHT) / 2)
        self._tile = lru_cache(_MOST_KEPT)(self._draw_tile)
        self._glyph = lru_cache(_MOST_KEPT)(self._draw_glyph)

    def paint(self, cells: Cells, target: Tile) -> None:
        """Fill a strip one cell high with a row of cells, then with paper."""
        cells = cells[: target.shape[1] // self.metrics.cell_width]
        tiles, x = [], 0
        while x < len(cells):
            text, style = cells[x]
            wide = bool(text) and cell_width(text) == 2
            if wide and x + 1 < len(cells) and not cells[x + 1][0]:
                x += 1
            elif wide or not text:  # Half of a wide character was overwritten or cut off.
                text = " "
            tiles.append(self._tile(text, style))
            x += 1
        used = len(cells) * self.metrics.cell_width
        if tiles:
            target[:, :used] = np.concatenate(tiles, axis=1)
        target[:, used:] = OPAQUE | self._paper

    def _draw_tile(self, text: str, style: Style) -> Tile:
        glyph = self._glyph(text, style.bold, style.italic)
        paper = self._paper if style.paper is None else style.paper
        image = Image.new("RGBA", glyph.size, _rgba(paper))
        if glyph.mode == "RGBA":
            image.alpha_composite(glyph)
        else:
            image.paste(_rgba(style.ink), mask=glyph)
        below = min(self._baseline + 2, glyph.height - 1)
        for wanted, y in ((style.underline, below), (style.struck, glyph.height // 2)):
            if wanted:
                image.paste(_rgba(style.ink), (0, y, glyph.width, y + 1))
        return np.frombuffer(image.tobytes("raw", "BGRA"), PIXEL).reshape(glyph.height, -1)

    def _draw_glyph(self, text: str, bold: bool, italic: bool) -> Image.Image:
        """Coverage (mode L), or colours (RGBA) for an emoji."""
        wide = cell_width(text) == 2
        across, down = self.metrics.cell_width * (1 + wide), self.metrics.cell_height
        image = Image.new("L", (across, down))
        if text == BAR[0]:
            image.paste(255, (0, down // 8, across, down - down // 8))
            return image
        if text.isspace():
            return image
        text = unicodedata.normalize("NFC", text)
        if wide and unicodedata.category(text[0]) in ("So", "Sm"):
            is_flag = len(text) == 2 and text.translate(_LAST_RESORTS).isascii()
            # Where its parts cannot be joined, an emoji is drawn as its first.
            for emoji in (text,) if is_flag else (text, text[0]):
                if font := typeface.emoji_font(emoji):
                    return self._borrow(emoji, font, across, down)
            text = text.translate(_LAST_RESORTS) if is_flag else text[0]
        text = text.translate(_STAND_INS)
        if shape := boxes.drawn(text[0], across, down):
            return shape
        glyph = self._letter(text, self._fonts[bold], self._advance * (1 + wide))
        glyph = self._slanted(glyph) if italic else glyph
        return glyph.resize((across, down), Image.Resampling.LANCZOS)

    def _letter(self, text: str, font: FreeTypeFont, across: int) -> Image.Image:
        if not (text.isascii() or typeface.has_glyph(font, text[0])):
            if borrowed := typeface.fallback_font(text[0]):
                return self._borrow(text, borrowed, across, self._height)
            text = text.translate(_LAST_RESORTS)
        image = Image.new("L", (across, self._height))
        if text.isascii() or typeface.has_glyph(font, text[0]):
            text = text[0] + "".join(mark for mark in text[1:] if typeface.has_glyph(font, mark))
            left = (across - self._advance * (len(text) if text.isascii() else 1)) // 2
            ImageDraw.Draw(image).text((left, self._baseline), text, 255, font, anchor="ls")
        else:
            outline = (1, image.height // 5, across - 2, self._baseline)
            ImageDraw.Draw(image).rectangle(outline, outline=128)
        return image

    def _slanted(self, glyph: Image.Image) -> Image.Image:
        """It leans about the middle of a capital, and so stays in its cell."""
        middle = self._baseline - self.metrics.font_size * typeface.CAP_HEIGHT / 2
        shear = (1, _SLANT, -_SLANT * middle, 0, 1, 0)
        return glyph.transform(glyph.size, Image.Transform.AFFINE, shear, Image.Resampling.BICUBIC)

    def _borrow(self, text: str, font: FreeTypeFont, across: int, down: int) -> Image.Image:
        """Draw the cell at the other font's own size, then shrink it."""
        advance = font.getlength(text)
        scale = max(font.size / self.metrics.font_size, advance / across)
        size = round(across * scale), round(self._height * scale)
        large = Image.new("RGBA", size, (255, 255, 255, 0))
        lift = (scale * self.metrics.font_size - font.size) * typeface.CAP_HEIGHT / 2
        origin = ((large.width - advance) / 2, self._baseline * scale - lift)
        ImageDraw.Draw(large).text(origin, text, "white", font, anchor="ls", embedded_color=True)
        in_colour = large.convert("L").getextrema() != (255, 255)
        glyph = large if in_colour else large.getchannel("A")
        return glyph.resize((across, down), Image.Resampling.LANCZOS)


def _rgba(colour: int) -> tuple[int, int, int, int]:
    return colour >> 16, colour >> 8 & 255, colour & 255, 255
