"""The gentle zoom on small targets, which gives way as soon as anything happens out of view."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gapreel.features.reels.demo.look import eased
from gapreel.features.reels.demo.pointer import Touch
from gapreel.media.yuv import Area

WHOLE: Area = (0, 0, 1, 1)
_VIEW = 0.76
"""The part of each side that stays in view."""
_MARGIN = 0.04
_WIDEST, _TALLEST = 0.35, 0.1
_MOVE_MS = 500
_AHEAD_MS = _MOVE_MS + 200
_HOLD_MS = 700
_SAME_SHOT_MS = 2200
_MOST_IN_A_SHOT = 500
_REST_MS = 2000
"""Between shots. Zooming in and out at every step is tiring to watch."""


@dataclass
class _Shot:
    view: Area
    start: int
    end: int
    """When it begins to zoom out."""

    def depth(self, reel_at: int) -> float:
        closing_in = eased((min(reel_at, self.end) - self.start) / _MOVE_MS)
        return closing_in * (1 - eased((reel_at - self.end) / _MOVE_MS))


class Zoom:
    """Goes forward only. Areas are in fractions of the picture."""

    def __init__(self, touches: Sequence[Touch], first_at: int, last_at: int) -> None:
        self._coming = deque(touch for touch in touches if touch.action != "move")
        self._free_at, self._last_at = first_at, last_at
        self._shot: _Shot | None = None

    def view_at(self, reel_at: int) -> Area:
        if self._shot and reel_at >= self._shot.end + _MOVE_MS:
            self._free_at, self._shot = reel_at + _REST_MS, None
        while self._coming and (start := self._coming[0].reel_at - _AHEAD_MS) <= reel_at:
            touch = self._coming.popleft()
            if not self._shot and start >= self._free_at and touch.box and _is_small(touch.box):
                self._shot = self._plan(touch, touch.box)
        if not self._shot:
            return WHOLE
        depth, (left, top, right, bottom) = self._shot.depth(reel_at), self._shot.view
        return left * depth, top * depth, 1 - (1 - right) * depth, 1 - (1 - bottom) * depth

    def is_holding(self, reel_at: int) -> bool:
        return self._shot is not None and reel_at < self._shot.end

    def notice(self, changed: Area, reel_at: int) -> None:
        if self._shot and not _contains(self._shot.view, changed):
            self._shot.end = min(self._shot.end, reel_at)

    def _plan(self, first: Touch, bounds: Area) -> _Shot:
        """One view for the targets that follow closely and fit, up to the first click."""
        last, end = first, self._last_at - _MOVE_MS
        for touch in islice(self._coming, _MOST_IN_A_SHOT):
            wider = _joined(bounds, touch.box or (touch.x, touch.y, touch.x, touch.y))
            fits = max(wider[2] - wider[0], wider[3] - wider[1]) <= _VIEW - 2 * _MARGIN
            if last.action == "press" or touch.reel_at - last.reel_at > _SAME_SHOT_MS or not fits:
                end = min(end, max(last.reel_at, touch.reel_at - _AHEAD_MS))
                break
            bounds, last = wider, touch
        # A little high, since labels and headings stand above what they name.
        middle = (bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2 - _MARGIN * 0.75
        left, top = (min(1 - _VIEW, max(0.0, each - _VIEW / 2)) for each in middle)
        view = left, top, left + _VIEW, top + _VIEW
        return _Shot(view, first.reel_at - _AHEAD_MS, min(end, last.reel_at + _HOLD_MS))


def _is_small(box: Area) -> bool:
    return box[2] - box[0] <= _WIDEST and box[3] - box[1] <= _TALLEST


def _joined(one: Area, other: Area) -> Area:
    left, top, right, bottom = zip(one, other, strict=True)
    return min(left), min(top), max(right), max(bottom)


def _contains(outer: Area, inner: Area) -> bool:
    return _joined(outer, inner) == outer
