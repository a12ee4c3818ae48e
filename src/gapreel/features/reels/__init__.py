"""Reels, GIFs, demos and single pictures of a recording."""

from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.reels.demo import write_demo
    from gapreel.features.reels.fit import fit
    from gapreel.features.reels.frames import THUMBNAIL_WIDTH, frame_at, frames_of_step, thumbnail
    from gapreel.features.reels.order import Order, order_for, plan_for
    from gapreel.features.reels.reel import copy_reel, describe, placements
    from gapreel.features.reels.sheet import LONGEST_SIDE, contact_sheet, write_stills
    from gapreel.features.reels.titles import clock, plain_line, subtitles, webvtt
else:
    __getattr__ = on_first_use(__name__)

__all__ = [
    "LONGEST_SIDE",
    "THUMBNAIL_WIDTH",
    "Order",
    "clock",
    "contact_sheet",
    "copy_reel",
    "describe",
    "fit",
    "frame_at",
    "frames_of_step",
    "order_for",
    "placements",
    "plain_line",
    "plan_for",
    "subtitles",
    "thumbnail",
    "webvtt",
    "write_demo",
    "write_stills",
]
