"""The recordings on disk. Everything here blocks, so call it from a worker thread."""

from __future__ import annotations

import logging
import shutil
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from gapreel.recording import entries
from gapreel.recording.catalog import Catalog, DamagedCatalog
from gapreel.recording.folder import (
    RECORDING_ID,
    Folder,
    bytes_in,
    new_recording_id,
    size_of,
    stamp,
)
from gapreel.recording.in_parallel import read_each
from gapreel.recording.notes import StoredNotes
from gapreel.recording.recovery import NEVER_CLOSED, recover
from gapreel.recording.reserve import Reserve
from gapreel.timeline.model import Hole, Timeline, read_timeline
from gapreel_sdk.arguments import RecList
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import remove
from gapreel_sdk.home import Home
from gapreel_sdk.results import Listing, Overview, Reindexed, Summary

log = logging.getLogger(__name__)
T = TypeVar("T")

_DOOMED = ".deleting"
_STAGED = ".importing"
_MOST_BYTES_CACHED_IN_COMPANY = 10_000_000
"""The timeline of a larger journal takes the place of all the others."""
_FEWEST_BYTES_NOTED = 500_000
"""A smaller journal is reviewed again in a few hundredths of a second."""
_READING_LARGE = threading.Lock()
"""Calls that come at once share one timeline of such a journal."""


class Library:
    """Starting or stopping one recording never waits while another's journal is read.

    Each recording has a lock of its own for that. The catalog's lock keeps questions from being
    answered by half a catalog. It is taken before a recording's lock, and never within one.
    """

    def __init__(self, home: Home) -> None:
        self.home = home
        self._root = home.recordings
        self._root.mkdir(exist_ok=True)
        self._reserve = Reserve(home.path / "reserve")
        self._reserve.release_if_needed()
        self._catalog = Catalog(home.catalog)
        self._catalog_lock = threading.RLock()
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._making_lock = threading.Lock()
        self._live: dict[str, int] = {}
        """The recordings that this daemon is writing, and how much of each the catalog knows."""
        self._staged: set[Path] = set()

    def close(self) -> None:
        self._catalog.close()

    def create(self) -> Folder:
        self._reserve.keep()
        folder = Folder(self._root / new_recording_id())
        self._live[folder.id] = 0
        try:
            folder.path.mkdir(parents=True)
        except OSError:
            del self._live[folder.id]
            raise
        return folder

    def reopen(self, folder: Folder) -> None:
        """It will be written again, until it is released."""
        self._reserve.keep()
        with self._lock(folder.id):
            self._live[folder.id] = 0
        folder.drop_cached()

    def release(self, folder: Folder) -> None:
        """The recording is no longer being written."""
        with self._lock(folder.id):
            self._live.pop(folder.id, None)
        self._reserve.release_if_needed()
        self.index(folder)

    @contextmanager
    def staging(self, recording_id: str) -> Iterator[Folder]:
        """A folder out of sight, removed unless it is admitted. One at a time for an id."""
        path = self._root / f"{recording_id}{_STAGED}"
        with self._lock(recording_id):
            self._staged.add(path)
        try:
            remove(path)
            path.mkdir(parents=True)
            yield Folder(path)
        finally:
            remove(path)
            self._staged.discard(path)

    def admit(self, staged: Folder, recording_id: str) -> None:
        """Make it the recording of this id, not yet indexed. The exports of an earlier one stay."""
        folder = Folder(self._root / recording_id)
        with self._lock(recording_id):
            if folder.path.is_dir():
                _require_unredacted(folder)
                # The journal goes last, so that after a crash the same import is done again.
                remove(folder.video)  # An import by an earlier release has one.
                folder.drop_cached()
                remove(folder.path / "stills")
                if (staged.path / "stills").is_dir():
                    (staged.path / "stills").rename(folder.path / "stills")
                staged.journal.replace(folder.journal)
            else:
                staged.path.rename(folder.path)

    def is_live(self, folder: Folder) -> bool:
        return folder.id in self._live

    def find(self, recording_id: str) -> Folder | None:
        if RECORDING_ID.fullmatch(recording_id) and (self._root / recording_id).is_dir():
            return Folder(self._root / recording_id)
        return None

    def folder(self, recording_id: str) -> Folder:
        if folder := self.find(recording_id):
            return folder
        raise GapreelError(
            "not_found",
            f"There is no recording {recording_id!r}.",
            "Take an id from `gapreel rec list`.",
        )

    def latest(self, session: str) -> Folder:
        if recording_id := self.last(None, session):
            return self.folder(recording_id)
        raise GapreelError(
            "not_found",
            f"The session {session!r} has made no recording.",
            "Name one from `gapreel rec list`. With no session, `last` is the last that you made.",
        )

    def last(self, caller: str | None, session: str | None, root: Path | None = None) -> str | None:
        """The id of the last that was made or imported. None stands for any caller or session.

        What is idle, or of another project than `root`, comes after all else.
        """

        def last() -> str | None:
            if (found := self._catalog.last(caller, session, root)) and not self.find(found):
                self._reconcile()
                return self._catalog.last(caller, session, root)
            return found

        self._index_live()
        return self._healing(last)

    def timeline(self, folder: Folder) -> Timeline:
        """If its journal has been damaged since it was indexed, the catalog learns of that."""
        with suppress(GapreelError, FileNotFoundError):
            timeline = self.read(folder)
            if timeline.state != "recording" or self.is_live(folder):
                return timeline
        self.index(folder)
        return self._recovered(folder)

    def read(self, folder: Folder) -> Timeline:
        """Its journal as it is, which is neither recovered nor indexed."""
        notes = StoredNotes(self, folder)
        timeline = _timeline(folder)
        is_worth = timeline.is_closed and timeline.journal_bytes > _FEWEST_BYTES_NOTED
        if is_worth and not timeline.notes.are_stored and notes.are_current:
            timeline.notes = notes
        return timeline

    def search(self, asked: RecList) -> Listing:
        def search() -> Listing:
            listing = self._catalog.search(asked)
            if any(not (self._root / item.recording_id).is_dir() for item in listing.items):
                self._reconcile()
                listing = self._catalog.search(asked)
            return listing

        self._index_live()
        self._refresh(self._healing(self._catalog.states) if asked.outcome == "damaged" else ())
        listing, seen = self._healing(search), set[str]()
        while self._refresh(unseen := {item.recording_id for item in listing.items} - seen):
            listing, seen = self._healing(search), seen | unseen
        return listing

    def every(self, project: str | None) -> list[Summary]:
        """All the pages of a search. One that moves between pages meanwhile is given once."""
        found: dict[str, Summary] = {}
        offset: int | None = 0
        while offset is not None:
            page = self.search(RecList(project=project, limit=10_000, offset=offset))
            found |= {item.recording_id: item for item in page.items}
            offset = page.next_offset
        return list(found.values())

    def with_work(self, keys: Collection[str], folder: str, most: int) -> list[Folder]:
        """As `Catalog.with_work` finds them."""
        self._index_live()
        found = self._healing(lambda: self._catalog.with_work(keys, folder, most))
        return list(filter(None, map(self.find, found)))

    def of_session(self, session: str) -> list[Folder]:
        """Those that it made, imported or wrote to, newest first."""
        self._index_live()
        found = self._healing(lambda: self._catalog.of_session(session))
        return list(filter(None, map(self.find, found)))

    def overview(self) -> Overview:
        return Overview(
            recordings=len(self._healing(self._catalog.states)),
            size_bytes=bytes_in(self._root),
            free_bytes=shutil.disk_usage(
                self._root if self._root.exists() else self._root.parent
            ).free,
            projects=self._healing(lambda: self._catalog.names("project")),
            agents=self._healing(lambda: self._catalog.names("agent")),
        )

    def index(self, folder: Folder, *, leave_no_trace: bool = False) -> None:
        """Bring the catalog up to date. Failing to is no reason to fail the recording."""
        try:
            if leave_no_trace:
                forget_timelines()
            self._writing(lambda: self._index(folder))
            if leave_no_trace:
                self._writing(self._catalog.empty_log)
        except GapreelError as error:
            log.error("%s is not in the catalog: %s", folder.id, error)

    def index_anew(self, folder: Folder) -> None:
        """Leave nothing of what the catalog held of it before, or raise."""
        self._healing(lambda: self._index(folder))
        self._healing(self._catalog.compact)

    def holding(self, folder: Folder) -> threading.RLock:
        """Within it, nobody else recovers, reopens, replaces or deletes the recording."""
        return self._lock(folder.id)

    def delete(self, folder: Folder) -> None:
        if sys.platform == "win32":
            _require_closed(folder)
        folder.drop_lent()
        # The rename is atomic, so a crash leaves either the whole recording or none of it.
        with self._lock(folder.id):
            doomed = folder.path.rename(folder.path.with_suffix(_DOOMED))
            self._live.pop(folder.id, None)
        remove(doomed)
        forget_timelines()
        self._writing(lambda: self._unlist_if_gone(folder.id))

    def reconcile(self) -> None:
        """Make the catalog agree with the folders, closing what a dead daemon left open."""
        try:
            self._healing(self._reconcile)
        except GapreelError as error:
            log.error("The catalog is out of date: %s", error)

    def reindex(self) -> Reindexed:
        with self._catalog_lock:
            self._catalog.reset()
            self._reconcile()
            states = self._catalog.states()
        unreadable = [name for name, state in states.items() if state == "unreadable"]
        return Reindexed(recordings=len(states), unreadable=unreadable)

    def _lock(self, recording_id: str) -> threading.RLock:
        with self._making_lock:
            return self._locks.setdefault(recording_id, threading.RLock())

    def _writing(self, change: Callable[[], None]) -> None:
        """A change need not wait for a rebuild: each goes by the folders as they are."""
        try:
            change()
        except DamagedCatalog:
            self._healing(change)

    def _healing(self, use: Callable[[], T]) -> T:
        """Use the catalog with nobody rebuilding it, and rebuild it if it proves damaged."""
        with self._catalog_lock:
            try:
                return use()
            except DamagedCatalog as error:
                log.warning("%s", error.message)
                self.reindex()
                return use()

    def _refresh(self, recording_ids: Iterable[str]) -> bool:
        """Index again those whose files have changed since. True if any had."""
        changed = False
        for recording_id in recording_ids:
            folder = Folder(self._root / recording_id)
            known = self._healing(partial(self._catalog.stamp, recording_id))
            if known != entries.stamp_of(folder) and not self.is_live(folder):
                self.index(folder)
                changed = True
        return changed

    def _index_live(self) -> None:
        for recording_id, known_bytes in list(self._live.items()):
            folder = Folder(self._root / recording_id)
            if known_bytes and size_of(folder.journal) != known_bytes:
                self.index(folder)

    def _reconcile(self) -> None:
        states, due = self._catalog.states(), list[Folder]()
        for path in sorted(self._root.glob("rec_*")):
            if path.suffix in (_DOOMED, _STAGED):
                with self._lock(path.stem):
                    if path not in self._staged:
                        remove(path)
            elif RECORDING_ID.fullmatch(path.name) and path.is_dir():
                settled = states.pop(path.name, None) in ("stopped", "interrupted")
                if not settled and self._live.get(path.name) != 0:
                    due.append(Folder(path))
        for folder, read in zip(due, read_each(entries.if_ended, due), strict=True):
            with self._lock(folder.id):
                if read and read[0] == entries.state_of(folder) and not self.is_live(folder):
                    self._catalog.put(read[1])
                elif self._live.get(folder.id) != 0:
                    self._index(folder, entries.has_small_video(folder))
        for gone in states:
            self._unlist_if_gone(gone)

    def _unlist_if_gone(self, recording_id: str) -> None:
        with self._lock(recording_id):
            if not self.find(recording_id):
                self._catalog.remove(recording_id)

    def _recovered(self, folder: Folder) -> Timeline:
        with self._lock(folder.id):
            timeline = self.read(folder)
            if timeline.state != "recording" or self.is_live(folder):
                return timeline
            try:
                recover(folder, timeline)
            except OSError:
                # A full or read-only disk is no reason not to read it.
                end = Hole(timeline.duration_ms, timeline.duration_ms, NEVER_CLOSED)
                return replace(timeline, state="interrupted", holes=[*timeline.holes, end])
            return self.read(folder)

    def _index(self, folder: Folder, check_video: bool = True) -> None:
        with self._lock(folder.id):
            known = entries.stamp_of(folder) if check_video else ""
            try:
                timeline = self._recovered(folder)
                entry = entries.entry_of(folder, timeline, known)
            except Exception as error:  # Whatever is wrong with one must not hide the others.
                log.warning("%s cannot be read: %s", folder.id, error)
                if self.find(folder.id):
                    self._catalog.put(entries.of_unreadable(folder, known))
                else:
                    self._catalog.remove(folder.id)
                return
            if folder.id in self._live:
                self._live[folder.id] = timeline.journal_bytes
            self._catalog.put(entry)


def _require_unredacted(folder: Folder) -> None:
    if _timeline(folder).redactions:
        raise GapreelError(
            "already_exists",
            f"A value was removed from {folder.id}, and importing the transcript again would "
            "bring it back. The recording is left as it is.",
            f"To update it, run `gapreel rec delete {folder.id}`, import it, and redact it again.",
        )


def forget_timelines() -> None:
    _cached_timeline.cache_clear()


def _timeline(folder: Folder) -> Timeline:
    is_large = size_of(folder.journal) > _MOST_BYTES_CACHED_IN_COMPANY
    with _READING_LARGE if is_large else nullcontext():
        return _cached_timeline(folder.journal, stamp(folder.journal))


@lru_cache(maxsize=2)
def _cached_timeline(journal: Path, stamp: str) -> Timeline:
    """Paging through a long recording must not read its journal once for each page."""
    if size_of(journal) > _MOST_BYTES_CACHED_IN_COMPANY:
        forget_timelines()
    return read_timeline(journal)


def _require_closed(folder: Folder) -> None:
    """Windows neither deletes nor renames a file that a program has open."""
    for path in folder.path.rglob("*"):
        try:
            if path.is_file():
                path.rename(path)
        except PermissionError:
            raise GapreelError(
                "storage_failed",
                f"{folder.id} was not deleted, because a program has {path.name} open.",
                "Close the player or the page that shows it, and delete it again.",
            ) from None
