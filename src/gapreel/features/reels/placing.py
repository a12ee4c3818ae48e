"""What a caller is told of where each step and each clip lies in a reel.

There is one of each for every step, so they are not the SDK's models, which take four times the
memory. The results that hold them are written as the same JSON.
"""

from __future__ import annotations

from dataclasses import dataclass

from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline
from gapreel_sdk import results as r


@dataclass(slots=True)
class Placement:
    id: str
    included: bool
    at_ms: int | None
    end_at_ms: int | None


@dataclass(slots=True)
class Played:
    start_ms: int
    end_ms: int
    reel_at: int
    freeze_ms: int


class Export(r.Export):
    placements: list[Placement]  # type: ignore[assignment]


class Playback(r.Playback):
    clips: list[Played]  # type: ignore[assignment]
    placements: list[Placement]  # type: ignore[assignment]


def placements(timeline: Timeline, plan: Plan) -> list[Placement]:
    shown = plan.placed if timeline.has_pictures else ()
    landed = {step.id: Placement(step.id, True, at, end) for step, at, end in shown}
    return [landed.get(step.id) or Placement(step.id, False, None, None) for step in timeline.steps]


def played(plan: Plan) -> list[Played]:
    return [Played(each.start_ms, each.end_ms, each.reel_at, each.freeze_ms) for each in plan.clips]
