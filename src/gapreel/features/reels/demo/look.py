"""A demo reel's colours, proportions, signs and way of saying times."""

from __future__ import annotations

from dataclasses import dataclass

from PIL import Image, ImageDraw

from gapreel.media.canvas import LARGEST, fitted
from gapreel.media.picture import Size

# The window's dark theme.
PAGE, PANEL, RULE = "#0f1116", "#171a21", "#2e3340"
TEXT, MUTED = "#f2f4f8", "#a9b0c0"
NOTE, GOOD, BAD, DOUBTFUL, ACCENT = "#9ba7ff", "#57cf8e", "#ff8a8f", "#e8b552", "#4f5fe6"
ALARM = "#a81c28"

FINE = 4
"""Pillow draws shapes with hard edges, so they are drawn this many times too large."""
_SMALLEST = Size(560, 280)
"""Room for a card. A smaller recording is set in the middle of it."""
_BAND = 80

_Stroke = list[tuple[float, float]]
_EXCLAMATION: list[_Stroke] = [[(0.5, 0.27), (0.5, 0.54)], [(0.5, 0.73)]]
_SIGNS: dict[str, tuple[str, list[_Stroke]]] = {
    "ok": (GOOD, [[(0.29, 0.52), (0.44, 0.67), (0.72, 0.36)]]),
    "failed": (BAD, [[(0.33, 0.33), (0.67, 0.67)], [(0.67, 0.33), (0.33, 0.67)]]),
    "info": (NOTE, [[(0.5, 0.28)], [(0.5, 0.47), (0.5, 0.73)]]),
}


@dataclass(frozen=True)
class Layout:
    """The captions have a band of their own below the stage, so they cover nothing."""

    picture: Size
    stage: Size
    unit: float

    @classmethod
    def around(cls, recorded: Size) -> Layout:
        unit = max(0.75, min(recorded.width / 1280, recorded.height / 480))
        picture = fitted(recorded, Size(LARGEST.width, LARGEST.height - _even(_BAND * unit)))
        return cls(picture, Size(*map(max, picture, _SMALLEST)), unit)

    def px(self, length: float) -> int:
        """A length that was chosen for a picture 1280 pixels wide."""
        return round(length * self.unit)

    @property
    def band(self) -> Size:
        return Size(self.stage.width, _even(_BAND * self.unit))

    @property
    def reel(self) -> Size:
        return Size(self.stage.width, self.stage.height + self.band.height)

    @property
    def corner(self) -> tuple[int, int]:
        spare = self.stage.width - self.picture.width, self.stage.height - self.picture.height
        return spare[0] // 4 * 2, spare[1] // 4 * 2


def colour_of(result: str) -> str:
    return _SIGNS[result][0] if result in _SIGNS else DOUBTFUL


def draw_sign(image: Image.Image, result: str, left: int, top: int, side: int) -> None:
    large, thick = side * FINE, side * FINE * 0.11
    sign = Image.new("RGBA", (large, large))
    pen = ImageDraw.Draw(sign)
    pen.ellipse((0, 0, large - 1, large - 1), colour_of(result))
    for stroke in _SIGNS[result][1] if result in _SIGNS else _EXCLAMATION:
        points = [(x * large, y * large) for x, y in stroke]
        pen.line(points, PAGE, round(thick))
        for point in points:
            pen.circle(point, thick / 2, PAGE)
    sign = sign.reduce(FINE)
    image.paste(sign, (left, top), sign)


def eased(part: float) -> float:
    part = min(1.0, max(0.0, part))
    return part * part * (3 - 2 * part)


def _even(length: float) -> int:
    return round(length / 2) * 2
