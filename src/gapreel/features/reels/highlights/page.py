"""A scene's picture: its colours, its frame, and the few things that are drawn on it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from PIL import Image, ImageDraw

from gapreel.features.reels.demo import look
from gapreel.features.reels.highlights.cards import Tone
from gapreel.features.reels.highlights.words import BAR
from gapreel.media import bidi, lettering
from gapreel.media.picture import Size

SIZE = Size(1280, 720)
LEFT, RIGHT = 56, 1224
TOP, BOTTOM = 112, 640
"""Of the body, which lies between the heading and the strip."""
STRIP_TOP = 664
SMALL = 26
"""The least that a card's own words may be, since a reel is often shown at half its size."""

INK: dict[Tone, str] = {
    "good": look.GOOD, "bad": look.BAD, "doubtful": look.DOUBTFUL, "plain": look.TEXT,
}  # fmt: skip
WASH: dict[Tone, str] = {
    "good": "#14291f", "bad": "#33191d", "doubtful": "#2e2614", "plain": "#1d212b",
}  # fmt: skip
FAINT = "#7d8597"
_SIGNS: dict[Tone, str] = {"good": "ok", "bad": "failed", "doubtful": "warning", "plain": "info"}
_BARS = re.compile(f"({BAR}+)")

Box = tuple[float, float, float, float]


class Page:
    def __init__(self, *, may_be_green: bool) -> None:
        self.image = Image.new("RGB", SIZE, look.PAGE)
        self.added = look.GOOD if may_be_green else "#7cc4ff"
        """Green is for a run that passed, even in a diff."""
        self.added_washes = ("#15301f", "#1f6239") if may_be_green else ("#152840", "#1f5290")
        self.arrivals: list[float] = []
        """The lower edges of the parts that arrive one after another."""

    def write(
        self, text: str, left: float, middle: float, size: int, colour: str, *,
        bold: bool = False, right: float = RIGHT,
    ) -> float:  # fmt: skip
        """One line, centred on `middle`. Gives where it ends."""
        baseline = middle + size * 0.36
        line = lettering.line(text, size, right - left, bold=bold)
        if BAR not in text:
            line.draw(self.image, left, baseline, colour)
            return left + line.width
        pieces = _BARS.split(line.text)
        for piece in pieces[::-1] if bidi.is_right_to_left(text) else pieces:
            line = lettering.line(piece, size, bold=bold)
            if piece.startswith(BAR):
                box = left + 1, middle - size * 0.5, left + line.width - 1, middle + size * 0.5
                ImageDraw.Draw(self.image).rectangle(box, "black", FAINT, 2)
            else:
                line.draw(self.image, left, baseline, colour)
            left += line.width
        return left

    def write_before(self, text: str, right: float, middle: float, size: int, colour: str) -> float:
        """Gives where it begins."""
        left = right - lettering.line(text, size).width
        self.write(text, left, middle, size, colour, right=right + 1)
        return left

    def paragraph(self, block: Block, left: float, top: float, colour: str) -> float:
        """Gives its lower edge."""
        for line in block.lines:
            start = left + (block.width - line.width) * block.is_right_to_left
            middle = top + block.leading / 2
            if BAR in line.text:
                self.write(line.text, start, middle, block.size, colour, bold=block.bold, right=1e9)
            else:
                line.draw(self.image, start, middle + block.size * 0.36, colour)
            top += block.leading
            self.arrivals.append(top)
        return top

    def fill(self, box: Box, colour: str) -> None:
        left, top, right, bottom = map(round, box)
        self.image.paste(colour, (left, top, right, bottom))

    def panel(self, box: Box, colour: str, radius: int = 16) -> None:
        left, top, right, bottom = map(round, box)
        self.fill((left + radius, top, right - radius, bottom), colour)
        self.fill((left, top + radius, right, bottom - radius), colour)
        for x in (left, right - 2 * radius):
            for y in (top, bottom - 2 * radius):
                self.image.paste(colour, (x, y), _disc(2 * radius))

    def sign(self, tone: Tone, left: float, middle: float, side: int) -> None:
        look.draw_sign(self.image, _SIGNS[tone], round(left), round(middle - side / 2), side)

    def heading(self, heading: str, note: str, middle: int = 62) -> float:
        end = self.write(heading.upper(), LEFT, middle, 32, look.NOTE, bold=True)
        return self.write(note, end + 26, middle, SMALL, look.MUTED) if note else end

    def strip(self, parts: Sequence[str], current: int) -> None:
        gap = 10
        width = (RIGHT - LEFT + gap) / len(parts)
        for at, part in enumerate(parts):
            left, is_now = LEFT + at * width, at == current
            colour = look.NOTE if is_now else FAINT if at < current else look.RULE
            self.panel((left, STRIP_TOP + 6, left + width - gap, STRIP_TOP + 12), colour, 3)
            self.write(part, left, STRIP_TOP + 32, 22, look.TEXT if is_now else FAINT, bold=is_now)


class Block:
    """Text in the largest of these sizes at which all of it fits."""

    def __init__(
        self, text: str, sizes: Sequence[int], width: float, height: float, *, bold: bool = False
    ) -> None:
        self.width, self.bold, self.is_right_to_left = width, bold, bidi.is_right_to_left(text)
        for self.size in sizes:
            self.leading = round(self.size * 1.36)
            most = max(1, int(height // self.leading))
            is_last = self.size == sizes[-1]
            if is_last or lettering.line(text, self.size, bold=bold).width <= width * most:
                self.lines = lettering.wrapped(
                    text, self.size, width, most + (not is_last), bold=bold
                )
                if len(self.lines) <= most:
                    break
        self.lines = self.lines if text else []
        self.height = len(self.lines) * self.leading


def centred(height: float) -> float:
    """The top of a body of this height. A little above the middle looks like the middle."""
    return TOP + max(0, BOTTOM - TOP - height) * 0.42


@lru_cache(maxsize=8)
def _disc(side: int) -> Image.Image:
    large = Image.new("L", (side * look.FINE,) * 2)
    ImageDraw.Draw(large).ellipse((0, 0, large.width - 1, large.height - 1), 255)
    return large.reduce(look.FINE)
