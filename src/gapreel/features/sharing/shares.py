"""Shares under way and made. Each ends as a working link or as nothing in the bucket."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from gapreel.features.sharing.place import Place, with_present_keys
from gapreel.features.sharing.records import Record, Records
from gapreel.features.sharing.threads import aside
from gapreel.recording.caller import Caller
from gapreel.setup.extras import how_to_install
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

if TYPE_CHECKING:
    from gapreel.features.sharing.bucket import Bucket

log = logging.getLogger(__name__)

Packing = Callable[[Callable[[float], None]], Awaitable[r.Export]]
"""Makes the package, and tells how far it is to a function that raises to abandon it."""
_UNCOLLECTED_S = 300
_PARTING_S = 3


class _Cancelled(BaseException):
    """Not an Exception, which botocore would take for a broken connection and try again."""


@dataclass
class _Job:
    record: Record
    progress: float = 0.0
    failure: GapreelError | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    task: asyncio.Task[None] = field(init=False)

    def advance(self, progress: float) -> None:
        if self.cancelled.is_set():
            raise _Cancelled
        self.progress = round(min(progress, 0.99), 2)

    def view(self) -> r.Share:
        return self.record.view(None if self.task.done() else self.progress)


class Shares:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._records = Records(home.shares)
        self._jobs: dict[Hashable, _Job] = {}
        """By what was asked, until the outcome is given: so a repeated call makes no second one."""

    @property
    def is_busy(self) -> bool:
        """Whether an upload is under way, or its outcome has yet to be given."""
        return bool(self._jobs)

    async def create(self, asked: Hashable, draft: Record, pack: Packing, wait_ms: int) -> r.Share:
        if not (job := self._jobs.get(asked)):
            job = self._jobs[asked] = _Job(draft)
            job.task = asyncio.create_task(self._run(asked, job, pack))
        await asyncio.wait([job.task], timeout=wait_ms / 1000)
        if job.task.done():
            self._forget(asked, job)
            if job.failure:
                raise job.failure
        return job.view()

    async def listing(self, caller: Caller, recording_id: str | None) -> r.Shares:
        stored, notices = await asyncio.to_thread(self._records.standing)
        views = {record.share_id: record.view() for record in stored}
        for job in self._jobs.values():
            if not job.task.done() or (job.failure and not job.cancelled.is_set()):
                view = views[job.record.share_id] = job.view()
                view.notices += [str(job.failure)] if job.failure else []
        items = [
            view
            for view in views.values()
            if (caller.is_owner or view.creator == caller.name)
            and recording_id in (None, view.recording_id)
        ]
        items.sort(key=lambda view: view.created_at, reverse=True)
        return r.Shares(items=items, notices=notices)

    async def revoke(self, caller: Caller, share_id: str) -> r.ShareRevoked:
        jobs = [pair for pair in self._jobs.items() if pair[1].record.share_id == share_id]
        record = jobs[0][1].record if jobs else await aside(lambda: self._records.read(share_id))
        if not (caller.is_owner or record.creator == caller.name):
            raise GapreelError(
                "forbidden", f"{share_id} was made by someone else.", "Ask your user to revoke it."
            )
        for asked, job in jobs:
            job.cancelled.set()
            await asyncio.wait([job.task])
            # A creator who is still repeating the call must learn of this, and not begin again.
            job.failure = _told(_Cancelled())
            if record.creator == caller.name:
                self._forget(asked, job)

        def remove() -> int:
            if not self._records.holds(share_id):
                return 0
            with _bucket(with_present_keys(record.place, self._home)) as bucket:
                removed = bucket.remove(record.root, record.page_key)
            self._records.save(record.model_copy(update={"state": "revoked", "url": None}))
            return removed

        removed = await aside(remove)
        log.info("%s revoked %s", caller.name, share_id)
        return r.ShareRevoked(share_id=share_id, removed=removed)

    def is_sending(self, recording_id: str) -> bool:
        running = (job for job in self._jobs.values() if not job.task.done())
        return any(job.record.recording_id == recording_id for job in running)

    def halt(self, creators: Collection[str]) -> None:
        """Their uploads end, and take back what they have sent."""
        for job in self._jobs.values():
            if job.record.creator in creators:
                job.cancelled.set()

    async def halt_of(self, recording_id: str) -> None:
        """The recording's uploads end, and take back what they have sent."""
        jobs = [job for job in self._jobs.values() if job.record.recording_id == recording_id]
        if running := [job for job in jobs if not job.task.done()]:
            for job in running:
                job.cancelled.set()
            await asyncio.wait([job.task for job in running], timeout=_PARTING_S)

    async def close(self) -> None:
        """What a slow store keeps it from taking back is listed as failed by the next daemon."""
        if jobs := list(self._jobs.values()):
            self.halt({job.record.creator for job in jobs})
            await asyncio.wait([job.task for job in jobs], timeout=_PARTING_S)

    def _forget(self, asked: Hashable, job: _Job) -> None:
        if self._jobs.get(asked) is job:
            del self._jobs[asked]

    async def _run(self, asked: Hashable, job: _Job, pack: Packing) -> None:
        record = job.record
        try:
            with await aside(lambda: _bucket(record.place)) as bucket:
                await aside(lambda: bucket.require_listing(record.root))
                export = await pack(lambda part: job.advance(part / 2))
                await aside(lambda: self._publish(job, bucket, export))
            log.info("%s shared %s as %s", record.creator, record.recording_id, record.share_id)
        except (Exception, _Cancelled) as error:
            job.failure = _told(error)
            unforeseen = job.failure.code == "internal"
            log.warning("%s failed: %s", record.share_id, job.failure, exc_info=unforeseen)
        asyncio.get_running_loop().call_later(_UNCOLLECTED_S, self._forget, asked, job)

    def _publish(self, job: _Job, bucket: Bucket, export: r.Export) -> None:
        from gapreel.features.sharing.upload import files_of, put_package, put_page

        assert export.package_path
        package = Path(export.package_path)
        sizes = files_of(package)
        record = job.record
        record.package_digest = export.package_digest
        record.notices = list(dict.fromkeys(record.notices + export.notices))
        # Before the first byte, so that even a killed daemon leaves something to revoke.
        self._records.save(record)
        try:
            put_package(bucket, record, package, sizes, lambda part: job.advance((1 + part) / 2))
            ready = put_page(bucket, record, package)
            job.advance(1)
            self._records.save(ready)
            job.record = ready
        except (Exception, _Cancelled) as error:
            try:
                bucket.remove(record.root, record.page_key)
            except GapreelError:
                cause = _told(error)
                raise GapreelError(
                    cause.code,
                    f"{cause.message} What had been uploaded could not be removed.",
                    f"{cause.next} Then run `gapreel share revoke {record.share_id}`.",
                    "after_fix",
                    {"share_id": record.share_id},
                ) from None
            with suppress(OSError):
                self._records.drop(record.share_id)
            raise


def _told(error: BaseException) -> GapreelError:
    if isinstance(error, Exception):
        return GapreelError.from_exception(error)
    return GapreelError(
        "control_stopped", "The share was stopped.", "Ask your user what they want."
    )


def _bucket(place: Place) -> Bucket:
    if not find_spec("botocore"):
        raise GapreelError(
            "not_installed",
            "Sharing needs boto3, which is not installed.",
            how_to_install("s3"),
        )
    from gapreel.features.sharing.bucket import Bucket

    return Bucket(place)
