"""What an export is to be, with every default settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from gapreel.features.reels.demo import with_cards
from gapreel.features.reels.highlights import Highlights, plan_highlights
from gapreel.recording.footage import no_video
from gapreel.review import compact_review
from gapreel.timeline.activity import Span
from gapreel.timeline.cut import Plan, plan_cut
from gapreel.timeline.excerpt import excerpt
from gapreel.timeline.model import Step, Timeline
from gapreel_sdk.arguments import HIGHLIGHTS_SECONDS, RecExport, named_profile
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import ReelScene, Review

if TYPE_CHECKING:
    from gapreel.features.narration import Speaker

_MOST_TURNS = 20


@dataclass(frozen=True)
class Order:
    profile: str
    from_id: str | None = None
    to_id: str | None = None
    purpose: str = "evidence"
    format: str = "mp4"
    max_bytes: int | None = None
    stills: bool = False
    package: bool = False
    details: bool = False
    speaker: Speaker | None = None
    turn: int | None = None
    window: Span | None = None
    """The turn's time."""
    max_seconds: int | None = None
    """Highlights always have it, and nothing else does."""
    joined: str | None = None
    """The digest of a journal that was joined for a pull request, if it is of such a one."""

    @property
    def drawing(self) -> str:
        """How its pictures are made: evidence, demo, or highlights, whatever their purpose."""
        return "highlights" if self.profile == "highlights" else self.purpose

    @property
    def is_range(self) -> bool:
        return bool(self.from_id or self.to_id)

    @property
    def shows_verdict(self) -> bool:
        return self.stills or self.package or self.drawing != "evidence"

    @property
    def is_slow(self) -> bool:
        plain = Order(self.profile, self.from_id, self.to_id, turn=self.turn, window=self.window)
        return self != replace(plain, max_seconds=self.max_seconds)

    @property
    def identity(self) -> list[object]:
        """Options count only when set, so that a new one leaves stored exports their ids."""
        plain = Order(self.profile, self.from_id, self.to_id, window=self.window)
        chosen = {name: value for name, value in vars(self).items() if value != vars(plain)[name]}
        if self.speaker:
            chosen["speaker"] = self.speaker.identity
        if self.shows_verdict:
            # One that an earlier release stored may say OK of a run that did not pass.
            chosen["verdict"] = True
        return [self.profile, self.from_id, self.to_id, *chosen.items()]


def order_for(timeline: Timeline, asked: RecExport, speaker: Speaker | None = None) -> Order:
    shapes_video = asked.narrate or asked.purpose == "demo" or asked.format == "gif"
    if not timeline.has_pictures and (shapes_video or not asked.package):
        raise no_video(timeline.header.recording_id)
    if asked.format == "gif" and (asked.narrate or asked.package):
        lack = "has no sound" if asked.narrate else "cannot be sought by a package's player"
        raise GapreelError("invalid_request", f"A GIF {lack}.", "Ask for the format mp4.")
    if asked.details and not asked.package:
        raise GapreelError(
            "invalid_request", "Only a package holds details.", "Ask for a package as well."
        )
    ends: Mapping[str, str | None] = asked.range or {}  # type: ignore[assignment]
    if asked.turn and any(ends.values()):
        raise GapreelError(
            "invalid_request", "A turn and a range were both given.", "Give one of the two."
        )
    profile = named_profile(asked.profile, asked.max_seconds) or timeline.header.profile
    # Whoever names steps, or wants a caption on each, wants to see them all.
    is_of_steps = any(ends.values()) or asked.purpose == "demo"
    profile = profile or ("clips_only" if is_of_steps else timeline.profile)
    max_seconds = asked.max_seconds or timeline.header.max_seconds or HIGHLIGHTS_SECONDS
    return Order(
        profile,
        ends.get("from_action"),
        ends.get("to_action"),
        asked.purpose,
        asked.format,
        asked.max_bytes,
        asked.stills or asked.package,
        asked.package,
        asked.details,
        speaker,
        max_seconds=max_seconds if profile == "highlights" else None,
    )


def of_turn(order: Order, timeline: Timeline, turn: int | Literal["last"]) -> Order:
    (found,) = compact_review(timeline, turn=turn).turns
    # One more millisecond takes in the last picture.
    end_ms = found.end_ms + (found.end_ms >= timeline.duration_ms)
    return replace(order, turn=found.turn, window=(found.start_ms, max(end_ms, found.start_ms + 1)))


def review_for(timeline: Timeline, order: Order, plan: Plan) -> Review:
    """Of what the export shows, and of nothing else."""
    if isinstance(plan, Highlights):
        return plan.review
    if order.is_range:
        timeline = excerpt(timeline, steps_of(plan), plan.window)
    return compact_review(timeline, turn=order.turn, patch=order.package)


def turn_reviews_for(timeline: Timeline, order: Order, whole: Review) -> list[Review]:
    """What a package's page offers to choose from. Each costs as much as the whole review."""
    if not order.package or order.is_range or not 1 < len(whole.turns) <= _MOST_TURNS:
        return []
    return [compact_review(timeline, turn=each.turn, patch=True) for each in whole.turns]


def steps_of(plan: Plan) -> Sequence[Step]:
    """All of its turn or range, of which highlights show only a few."""
    return plan.steps if isinstance(plan, Highlights) else [each.step for each in plan.placed]


def scenes_of(plan: Plan) -> list[ReelScene]:
    chapters = plan.chapters if isinstance(plan, Highlights) else []
    return [ReelScene(title=title, at_ms=at, end_at_ms=end) for at, end, title in chapters]


def plan_for(
    timeline: Timeline, order: Order, holds: Mapping[str, int] | None = None,
    review: Review | None = None,
) -> Plan:  # fmt: skip
    """`holds` gives, by id, how long a step or a scene must stay in view before the next.

    Highlights tell the `review`, if it is known.
    """
    if order.max_seconds:
        return plan_highlights(
            timeline, order.max_seconds, from_id=order.from_id, to_id=order.to_id, turn=order.turn,
            window=order.window, holds=holds, review=review, hide=timeline.hide or str,
        )  # fmt: skip
    plan = plan_cut(timeline, order.profile, order.from_id, order.to_id, holds, order.window)
    return with_cards(plan) if order.purpose == "demo" else plan
