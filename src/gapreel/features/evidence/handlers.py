"""A recording's account and its evidence, for an agent to read."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.evidence.context import context_of
from gapreel.features.evidence.evidence import evidence_of
from gapreel.features.handlers import handles
from gapreel.timeline.apart import apart_if_long
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REC_CONTEXT)
async def context(
    asked: a.OneRecording, caller: s.Caller, recordings: s.OpenRecordings
) -> r.Context:
    folder, timeline = await recordings.read(caller, asked.recording_id, until_now=True, look=True)
    return await asyncio.to_thread(apart_if_long, context_of, folder, timeline)


@handles(o.REC_EVIDENCE)
async def evidence(
    asked: a.OneRecording, caller: s.Caller, recordings: s.OpenRecordings
) -> r.Evidence:
    folder, timeline = await recordings.read(caller, asked.recording_id, until_now=True, look=True)
    return await asyncio.to_thread(apart_if_long, evidence_of, folder, timeline)
