"""The files of a work tree that have changed, and the journal's lines about them. It blocks."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gapreel.recording.clock import Clock
from gapreel.recording.work_tree import patches
from gapreel.recording.work_tree.contents import Content, Room
from gapreel.recording.work_tree.denial import Denial
from gapreel.recording.work_tree.git import Git, Status
from gapreel.recording.work_tree.programs import LookFailed, Programs
from gapreel.recording.work_tree.repository import Repository, Start, Write
from gapreel.recording.work_tree.stamps import ABSENT
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Provenance, Scrubber
from gapreel.timeline.secrets.provenance import of_file

MOST_FILES = (2000, 2000, 200)
"""For each rank: tests and config, other files, and generated bulk."""
MOST_PATCHED = (1_000_000, 1_000_000, 200_000)
"""Characters of patches, for each rank."""
_DECIDES_CHECKS = re.compile(
    r"(?i)test|spec|config|\.(?:toml|ini|cfg|ya?ml)$|package\.json$|makefile"
)
_BULK = re.compile(
    r"(?:[.-]lock(?:\.json|\.ya?ml|file)?|go\.sum|\.min\.\w+|\.map|\.svg|\.[ct]sv|\.log|_pb2\.py"
    r"|\.pb\.go)$|(?:^|/)(?:dist|build|vendor|generated|node_modules)/"
)


@dataclass(eq=False)
class _File:
    path: str
    name: str
    """The path as the journal has it."""
    rank: int
    first: Content | None
    at_turn: Content | None
    now: Content | None
    is_encrypted: bool
    is_denied: bool = False
    changed_ms: int = 0
    has_lines: bool = False
    unclaimed: tuple[Content | None] | None = None
    """What it was before its latest change, until an edit step is given that change."""
    states: dict[Content | None, int] = field(default_factory=dict)
    told: e.FileDiffered | None = None


_Pair = tuple[_File, _File, Content | None, Content | None, bool]


class Changes:
    def __init__(
        self, git: Git, own_folder: Path, clock: Clock, scrubber: Scrubber, denial: Denial
    ) -> None:
        self.git = git
        self._own = os.fsencode(own_folder.resolve() / "_")[:-1]
        self._clock, self._scrubber, self._denial = clock, scrubber, denial
        self._first_room, self._room = Room(), Room()
        self._top = self._repository(git)
        self._repositories = {b"": self._top}
        self._files: dict[str, _File] = {}
        self._differences: dict[_Pair, e.Difference] = {}
        self._looked_ms = 0

    @property
    def left_out(self) -> int:
        return sum(not each.has_lines and each.now != each.first for each in self._files.values())

    def take_baseline(self, programs: Programs, start: Start) -> Status:
        status = self._top.take_baseline(programs, start)
        for repository in self._nested(programs):
            repository.take_baseline(programs, start)
        return status

    def ignores(self, folder: str) -> bool:
        inside = os.path.relpath(os.path.realpath(folder), self.git.root).replace(os.sep, "/")
        return self._top.ignores(os.fsencode(f"{inside}/"))

    def look(self, programs: Programs, at_ms: int) -> list[e.FileTouched]:
        """If it fails, the next look sees all that this one would have."""
        began_ns, began_ms = time.time_ns(), self._clock.now_ms()
        if not self.git.exists:
            raise LookFailed("the repository is gone")
        found = {each: each.writes(programs) for each in self._repositories.values()}
        found |= {each: each.writes(programs) for each in self._nested(programs)}
        seen: dict[_File, tuple[Write, Content | None]] = {}
        room = Room(self._room.left)
        for prefix, repository in self._repositories.items():
            for path, file in self._files_of(prefix, repository, found[repository], programs):
                programs.require_time()
                write = found[repository][path]
                now = None if write.stamp == ABSENT else repository.read(path, write.stamp, room)
                if now == file.first or now == file.now:
                    room.free(now)
                    now = file.first if now == file.first else file.now
                if write.is_sure or now != file.now:
                    seen[file] = write, now
        for repository, writes in found.items():
            repository.confirm(writes, began_ns)
        for file, (write, now) in seen.items():
            if now != file.now:
                file.unclaimed, file.now = (file.now,), now
            file.changed_ms = self._clock.stamp_ms(write.changed_ns / 1e9)
            file.is_denied |= self._denial.may_have_written(self._looked_ms, file.changed_ms)
            self._files[file.path] = file
        self._looked_ms, self._room = began_ms, Room()
        for file in self._files.values():
            for content in {file.now, file.at_turn} - {file.first}:
                self._room.left -= len(content.data or b"") if content else 0
        return [self._touched(file, at_ms) for file in self._listed(list(seen))]

    def differences(self, programs: Programs, at_ms: int) -> list[e.FileDiffered]:
        """The lines that bring the journal up to date with the last look."""
        files = [each for each in self._files.values() if each.has_lines]
        files.sort(key=lambda file: (of_file(file.path) < Provenance.STORE, file.rank, file.path))
        self._denial.read_settings()
        used: dict[_Pair, e.Difference] = {}
        since_start = self._compare({each: each.first for each in files}, programs, used)
        in_turn = self._compare({each: each.at_turn for each in files}, programs, used)
        self._differences, lines = used, []
        for file in files:
            line = e.FileDiffered(at_ms=0, path=file.name, since_start=since_start.get(file))
            if file.at_turn != file.first or in_turn.get(file) != line.since_start:
                line.in_turn, line.changed_before_turn = in_turn.get(file), True
            if line != (file.told or e.FileDiffered(at_ms=0, path=file.name)):
                file.told = line
                lines.append(line.model_copy(update={"at_ms": at_ms}))
        return lines

    def begin_turn(self) -> None:
        for file in self._files.values():
            file.at_turn = file.now

    def edits(
        self, action_id: str, named: Iterable[tuple[str, str]], at_ms: int
    ) -> Iterator[e.EditSeen]:
        """The latest change to each of these files, as the last look found it.

        Each is given as the step names it, and by its whole path.
        """
        self._denial.read_settings()
        for name, whole in named:
            path = os.path.relpath(os.path.realpath(whole), self.git.root).replace(os.sep, "/")
            if (file := self._files.get(path)) and file.unclaimed:
                pair = file, file, file.unclaimed[0], file.now, self._is_denied(file)
                file.unclaimed = None
                if patch := self._difference(pair, patches.LONGEST_PATCH).patch:
                    yield e.EditSeen(at_ms=at_ms, action_id=action_id, path=name, patch=patch)

    def _repository(self, git: Git) -> Repository:
        return Repository(git, lambda path: path.startswith(self._own), self._first_room)

    def _nested(self, programs: Programs) -> Iterator[Repository]:
        """Those that were not known yet. Each is to be looked at before the next is asked for."""
        waiting = list(self._repositories.items())
        while waiting:
            prefix, outer = waiting.pop()
            for path in sorted(outer.nested):
                place = os.fsdecode(outer.root + path)
                if prefix + path in self._repositories or not (git := Git.around(place, programs)):
                    continue
                if Path(git.root) == Path(place):
                    inner = self._repositories[prefix + path] = self._repository(git)
                    yield inner
                    waiting.append((prefix + path, inner))

    def _files_of(
        self, prefix: bytes, repository: Repository, writes: Iterable[bytes], programs: Programs
    ) -> list[tuple[bytes, _File]]:
        """Those that matter most come first, and so get what room there is."""
        named = {path: os.fsdecode(prefix + path) for path in writes}
        files = []
        for path, first in repository.baselines(programs, sorted(named, key=_order)).items():
            if not (file := self._files.get(whole := named[path])):
                is_encrypted = repository.storage(path).is_encrypted
                file = _File(whole, "", _rank(whole), first, first, first, is_encrypted)
            files.append((path, file))
        return files

    def _listed(self, touched: list[_File]) -> list[_File]:
        """Those that there is room for in the journal."""
        listed = (each for each in self._files.values() if each.has_lines)
        counts = Counter(each.rank for each in listed if each.now != each.first)
        for file in sorted(touched, key=lambda file: file.now == file.first):
            if not file.has_lines and counts[file.rank] < MOST_FILES[file.rank]:
                counts[file.rank] += 1
                spelt = os.fsencode(file.path).decode(errors="backslashreplace")
                file.name, file.has_lines = self._scrubber.text(spelt), True
        return [each for each in touched if each.has_lines]

    def _touched(self, file: _File, at_ms: int) -> e.FileTouched:
        first, now = (each and Content(each.mode, each.digest) for each in (file.first, file.now))
        file.states.setdefault(first, 0)
        return e.FileTouched(
            at_ms=at_ms,
            path=file.name,
            changed_ms=file.changed_ms,
            state=file.states.setdefault(now, len(file.states)),
            exists=bool(now),
            is_new=not first,
        )

    def _compare(
        self,
        earlier: dict[_File, Content | None],
        programs: Programs,
        used: dict[_Pair, e.Difference],
    ) -> dict[_File, e.Difference]:
        gone = {file.path: was for file, was in earlier.items() if was and not file.now}
        new = {file.path: file.now for file, was in earlier.items() if file.now and not was}
        renamed = patches.renames(gone, new)
        moved, left, found = set(renamed.values()), list(MOST_PATCHED), {}
        for file, was in earlier.items():
            if was != file.now and file.path not in moved:
                programs.require_time()
                source = self._files[renamed.get(file.path, file.path)]
                is_denied = self._is_denied(file) or self._is_denied(source)
                pair = source, file, earlier[source], file.now, is_denied
                limit = min(patches.LONGEST_PATCH, left[file.rank])
                known = self._differences.get(pair) or self._difference(pair, limit)
                found[file] = used[pair] = self._differences[pair] = known
                is_cut = known.withheld == "too_large" and known.added + known.removed
                left[file.rank] -= limit if is_cut else len(known.patch or "")
        return found

    def _is_denied(self, file: _File) -> bool:
        return file.is_denied or self._denial.covers(str(Path(self.git.root, file.path)))

    def _difference(self, pair: _Pair, limit: int) -> e.Difference:
        source, file, old, new, is_denied = pair
        provenance = max(of_file(source.path), of_file(file.path))
        is_store = provenance >= Provenance.STORE
        if is_denied or is_store or source.is_encrypted or file.is_encrypted:
            for data in (each.data for each in (old, new) if each and is_store):
                # Its values may have been copied to a place where nothing says what they are.
                self._scrubber.spans((data or b"").decode(errors="replace"), provenance, learn=True)
            found = e.Difference(
                status="added" if not old else "modified" if new else "deleted",
                withheld="denied" if is_denied else "secrets",
            )
        else:
            found = patches.compare(old, new, self._scrubber, provenance, limit)
        if source is not file:
            found.status, found.old_path = "renamed", source.name
        return found


def _rank(path: str) -> int:
    return 2 if _BULK.search(path) else 0 if _DECIDES_CHECKS.search(path) else 1


def _order(path: bytes) -> tuple[int, bytes]:
    return _rank(os.fsdecode(path)), path
