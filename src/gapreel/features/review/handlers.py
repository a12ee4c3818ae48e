"""The review of a recording."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.handlers import handles_as_json
from gapreel.review import review_json
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o


@handles_as_json(o.REC_REVIEW)
async def review(asked: a.RecReview, caller: s.Caller, recordings: s.OpenRecordings) -> bytes:
    _, timeline = await recordings.read(caller, asked.recording_id, until_now=True, look=True)
    return await asyncio.to_thread(review_json, timeline, turn=asked.turn, patch=asked.patch)
