"""The review of a recording."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.review import review_of
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REC_REVIEW)
async def review(asked: a.RecReview, caller: s.Caller, recordings: s.OpenRecordings) -> r.Review:
    _, timeline = await recordings.read(caller, asked.recording_id, until_now=True, look=True)
    return await asyncio.to_thread(review_of, timeline, turn=asked.turn, patch=asked.patch)
