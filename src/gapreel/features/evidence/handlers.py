"""A recording's account and its evidence, for an agent to read."""

from __future__ import annotations

import asyncio

from gapreel.features.core import Core, handles
from gapreel.features.evidence.context import context_of
from gapreel.features.evidence.evidence import evidence_of
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REC_CONTEXT)
async def context(core: Core, caller: Caller, asked: a.OneRecording) -> r.Context:
    folder = await core.open_recordings.folder(caller, asked.recording_id)
    timeline = await core.open_recordings.timeline(folder, until_now=True)
    return await asyncio.to_thread(context_of, folder, timeline)


@handles(o.REC_EVIDENCE)
async def evidence(core: Core, caller: Caller, asked: a.OneRecording) -> r.Evidence:
    folder = await core.open_recordings.folder(caller, asked.recording_id)
    timeline = await core.open_recordings.timeline(folder, until_now=True)
    return await asyncio.to_thread(evidence_of, folder, timeline)
