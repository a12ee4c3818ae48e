"""Demo reels: the recording with captions, a pointer and cards, all drawn from its journal."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gapreel.features.reels.apart import draw_apart
from gapreel.media.picture import Size
from gapreel.processes.worker import Worker, WorkerFailed
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Placed, Plan, ReelMs
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Review

TITLE_MS = 1800
RESULT_MS = 3000


def with_cards(plan: Plan) -> Plan:
    def later(reel_at: ReelMs) -> ReelMs:
        return ReelMs(reel_at + TITLE_MS)

    return replace(
        plan,
        clips=[clip._replace(reel_at=later(clip.reel_at)) for clip in plan.clips],
        placed=[Placed(step, later(at), later(end)) for step, at, end in plan.placed],
        card_ms=RESULT_MS,
    )


def write_demo(
    folder: Folder, timeline: Timeline, plan: Plan, review: Review, path: Path,
    progress: Callable[[float], None],
) -> Size:  # fmt: skip
    arguments = folder, timeline, plan, review, path
    return Size(*draw_apart(f"{__name__}.drawing:draw_demo", "demo reel", progress, *arguments))
