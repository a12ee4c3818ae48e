"""One act or check, on each recording that its session writes to."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import replace

from PIL import Image

from gapreel.browser.acts.logs import Exchange
from gapreel.browser.tab import OBSERVED
from gapreel.media.stills import save_still
from gapreel.recording.caller import Caller
from gapreel.recording.live import Recording
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.recording.scrubbed_act import scrubbed_act
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError

_MOST_REQUESTS = 40
_FURNITURE = ("image", "font", "stylesheet", "script", "media", "manifest")


class Step:
    """Text passes the hold's scrubber first, since a recording may not be filming this tab.

    A recording that cannot be written to names the hole itself, and the act goes ahead.
    """

    def __init__(
        self, open_recordings: OpenRecordings, caller: Caller, scrubber: Scrubber, act: e.BrowserAct
    ):
        self.act = act
        self.label = ""
        self.id: str | None = None
        """On the recording that the session asked for."""
        self.recordings: list[Recording] = [
            each
            for each in open_recordings.open.values()
            if each.fed_by == "hooks" and caller.session in each.sessions
        ]
        with suppress(GapreelError):
            self.recordings.append(open_recordings.writable(caller, None, steps=True))
        self._scrubber = scrubber
        self._origin = replace(OBSERVED, cwd=caller.cwd)
        self._open: list[tuple[Recording, str]] = []

    def withhold(self, name: str) -> None:
        if self.act.arguments.pop(name, None) is not None:
            self.act.withheld.append(name)

    def note_requests(self, requests: list[Exchange], *, every: bool = False) -> None:
        """A page's pictures and scripts would crowd out the rest, unless they failed."""
        telling = [each for each in requests if every or each.failed or each.type not in _FURNITURE]
        seen = (each.seen(self._scrubber) for each in telling[:_MOST_REQUESTS])
        self.act.requests = [e.Requested(**each.model_dump()) for each in seen]

    def begin(self, label: str) -> None:
        label, tool = self._scrubber.excerpt(label, 300), self.act.operation
        self.label, aim = label, self._aim()
        for recording in self.recordings:
            with suppress(GapreelError, OSError):
                if recording.is_open:
                    line = recording.begin_action(label, self._origin, tool=tool, act=aim)
                    self._open.append((recording, line.id))
                    self._identify(recording, line.id)

    def end(self, status: str, remarks: list[str], label: str | None = None) -> None:
        act = scrubbed_act(self.act, self._scrubber)
        label = label and self._scrubber.text(label)
        requests = (f"{r.method} {r.url} {r.status or r.failure or '…'}" for r in act.requests)
        output = self._scrubber.text("\n".join([*remarks, *requests]))
        for recording, action_id in self._open:
            with suppress(OSError):
                if recording.is_open and action_id in recording.open_actions:
                    recording.end_action(action_id, status, output=output, label=label, act=act)

    def mark(self, note: str, severity: str) -> None:
        act, note = scrubbed_act(self.act, self._scrubber), self._scrubber.excerpt(note, 300)
        for recording in self.recordings:
            with suppress(OSError):
                if recording.is_open:
                    self._identify(
                        recording, recording.mark(note, severity, self._origin, act=act).id
                    )

    async def keep_still(self, note: str, image: Image.Image) -> None:
        note, aim = self._scrubber.excerpt(note, 300), self._aim()
        for recording in self.recordings:
            with suppress(OSError):
                if recording.is_open:
                    line = recording.mark(note, "info", self._origin, with_still=True, act=aim)
                    if line.still:
                        path = recording.folder.path / line.still
                        await asyncio.to_thread(save_still, image, path)

    def _aim(self) -> e.BrowserAct:
        """For the gates. It has no arguments, since one may yet turn out to be secure."""
        return self.act.model_copy(update={"arguments": {}})

    def _identify(self, recording: Recording, step_id: str) -> None:
        if recording.fed_by != "hooks":
            self.id = step_id
