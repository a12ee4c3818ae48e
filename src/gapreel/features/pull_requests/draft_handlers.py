"""Drafting the comment for a pull request."""

from __future__ import annotations

import asyncio

from gapreel.features import evidence, reels, review
from gapreel.features import services as s
from gapreel.features.exports import Exports, require_ready
from gapreel.features.handlers import handles
from gapreel.review import review_of
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.PR_DRAFT)
async def draft(
    asked: a.PrDraft, caller: s.Caller, recordings: s.OpenRecordings, exports: Exports
) -> r.Draft:
    folder, timeline = await recordings.read(caller, asked.recording_id, look=True)
    found = await asyncio.to_thread(review_of, timeline, turn=asked.turn, patch=True)
    found = evidence.Places(folder, timeline.header).out_of_review(found)
    reel = None
    if asked.reel:
        order = reels.order_for(timeline, a.RecExport(profile="highlights", package=True))
        if asked.turn:
            order = await asyncio.to_thread(reels.of_turn, order, timeline, asked.turn)
        export = await exports.request(folder, timeline, order, caller, 600_000)
        made = require_ready(export)
        reel = r.DraftReel(path=made.path, size_bytes=made.size_bytes, export_id=export.export_id)
    turns = [each.turn for each in found.turns]
    return r.Draft(
        verdict=found.verdict,
        reason=found.reason,
        review=found,
        markdown=review.review_md(found),
        parts=[r.DraftPart(recording_id=folder.id, turns=turns, agent=timeline.agent)],
        head_differs=None,
        reel=reel,
    )
