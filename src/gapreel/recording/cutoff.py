"""Stopping recordings that nobody stopped: at a length, and before the disk is full."""

from __future__ import annotations

import asyncio
import logging
import shutil
from contextlib import suppress

from gapreel.recording.live import Recording
from gapreel.recording.open_recordings import OpenRecordings
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import MAX_HOURS, MIN_FREE_GB, least_free_bytes

log = logging.getLogger(__name__)

_LOOK_S = 5
_HOUR_MS = 3_600_000


def size_in_words(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:,.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.1f} MB"


class Cutoff:
    """Looks every few seconds while a recording is open, and not at all otherwise."""

    def __init__(self, home: Home, open_recordings: OpenRecordings) -> None:
        self._home = home
        self._open_recordings = open_recordings
        self._hours = MAX_HOURS.default
        self._free_gb = MIN_FREE_GB.default
        self._watching: asyncio.Task[None] | None = None
        open_recordings.vetoes.append(self._require_room)
        open_recordings.watchers.append(self._watch)

    def notices(self) -> list[str]:
        self._read_settings()
        shortage = self._shortage()
        return [f"Nothing can be filmed: {shortage}."] if shortage else []

    async def look(self) -> None:
        self._read_settings()
        shortage = self._shortage()
        reasons = [
            (each, self._reason(each, shortage)) for each in self._open_recordings.open.values()
        ]
        await asyncio.gather(
            *(self._open_recordings.stop(each, why) for each, why in reasons if why)
        )

    def _reason(self, recording: Recording, shortage: str | None) -> str | None:
        # A timeline alone takes next to no room, and is what is most worth having.
        if shortage and recording.film:
            return shortage
        # What hooks keep is not forgotten: it ends when its agent does, or falls silent.
        if recording.fed_by != "hooks" and 0 < self._hours * _HOUR_MS <= recording.clock.now_ms():
            return f"it reached the limit of {self._hours:g} h ({MAX_HOURS.name})"
        return None

    def _require_room(self, asked: RecStart) -> None:
        self._read_settings()
        if asked.target["kind"] != "none" and (shortage := self._shortage()):
            raise GapreelError(
                "disk_full",
                f"Nothing can be filmed: {shortage}.",
                "Free some space, for instance with `gapreel rec delete`, lower that setting, or "
                "record the target none.",
            )

    def _shortage(self) -> str | None:
        try:
            disk = shutil.disk_usage(self._home.recordings)
        except OSError:
            return None
        least = least_free_bytes(self._free_gb, disk.total)
        if disk.free >= least:
            return None
        return f"the disk has less than {size_in_words(least)} free ({MIN_FREE_GB.name})"

    def _read_settings(self) -> None:
        """A slip in the file leaves the limits as they were, so it ends nobody's recording."""
        with suppress(GapreelError, OSError):
            self._hours = MAX_HOURS.read(self._home)
        with suppress(GapreelError, OSError):
            self._free_gb = MIN_FREE_GB.read(self._home)

    def _watch(self, _: Recording) -> None:
        if not self._watching or self._watching.done():
            self._watching = asyncio.create_task(self._keep_looking())

    async def _keep_looking(self) -> None:
        while self._open_recordings.open:
            await asyncio.sleep(_LOOK_S)
            try:
                await self.look()
            except Exception:
                log.exception("Open recordings could not be held to their limits")
