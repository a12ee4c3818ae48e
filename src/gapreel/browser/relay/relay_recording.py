"""The recording that a connection is on: its holder's, or one made for as long as it lasts."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from dataclasses import replace

from gapreel.browser.observing import TabObservers
from gapreel.browser.tab import Hold, Tab
from gapreel.recording.live import Recording
from gapreel.recording.open_recordings import OpenRecordings
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.errors import GapreelError


class RelayRecording:
    def __init__(
        self, open_recordings: OpenRecordings, observers: TabObservers, tab: Tab, hold: Hold
    ) -> None:
        self.recording: Recording | None = None
        self._open_recordings = open_recordings
        self._observers = observers
        self._tab = tab
        self._hold = hold
        self._starting: asyncio.Task[Recording] | None = None

    async def ensure(self) -> None:
        """Before each command, since whoever holds the tab can stop its recording."""
        if self.recording and self.recording.is_open:
            return
        self.recording = self._observers.filming(self._hold)
        if not self.recording:
            self._starting = asyncio.create_task(self._start())
            # If the wait is given up, `close` still has to find the recording.
            self.recording = await asyncio.shield(self._starting)
        self._observers.driven(self._observers.of(self._tab))

    async def close(self, interrupted: str | None) -> None:
        """One that was joined goes on."""
        if self._starting:
            with suppress(GapreelError, OSError):
                own = await self._starting
                if not interrupted:
                    await self._observers.last_picture(own)
                await self._open_recordings.stop(own, interrupted)

    async def _start(self) -> Recording:
        holder = caller = self._hold.caller
        source = await self._observers.source(self._tab)
        if self._open_recordings.is_taken(holder.session):
            caller = replace(holder, session=f"relay-{os.urandom(6).hex()}")
        asked = RecStart({"kind": "browser_tab"}, label=f"DevTools client on {self._tab.ref}")
        scrubber = self._observers.scrubber_of(holder)
        recording = await self._open_recordings.start(caller, asked, scrubber, lambda: source)
        recording.join(holder.session)
        return recording
