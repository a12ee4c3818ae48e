"""The stages that make an export's files. Each is imported when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from gapreel.features.reels import Order, copy_reel, describe, placements, plan_for
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Export

Progress = Callable[[float], None]
"""Told how far a stage is, from 0 to 1. It raises to abandon the export."""


def render(
    folder: Folder, timeline: Timeline, plan: Plan, order: Order, begun: Export, place: Path,
    progress: Progress,
) -> Export:  # fmt: skip
    """Fill `place`, and give the ready export."""
    export = begun.model_copy(update={"status": "ready", "progress": 1.0})
    export.notices = list(begun.notices)
    stage = _stages(order, progress)
    if order.package:
        from gapreel.features.evidence import Places

        timeline = Places(folder, timeline.header).out_of(timeline)
        plan = plan_for(timeline, order)
        export.placements = placements(timeline, plan)
    if timeline.masking:
        plan = _reel(folder, timeline, plan, order, export, place, stage)
    if order.package:
        from gapreel.features.evidence import write_package

        export.package_path = str(place / "package")
        write_package(folder, timeline, plan, order, export, stage["package"])
    return export


def _reel(
    folder: Folder, timeline: Timeline, plan: Plan, order: Order, export: Export, place: Path,
    stage: Mapping[str, Progress],
) -> Plan:  # fmt: skip
    path = place / "reel.mp4"
    speech = order.speaker and order.speaker.speak(timeline, plan, stage["voice"])
    if speech:
        plan = plan_for(timeline, order, speech.holds)
        export.placements = placements(timeline, plan)
        export.notices += speech.notices
    if order.purpose == "demo":
        from gapreel.features.reels import write_demo

        size = write_demo(folder, timeline, plan, path, stage["pictures"])
    else:
        size = copy_reel(folder, timeline, plan, path, stage["pictures"])
    if speech:
        speech.add_to(path, plan, stage["sound"])
    if order.stills:
        from gapreel.features.reels import write_stills

        poster, sheet = write_stills(folder, timeline, plan, place, stage["stills"])
        export.poster_path, export.contact_sheet_path = str(poster), str(sheet)
    if order.format == "gif" or order.max_bytes:
        from gapreel.features.reels import fit

        path, size, notices = fit(path, size, order, stage["fit"])
        export.notices += notices
    export.artifact = describe(path, size, plan.reel_length)
    return plan


def _stages(order: Order, progress: Progress) -> dict[str, Progress]:
    """Each stage's share of the whole, by what it usually costs."""
    costs = {
        "voice": 10 if order.speaker else 0,
        "pictures": 10 if order.purpose == "demo" else 1,
        "sound": 1 if order.speaker else 0,
        "stills": 1 if order.stills else 0,
        "fit": 10 if order.format == "gif" or order.max_bytes else 0,
        "package": 3 if order.package else 0,
    }

    def share(before: int, cost: int) -> Progress:
        return lambda part: progress((before + cost * part) / sum(costs.values()))

    amounts = list(costs.values())
    return {name: share(sum(amounts[:n]), amounts[n]) for n, name in enumerate(costs)}
