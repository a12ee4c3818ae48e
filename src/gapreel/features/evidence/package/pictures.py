"""The package's stills: each step before and after, and the screenshots that were taken."""

from __future__ import annotations

import heapq
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gapreel.media.stills import jpeg_of
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline.activity import after, before
from gapreel.timeline.model import Action, Mark, Step, Timeline
from gapreel_sdk.errors import GapreelError

MOST_PICTURED_STEPS = 50
STEP_ID = re.compile(r"evt-[0-9]+")
"""Ids name files here, and a journal may have come from another machine."""


def write_frames(
    folder: Folder, part: Timeline, package: Path, progress: Callable[[float], None]
) -> dict[str, list[str]]:
    positions = _worth_picturing(part.steps)
    frames: dict[str, list[str]] = {}
    with Footage(folder, part) as footage:
        for done, position in enumerate(positions):
            progress(done / len(positions))
            step = part.steps[position]
            times = {"before": before(step), "after": after(part, position)}
            jpegs = {each: jpeg_of(footage.image_at(each)) for each in set(times.values())}
            frames[step.id] = [f"frames/{step.id}.{side}.jpg" for side in times]
            (package / "frames").mkdir(exist_ok=True)
            for name, moment in zip(frames[step.id], times.values(), strict=True):
                (package / name).write_bytes(jpegs[moment])
    return frames


def copy_screenshots(folder: Folder, part: Timeline, package: Path) -> None:
    for step in part.steps:
        if isinstance(step, Mark) and step.still and STEP_ID.fullmatch(step.id):
            name = f"stills/{step.id}.png"
            # A crash may have come between the mark and its file.
            with suppress(GapreelError):
                source = folder.file(name)
                (package / "stills").mkdir(exist_ok=True)
                shutil.copyfile(source, package / name)


def _worth_picturing(steps: list[Step]) -> list[int]:
    """What went wrong, then the steps nearest to either end."""

    def rank(position: int) -> tuple[bool, int]:
        step = steps[position]
        fine = step.status == "ok" if isinstance(step, Action) else step.severity == "info"
        return fine, min(position, len(steps) - 1 - position)

    named = (position for position, step in enumerate(steps) if STEP_ID.fullmatch(step.id))
    return sorted(heapq.nsmallest(MOST_PICTURED_STEPS, named, key=rank))
