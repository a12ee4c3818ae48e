"""The plan of a highlights reel: its scenes, and when each is in view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gapreel.features.reels.highlights.cards import Card
from gapreel.media.remux import Titled
from gapreel.timeline.cut import Plan, ReelMs
from gapreel.timeline.model import Step
from gapreel_sdk.results import Review


@dataclass(frozen=True)
class Scene:
    id: str
    """Narration's holds go by it. They change no scene's id or words."""
    reel_at: ReelMs
    reel_end: ReelMs
    title: str
    """Its chapter."""
    caption: str
    """Its subtitle."""
    spoken: str
    """Empty if it has no line, or if its hold did not fit: such a line must not be played."""
    card: Card


@dataclass(frozen=True, kw_only=True)
class Highlights(Plan):
    """`placed` has only the steps that are shown, and `clips` only real footage, if any."""

    scenes: Sequence[Scene]
    steps: Sequence[Step]
    """All of the turn or range, shown or not."""
    review: Review

    @property
    def reel_length(self) -> ReelMs:
        return self.scenes[-1].reel_end

    @property
    def chapters(self) -> list[Titled]:
        return [Titled(scene.reel_at, scene.reel_end, scene.title) for scene in self.scenes]

    @property
    def subtitles(self) -> list[Titled]:
        return [Titled(scene.reel_at, scene.reel_end, scene.caption) for scene in self.scenes]
