"""Reels, GIFs, demos and single pictures of a recording."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.reels.demo import write_demo
    from gapreel.features.reels.fit import as_gif, as_smaller_mp4
    from gapreel.features.reels.frames import (
        THUMBNAIL_WIDTH,
        first_frame,
        frame_at,
        frames_of_step,
        frames_of_steps,
        thumbnail,
    )
    from gapreel.features.reels.highlights import Highlights, plan_highlights, write_highlights
    from gapreel.features.reels.order import (
        Order,
        of_turn,
        order_for,
        plan_for,
        review_for,
        scenes_of,
        steps_of,
        turn_reviews_for,
    )
    from gapreel.features.reels.placing import Export, Placement, Playback, placements, played
    from gapreel.features.reels.reel import copy_reel, describe
    from gapreel.features.reels.sheet import LONGEST_SIDE, contact_sheet, write_stills
    from gapreel.features.reels.titles import clock, plain_line, subtitles, webvtt
else:
    __getattr__ = on_first_use(__name__)
