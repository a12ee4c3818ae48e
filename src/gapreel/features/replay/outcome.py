"""How the replay of one spec went."""

from __future__ import annotations

from dataclasses import dataclass, field

from gapreel.features.replay.spec.model import Element
from gapreel_sdk import results as r


@dataclass
class Outcome:
    recording_id: str | None = None
    """None if the spec could not begin."""
    steps_done: int = 0
    replay_ms: int = 0
    fallbacks: list[r.ReplayFallback] = field(default_factory=list)
    healed: dict[int, Element] = field(default_factory=dict)
    """Each element that a fallback found, by its step's index from 0."""
    failure: r.ReplayFailure | None = None
    failed_at_ms: int | None = None
    """In the replay's recording, when that shows the page as the failure left it."""
    notices: list[str] = field(default_factory=list)
