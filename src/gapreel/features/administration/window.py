"""What only the window needs: its link, a reel to play, and being opened for a question."""

from __future__ import annotations

import asyncio
import os
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import urlencode

from gapreel.consent.sign_ins import CODE_S
from gapreel.features.core import Core, handles
from gapreel.features.exports.jobs import require_ready
from gapreel.features.exports.order import order_for
from gapreel.recording.caller import Caller
from gapreel.timeline.cut import plan_cut
from gapreel.window.opening import has_desktop, open_in_browser
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.settings import OPEN_WINDOW
from gapreel_sdk.wire import HOST

_OPENING_S = 60


def sign_in_url(core: Core, recording_id: str | None = None) -> str:
    """The code is in the fragment, which is in no request and no log."""
    place = f"/recordings/{recording_id}" if recording_id else "/"
    return f"http://{HOST}:{core.port}/#{place}?{urlencode({'code': core.sign_ins.code()})}"


class Summons:
    """Opens a window when a question finds nobody listening."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._opened_at = -float("inf")
        self._opener: subprocess.Popen[bytes] | None = None
        self._heard = 0

    def __call__(self) -> bool:
        core, now = self._core, time.monotonic()
        if not OPEN_WINDOW.read(core.home):
            return False
        # One is on its way, or could not be opened. One that came and went does not count.
        if (
            self._opener
            and now - self._opened_at < _OPENING_S
            and core.approvals.heard == self._heard
        ):
            return not self._opener.returncode
        # Never the caller's display: an agent could name one on which it does the clicking.
        desktop = core.desktop
        environment = dict(os.environ)
        if desktop.display:
            environment["DISPLAY"] = desktop.display
            # Only an unset one, not an empty one, means ~/.Xauthority.
            environment.pop("XAUTHORITY", None)
            if desktop.xauthority:
                environment["XAUTHORITY"] = desktop.xauthority
        elif desktop.wayland:
            environment.setdefault("WAYLAND_DISPLAY", "wayland-0")
        if not has_desktop(environment):
            return False
        opener = self._opener = open_in_browser(sign_in_url(core), environment)
        self._opened_at, self._heard = now, core.approvals.heard
        loop = asyncio.get_running_loop()

        def wait() -> None:
            if opener.wait() and not loop.is_closed():
                loop.call_soon_threadsafe(core.approvals.withdraw_unheard)

        threading.Thread(target=wait, daemon=True).start()
        return True


@handles(o.WINDOW_LINK)
async def link(core: Core, caller: Caller, asked: a.OneRecording) -> r.WindowLink:
    recording_id = asked.recording_id and core.library.folder(asked.recording_id).id
    return r.WindowLink(url=sign_in_url(core, recording_id), expires_in_s=CODE_S)


@handles(o.WINDOW_SIGN_OUT)
async def sign_out(core: Core, caller: Caller, _: a.Nothing) -> r.Result:
    await core.sign_ins.sign_out()
    core.audit.note("windows_signed_out")
    core.announcer.tell_owner("windows.signed_out")
    return r.Result()


@handles(o.REC_PLAYBACK)
async def playback(core: Core, caller: Caller, asked: a.RecPlayback) -> r.Playback:
    folder = core.library.folder(asked.recording_id)
    timeline = await core.open_recordings.timeline(folder)
    order = order_for(timeline, a.RecExport(profile=asked.profile))
    export = await core.exports.request(folder, timeline, order, caller, wait_ms=600_000)
    artifact = require_ready(export)
    plan = await asyncio.to_thread(plan_cut, timeline, asked.profile)
    path = Path(artifact.path).relative_to(folder.path).as_posix()
    return r.Playback(
        url=core.passes.issue(folder.id, path),
        artifact=artifact,
        clips=[r.ReelClip(**clip._asdict()) for clip in plan.clips],
        placements=export.placements,
    )
