"""Deleting old recordings, if the owner has set an age or a size."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gapreel.recording.announcements import Announcer
from gapreel.recording.cutoff import size_in_words
from gapreel.recording.folder import RECORDING_ID, Folder, bytes_in
from gapreel.recording.library import Library
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.review_wording import count_of
from gapreel_sdk.settings import MAX_DAYS, MAX_GB

log = logging.getLogger(__name__)

GRACE_S = 60
"""How long a recording stays after it was written or exported, for its caller to fetch the reel."""
_GROWING_S = 600
_DAY_S = 86_400
_GROWTH = ("recording.started", "recording.stopped", "export.ready")


class _Policy(NamedTuple):
    """0 is no limit."""

    age_s: float = 0
    size_bytes: float = 0


class _Stored(NamedTuple):
    written_at: float
    size_bytes: int
    folder: Folder


class Retention:
    """Sleeps until the next recording is due to go, or something has changed."""

    def __init__(
        self,
        home: Home,
        library: Library,
        announcer: Announcer,
        in_use: Callable[[Folder], bool],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._home = home
        self._library = library
        self._announcer = announcer
        self._in_use = in_use
        self._clock = clock
        self._policy = _Policy()
        self._news = asyncio.Event()
        self.due_at = math.inf
        """When the next sweep is, by the wall clock."""
        self._deleted = 0
        self._unread: str | None = None
        self._shortfalls: list[str] = []
        announcer.listeners.append(self._hear)

    def notices(self) -> list[str]:
        count = count_of(self._deleted, "recording")
        deleted = f"Retention has deleted {count} since the daemon started; see {self._home.log}."
        troubles = [self._unread] if self._unread else self._shortfalls
        return [deleted, *troubles] if self._deleted else troubles

    def follow(self) -> None:
        """Take up changed settings. Timers stand still while the machine sleeps, so look too."""
        try:
            policy = _Policy(MAX_DAYS.read(self._home) * _DAY_S, MAX_GB.read(self._home) * 1e9)
            self._unread = None
        except (GapreelError, OSError) as error:
            policy = _Policy()
            self._unread = (
                f"Retention deletes nothing. {GapreelError.from_exception(error).message}"
            )
        if policy != self._policy:
            self._policy, self.due_at = policy, self._clock()
        if self.due_at <= self._clock():
            self._news.set()

    async def keep(self) -> None:
        """Runs until cancelled."""
        while True:
            self.follow()
            self._news.clear()
            wait_s = self.due_at - self._clock()
            if wait_s > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait_s if math.isfinite(wait_s) else None):
                        await self._news.wait()
                continue
            try:
                await self.sweep()
            except Exception:
                log.exception("Retention failed")

    async def sweep(self) -> None:
        """Oldest first. A change of settings meanwhile ends it, and makes the next one due."""
        self.follow()
        policy, self.due_at, self._shortfalls = self._policy, math.inf, []
        if not any(policy):
            return
        stored = await asyncio.to_thread(self._survey, sized=policy.size_bytes > 0)
        total = sum(each.size_bytes for each in stored)
        ended = [each for each in stored if not self._library.is_live(each.folder)]
        if policy.size_bytes and len(ended) < len(stored):
            self._sweep_by(self._clock() + _GROWING_S)
        for each in ended:
            if self._policy != policy:
                return
            now = self._clock()
            expires_at = each.written_at + policy.age_s if policy.age_s else math.inf
            crowds = 0 < policy.size_bytes < total and each is not ended[-1]
            if expires_at > now and not crowds:
                # Those that are due close together go in one sweep.
                self._sweep_by(max(expires_at, now + GRACE_S))
                continue
            # Even if it cannot go yet, no newer one is to go in its place.
            total -= each.size_bytes
            if abs(now - each.written_at) < GRACE_S or self._in_use(each.folder):
                self._sweep_by(now + GRACE_S)
            else:
                await self._delete(each.folder, MAX_GB.name if crowds else MAX_DAYS.name)
        if 0 < policy.size_bytes < total:
            self._shortfalls.append(
                f"Recordings take more than {size_in_words(policy.size_bytes)} ({MAX_GB.name}), "
                "because open ones and the newest are never deleted for size."
            )

    async def _delete(self, folder: Folder, setting: str) -> None:
        try:
            await asyncio.to_thread(self._library.delete, folder)
        except (GapreelError, OSError) as error:
            cause = GapreelError.from_exception(error).message
            log.error("Retention failed on %s: %s", folder.id, cause)
            if folder.path.exists():
                self._shortfalls = [f"Retention could not delete {folder.id}. {cause}"]
                return
        self._deleted += 1
        log.info("%s was deleted (%s)", folder.id, setting)
        self._announcer.announce("recording.deleted", folder.id, [])

    def _survey(self, *, sized: bool) -> list[_Stored]:
        """Oldest first. One that is linked in from elsewhere is not Gapreel's to delete."""
        stored = []
        for path in self._home.recordings.glob("rec_*"):
            if RECORDING_ID.fullmatch(path.name) and path.is_dir() and not path.is_symlink():
                folder = Folder(path)
                with suppress(OSError):
                    dated = folder.journal if folder.journal.exists() else path
                    # An archive may have lost its files' times; the id holds that of the start.
                    written_at = max(dated.stat().st_mtime, folder.created_s)
                    stored.append(_Stored(written_at, bytes_in(path) if sized else 0, folder))
        return sorted(stored, key=lambda each: (each.written_at, each.folder.id))

    def _hear(self, type: str) -> None:
        if type in _GROWTH and any(self._policy):
            self._sweep_by(self._clock() + GRACE_S)

    def _sweep_by(self, moment: float) -> None:
        if moment < self.due_at:
            self.due_at = moment
            self._news.set()
