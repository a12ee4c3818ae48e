"""The daemon itself: its state, what it can film, its announcements and its end."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from dataclasses import asdict

from gapreel.capture.desktop import check_screen, list_targets
from gapreel.features.browsing.tabs import state_of
from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.version import __version__


async def _screen_trouble(caller: Caller) -> str | None:
    """Why the caller's screen cannot be filmed, if it cannot."""
    try:
        await asyncio.to_thread(check_screen, caller.desktop)
    except GapreelError as error:
        return f"{error.message} {error.next}"
    return None


@handles(o.GAPREEL_STATUS)
async def status(core: Core, caller: Caller, _: a.Nothing) -> r.DaemonStatus:
    trouble = await _screen_trouble(caller)
    sees_all = core.consent.holds(caller, "rec:read")
    recording_ids = [
        each.id
        for each in core.open_recordings.open.values()
        if sees_all or each.header.creator == caller.name
    ]
    permissions = r.Permissions(screen="unavailable" if trouble else "granted", reason=trouble)
    if not caller.is_owner:
        permissions.scopes = sorted(core.ledger.scopes(caller.name))
    own = core.retention.notices() if caller.is_owner else []
    if core.consent.is_stopped(caller):
        own.append("The user has stopped all control. Nothing else works until they resume you.")
    stopped: list[str] = []
    # Grants that cannot be read allow nothing, and must not keep the owner from the status.
    with suppress(GapreelError, OSError):
        stopped = [name for name in core.ledger.stopped() if caller.is_owner or name == caller.name]
    return r.DaemonStatus(
        version=__version__,
        port=core.port,
        pid=os.getpid(),
        home=str(core.home.path),
        capture=r.CaptureState(
            state="recording" if recording_ids else "idle", recording_ids=recording_ids
        ),
        permissions=permissions,
        browser=r.Browsers(browsers=core.browsers.described()),
        notices=[*core.notices, *core.cutoff.notices(), *own],
        stopped=stopped,
    )


@handles(o.CAPTURE_TARGETS)
async def targets(core: Core, caller: Caller, _: a.Nothing) -> r.CaptureTargets:
    found = r.CaptureTargets(screens=[], windows=[], apps=[], tabs=[], notices=[])
    lists = {"screen": found.screens, "window": found.windows, "app": found.apps}
    scrubber = Scrubber()
    try:
        for target in await asyncio.to_thread(list_targets, caller.desktop):
            fields = {**asdict(target), "title": scrubber.text(target.title)}
            lists[target.kind].append(r.CaptureTarget(**fields))
    except GapreelError as error:
        found.notices.append(f"{error.message} {error.next}")
    for tab in core.tabs.of_session(caller):
        width, height = await core.observers.size_of(tab)
        title = (
            state_of(tab).title
            if tab.hold and core.tabs.site_policy.allows(tab.hold, tab.url)
            else ""
        )
        found.tabs.append(
            r.CaptureTarget(
                kind="browser_tab", ref=tab.ref, title=title, width=width, height=height
            )
        )
    return found


@handles(o.EVENTS_POLL)
async def poll(core: Core, caller: Caller, asked: a.EventsPoll) -> r.Announcements:
    session = None if asked.all_sessions else caller.session
    wait_s = asked.wait_ms / 1000
    return await core.announcer.since(asked.after, session, wait_s, for_owner=caller.is_owner)


@handles(o.DAEMON_STOP)
async def stop(core: Core, caller: Caller, _: a.Nothing) -> r.DaemonStopping:
    core.stopping.set()
    return r.DaemonStopping(pid=os.getpid())
