"""Asking for an export, and following or cancelling it."""

from __future__ import annotations

import asyncio
from dataclasses import replace

from gapreel.features import services as s
from gapreel.features.exports.finished import recording_of
from gapreel.features.exports.jobs import Exports, no_such_export
from gapreel.features.handlers import handles
from gapreel.features.narration import Voices
from gapreel.features.reels import of_turn, order_for
from gapreel.recording.folder import Folder
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REC_EXPORT)
async def export(
    asked: a.RecExport,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    exports: Exports,
    voices: Voices,
) -> r.Export:
    folder, timeline = await recordings.read(caller, asked.recording_id, look=True)
    order = order_for(timeline, asked)
    if asked.turn:
        order = await asyncio.to_thread(of_turn, order, timeline, asked.turn)
    if asked.narrate:
        order = replace(order, speaker=await voices.speaker_for(caller))
    return await exports.request(folder, timeline, order, caller, asked.wait_ms)


@handles(o.EXPORT_GET)
async def get(asked: a.ExportGet, library: s.Library, exports: Exports) -> r.Export:
    return await exports.get(_folder(library, asked.export_id), asked.export_id, asked.wait_ms)


@handles(o.EXPORT_CANCEL)
async def cancel(
    asked: a.ExportCancel, caller: s.Caller, library: s.Library, exports: Exports
) -> r.Export:
    folder = _folder(library, asked.export_id)
    return await exports.cancel(folder, asked.export_id, caller)


def _folder(library: s.Library, export_id: str) -> Folder:
    recording_id = recording_of(export_id)
    if not recording_id:
        raise no_such_export(export_id)
    return library.folder(recording_id)
