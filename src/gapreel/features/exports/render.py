"""The stages that make an export's files. Each loads the code that does its work as it runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gapreel.features import evidence, narration, reels, review
from gapreel.media.picture import Size
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Review

Progress = Callable[[float], None]
"""Told how far a stage is, from 0 to 1. It raises to abandon the export."""


@dataclass
class Making:
    """What each stage takes over from the one before."""

    folder: Folder
    timeline: Timeline
    plan: Plan
    order: reels.Order
    export: reels.Export
    reel: Path
    """In the export's folder, where its other files go too."""
    review: Review = field(init=False)
    turn_reviews: list[Review] = field(init=False)
    size: Size = field(init=False)
    speech: narration.Speech = field(init=False)

    def plan_again(self, holds: Mapping[str, int] | None = None) -> None:
        review = self.review if self.order.shows_verdict else None
        self.plan = reels.plan_for(self.timeline, self.order, holds, review)


def judge(m: Making, _: Progress) -> None:
    m.review = reels.review_for(m.timeline, m.order, m.plan)
    m.turn_reviews = reels.turn_reviews_for(m.timeline, m.order, m.review)
    if (checked := review.with_failed_checks(m.timeline, m.review)) is not m.timeline:
        m.timeline = checked
        m.plan_again()


def hide_places(m: Making, _: Progress) -> None:
    places = evidence.Places(m.folder, m.timeline.header)
    m.timeline, m.review = places.out_of(m.timeline), places.out_of_review(m.review)
    m.turn_reviews = [places.out_of_review(each) for each in m.turn_reviews]
    m.plan_again()


def speak(m: Making, progress: Progress) -> None:
    assert m.order.speaker
    m.speech = m.order.speaker.speak(m.timeline, m.plan, progress)
    m.plan_again(m.speech.holds)
    m.export.notices += m.speech.notices(m.plan)


def copy_pictures(m: Making, progress: Progress) -> None:
    m.size = reels.copy_reel(m.folder, m.timeline, m.plan, m.reel, progress)


def draw_demo(m: Making, progress: Progress) -> None:
    m.size = reels.write_demo(m.folder, m.timeline, m.plan, m.review, m.reel, progress)


def draw_highlights(m: Making, progress: Progress) -> None:
    assert isinstance(m.plan, reels.Highlights)
    m.size = reels.write_highlights(m.folder, m.timeline, m.plan, m.reel, progress)


def add_sound(m: Making, progress: Progress) -> None:
    m.speech.add_to(m.reel, m.plan, progress)


def take_stills(m: Making, progress: Progress) -> None:
    stills = reels.write_stills(m.folder, m.timeline, m.plan, m.review, m.reel.parent, progress)
    m.export.poster_path, m.export.contact_sheet_path = map(str, stills)
    if m.order.drawing == "highlights":
        reels.first_frame(m.reel, stills[0])


def make_gif(m: Making, progress: Progress) -> None:
    m.reel, m.size, notices = reels.as_gif(m.reel, m.size, m.order, progress)
    m.export.notices += notices


def shrink(m: Making, progress: Progress) -> None:
    m.reel, m.size, notices = reels.as_smaller_mp4(m.reel, m.size, m.order, progress)
    m.export.notices += notices


def describe(m: Making, _: Progress) -> None:
    m.export.artifact = reels.describe(m.reel, m.size, m.plan.reel_length)


def place_steps(m: Making, _: Progress) -> None:
    m.export.placements = reels.placements(m.timeline, m.plan)


def pack(m: Making, progress: Progress) -> None:
    m.export.package_path = str(m.reel.with_name("package"))
    evidence.write_package(
        m.folder, m.timeline, m.plan, m.review, m.turn_reviews, m.order, m.export, progress
    )


class Stage(NamedTuple):
    run: Callable[[Making, Progress], None]
    is_wanted: Callable[[reels.Order], object]
    cost: int
    """What it usually takes beside the others, which gives its share of the progress."""
    needs_video: bool = True


STAGES = [
    Stage(judge, lambda order: order.shows_verdict, 0, needs_video=False),
    Stage(hide_places, lambda order: order.package, 0, needs_video=False),
    Stage(speak, lambda order: order.speaker, 10),
    Stage(copy_pictures, lambda order: order.drawing == "evidence", 1),
    Stage(draw_demo, lambda order: order.drawing == "demo", 10),
    Stage(draw_highlights, lambda order: order.drawing == "highlights", 5),
    Stage(add_sound, lambda order: order.speaker, 1),
    Stage(take_stills, lambda order: order.stills, 1),
    Stage(make_gif, lambda order: order.format == "gif", 10),
    Stage(shrink, lambda order: order.format == "mp4" and order.max_bytes, 10),
    Stage(describe, lambda order: True, 0),
    Stage(place_steps, lambda order: True, 0, needs_video=False),
    Stage(pack, lambda order: order.package, 3, needs_video=False),
]


def render(
    folder: Folder, timeline: Timeline, plan: Plan | None, order: reels.Order, begun: reels.Export,
    place: Path, progress: Progress,
) -> reels.Export:  # fmt: skip
    """Fill `place`, and give the ready export."""
    export = begun.model_copy(update={"status": "ready", "progress": 1.0})
    export.notices = list(begun.notices)
    plan = plan or reels.plan_for(timeline, order)
    making = Making(folder, timeline, plan, order, export, place / "reel.mp4")
    del plan  # A stage may replace it.
    possible = (stage for stage in STAGES if timeline.has_pictures or not stage.needs_video)
    chosen = [stage for stage in possible if stage.is_wanted(order)]
    done, whole = 0, sum(stage.cost for stage in chosen)

    def advance(part: float) -> None:
        progress((done + stage.cost * part) / whole)

    for stage in chosen:
        stage.run(making, advance)
        done += stage.cost
    return export
