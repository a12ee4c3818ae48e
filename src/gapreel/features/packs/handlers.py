"""`rec_pack`. A pack is opened by `rec_import`."""

from __future__ import annotations

import asyncio
from contextlib import nullcontext

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.timeline.model import read_timeline
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REC_PACK)
async def rec_pack(
    asked: a.RecPack, caller: s.Caller, library: s.Library, recordings: s.OpenRecordings
) -> r.Packed:
    # Reading an open recording also takes out the secrets that it has learnt since it wrote them.
    folder, _ = await recordings.read(caller, asked.recording_id, look=True)
    recording = recordings.open.get(folder.id)

    def packed() -> r.Packed:
        from gapreel.features.packs.packing import pack

        # Under these, no removal of a secret is half done.
        with library.holding(folder), recording.late_secrets.lock if recording else nullcontext():
            return pack(folder, read_timeline(folder.journal), unmasked=asked.unmasked)

    return await asyncio.to_thread(packed)
