"""Demo reels: the recording with captions, a pointer and cards, all drawn from its journal."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gapreel.media.picture import Size
from gapreel.processes.worker import Worker, WorkerFailed
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Placed, Plan, ReelMs
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Review

TITLE_MS = 1800
RESULT_MS = 3000
_REPORT_EVERY_S = 0.1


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
    """Draws in a process of low priority. A thread would hold the GIL against live recordings."""
    drawing = Worker(f"{__name__}.drawing:draw_demo", folder, timeline, plan, review, path, nice=5)
    told: float | Size = 0.0
    try:
        while not isinstance(told, Size):
            progress(told)
            with suppress(TimeoutError):
                told = drawing.receive(_REPORT_EVERY_S)
    except WorkerFailed as failure:
        raise failure.error or GapreelError(
            "export_failed",
            f"The process that draws the demo reel {failure.cause}.",
            "Try again; daemon.log in the data folder may say why.",
        ) from None
    finally:
        drawing.close()
    return told
