"""The pointer, which glides between the places where a page was clicked or typed into."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFilter

from gapreel.features.reels.demo import look
from gapreel.media.picture import Size
from gapreel.media.yuv import Area, Yuv
from gapreel.timeline import events as e
from gapreel.timeline.cut import Plan
from gapreel.timeline.journal import read_header, read_lines

GLIDE_MS = 450
ARRIVE_EARLY_MS = 200
"""A page often answers a click at once, so the pointer has to be seen on its target before."""
_RIPPLE_MS, _RIPPLE_EARLY_MS = 450, 150
_LINGER_MS, _FADE_MS = 1500, 200
_REACH = 44
_ARROW = [(0, 0), (0, 25), (6, 19.5), (10.3, 29), (14.6, 27), (10.4, 17.8), (18.3, 17.8)]


class Touch(NamedTuple):
    """Places are fractions of the picture."""

    reel_at: int
    action: str
    x: float
    y: float
    box: Area | None


class Pose(NamedTuple):
    x: float
    y: float
    opacity: float
    ripple: float | None
    """How far it has spread, from 0 to 1."""


def read_touches(journal: Path, plan: Plan, size: Size) -> list[Touch]:
    """Those that the reel shows, in order."""
    touches: list[Touch] = []
    with journal.open("rb") as file:
        read_header(file)
        for _, line in read_lines(file):
            if isinstance(line, e.Pointed) and (touch := _touch(line, plan, size)):
                touches.append(touch)
    touches.sort(key=lambda touch: touch.reel_at)
    # A script jumps to its target just before it clicks, which would leave no time to glide.
    return [
        touch
        for touch, following in zip(touches, [*touches[1:], None], strict=False)
        if not (
            touch.action == "move"
            and following
            and following.action != "move"
            and following.reel_at - touch.reel_at < GLIDE_MS
        )
    ]


def _touch(line: e.Pointed, plan: Plan, size: Size) -> Touch | None:
    index = bisect_right(plan.clips, line.at_ms, key=lambda clip: clip.end_ms)
    if index == len(plan.clips) or line.at_ms < (clip := plan.clips[index]).start_ms:
        return None
    box, (width, height) = line.element and line.element.box, size
    area = (box[0] / width, box[1] / height, box[2] / width, box[3] / height) if box else None
    if line.point:
        x, y = line.point[0] / width, line.point[1] / height
    elif area:
        # Clear of what is being typed.
        x, y = area[0] * 0.15 + area[2] * 0.85, area[1] * 0.35 + area[3] * 0.65
    else:
        return None
    if not (0 <= x <= 1 and 0 <= y <= 1):
        return None
    return Touch(clip.reel_at + line.at_ms - clip.start_ms, line.action, x, y, area)


class Pointer:
    def __init__(self, touches: Sequence[Touch]) -> None:
        self._touches = touches
        self._presses = [touch.reel_at for touch in touches if touch.action == "press"]
        self._departures: list[int] = []
        self._arrivals: list[int] = []
        before = -GLIDE_MS - ARRIVE_EARLY_MS
        for touch in touches:
            early = 0 if touch.action == "move" else ARRIVE_EARLY_MS
            arrival = touch.reel_at - min(early, (touch.reel_at - before) // 3)
            self._departures.append(max(before, arrival - GLIDE_MS))
            self._arrivals.append(arrival)
            before = touch.reel_at

    def pose_at(self, reel_at: int) -> Pose | None:
        """None while it has nothing to do."""
        index = bisect_right(self._departures, reel_at) - 1
        if index < 0:
            return None
        to, departure = self._touches[index], self._departures[index]
        opacity = self._left_of(index, reel_at)
        if not opacity:
            return None
        was_visible = self._left_of(index - 1, departure) if index else 0
        opacity = min(opacity, was_visible + (reel_at - departure) / _FADE_MS)
        x, y = self._touches[index - 1][2:4] if index else (to.x * 0.8 + 0.16, to.y * 0.8 + 0.18)
        part = look.eased((reel_at - departure + 1) / (self._arrivals[index] - departure + 1))
        ripple = None
        if pressed := bisect_right(self._presses, reel_at + _RIPPLE_EARLY_MS):
            spread = (reel_at + _RIPPLE_EARLY_MS - self._presses[pressed - 1]) / _RIPPLE_MS
            ripple = spread if spread < 1 and part == 1 else None
        return Pose(x + (to.x - x) * part, y + (to.y - y) * part, opacity, ripple)

    def _left_of(self, index: int, reel_at: int) -> float:
        """Its opacity, as it fades some time after a touch."""
        gone_at = self._touches[index].reel_at + _LINGER_MS + _FADE_MS
        return min(1.0, max(0.0, (gone_at - reel_at) / _FADE_MS))


def with_pointer(stage: Yuv, view: Area, pose: Pose | None, unit: float) -> Yuv:
    """`stage` shows that `view` of the picture."""
    if not pose:
        return stage
    left, top, right, bottom = view
    x = round((pose.x - left) / (right - left) * stage.size.width)
    y = round((pose.y - top) / (bottom - top) * stage.size.height)
    reach = round(_REACH * unit / 2) * 2
    patch = Image.new("RGBA", (2 * reach + 2, 2 * reach + 2))
    if pose.ripple is not None:
        patch.paste(_ripple(reach, pose.ripple), (x % 2, y % 2))
    patch.alpha_composite(_arrow(reach), (x % 2, y % 2))
    if pose.opacity < 1:
        patch.putalpha(patch.getchannel("A").point(lambda alpha: round(alpha * pose.opacity)))
    return stage.under(patch, x - x % 2 - reach, y - y % 2 - reach)


def _ripple(reach: int, spread: float) -> Image.Image:
    middle, strength = reach * look.FINE, 1 - spread**2
    image, colour = Image.new("RGBA", (2 * middle, 2 * middle)), ImageColor.getrgb(look.ACCENT)
    radius, pen = middle * (0.95 - 0.7 * (1 - spread) ** 2), ImageDraw.Draw(image)
    # The white rim shows on a button of the ripple's own colour.
    pen.circle((middle, middle), radius, (255, 255, 255, round(220 * strength)))
    inside, ring = (*colour, round(80 * strength)), (*colour, round(255 * strength))
    pen.circle((middle, middle), radius - middle / 22, inside, ring, middle // 14)
    return image.reduce(look.FINE)


@lru_cache(maxsize=1)
def _arrow(reach: int) -> Image.Image:
    middle = reach * look.FINE
    scale = middle / _REACH
    corners = [(middle + x * scale, middle + y * scale) for x, y in _ARROW]
    image = Image.new("RGBA", (2 * middle, 2 * middle))
    ImageDraw.Draw(image).polygon([(x + scale, y + 3 * scale) for x, y in corners], (0, 0, 0, 150))
    image = image.filter(ImageFilter.GaussianBlur(2.5 * scale))
    pen = ImageDraw.Draw(image)
    pen.line([*corners, *corners[:2]], "white", round(4 * scale), "curve")
    pen.polygon(corners, look.PAGE)
    return image.reduce(look.FINE)
