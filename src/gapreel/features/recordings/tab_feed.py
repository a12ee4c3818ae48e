"""A recorder's part in a recording, which lasts as long as its connection to `/feed`."""

from __future__ import annotations

import os
from dataclasses import replace

from gapreel.capture.tab import TabSource
from gapreel.features.core import Core
from gapreel.features.recordings.writing import outcome
from gapreel.media.picture import Size
from gapreel.recording.caller import Caller
from gapreel.recording.live import Origin
from gapreel.recording.tab_feed import TabFeed
from gapreel.recording.tab_messages import TabOpening
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.wire import DEFAULT_SESSION


async def begin_tab(core: Core, caller: Caller, opening: TabOpening) -> TabFeed:
    """Join the session's open recording, unless that is another recorder's; else start one."""
    origin = Origin(caller.claim)
    host = core.open_recordings.of_session(caller.session)
    if host and host.fed_by != "tab":
        core.open_recordings.writable(caller, host.id, steps=True)
        channel = host.film.channel("browser_tab", TabSource.masking) if host.film else None
        return TabFeed(host, channel, origin, joined=True)
    # Scripts run side by side, and none of them should take the command line's session.
    if caller.session == DEFAULT_SESSION or core.open_recordings.is_taken(caller.session):
        caller = replace(caller, session=f"tab-{os.urandom(6).hex()}")
    source = TabSource(Size(*opening.size), pictured=opening.pictured)
    asked = a.RecStart({"kind": "browser_tab"}, opening.profile, opening.label, opening.project)
    recording = await core.open_recordings.start(caller, asked, Scrubber(), lambda: source)
    recording.fed_by = "tab"
    return TabFeed(recording, recording.channel, origin, joined=False)


async def end_tab(core: Core, caller: Caller, feed: TabFeed) -> r.Stopped:
    feed.leave()
    if not feed.joined:
        await core.open_recordings.stop(feed.recording)
    return await outcome(core, caller, feed.recording, export=False)


async def abandon_tab(core: Core, feed: TabFeed) -> None:
    feed.leave()
    if not feed.joined:
        await core.open_recordings.stop(feed.recording, "the recorder went away without stopping")
