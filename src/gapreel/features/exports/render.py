"""Which stages make an export's files, and in what order."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gapreel.features.exports import stages
from gapreel.features.exports.stages import Making, Progress
from gapreel.features.reels import Order
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Export


class Stage(NamedTuple):
    run: Callable[[Making, Progress], None]
    is_wanted: Callable[[Order], object]
    cost: int
    """What it usually takes beside the others, which gives its share of the progress."""
    needs_video: bool = True


STAGES = [
    Stage(stages.hide_places, lambda order: order.package, 0, needs_video=False),
    Stage(stages.speak, lambda order: order.speaker, 10),
    Stage(stages.copy_pictures, lambda order: order.purpose == "evidence", 1),
    Stage(stages.draw_demo, lambda order: order.purpose == "demo", 10),
    Stage(stages.add_sound, lambda order: order.speaker, 1),
    Stage(stages.take_stills, lambda order: order.stills, 1),
    Stage(stages.make_gif, lambda order: order.format == "gif", 10),
    Stage(stages.shrink, lambda order: order.format == "mp4" and order.max_bytes, 10),
    Stage(stages.describe, lambda order: True, 0),
    Stage(stages.pack, lambda order: order.package, 3, needs_video=False),
]


def render(
    folder: Folder, timeline: Timeline, plan: Plan, order: Order, begun: Export, place: Path,
    progress: Progress,
) -> Export:  # fmt: skip
    """Fill `place`, and give the ready export."""
    export = begun.model_copy(update={"status": "ready", "progress": 1.0})
    export.notices = list(begun.notices)
    making = Making(folder, timeline, plan, order, export, place / "reel.mp4")
    possible = (stage for stage in STAGES if timeline.masking or not stage.needs_video)
    chosen = [stage for stage in possible if stage.is_wanted(order)]
    done, whole = 0, sum(stage.cost for stage in chosen)

    def advance(part: float) -> None:
        progress((done + stage.cost * part) / whole)

    for stage in chosen:
        stage.run(making, advance)
        done += stage.cost
    return export
