"""The stages of an export. Each loads the code that does its work when it first runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gapreel.features import evidence, narration, reels
from gapreel.media.picture import Size
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Export

Progress = Callable[[float], None]
"""Told how far a stage is, from 0 to 1. It raises to abandon the export."""


@dataclass
class Making:
    """What each stage takes over from the one before."""

    folder: Folder
    timeline: Timeline
    plan: Plan
    order: reels.Order
    export: Export
    reel: Path
    """In the export's folder, where its other files go too."""
    size: Size = field(init=False)
    speech: narration.Speech = field(init=False)

    def plan_again(self, holds: Mapping[str, int] | None = None) -> None:
        self.plan = reels.plan_for(self.timeline, self.order, holds)
        self.export.placements = reels.placements(self.timeline, self.plan)


def hide_places(m: Making, _: Progress) -> None:
    m.timeline = evidence.Places(m.folder, m.timeline.header).out_of(m.timeline)
    m.plan_again()


def speak(m: Making, progress: Progress) -> None:
    assert m.order.speaker
    m.speech = m.order.speaker.speak(m.timeline, m.plan, progress)
    m.plan_again(m.speech.holds)
    m.export.notices += m.speech.notices


def copy_pictures(m: Making, progress: Progress) -> None:
    m.size = reels.copy_reel(m.folder, m.timeline, m.plan, m.reel, progress)


def draw_demo(m: Making, progress: Progress) -> None:
    m.size = reels.write_demo(m.folder, m.timeline, m.plan, m.reel, progress)


def add_sound(m: Making, progress: Progress) -> None:
    m.speech.add_to(m.reel, m.plan, progress)


def take_stills(m: Making, progress: Progress) -> None:
    stills = reels.write_stills(m.folder, m.timeline, m.plan, m.reel.parent, progress)
    m.export.poster_path, m.export.contact_sheet_path = map(str, stills)


def make_gif(m: Making, progress: Progress) -> None:
    m.reel, m.size, notices = reels.as_gif(m.reel, m.size, m.order, progress)
    m.export.notices += notices


def shrink(m: Making, progress: Progress) -> None:
    m.reel, m.size, notices = reels.as_smaller_mp4(m.reel, m.size, m.order, progress)
    m.export.notices += notices


def describe(m: Making, _: Progress) -> None:
    m.export.artifact = reels.describe(m.reel, m.size, m.plan.reel_length)


def pack(m: Making, progress: Progress) -> None:
    m.export.package_path = str(m.reel.with_name("package"))
    evidence.write_package(m.folder, m.timeline, m.plan, m.order, m.export, progress)
