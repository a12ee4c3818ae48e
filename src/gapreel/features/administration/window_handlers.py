"""What only the window needs: its link, signing it out, and a reel to play."""

from __future__ import annotations

import asyncio
from pathlib import Path

from gapreel.consent.sign_ins import CODE_S
from gapreel.features import services as s
from gapreel.features.administration.window import sign_in_url
from gapreel.features.exports import Exports, require_ready
from gapreel.features.handlers import handles
from gapreel.timeline.cut import plan_cut
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.WINDOW_LINK)
async def link(
    asked: a.OneRecording, daemon: s.DaemonState, library: s.Library, sign_ins: s.SignIns
) -> r.WindowLink:
    recording_id = asked.recording_id and library.folder(asked.recording_id).id
    return r.WindowLink(url=sign_in_url(daemon, sign_ins, recording_id), expires_in_s=CODE_S)


@handles(o.WINDOW_SIGN_OUT)
async def sign_out(
    _: a.Nothing, announcer: s.Announcer, audit: s.Audit, sign_ins: s.SignIns
) -> r.Result:
    await sign_ins.sign_out()
    audit.note("windows_signed_out")
    announcer.tell_owner("windows.signed_out")
    return r.Result()


@handles(o.REC_PLAYBACK)
async def playback(
    asked: a.RecPlayback,
    caller: s.Caller,
    library: s.Library,
    recordings: s.OpenRecordings,
    exports: Exports,
    passes: s.Passes,
) -> r.Playback:
    folder = library.folder(asked.recording_id)
    timeline = await recordings.timeline(folder)
    export = await exports.plain_reel(folder, timeline, caller, 600_000, asked.profile)
    artifact = require_ready(export)
    plan = await asyncio.to_thread(plan_cut, timeline, asked.profile)
    path = Path(artifact.path).relative_to(folder.path).as_posix()
    return r.Playback(
        url=passes.issue(folder.id, path),
        artifact=artifact,
        clips=[r.ReelClip(**clip._asdict()) for clip in plan.clips],
        placements=export.placements,
    )
