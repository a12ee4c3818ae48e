"""A recorder's part in a recording, which lasts as long as its connection to `/feed`."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from gapreel.capture.tab import TabSource
from gapreel.features.recordings.outcomes import Outcomes
from gapreel.media.picture import Size
from gapreel.recording.caller import Caller
from gapreel.recording.live import Origin
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.recording.tab_feed import TabFeed
from gapreel.recording.tab_messages import TabOpening
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.wire import DEFAULT_SESSION


@dataclass
class TabFeeds:
    recordings: OpenRecordings
    outcomes: Outcomes

    async def begin(self, caller: Caller, opening: TabOpening) -> TabFeed:
        """Join the session's open recording, unless that is another recorder's; else start one."""
        origin = Origin(caller.claim, cwd=caller.cwd)
        host = self.recordings.of_session(caller.session)
        if host and host.fed_by != "tab":
            self.recordings.writable(caller, host.id, steps=True)
            channel = host.film.channel("browser_tab", TabSource.masking) if host.film else None
            return TabFeed(host, channel, origin, joined=True)
        # Scripts run side by side, and none of them should take the command line's session.
        if caller.session == DEFAULT_SESSION or self.recordings.is_taken(caller.session):
            caller = replace(caller, session=f"tab-{os.urandom(6).hex()}")
        source = TabSource(Size(*opening.size), pictured=opening.pictured)
        asked = a.RecStart({"kind": "browser_tab"}, opening.profile, opening.label, opening.project)
        recording = await self.recordings.start(caller, asked, Scrubber(), lambda: source)
        recording.fed_by = "tab"
        return TabFeed(recording, recording.channel, origin, joined=False)

    async def end(self, caller: Caller, feed: TabFeed) -> r.Stopped:
        feed.leave()
        if not feed.joined:
            await self.recordings.stop(feed.recording)
        return await self.outcomes.of(caller, feed.recording, export=False)

    async def abandon(self, feed: TabFeed) -> None:
        feed.leave()
        if not feed.joined:
            await self.recordings.stop(feed.recording, "the recorder went away without stopping")
