"""Turning a reel into a GIF, and finding the best quality that stays under a size."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gapreel.features.reels.order import Order
from gapreel.media.gif import GifQuality, write_gif
from gapreel.media.picture import Size
from gapreel.media.transcode import Mp4Quality, Reading, sound_bytes, write_smaller
from gapreel_sdk.errors import GapreelError

GIF_SIDE = 1280
LEGIBLE_SIDE = 640
"""No picture is scaled to less than this on its longer side."""

_GIF_STEPS = (
    # Scale, milliseconds between frames, and the palette's tolerance.
    (1, 50, 8), (1, 70, 12), (1, 100, 16), (1, 150, 20), (1, 250, 24),
    (0.8, 250, 24), (0.8, 500, 28), (0.625, 500, 28), (0.5, 500, 28),
)  # fmt: skip
_MP4_STEPS = (*((1, crf) for crf in range(18, 39, 2)), (0.75, 36), (0.625, 36), (0.5, 36))
_PASSES = 5
"""After this many, the best so far is taken, or else the worst quality is tried."""
_WORTH_A_TRY = 1.15
_LEAST_POWER = 0.5
_SAMPLE_PICTURES = 300
"""A pass ends at twice the limit, but not before its whole size can be estimated."""
_LAST_SAMPLE_PICTURES = 3600
"""The worst quality is read further, so that a refusal names a size that can be had."""
_STORED_CRF = 16
"""About where encoding again gives the size that a reel had."""

_FITTED, _TRIAL = "fitted", "trial"
_FEWER = "A GIF has fewer colours and frames than the recording."
_NOT_STORED = "Its pixels are no longer the stored ones; a plain MP4 export has those."


class _Rung(NamedTuple):
    quality: GifQuality | Mp4Quality
    cost: float
    """A guess at its file's size, relative to the other rungs'."""
    told: str


class _Weighed(NamedTuple):
    size_bytes: int
    whole: bool = True


class _Over(Exception):
    def __init__(self, estimate: int) -> None:
        self.estimate = estimate


def as_gif(
    path: Path, size: Size, order: Order, progress: Callable[[float], None]
) -> tuple[Path, Size, list[str]]:
    """The reel that takes the place of the MP4 at `path`, and what its reader should know."""
    ladder = _gif_ladder(size)
    best, weights = _search(path, ladder, 0, order.max_bytes or math.inf, progress)
    if best is None:
        raise _too_large(
            order, weights[len(ladder) - 1], "ask for an MP4, which is usually smaller"
        )
    return _take(path, ladder[best], order, is_reduced=best > 0)


def as_smaller_mp4(
    path: Path, size: Size, order: Order, progress: Callable[[float], None]
) -> tuple[Path, Size, list[str]]:
    """The same, for an MP4. One that is small enough is left as it is."""
    limit, had = order.max_bytes or math.inf, path.stat().st_size
    if had <= limit:
        return path, size, []
    ladder = _mp4_ladder(path, size, limit)
    first = _first_under(limit, [had * rung.cost for rung in ladder])
    best, weights = _search(path, ladder, first, limit, progress)
    if best is None:
        raise _too_large(order, min(weights[len(ladder) - 1], _Weighed(had)))
    return _take(path, ladder[best], order, is_reduced=True)


def _take(
    path: Path, rung: _Rung, order: Order, *, is_reduced: bool
) -> tuple[Path, Size, list[str]]:
    path.unlink()
    path = path.with_name(_FITTED).replace(path.with_suffix(f".{order.format}"))
    size, limit, said = rung.quality.size, order.max_bytes, []
    if is_reduced:
        shape = f"{size.width}x{size.height}"
        said.append(f"To fit {limit:,} bytes, the reel was encoded at {shape}, {rung.told}.")
    if order.purpose == "evidence":
        said += [_NOT_STORED] if is_reduced else [_FEWER, _NOT_STORED]
    return path, size, [" ".join(said)] if said else []


def _gif_ladder(size: Size) -> list[_Rung]:
    widest = _scaled(size, min(1, GIF_SIDE / max(size)))
    return [
        _Rung(
            quality,
            quality.size.width**1.5 * (frame_ms * tolerance) ** -0.6,
            f"with fewer colours and up to {1000 / frame_ms:.0f} frames a second",
        )
        for scale, frame_ms, tolerance in _GIF_STEPS
        for quality in [GifQuality(_scaled(widest, scale), frame_ms, tolerance)]
    ]


def _mp4_ladder(source: Path, size: Size, limit: float) -> list[_Rung]:
    thin = sound_bytes(source) > limit / 4
    return [
        _Rung(
            quality,
            (quality.size.width / size.width) ** 1.5 * 2 ** ((_STORED_CRF - crf) / 10),
            f"CRF {crf}" + ", with thinner sound" * thin,
        )
        for scale, crf in _MP4_STEPS
        for quality in [Mp4Quality(_scaled(size, scale), crf, thin)]
    ]


def _scaled(size: Size, scale: float) -> Size:
    scale = max(scale, LEGIBLE_SIDE / max(size))
    return size if scale >= 1 else Size(*(max(2, round(side * scale / 2) * 2) for side in size))


def _search(
    source: Path, ladder: Sequence[_Rung], rung: int, limit: float,
    progress: Callable[[float], None],
) -> tuple[int | None, dict[int, _Weighed]]:  # fmt: skip
    """The best rung found to fit, whose file is left beside the source, and what each pass gave."""
    weights: dict[int, _Weighed] = {}
    over, fits = -1, len(ladder)
    trial, fitted = source.with_name(_TRIAL), source.with_name(_FITTED)
    while True:
        # Nobody knows how many passes there will be, so each takes half of what is left.
        left = 0.5 ** len(weights)
        share = left if limit == math.inf else left / 2
        advance = partial(_advance, progress, 1 - left, share)
        sample = _LAST_SAMPLE_PICTURES if rung == len(ladder) - 1 else _SAMPLE_PICTURES
        weights[rung] = _weigh(ladder[rung], source, trial, limit, sample, advance)
        if weights[rung].size_bytes <= limit:
            fits = rung
            trial.replace(fitted)
        else:
            over = rung
            trial.unlink(missing_ok=True)
        found, spent = fits < len(ladder), len(weights) >= _PASSES
        if fits - over == 1 or (found and spent):
            break
        guesses = _guesses(ladder, weights, limit)[over + 1 : fits]
        if found and min(guesses) > _WORTH_A_TRY * limit:
            break
        rung = fits - 1 if spent else over + 1 + _first_under(limit, guesses)
    return fits if found else None, weights


def _advance(progress: Callable[[float], None], before: float, share: float, part: float) -> None:
    progress(before + share * part)


def _weigh(
    rung: _Rung, source: Path, path: Path, limit: float, sample: int,
    progress: Callable[[float], None],
) -> _Weighed:  # fmt: skip
    def report(reading: Reading, written: int) -> None:
        progress(reading.share_of_pictures)
        if written > 2 * limit and reading.pictures >= sample:
            raise _Over(round(written / reading.share_of_content))

    try:
        if isinstance(rung.quality, GifQuality):
            write_gif(source, path, rung.quality, report)
        else:
            write_smaller(source, path, rung.quality, report)
    except _Over as over:
        return _Weighed(over.estimate, whole=False)
    return _Weighed(path.stat().st_size)


def _guesses(ladder: Sequence[_Rung], weights: Mapping[int, _Weighed], limit: float) -> list[float]:
    """Each rung's size, on the curve through the passes on either side of the limit.

    Two passes on one side give a poor slope, so it is trusted only within bounds.
    """
    over = sorted((n for n in weights if weights[n].size_bytes > limit), reverse=True)
    under = sorted(n for n in weights if n not in over)
    known = [over[0], under[0]] if over and under else (over or under)[:2]
    (cost, size), *others = [(ladder[n].cost, weights[n].size_bytes) for n in known]
    power = 1.0
    if others and others[0][0] != cost:
        power = math.log(others[0][1] / size) / math.log(others[0][0] / cost)
        power = power if over and under else max(_LEAST_POWER, power)
    return [size * (rung.cost / cost) ** power for rung in ladder]


def _first_under(limit: float, guesses: Sequence[float]) -> int:
    return next((n for n, guess in enumerate(guesses) if guess <= limit), len(guesses) - 1)


def _too_large(order: Order, smallest: _Weighed, *other_ways: str) -> GapreelError:
    size = smallest.size_bytes
    reached = f"is {size:,}" if smallest.whole else f"would be about {float(f'{size:.2g}'):,.0f}"
    ways = [
        "Allow more bytes",
        *other_ways,
        *["cut the waits with the profile clips_only"] * (order.profile == "padded"),
        *["leave out the narration"] * bool(order.speaker),
    ]
    return GapreelError(
        "too_large",
        f"No legible {order.format.upper()} of this reel fits max_bytes={order.max_bytes:,}: "
        f"the smallest {reached} bytes.",
        f"{', '.join(ways)}, or export a shorter range.",
    )
