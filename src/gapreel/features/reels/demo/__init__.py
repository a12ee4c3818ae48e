"""Demo reels: the recording with captions, a pointer and cards, all drawn from its journal."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gapreel.media.picture import Size
from gapreel.processes.worker import result_of
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Clip, Placed, Plan, ReelMs
from gapreel.timeline.model import Timeline
from gapreel.timeline.table import Table
from gapreel_sdk.results import Review

TITLE_MS = 1800
RESULT_MS = 3000


def with_cards(plan: Plan) -> Plan:
    def later(reel_at: ReelMs) -> ReelMs:
        return ReelMs(reel_at + TITLE_MS)

    clips = Table(Clip, (clip._replace(reel_at=later(clip.reel_at)) for clip in plan.clips))
    placed = Table(Placed, (Placed(step, later(at), later(end)) for step, at, end in plan.placed))
    return replace(plan, clips=clips, placed=placed, card_ms=RESULT_MS)


def write_demo(
    folder: Folder, timeline: Timeline, plan: Plan, review: Review, path: Path,
    progress: Callable[[float], None],
) -> Size:  # fmt: skip
    size = result_of(
        f"{__name__}.drawing:draw_demo", folder, timeline, plan, review, path,
        doing="draws the demo reel", code="export_failed", progress=progress,
    )  # fmt: skip
    return Size(*size)
