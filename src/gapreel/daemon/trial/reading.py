"""Finding the card in what was filmed, and judging its colours, its shape and its timing."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gapreel.daemon.trial.card import TURNS, colours_at

_LIKE = 48
"""How far, of 255, a colour may be off and still be taken for the card's."""
_RIGHT = 16
_LEAST_PIXELS = 400
_LEAST_FILL = 0.9
_EARLY_MS = 50
_STEP_MS = 10


class Misfilmed(Exception):
    """The message says what is wrong with the pictures."""


class Turn(NamedTuple):
    """Moments of the recording, in milliseconds."""

    asked: int
    drawn: int
    held_until: int


class Reading(NamedTuple):
    size: tuple[int, int]
    colour_error: int
    lag_ms: int


def read(image_at: Callable[[int], Image.Image], turns: Sequence[Turn]) -> Reading:
    """The card may be anywhere and of any size: nothing else goes through its colours in order."""
    held = [image_at(turn.held_until).convert("RGB") for turn in turns]
    pixels = [np.asarray(image) for image in held]
    masks = [np.ones(pixels[0].shape[:2], np.bool_) for _ in range(4)]
    for turn in TURNS:
        for mask, colour in zip(masks, colours_at(turn), strict=True):
            mask &= _distance(pixels[turn], colour) <= _LIKE
    if min(int(mask.sum()) for mask in masks) < _LEAST_PIXELS:
        raise Misfilmed("The card is missing, or its colours or their changes are wrong.")
    middles = [_middle(mask) for mask in masks]
    (x1, y1), (x2, y2), (x3, y3), (x4, y4) = middles
    if not (max(x1, x3) < min(x2, x4) and max(y1, y2) < min(y3, y4)):
        raise Misfilmed("The card is mirrored or turned.")
    error = max(
        int(np.median(_distance(pixels[turn][mask], colour)))
        for turn in TURNS
        for mask, colour in zip(masks, colours_at(turn), strict=True)
    )
    if error > _RIGHT:
        raise Misfilmed(f"A colour is off by {error} of 255.")

    def lag(number: int) -> int:
        def shows(at_ms: int) -> bool:
            seen = np.asarray(image_at(at_ms).convert("RGB"))[masks[0]]
            return bool(np.median(_distance(seen, colours_at(number)[0])) <= _LIKE)

        turn = turns[number]
        if shows(turn.asked - _EARLY_MS):
            raise Misfilmed("A change is in the recording before it happened.")
        moments = range(turn.drawn, turn.held_until, _STEP_MS)
        return max(1, bisect_left(moments, True, key=shows)) * _STEP_MS

    return Reading(held[0].size, error, max(map(lag, TURNS[1:])))


def _distance(pixels: NDArray[np.uint8], colour: tuple[int, int, int]) -> NDArray[np.int16]:
    red, green, blue = (abs(pixels[..., n].astype(np.int16) - colour[n]) for n in range(3))
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def _middle(mask: NDArray[np.bool_]) -> tuple[float, float]:
    """Of a quarter, which must be a filled rectangle. A pointer may lie on it."""
    rows, columns = np.nonzero(mask)
    if len(rows) < _LEAST_FILL * (np.ptp(rows) + 1) * (np.ptp(columns) + 1):
        raise Misfilmed("The card is slanted, torn or partly covered.")
    return float(columns.mean()), float(rows.mean())
