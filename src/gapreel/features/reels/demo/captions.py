"""What the band below the picture says, and from when."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gapreel.durations import round_length
from gapreel.features.reels.demo.pointer import ARRIVE_EARLY_MS, GLIDE_MS, Touch
from gapreel.features.reels.titles import plain_line
from gapreel.timeline.cut import SHORTEST_CUT_MS, Plan
from gapreel.timeline.model import Action, Step, witness

_CHIP_MS = 1600
_SHORTEST_CAPTION_MS = 500
_WORST_FIRST = ("failed", "unfinished", "warning")


class Caption(NamedTuple):
    reel_at: int
    text: str
    result: str
    witness: str
    number: int
    """Of its step, from 1. Zero before the first."""
    took: str = ""


class Wait(NamedTuple):
    reel_at: int
    reel_end: int
    cut_ms: int


def result_of(step: Step) -> str:
    if isinstance(step, Action):
        return step.status
    return "failed" if step.severity == "critical" else step.severity


def captions(plan: Plan, title: str, touches: Sequence[Touch]) -> list[Caption]:
    """A step that begins with a click is announced as the pointer sets off, not once it is over."""
    found = [Caption(0, title, "info", "", 0)]
    number, earliest = 0, int(plan.clips[0].reel_at)
    for reel_at, together in groupby(plan.placed, key=lambda placed: placed.reel_at):
        group = list(together)
        steps = [placed.step for placed in group]
        number += len(steps)
        shown_at: int = reel_at
        following = bisect_left(touches, reel_at, key=lambda touch: touch.reel_at)
        if following < len(touches) and touches[following].reel_at <= group[-1].reel_end:
            sets_off = touches[following].reel_at - ARRIVE_EARLY_MS - GLIDE_MS
            shown_at = min(reel_at, max(earliest, sets_off))
        results = [result_of(step) for step in steps]
        took_ms = max(step.end_ms - step.start_ms for step in steps)
        found.append(
            Caption(
                shown_at,
                plain_line(" · ".join(step.label for step in steps)),
                next((worst for worst in _WORST_FIRST if worst in results), results[-1]),
                " and ".join(dict.fromkeys(map(witness, steps))),
                number,
                round_length(took_ms) if took_ms >= 1000 and "unfinished" not in results else "",
            )
        )
        earliest = reel_at + _SHORTEST_CAPTION_MS
    return found


def waits(plan: Plan, shown: Sequence[Caption]) -> list[Wait]:
    """A chip leaves with its caption. Cuts too close to be read apart are added up."""
    found: list[Wait] = []
    for reel_at, cut_ms in _cuts(plan):
        if found and reel_at - found[-1].reel_at < _SHORTEST_CAPTION_MS:
            found[-1] = found[-1]._replace(cut_ms=found[-1].cut_ms + cut_ms)
        else:
            read_at = reel_at + _SHORTEST_CAPTION_MS
            later = bisect_left(shown, read_at, key=lambda caption: caption.reel_at)
            ends = [reel_at + _CHIP_MS, *(caption.reel_at for caption in shown[later : later + 1])]
            found.append(Wait(reel_at, min(ends), cut_ms))
    return [wait for wait in found if wait.cut_ms >= SHORTEST_CUT_MS]


def _cuts(plan: Plan) -> Iterator[tuple[int, int]]:
    played_to = plan.window[0]
    for clip in plan.clips:
        if clip.start_ms > played_to:
            yield clip.reel_at, clip.start_ms - played_to
        played_to = clip.end_ms
