"""Exports under way: one job for the same content and options, however often it is asked for."""

from __future__ import annotations

import asyncio
import logging
import shutil
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from gapreel.features.exports import finished
from gapreel.features.exports.render import render
from gapreel.features.reels import Export, Order, order_for, placements, plan_for
from gapreel.processes import heap
from gapreel.recording.account import damage_notices, masking_notices
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder
from gapreel.recording.highlights_length import note_length
from gapreel.recording.retention import GRACE_S
from gapreel.timeline.apart import is_long
from gapreel.timeline.cut import Plan, steps_within
from gapreel.timeline.model import Timeline
from gapreel_sdk.arguments import RecExport
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Artifact

log = logging.getLogger(__name__)

_AT_ONCE = 2
_UNSUCCESSFUL_KEPT = 100
_UNCOLLECTED_S = 60
_DELETED = ("not_found", "The recording was deleted, redacted or imported anew during the export.")
_STOPPED = ("daemon_unreachable", "The daemon was stopped during the export.")
_GONE_ON = "The recording has gone on since this export was begun. Ask again to have the rest."


class _Cancelled(Exception):
    pass


@dataclass
class _Job:
    folder: Folder
    order: Order
    export: Export
    sessions: set[str]
    is_long: bool
    askers: set[str] = field(default_factory=set)
    cancelled: threading.Event = field(default_factory=threading.Event)
    cause: tuple[str, str] | None = None
    """The code and the words, if it was cancelled by no one's asking."""
    turn: asyncio.Task[object] = field(init=False)
    task: asyncio.Task[None] = field(init=False)

    def cancel(self) -> None:
        """One that is still queued leaves the queue, not waiting for the job before it."""
        self.cancelled.set()
        self.turn.cancel()

    def advance(self, progress: float) -> None:
        if self.cancelled.is_set():
            raise _Cancelled
        before, self.export.progress = self.export.progress, round(min(progress, 0.99), 2)
        if self.is_long and self.export.progress != before:
            heap.trim()  # The MP4 writer's tables leave a hole behind each time that they grow.


class Exports:
    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._jobs: dict[str, _Job] = {}
        """Those rendering, failed or cancelled. Ready ones are on disk."""
        self._awaited: dict[Hashable, _Job] = {}
        """Slow ones by who asked for what, until the outcome is given. A repeated call follows its
        job, though an open recording has grown or the job has failed meanwhile."""
        self._copying = asyncio.Semaphore(_AT_ONCE)
        self._encoding = asyncio.Semaphore(1)
        """Slow exports queue apart, so that they never hold up a plain reel."""
        self._wanted_at: dict[Folder, float] = {}

    @property
    def is_busy(self) -> bool:
        return any(not job.task.done() for job in self._jobs.values())

    def has_in_hand(self, folder: Folder) -> bool:
        """Whether an export of it is under way, or may be about to be fetched."""
        if time.monotonic() - self._wanted_at.get(folder, -GRACE_S) < GRACE_S:
            return True
        return any(job.folder == folder and not job.task.done() for job in self._jobs.values())

    async def request(
        self, folder: Folder, timeline: Timeline, order: Order, caller: Caller, wait_ms: int
    ) -> Export:
        self._want(folder)
        timeline = await asyncio.to_thread(with_video_holes, folder, timeline, thorough=True)
        content = (timeline.journal_bytes, *order.identity, *timeline.damage)
        export_id = finished.export_id_for(folder, *content)
        asked = (caller.name, caller.session, folder.id, timeline.state, repr(order.identity))
        if job := self._awaited.get(asked):
            export = await self._outcome(job, wait_ms)
            if export.export_id != export_id and export.status == "ready":
                return export.model_copy(update={"notices": [*export.notices, _GONE_ON]})
            return export
        if not self._rendering(export_id):
            if ready := await asyncio.to_thread(finished.find, folder, export_id):
                return ready
            plan = await asyncio.to_thread(_first_plan, timeline, order)
            if not self._rendering(export_id):
                self._begin(export_id, folder, timeline, plan, order)
        job = self._jobs[export_id]
        job.sessions.add(caller.session)
        job.askers.add(caller.name)
        if order.is_slow:
            self._awaited[asked] = job
        return await self._outcome(job, wait_ms)

    async def plain_reel(
        self, folder: Folder, timeline: Timeline, caller: Caller, wait_ms: int
    ) -> Export:
        order = order_for(timeline, RecExport())
        return await self.request(folder, timeline, order, caller, wait_ms)

    async def get(self, folder: Folder, export_id: str, wait_ms: int = 0) -> Export:
        if job := self._jobs.get(export_id):
            return await self._outcome(job, wait_ms)
        for job in [each for each in self._awaited.values() if each.export.export_id == export_id]:
            self._settle(job)
        if ready := await asyncio.to_thread(finished.find, folder, export_id):
            return ready
        raise no_such_export(export_id)

    async def cancel(self, folder: Folder, export_id: str, caller: Caller) -> Export:
        """One that has already ended is left as it is."""
        if job := self._jobs.get(export_id):
            if not (caller.is_owner or job.askers == {caller.name}):
                raise GapreelError(
                    "forbidden", f"Someone else is waiting for {export_id}.", "Let it finish."
                )
            job.cancel()
            await asyncio.wait([job.task])
        return await self.get(folder, export_id)

    async def abandon(self, folder: Folder | None = None) -> None:
        """Cancel and forget the jobs of a recording that is being deleted, or of the daemon."""
        jobs = [job for job in self._jobs.values() if folder in (None, job.folder)]
        for job in jobs:
            job.cause = _DELETED if folder else _STOPPED
            job.cancel()
        for job in jobs:
            await asyncio.wait([job.task])
            self._jobs.pop(job.export.export_id, None)
        for job in [each for each in self._awaited.values() if each.folder == folder]:
            self._settle(job)

    async def of(self, folder: Folder) -> list[Export]:
        """For a list of links: their placements may be left out."""
        unready = [job.export for job in self._jobs.values() if job.folder == folder]
        ready = await asyncio.to_thread(finished.all_finished, folder, brief=True)
        return list({export.export_id: export for export in unready + ready}.values())

    def _want(self, folder: Folder) -> None:
        now = time.monotonic()
        recent = {each: at for each, at in self._wanted_at.items() if now - at < GRACE_S}
        self._wanted_at = recent | {folder: now}

    def _rendering(self, export_id: str) -> bool:
        return export_id in self._jobs and not self._jobs[export_id].task.done()

    def _begin(
        self, export_id: str, folder: Folder, timeline: Timeline, plan: Plan | None, order: Order
    ) -> None:
        export = Export(
            export_id=export_id,
            recording_id=folder.id,
            profile=order.profile,
            purpose=order.purpose,
            format=order.format,
            status="rendering",
            progress=0.0,
            artifact=None,
            placements=placements(timeline, plan) if plan else [],
            # Answers leave out what was never set, and one from the disk has every field.
            package_path=None,
            package_digest=None,
            poster_path=None,
            contact_sheet_path=None,
            error=None,
            error_code=None,
            notices=masking_notices(timeline.masking) + damage_notices(timeline),
        )
        ended = [key for key, job in self._jobs.items() if job.task.done()]
        for key in ended[:-_UNSUCCESSFUL_KEPT]:
            del self._jobs[key]
        job = _Job(folder, order, export, set(timeline.sessions), is_long(timeline))
        self._jobs[export_id] = job
        slots = self._encoding if order.is_slow else self._copying
        job.turn = asyncio.create_task(slots.acquire())
        job.task = asyncio.create_task(self._run(job, timeline, plan, slots))

    async def _outcome(self, job: _Job, wait_ms: int) -> Export:
        await asyncio.wait([job.task], timeout=wait_ms / 1000)
        if job.task.done():
            self._settle(job)
        return job.export

    def _settle(self, job: _Job) -> None:
        self._awaited = {asked: each for asked, each in self._awaited.items() if each is not job}

    async def _run(
        self, job: _Job, timeline: Timeline, plan: Plan | None, slots: asyncio.Semaphore
    ) -> None:
        export = job.export
        try:
            await asyncio.wait([job.turn])
            if job.turn.cancelled():
                raise _Cancelled
            try:
                job.export = export = await asyncio.to_thread(_render, job, timeline, plan)
            finally:
                slots.release()
            del self._jobs[export.export_id]
        except _Cancelled:
            export.status = "cancelled"
            export.error_code, export.error = job.cause or (None, None)
        except Exception as error:
            log.exception("%s failed", export.export_id)
            failure = GapreelError.from_exception(error)
            export.status, export.error, export.error_code = "failed", str(failure), failure.code
        self._want(job.folder)
        if job.order.is_slow:
            asyncio.get_running_loop().call_later(_UNCOLLECTED_S, self._settle, job)
        self._announcer.announce(
            f"export.{export.status}", job.folder.id, job.sessions, export_id=export.export_id
        )


def _first_plan(timeline: Timeline, order: Order) -> Plan | None:
    """None for a long recording, whose job plans it. A wrong range is refused either way."""
    if not is_long(timeline):
        return plan_for(timeline, order)
    steps_within(timeline, order.from_id, order.to_id, order.window)
    return None


def _render(job: _Job, timeline: Timeline, plan: Plan | None) -> Export:
    job.advance(0)
    if timeline.is_replaced():  # It was read before a redaction, and has the labels from then.
        job.cause = _DELETED
        raise _Cancelled
    place = job.folder.exports / job.export.export_id
    shutil.rmtree(place, ignore_errors=True)
    job.folder.exports.mkdir(exist_ok=True)
    place.mkdir()
    try:
        export = render(job.folder, timeline, plan, job.order, job.export, place, job.advance)
        finished.keep(place, export)
    except BaseException:
        shutil.rmtree(place, ignore_errors=True)
        raise
    # Neither a GIF nor a smaller file differs in length.
    whole = replace(job.order, format="mp4", max_bytes=None)
    if whole.max_seconds and export.artifact and whole == order_for(timeline, RecExport()):
        note_length(job.folder, timeline.journal_bytes, export.artifact.duration_ms)
    return export


def require_ready(export: Export) -> Artifact:
    if not export.artifact:
        cause = export.error or f"It is {export.status}."
        raise GapreelError("export_failed", f"The reel was not made. {cause}", "Try again.")
    return export.artifact


def no_such_export(export_id: str) -> GapreelError:
    return GapreelError(
        "not_found",
        f"There is no export {export_id!r}.",
        "Make it with rec_export; rec_get lists a recording's exports.",
    )
