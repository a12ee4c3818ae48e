"""Labels in any script: each character in a font that has it, shaped, wrapped and drawn."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from PIL import Image, ImageDraw, ImageFont
from PIL.ImageFont import FreeTypeFont
from wcwidth import iter_graphemes

from gapreel.media import bidi, typeface

# Overrides and isolates could make a label read as something that it does not say.
_DIRECTIONAL = dict.fromkeys(
    [0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
)
_MOST_IN_A_CLUSTER = 12
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


class _Run(NamedTuple):
    text: str
    font: FreeTypeFont
    direction: Literal["ltr", "rtl"] | None
    scale: float
    """Colour fonts come in one size, and are scaled after they are drawn."""

    @property
    def width(self) -> float:
        return self.font.getlength(self.text, direction=self.direction) * self.scale


class TextRow:
    def __init__(self, clusters: Sequence[str], size: int, bold: bool, right_to_left: bool) -> None:
        self.text = "".join(clusters)
        self._runs = _runs(clusters, size, bold, right_to_left)
        self.width = sum(run.width for run in self._runs)

    def draw(self, image: Image.Image, left: float, baseline: float, colour: str) -> None:
        for run in self._runs:
            if run.scale == 1:
                place = round(left), round(baseline)
                pen = ImageDraw.Draw(image)
                pen.text(place, run.text, colour, run.font, "ls", direction=run.direction)
            else:
                _draw_emoji(image, run, left, baseline)
            left += run.width


def line(text: str, size: int, width: float = 1e9, *, bold: bool = False) -> TextRow:
    return wrapped(text, size, width, 1, bold=bold)[0]


def wrapped(text: str, size: int, width: float, most: int, *, bold: bool = False) -> list[TextRow]:
    """One to `most` lines. The last ends in an ellipsis if the text goes on."""
    text = unicodedata.normalize("NFC", text.translate(_DIRECTIONAL))
    clusters = [cluster[:_MOST_IN_A_CLUSTER] for cluster in iter_graphemes(text)]
    right_to_left = bidi.is_right_to_left(text)

    def longest(ending: list[str]) -> int:
        # Joined letters are narrower than their sum, so only whole lines can be measured.
        fits, fails = 1, len(clusters)
        while fails - fits > 1:
            middle = (fits + fails) // 2
            tried = TextRow(clusters[:middle] + ending, size, bold, right_to_left)
            fits, fails = (middle, fails) if tried.width <= width else (fits, middle)
        return fits

    lines: list[TextRow] = []
    while (rest := TextRow(clusters, size, bold, right_to_left)).width > width and len(
        clusters
    ) > 1:
        if len(lines) == most - 1:
            return [*lines, TextRow([*clusters[: longest(["…"])], "…"], size, bold, right_to_left)]
        end = _break_at(clusters, longest([]))
        lines.append(TextRow(clusters[:end], size, bold, right_to_left))
        clusters = clusters[end + (clusters[end] == " ") :]
    return [*lines, rest]


def _break_at(clusters: Sequence[str], fits: int) -> int:
    """At the last space, unless that leaves half a line empty for a word too long for any line."""
    space = next((n for n in range(fits, 0, -1) if clusters[n] == " "), 0)
    ahead = clusters[space + 1 : space + fits + 2]
    is_word_short = len(ahead) <= fits or " " in ahead
    return space if space > fits // 2 or (space and is_word_short) else fits


def _runs(clusters: Sequence[str], size: int, bold: bool, right_to_left: bool) -> list[_Run]:
    depths = bidi.levels(clusters, right_to_left)
    fonts = [_font(cluster, size, bold) for cluster in clusters]
    for n in range(1, len(clusters)):
        # The bundled font's space is twice as wide as that between Arabic words.
        if clusters[n] == " " and depths[n] % 2 and fonts[n - 1].size == size:
            fonts[n] = fonts[n - 1]
    runs: list[tuple[int, _Run]] = []
    for (depth, font), group in groupby(range(len(clusters)), lambda n: (depths[n], fonts[n])):
        parts = [clusters[n] for n in group]
        scale = 1 if font.size == size else size / font.size
        if font.layout_engine == ImageFont.Layout.RAQM:
            run = _Run("".join(parts), font, "rtl" if depth % 2 else "ltr", scale)
        elif depth % 2:
            run = _Run("".join(reversed(parts)).translate(_MIRRORED), font, None, scale)
        else:
            run = _Run("".join(parts), font, None, scale)
        runs.append((depth, run))
    return [runs[n][1] for n in bidi.visual_order([depth for depth, _ in runs])]


@lru_cache(maxsize=4096)
def _font(cluster: str, size: int, bold: bool) -> FreeTypeFont:
    own, first = typeface.monospace(size, bold=bold), cluster[0]
    is_emoji = "\ufe0f" in cluster or (first >= "\U0001f000" and first < "\U0001fb00")
    is_emoji |= unicodedata.category(first) == "So" and unicodedata.east_asian_width(first) == "W"
    if not is_emoji and (first.isascii() or typeface.has_glyph(own, first)):
        return own
    return typeface.label_font(first, size, bold=bold, prefer_colour=is_emoji) or own


def _draw_emoji(image: Image.Image, run: _Run, left: float, baseline: float) -> None:
    ascent, descent = run.font.getmetrics()
    large = Image.new("RGBA", (max(1, round(run.width / run.scale)), ascent + descent))
    ImageDraw.Draw(large).text(
        (0, 0), run.text, "white", run.font, direction=run.direction, embedded_color=True
    )
    size = max(1, round(run.width)), max(1, round(large.height * run.scale))
    small = large.resize(size, Image.Resampling.LANCZOS)
    image.paste(small, (round(left), round(baseline - ascent * run.scale)), small)
