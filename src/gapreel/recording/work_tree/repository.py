"""One repository's files: how they were as the recording began, and which were written since."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gapreel.recording.work_tree import caches, contents, stamps
from gapreel.recording.work_tree.contents import Content, Room, Storage
from gapreel.recording.work_tree.git import Git, Status
from gapreel.recording.work_tree.programs import LookFailed, Programs
from gapreel.recording.work_tree.stamps import ABSENT, STAMP, stamp_of

_FEW = 200
"""So many files are not worth a process."""
_MANY = 10_000
"""The work does not wait for the baseline of so many."""
_LONGEST_READING_NS = 5 * 10**9
_SECOND_NS = 10**9
_TICK_NS = 20 * 10**6
_SUBMODULE = b"160000"
_UNSEEN = b""
"""Unlike any stamp."""


@dataclass
class Start:
    """Work may begin before the baseline is whole. A ctime then tells which files it reached."""

    began_ns: int
    is_released: bool = False
    may_release: threading.Event = field(default_factory=threading.Event)
    _files: int = 0

    def count(self, files: int) -> None:
        self._files += files
        if self._files > _MANY:
            self.may_release.set()

    def is_after(self, changed_ns: int) -> bool:
        # A time that is yet to come is from another clock, and says nothing.
        return self.is_released and self.began_ns < changed_ns <= time.time_ns() + _SECOND_NS


@dataclass(frozen=True, slots=True)
class Write:
    stamp: bytes
    changed_ns: int
    exists: bool
    is_sure: bool
    """If not, the file may not have been written at all, and only its content can tell."""


class Repository:
    """Paths start from its root. No path that `is_own` is listed."""

    def __init__(
        self, git: Git, is_own: Callable[[bytes], bool], room: Room, began_ns: int
    ) -> None:
        self.git = git
        self.root = os.path.join(os.fsencode(git.root), b"")  # noqa: PTH118
        self.nested: set[bytes] = set()
        """Submodules and other repositories inside it, each with a slash at its end."""
        self.is_adopted = False
        """It was checked out during the recording, and its index stands for its baseline."""
        self._is_own, self._room = is_own, room
        self._index: dict[bytes, bytes] = {}
        self._held: dict[bytes, Content | None] = {}
        """The baseline of each file that was not as in the index."""
        self._first: dict[bytes, bytes] = {}
        """The stamps that files had before their first write."""
        self._stamps: dict[bytes, bytes] = {}
        self._doubted: set[bytes] = set()
        self._passed_over: set[bytes] = set()
        self._submodules: set[bytes] = set()
        self._caches: set[bytes] = set()
        self._ignored: set[bytes] = set()
        self._storages: dict[bytes, Storage] = {}
        self._converts_line_ends: bool | None = None
        self._began_ns = self._looked_ns = began_ns

    def take_baseline(self, programs: Programs, start: Start) -> Status:
        with ThreadPoolExecutor(thread_name_prefix="git") as pool:
            asking = pool.submit(self.git.status, programs)
            others = pool.submit(self.git.paths, programs, tracked=False)
            entries = self.git.index(programs)
            if start.is_after(_ctime(stamp_of(os.fsencode(f"{self.git.folder}/index")))):
                raise LookFailed("git's index changed before it could be read")
            start.count(len(entries))
            self._read_index(entries)
            stamping = pool.submit(self._stamp, programs, list(self._index))
            untracked = self._admitted(others.result(), [*self._index, *others.result()])
            start.count(len(untracked))
            status = asking.result()
            # Git does not look at a file that is marked as unchanged or as skipped.
            marked = {entry.partition(b"\t")[2] for entry in entries if entry[0] != ord("H")}
            dirty = sorted((status.modified | marked) & self._index.keys())
            self._stamps = self._stamp(programs, untracked)
            self._hold(programs, start, self._stamp(programs, dirty) | self._stamps)
            self._stamps = stamping.result() | self._stamps
        self._ignored = status.ignored
        self._find_nested(self._submodules)
        self._doubted = self._recent(self._stamps, start.began_ns)
        for path in self._doubted | {path for path in dirty if self._stamps[path] == ABSENT}:
            stamp = self._stamps[path]
            is_late = start.is_after(_ctime(stamp) or self._folder_ns(path))
            if is_late and path not in self._held:
                self._stamps[path] = _UNSEEN
        return status

    def dirty(self, status: Status) -> list[bytes]:
        """The files that may not have been as in HEAD, as the recording began."""
        skipped = {p for p, held in self._held.items() if not held and p not in status.modified}
        return sorted((self._held.keys() - skipped) | status.staged)

    def adopt(self, programs: Programs) -> None:
        self._read_index(self.git.index(programs))
        self._stamps, self.is_adopted = dict.fromkeys(self._index, _UNSEEN), True

    def is_submodule(self, folder: bytes) -> bool:
        """Whether it was one as the recording began."""
        return folder[:-1] in self._submodules

    def _read_index(self, entries: list[bytes]) -> None:
        self._index = {entry.partition(b"\t")[2]: entry for entry in entries}
        self._submodules = {p for p, entry in self._index.items() if entry[2:8] == _SUBMODULE}

    def _hold(self, programs: Programs, start: Start, found: dict[bytes, bytes]) -> None:
        """A file that the work has reached first is taken to have been as in the index."""
        present = [path for path, stamp in found.items() if stamp != ABSENT]
        self.learn_storage(programs, present)
        for path, stamp in found.items():
            programs.require_time()
            if stamp == ABSENT:
                is_marked = path in self._index and self._index[path][0] != ord("H")
                if is_marked or not start.is_after(self._folder_ns(path)):
                    self._held[path] = None
                continue
            has_room = self._room.left > 0 and time.time_ns() < start.began_ns + _LONGEST_READING_NS
            content = self.read(path, stamp, self._room) if has_room else contents.unread(stamp)
            if not (start.is_released and start.is_after(_ctime(stamp_of(self.root + path)))):
                self._held[path] = content
                self._stamps[path] = stamp

    def writes(self, programs: Programs) -> dict[bytes, Write]:
        """Since the last look that was `confirmed`."""
        now, listed = dict.fromkeys(self._stamps, ABSENT), set[bytes]()
        if Path(self.git.root).is_dir():
            with ThreadPoolExecutor(thread_name_prefix="git") as pool:
                listing = pool.submit(self.git.paths, programs, tracked=True)
                now = self._stamp(programs, list(self._stamps))
                listed = set(listing.result() if self.git.exists else ())
        unknown = listed - self._passed_over - now.keys()
        fresh = self._stamp(programs, self._admitted(unknown, unknown))
        self._hold_unignored(programs, fresh)
        now |= fresh
        self._find_nested([*self._submodules, *(p for p in fresh if fresh[p] == ABSENT)])
        left_out, before = tuple(self._caches), self._stamps
        for path in before.keys() - self._index.keys() - self._held.keys():
            if path not in listed or path.startswith(left_out):
                now[path] = ABSENT  # It is new, and has since come to be ignored.
        written = {path for path, stamp in now.items() if stamp != before.get(path, ABSENT)}
        is_linked = cache(lambda folder: os.path.islink(self.root + folder[:-1]))  # noqa: PTH114
        return {
            path: Write(
                now[path],
                self._changed_ns(path, now[path]),
                exists=now[path] != ABSENT and not any(map(is_linked, _folders(path))),
                is_sure=path in written,
            )
            for path in written | self._doubted
        }

    def confirm(self, writes: dict[bytes, Write], began_ns: int) -> None:
        for path, write in writes.items():
            self._first.setdefault(path, self._stamps.get(path, ABSENT))
            self._stamps[path] = write.stamp
            if write.stamp == ABSENT and not (path in self._index or path in self._held):
                del self._stamps[path], self._first[path]
        self._doubted = self._recent({path: each.stamp for path, each in writes.items()}, began_ns)
        self._looked_ns = began_ns

    def baselines(
        self, programs: Programs, paths: Collection[bytes], room: Room
    ) -> dict[bytes, Content | None]:
        """Each file as the recording began, or None if there was none."""
        self.learn_storage(programs, paths)
        found = {path: self._held.get(path) for path in paths}
        wanted: dict[str, list[bytes]] = {}
        for path in paths:
            if path in self._index and path not in self._held and path not in self._submodules:
                blob = self._index[path].split()[2]
                wanted.setdefault(blob.decode(), []).append(path)
                found[path] = Content(self._first_mode(path), blob, is_read=False)
        for name, data in self.git.blobs(programs, wanted) if self.git.exists else ():
            for path in wanted[name]:
                storage, mode = self._storages[path], self._first_mode(path)
                found[path] = storage.content(mode, data, room, is_blob=True)
        return found

    def learn_storage(self, programs: Programs, paths: Iterable[bytes]) -> None:
        if unknown := [path for path in paths if path not in self._storages]:
            if not self.git.exists:
                self._storages |= dict.fromkeys(unknown, Storage({}, converts_line_ends=False))
                return
            if self._converts_line_ends is None:
                self._converts_line_ends = self.git.converts_line_ends(programs)
            for path, attributes in self.git.attributes(programs, unknown).items():
                self._storages[path] = Storage(attributes, self._converts_line_ends)

    def storage(self, path: bytes) -> Storage:
        return self._storages[path]

    def read(self, path: bytes, stamp: bytes, room: Room) -> Content:
        return contents.read(self.root + path, stamp, self._storages[path], room)

    def ignores(self, path: bytes) -> bool:
        """Whether it did as the recording began."""
        return path in self._ignored or any(each in self._ignored for each in _folders(path))

    def _first_mode(self, path: bytes) -> int:
        """The index may have another, where git is told to pay no heed to modes."""
        stamp = self._first.get(path, self._stamps[path])
        is_known = stamp not in (_UNSEEN, ABSENT)
        return contents.mode_of(stamp) if is_known else int(self._index[path][2:8], 8)

    def _admitted(self, paths: Collection[bytes], telling: Iterable[bytes]) -> list[bytes]:
        """The untracked files that count. A folder that holds a tracked file is no cache."""
        if found := set(caches.folders(telling)) - self._caches:
            tracked = {path[: path.rfind(b"/") + 1] for path in self._index}
            self._caches |= found - {each for folder in tracked for each in _folders(folder)}
        left_out = tuple(self._caches)
        kept = [p for p in paths if not (p.startswith(left_out) or self._is_own(self.root + p))]
        self._passed_over |= set(paths).difference(kept)
        self._find_nested(path[:-1] for path in kept if path.endswith(b"/"))
        return sorted(path for path in kept if not path.endswith(b"/"))

    def _find_nested(self, folders: Iterable[bytes]) -> None:
        self.nested |= {f + b"/" for f in folders if os.path.lexists(self.root + f + b"/.git")}

    def _hold_unignored(self, programs: Programs, found: dict[bytes, bytes]) -> None:
        """A file that was there all along is not new just because it is no longer ignored."""
        old = {
            path: stamp
            for path, stamp in found.items()
            if 0 < _ctime(stamp) <= self._began_ns and self.ignores(path)
        }
        self._hold(programs, Start(time.time_ns()), old)

    def _changed_ns(self, path: bytes, stamp: bytes) -> int:
        """A removal shows in its folder's ctime, and a folder's move in one further up."""
        changed_ns = _ctime(stamp) or self._folder_ns(path)
        if changed_ns < self._looked_ns - _TICK_NS:
            changed_ns = max(changed_ns, *self._folders_ns(path), self._looked_ns)
        return changed_ns

    def _folder_ns(self, path: bytes) -> int:
        return next(iter(self._folders_ns(path)), time.time_ns())

    def _folders_ns(self, path: bytes) -> Iterable[int]:
        """Of those above it that exist, from the nearest."""
        for folder in (*_folders(path), b""):
            with suppress(OSError):
                yield stamps.changed_ns(os.lstat(self.root + folder))

    def _stamp(self, programs: Programs, paths: list[bytes]) -> dict[bytes, bytes]:
        if len(paths) <= _FEW:
            return {path: stamp_of(self.root + path) for path in paths}
        words = [sys.executable, "-I", "-S", stamps.__file__, self.git.root]
        packed, size = programs.run(words, b"\0".join(paths)), STAMP.size
        each = [packed[at : at + size] for at in range(0, len(packed), size)]
        return dict(zip(paths, each, strict=True))

    @staticmethod
    def _recent(found: dict[bytes, bytes], began_ns: int) -> set[bytes]:
        """The files that could be written again within the same tick of the file system's clock."""
        fine_ns, coarse_ns = began_ns - _TICK_NS, began_ns - 2 * _SECOND_NS
        times = (each[0] for each in STAMP.iter_unpack(b"".join(found.values())))
        return {
            path
            for path, changed_ns in zip(found, times, strict=True)
            if changed_ns > coarse_ns and (changed_ns > fine_ns or not changed_ns % _SECOND_NS)
        }


def _ctime(stamp: bytes) -> int:
    changed_ns: int = STAMP.unpack(stamp)[0]
    return changed_ns


def _folders(path: bytes) -> Iterable[bytes]:
    """From the nearest, each with a slash at its end."""
    end = len(path)
    while (end := path.rfind(b"/", 0, end)) > 0:
        yield path[: end + 1]
