"""The open recordings, and which session each belongs to."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from PIL.Image import Image

from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.endings import Endings
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.recording.library import Library
from gapreel.recording.live import Recording
from gapreel.recording.plugins import Plugins
from gapreel.recording.pulse import Pulse
from gapreel.recording.resuming import film_on, find_source, reopen
from gapreel.recording.starting import begin
from gapreel.recording.traceparent import Traceparent
from gapreel.recording.upkeep import keep_up, remove_late_secrets
from gapreel.recording.work_tree import WorkTree
from gapreel.timeline.model import Moment, Timeline
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.errors import GapreelError

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_OPEN_RECORDINGS = 64
_NOT_RESUMED = "the daemon died, and the recording could not go on"


class OpenRecordings:
    def __init__(self, library: Library, announcer: Announcer) -> None:
        self.open: dict[str, Recording] = {}
        self._library = library
        self._announcer = announcer
        self.plugins = Plugins(library.home)
        self.catch_ups: list[Callable[[], None]] = []
        """Each journals what it still owes, before a recording is read or stopped."""
        self.watchers: list[Callable[[Recording], None]] = []
        """Each hears of a recording that has started, gained a session, or is about to stop."""
        self.vetoes: list[Callable[[RecStart], None]] = []
        """Each raises if a recording is not to start."""
        self._starting: set[str] = set()
        self.endings = Endings(MOST_OPEN_RECORDINGS)
        self._stopping: dict[str, asyncio.Future[None]] = {}
        self._scrubbers: deque[Scrubber] = deque(maxlen=2 * MOST_OPEN_RECORDINGS)

    def scrubbers(self) -> list[Scrubber]:
        """Those of open and recent recordings, for text that belongs to none. Any thread."""
        return list(
            {*self._scrubbers.copy(), *(each.scrubber for each in self.open.copy().values())}
        )

    def scrubber(self) -> Scrubber:
        """One that knows what they all know."""
        return Scrubber.of_all(self.scrubbers())

    def of_session(self, session: str) -> Recording | None:
        asked_for = (each for each in self.open.values() if each.fed_by != "hooks")
        return next((each for each in asked_for if session in each.sessions), None)

    def is_taken(self, session: str) -> bool:
        return session in self._starting or self.of_session(session) is not None

    def writable(
        self, caller: Caller, recording_id: str | None, *, steps: bool = False
    ) -> Recording:
        """`run` records on its command's behalf, so whoever runs inside it may add `steps`."""
        recording = self.find_open(caller, recording_id)
        if steps and not recording.folder.journal.exists():
            raise GapreelError(
                "not_found",
                f"The files of {recording.id} were removed from {recording.folder.path.parent}.",
                "End it with rec_stop (`gapreel rec stop`), and start another.",
            )
        inside = steps and recording.fed_by == "run" and caller.session in recording.sessions
        if caller.is_owner or caller.name == recording.header.creator or inside:
            return recording
        raise GapreelError(
            "forbidden",
            f"{recording.id} was started by {recording.header.creator}, not by {caller.name}.",
            "Leave it to them. Within `gapreel run`, add marks; the run ends the recording.",
        )

    def find_open(self, caller: Caller, recording_id: str | None) -> Recording:
        recording = self.open.get(recording_id) if recording_id else self.of_session(caller.session)
        if recording:
            return recording
        if recording_id:
            self._library.folder(recording_id)
        fact = (
            f"{recording_id} has ended."
            if recording_id
            else f"The session {caller.session!r} has no open recording."
        )
        raise GapreelError(
            "not_recording",
            fact + self.endings.why(caller.session, recording_id),
            "Start one with rec_start (`gapreel rec start`).",
        )

    async def folder(self, caller: Caller, recording_id: str | None) -> Folder:
        """The named recording, else the session's open one, else its latest."""
        if recording_id:
            return self._library.folder(recording_id)
        if recording := self.of_session(caller.session):
            return recording.folder
        return await asyncio.to_thread(self._library.latest, caller.session)

    async def read(
        self,
        caller: Caller,
        recording_id: str | None,
        *,
        until_now: bool = False,
        look: bool = False,
    ) -> tuple[Folder, Timeline]:
        """With `look`, an open recording first journals what has changed in its work tree."""
        folder = await self.folder(caller, recording_id)
        if look and (recording := self.open.get(folder.id)) and recording.work_tree:
            await asyncio.wrap_future(recording.work_tree.look())
        return folder, await self.timeline(folder, until_now=until_now)

    async def timeline(self, folder: Folder, *, until_now: bool = False) -> Timeline:
        """An open recording's ends at its last line or, with `until_now`, at this moment."""
        self._catch_up()
        await self.settled(folder.id)
        recording = self.open.get(folder.id)
        if recording:
            await asyncio.gather(*map(asyncio.wrap_future, recording.catch_up()))
        if recording and recording.late_secrets.are_pending:
            await asyncio.to_thread(remove_late_secrets, recording, self._library)
        timeline = await asyncio.to_thread(self._library.timeline, folder)
        if recording and (hole := recording.unjournalled()):
            timeline = replace(timeline, holes=[*timeline.holes, hole])
        if recording and recording.is_open and until_now:
            return timeline.until(recording.clock.now_ms())
        return timeline

    async def picture(self, recording: Recording) -> Image:
        """What is on air now. A terminal's picture is drawn for the asking."""
        if recording.film and (image := await asyncio.wrap_future(recording.film.picture())):
            return image
        timeline = await self.timeline(recording.folder, until_now=True)

        def draw() -> Image:
            with Footage(recording.folder, timeline) as footage:
                return footage.image_at(Moment(timeline.duration_ms))

        return await asyncio.to_thread(draw)

    async def start(
        self,
        caller: Caller,
        asked: RecStart,
        scrubber: Scrubber,
        open_source: Callable[[], Source | TerminalSource | None],
        *,
        aside: bool = False,
        has_span: bool = False,
        under: Traceparent | None = None,
    ) -> Recording:
        """One that hooks keep `aside` leaves the session free to start another.

        One that `has_span` can pass it on to a command, and may hang `under` a caller's.
        """
        # No session's key starts with a space.
        claim = f" {caller.session}" if aside else caller.session
        with self._starting_for(claim, asked, scrubber):
            recording = await asyncio.to_thread(
                begin,
                self._library,
                self._announcer,
                self.plugins,
                caller,
                asked,
                scrubber,
                open_source,
                has_span,
                under,
                aside,
            )
        recording.fed_by = "hooks" if aside else None
        self._open(recording, "started")
        return recording

    async def resume(
        self,
        caller: Caller,
        recording_id: str,
        asked: RecStart,
        scrubber: Scrubber,
        open_source: Callable[[], Source | TerminalSource | None],
        replay: Callable[[Recording], Awaitable[T]],
    ) -> T:
        """Go on with a run's recording that a dead daemon left open. `replay` precedes filming."""
        folder = self._library.folder(recording_id)
        timeline = await self.timeline(folder)
        scrubber.add(*await asyncio.to_thread(caller.project_secrets))
        self.endings.require_resumable(caller, asked, timeline)
        with self._starting_for(caller.session, asked, scrubber):
            recording = await asyncio.to_thread(
                reopen, self._library, folder, timeline, scrubber, self._announcer, self.plugins
            )
            recording.sessions |= {each for each in timeline.sessions if not self.is_taken(each)}
            if caller.cwd:
                recording.work_tree = WorkTree(
                    caller.cwd,
                    self._library.home,
                    recording.clock,
                    scrubber,
                    recording.note,
                    resumed=True,
                )
            try:
                await asyncio.to_thread(find_source, recording, open_source)
                result = await replay(recording)
                await asyncio.to_thread(film_on, recording, timeline)
                await asyncio.to_thread(self._library.index, folder)
            except BaseException:
                self._stopping[recording.id] = asyncio.create_task(
                    self._close(recording, _NOT_RESUMED)
                )
                raise
        self._open(recording, "resumed")
        return result

    @contextmanager
    def _starting_for(self, claim: str, asked: RecStart, scrubber: Scrubber) -> Iterator[None]:
        self._require_free(claim)
        if len(self.open) + len(self._starting) >= MOST_OPEN_RECORDINGS:
            raise GapreelError(
                "too_large",
                f"{MOST_OPEN_RECORDINGS} recordings are open already.",
                "Stop one; `gapreel status` lists them.",
            )
        for veto in self.vetoes:
            veto(asked)
        self._starting.add(claim)
        self._scrubbers.append(scrubber)
        try:
            yield
        finally:
            self._starting.discard(claim)

    def _open(self, recording: Recording, how: str) -> None:
        self.open[recording.id] = recording
        log.info("%s %s (%s)", recording.id, how, recording.header.target)
        recording.announce("recording.started")
        keep_up(recording, self._library)
        if recording.header.target in ("screen", "window", "app"):
            recording.pulse = Pulse(recording.clock, recording.note)
        self._tell(recording)

    def attach(self, session: str, recording: Recording) -> None:
        if recording.fed_by == "hooks":
            raise GapreelError(
                "invalid_request",
                f"{recording.id} is kept by `--always` hooks and ends with its agent's session.",
                "Start a recording of your own with rec_start.",
            )
        if session not in recording.sessions:
            self._require_free(session)
            recording.join(session)
            self._tell(recording)

    async def stop(self, recording: Recording, interrupted: str | None = None) -> None:
        """Does nothing more to a recording that has been stopped."""
        self._catch_up()
        if self.open.pop(recording.id, None):
            self._tell(recording)
            recording.is_open = False
            if recording.pulse:
                recording.pulse.stop()
            self.endings.note(recording, interrupted)
            self._stopping[recording.id] = asyncio.create_task(self._close(recording, interrupted))
        await self.settled(recording.id)

    async def settled(self, recording_id: str) -> None:
        if stopping := self._stopping.get(recording_id):
            await asyncio.shield(stopping)

    @property
    def is_busy(self) -> bool:
        return bool(self.open or self._starting or self._stopping)

    async def stop_all(self, reason: str) -> None:
        while self.is_busy:
            stops = [self.stop(recording, reason) for recording in list(self.open.values())]
            await asyncio.gather(*stops, asyncio.sleep(0.01))

    async def _close(self, recording: Recording, interrupted: str | None) -> None:
        """Whichever step fails, the rest are taken, and the recording counts as ended."""
        steps: tuple[Callable[[], None], ...] = (
            lambda: recording.end(interrupted),
            lambda: remove_late_secrets(recording, self._library),
            lambda: self._library.release(recording.folder),
        )
        for step in steps:
            try:
                await asyncio.to_thread(step)
            except Exception:
                log.exception("%s did not close cleanly", recording.id)
        del self._stopping[recording.id]
        log.info("%s ended%s", recording.id, f": {interrupted}" if interrupted else "")
        recording.announce("recording.stopped")

    def _tell(self, recording: Recording) -> None:
        for watcher in self.watchers:
            watcher(recording)

    def _catch_up(self) -> None:
        for catch_up in self.catch_ups:
            catch_up()
        for recording in self.open.values():
            recording.take_stock()

    def _require_free(self, session: str) -> None:
        if self.is_taken(session):
            held = self.of_session(session)
            raise GapreelError(
                "already_recording",
                f"The session {session!r} is already recording{f' {held.id}' if held else ''}.",
                "Go on with that recording, stop it with rec_stop, or use another session.",
            )
