"""The one judge of whether a run worked. It reads the journal, and nothing else."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from gapreel.timeline.activity import Span
from gapreel.timeline.model import Timeline
from gapreel_sdk import results as r


def review_of(
    journal: Path,
    timeline: Timeline,
    *,
    turn: int | Literal["last"] | None = None,
    span: Span | None = None,
    patch: bool = False,
) -> r.Review:
    """Of the whole recording, of one turn, or of a stretch of time and nothing outside it."""
    raise NotImplementedError
