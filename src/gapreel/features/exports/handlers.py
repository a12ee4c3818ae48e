"""Asking for an export, and following or cancelling it."""

from __future__ import annotations

from dataclasses import replace

from gapreel.features.core import Core, handles
from gapreel.features.exports.finished import recording_of
from gapreel.features.exports.jobs import no_such_export
from gapreel.features.exports.order import order_for
from gapreel.features.narration.speaker import speaker_for
from gapreel.recording.caller import Caller
from gapreel.recording.folder import Folder
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REC_EXPORT)
async def export(core: Core, caller: Caller, asked: a.RecExport) -> r.Export:
    folder = await core.open_recordings.folder(caller, asked.recording_id)
    timeline = await core.open_recordings.timeline(folder)
    order = order_for(timeline, asked)
    if asked.narrate:
        order = replace(order, speaker=await speaker_for(core, caller))
    return await core.exports.request(folder, timeline, order, caller, asked.wait_ms)


@handles(o.EXPORT_GET)
async def get(core: Core, caller: Caller, asked: a.ExportGet) -> r.Export:
    return await core.exports.get(_folder(core, asked.export_id), asked.export_id, asked.wait_ms)


@handles(o.EXPORT_CANCEL)
async def cancel(core: Core, caller: Caller, asked: a.ExportCancel) -> r.Export:
    folder = _folder(core, asked.export_id)
    return await core.exports.cancel(folder, asked.export_id, caller)


def _folder(core: Core, export_id: str) -> Folder:
    recording_id = recording_of(export_id)
    if not recording_id:
        raise no_such_export(export_id)
    return core.library.folder(recording_id)
