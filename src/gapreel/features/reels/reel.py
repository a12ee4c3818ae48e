"""A plain reel, and what a caller is told of any reel."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from gapreel.features.reels import plain
from gapreel.media.picture import Size
from gapreel.processes.worker import result_of
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan, part_for
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Artifact

_MIMES = {".mp4": "video/mp4", ".gif": "image/gif"}
_MOST_DRAWN_IN_A_THREAD = 400
"""These take about two seconds, and starting a process would add a quarter to that."""


def copy_reel(
    folder: Folder, timeline: Timeline, plan: Plan, path: Path, progress: Callable[[float], None]
) -> Size:
    part = part_for(timeline, plan)
    if plain.pictures_to_draw(part, plan) <= _MOST_DRAWN_IN_A_THREAD:
        return plain.write_plain(folder, part, plan, path, progress)
    size = result_of(
        f"{plain.__name__}:write_plain", folder, part, plan, path,
        doing="draws the reel", code="export_failed", progress=progress,
    )  # fmt: skip
    return Size(*size)


def describe(path: Path, size: Size, duration_ms: int) -> Artifact:
    with path.open("r+b") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        os.fsync(file.fileno())
    return Artifact(
        path=str(path),
        mime=_MIMES[path.suffix],
        size_bytes=path.stat().st_size,
        duration_ms=duration_ms,
        width=size.width,
        height=size.height,
        sha256=digest,
    )
