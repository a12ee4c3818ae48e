"""What only the window needs: its link, signing it out, and a reel to play."""

from __future__ import annotations

import asyncio
from pathlib import Path

from gapreel.consent.audit import Audit
from gapreel.consent.passes import Passes
from gapreel.consent.sign_ins import CODE_S, SignIns
from gapreel.features.administration.window import sign_in_url
from gapreel.features.daemon_state import DaemonState
from gapreel.features.exports import Exports, require_ready
from gapreel.features.handlers import handles
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.timeline.cut import plan_cut
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.WINDOW_LINK)
async def link(
    asked: a.OneRecording, daemon: DaemonState, library: Library, sign_ins: SignIns
) -> r.WindowLink:
    recording_id = asked.recording_id and library.folder(asked.recording_id).id
    return r.WindowLink(url=sign_in_url(daemon, sign_ins, recording_id), expires_in_s=CODE_S)


@handles(o.WINDOW_SIGN_OUT)
async def sign_out(_: a.Nothing, announcer: Announcer, audit: Audit, sign_ins: SignIns) -> r.Result:
    await sign_ins.sign_out()
    audit.note("windows_signed_out")
    announcer.tell_owner("windows.signed_out")
    return r.Result()


@handles(o.REC_PLAYBACK)
async def playback(
    asked: a.RecPlayback,
    caller: Caller,
    library: Library,
    recordings: OpenRecordings,
    exports: Exports,
    passes: Passes,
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
