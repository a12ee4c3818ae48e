"""The daemon itself: its state, what it can film, its announcements, settings, window and end."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gapreel.capture.desktop import check_screen, list_targets
from gapreel.consent.sign_ins import CODE_S
from gapreel.features import services as s
from gapreel.features.administration.owner import Owner
from gapreel.features.administration.window import sign_in_url
from gapreel.features.exports import Exports, require_ready
from gapreel.features.handlers import handles
from gapreel.features.reels import Playback, order_for, plan_for, played, scenes_of
from gapreel.storage import in_turn
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SETTINGS, Setting, find_setting
from gapreel_sdk.version import __version__


async def _screen_permission(caller: s.Caller, home: s.Home) -> r.Permissions:
    try:
        first = await asyncio.to_thread(check_screen, caller.desktop, home)
    except GapreelError as error:
        return r.Permissions(screen="unavailable", reason=f"{error.message} {error.next}")
    return r.Permissions(screen="ask" if first else "granted", reason=first)


@handles(o.GAPREEL_STATUS)
async def status(
    _: a.Nothing,
    caller: s.Caller,
    home: s.Home,
    daemon: s.DaemonState,
    recordings: s.OpenRecordings,
    cutoff: s.Cutoff,
    retention: s.Retention,
    ledger: s.Ledger,
    consent: s.Gate,
    browsers: s.Browsers,
) -> r.DaemonStatus:
    permissions = await _screen_permission(caller, home)
    sees_all = consent.holds(caller, "rec:read")
    recording_ids = [
        each.id
        for each in recordings.open.values()
        if sees_all or each.header.creator == caller.name
    ]
    if not caller.is_owner:
        permissions.scopes = sorted(ledger.scopes(caller.name))
    own = [*retention.notices(), *recordings.plugins.notices()] if caller.is_owner else []
    if consent.is_stopped(caller):
        own.append("The user has stopped all control. Nothing else works until they resume you.")
    stopped: list[str] = []
    # Grants that cannot be read allow nothing, and must not keep the owner from the status.
    with suppress(GapreelError, OSError):
        stopped = [name for name in ledger.stopped() if caller.is_owner or name == caller.name]
    return r.DaemonStatus(
        version=__version__,
        port=daemon.port,
        pid=os.getpid(),
        home=str(home.path),
        capture=r.CaptureState(
            state="recording" if recording_ids else "idle", recording_ids=recording_ids
        ),
        permissions=permissions,
        browser=r.Browsers(browsers=browsers.described()),
        notices=[*daemon.notices, *cutoff.notices(), *own],
        stopped=stopped,
    )


@handles(o.CAPTURE_TARGETS)
async def targets(_: a.Nothing, caller: s.Caller, acts: s.Acts) -> r.CaptureTargets:
    found = r.CaptureTargets(screens=[], windows=[], apps=[], tabs=[], notices=[])
    lists = {"screen": found.screens, "window": found.windows, "app": found.apps}
    scrubber = Scrubber()
    try:
        for target in await asyncio.to_thread(list_targets, caller.desktop):
            fields = {**asdict(target), "title": scrubber.text(target.title)}
            lists[target.kind].append(r.CaptureTarget(**fields))
    except GapreelError as error:
        found.notices.append(f"{error.message} {error.next}")
    for tab in acts.tabs.of_session(caller):
        width, height = await acts.observers.size_of(tab)
        title = acts.state(tab).title
        found.tabs.append(
            r.CaptureTarget(
                kind="browser_tab", ref=tab.ref, title=title, width=width, height=height
            )
        )
    return found


@handles(o.EVENTS_POLL)
async def poll(asked: a.EventsPoll, caller: s.Caller, announcer: s.Announcer) -> r.Announcements:
    session = None if asked.all_sessions else caller.session
    wait_s = asked.wait_ms / 1000
    return await announcer.since(asked.after, session, wait_s, for_owner=caller.is_owner)


@handles(o.DAEMON_STOP)
async def stop(_: a.Nothing, daemon: s.DaemonState) -> r.DaemonStopping:
    daemon.stopping.set()
    return r.DaemonStopping(pid=os.getpid())


@handles(o.SETTING_LIST)
async def listing(_: a.Nothing, home: s.Home) -> r.SettingValues:
    return r.SettingValues(items=[_value(home, setting) for setting in SETTINGS.values()])


@handles(o.SETTING_SET)
async def store(asked: a.SettingSet, home: s.Home, owner: Owner) -> r.SettingValue:
    setting = find_setting(asked.name)
    await in_turn(setting.write, home, asked.value)
    owner.follow_settings()
    return _value(home, setting)


def _value(home: s.Home, setting: Setting[Any]) -> r.SettingValue:
    return r.SettingValue(
        name=setting.name,
        value=setting.read(home),
        about=setting.about,
        overridden_by=setting.variable if os.environ.get(setting.variable) else None,
    )


@handles(o.WINDOW_LINK)
async def link(
    asked: a.OneRecording, daemon: s.DaemonState, library: s.Library, sign_ins: s.SignIns
) -> r.WindowLink:
    recording_id = asked.recording_id and library.folder(asked.recording_id).id
    return r.WindowLink(url=sign_in_url(daemon, sign_ins, recording_id), expires_in_s=CODE_S)


@handles(o.WINDOW_SIGN_OUT)
async def sign_out(
    _: a.Nothing, announcer: s.Announcer, audit: s.Audit, sign_ins: s.SignIns, passes: s.Passes
) -> r.Result:
    passes.revoke_all()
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
    order = order_for(timeline, a.RecExport(profile=asked.profile))
    export = await exports.request(folder, timeline, order, caller, 600_000)
    artifact = require_ready(export)
    plan = await asyncio.to_thread(plan_for, timeline, order)
    path = Path(artifact.path).relative_to(folder.path).as_posix()
    return Playback(
        url=passes.issue(folder.id, path),
        artifact=artifact,
        clips=await asyncio.to_thread(played, plan),
        placements=export.placements,
        scenes=scenes_of(plan),
    )
