"""The files of a work tree that have changed, and the journal's lines about them. It blocks."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gapreel.recording.clock import Clock
from gapreel.recording.work_tree import patches
from gapreel.recording.work_tree.content_ids import ContentIds
from gapreel.recording.work_tree.contents import EXECUTABLE, MOST_HELD, Content, Room, bare, held_by
from gapreel.recording.work_tree.denial import Denial
from gapreel.recording.work_tree.git import Git, Status
from gapreel.recording.work_tree.programs import LookFailed, Programs
from gapreel.recording.work_tree.repository import Repository, Start, Write
from gapreel.recording.work_tree.run_log import RunLog
from gapreel.review.paths import is_test
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Provenance, Scrubber
from gapreel.timeline.secrets.provenance import of_file

MOST_FILES = (2000, 2000, 200)
"""For each rank: tests and config, other files, and generated bulk."""
MOST_PATCHED = (1_000_000, 1_000_000, 200_000)
"""Characters of patches, for each rank."""
_SCRUBBED_PER_PATCHED = 16
"""A small patch of a large file costs more than its length, since the whole file is scrubbed."""
_BATCH = 2000
_MOST_DIRTY = 1000
_CONFIG = re.compile(
    r"(?i)config|(?:\.(?:toml|ini|cfg|ya?ml|gradle|kts|csproj|sh|mk)|(?:package|composer)\.json"
    r"|makefile|rakefile|pom\.xml|phpunit\.xml[\w.]*)$|(?:^|/)\.[^/]*$"
)
_BULK = re.compile(
    r"(?:[.-]lock(?:\.json|\.ya?ml|file)?|go\.sum|\.min\.\w+|\.map|\.svg|\.[ct]sv|\.log|_pb2\.py"
    r"|\.pb\.go)$|(?:^|/)(?:dist|build|vendor|generated|node_modules)/"
)


@dataclass(eq=False)
class _File:
    path: str
    rank: int
    is_encrypted: bool
    name: str = ""
    """The path as the journal has it."""
    first: Content | None = None
    at_turn: Content | None = None
    now: Content | None = None
    is_denied: bool = False
    changed_ms: int = 0
    has_lines: bool = False
    unclaimed: tuple[Content | None] | None = None
    """What it was before its latest change, until an edit step is given that change."""
    states: dict[Content | None, int] = field(default_factory=dict)
    told: e.FileDiffered | None = None
    told_id: str | None = None

    @property
    def is_as_at_first(self) -> bool:
        return self.first == self.at_turn == self.now

    @property
    def held(self) -> int:
        return sum(map(held_by, {self.first, self.at_turn, self.now, *(self.unclaimed or ())}))


_Pair = tuple[_File, _File, Content | None, Content | None, bool]


class Changes:
    def __init__(
        self,
        git: Git,
        start: Start,
        own_folder: Path,
        clock: Clock,
        scrubber: Scrubber,
        denial: Denial,
        run_log: RunLog,
        ids: ContentIds,
    ) -> None:
        self.git, self._run_log, self._ids = git, run_log, ids
        self._heeds_modes: bool | None = None
        own = own_folder.resolve()
        self._own = () if Path(git.root).is_relative_to(own) else (os.fsencode(own / "_")[:-1],)
        self._start, self._clock, self._scrubber, self._denial = start, clock, scrubber, denial
        self._dirty_room = Room()
        self._top = self._repository(git)
        self._repositories = {b"": self._top}
        self._files: dict[str, _File] = {}
        self._differences: dict[_Pair, e.Difference] = {}
        self._looked_ms = 0

    @property
    def left_out(self) -> int:
        return sum(not each.has_lines and each.now != each.first for each in self._files.values())

    def take_baseline(self, programs: Programs) -> Status:
        status = self._top.take_baseline(programs, self._start)
        for repository in self._nested(programs, is_late=False):
            repository.take_baseline(programs, self._start)
        return status

    def baseline(self, programs: Programs, status: Status, commit: str | None) -> e.Baseline:
        paths = self._top.dirty(status)
        found = self._top.baselines(programs, paths[:_MOST_DIRTY], Room(0))
        dirty = [
            e.DirtyFile(path=self._name(os.fsdecode(path)), content=self._id(programs, content))
            for path, content in found.items()
        ]
        left_out = len(paths) - len(dirty)
        return e.Baseline(key=self._ids.name, commit=commit, dirty=dirty, left_out=left_out)

    def ignores(self, folder: str) -> bool:
        inside = os.path.relpath(os.path.realpath(folder), self.git.root).replace(os.sep, "/")
        return self._top.ignores(os.fsencode(f"{inside}/"))

    def look(self, programs: Programs, at_ms: int) -> list[e.FileTouched]:
        """If it fails, the next look sees all that this one would have."""
        began_ns, began_ms = time.time_ns(), self._clock.now_ms()
        if not self.git.exists:
            raise LookFailed("the repository is gone")
        found = {each: each.writes(programs) for each in self._repositories.values()}
        found |= {each: each.writes(programs) for each in self._nested(programs, is_late=True)}
        room = Room(MOST_HELD - sum(each.held for each in self._files.values()))
        seen = [
            each
            for prefix, repository in self._repositories.items()
            for each in self._read(prefix, repository, found[repository], programs, room)
        ]
        for repository, writes in found.items():
            repository.confirm(writes, began_ns)
        self._denial.forget_calls(before_ms=self._looked_ms)
        self._looked_ms = began_ms
        for file, write, now in seen:
            if now != file.now:
                file.unclaimed, file.now = (file.now,), now
            file.changed_ms = self._clock.stamp_ms(write.changed_ns / 1e9)
            file.is_denied |= self._denial.may_have_written(file.changed_ms)
            self._files[file.path] = file
        listed = self._listed([each[0] for each in seen])
        lines = [self._touched(programs, file, at_ms) for file in listed]
        self._files = {p: f for p, f in self._files.items() if f.has_lines or not f.is_as_at_first}
        return lines

    def differences(self, programs: Programs, at_ms: int) -> list[e.FileDiffered]:
        """The lines that bring the journal up to date with the last look."""
        files = [each for each in self._files.values() if each.has_lines]
        files.sort(key=lambda file: (of_file(file.path) < Provenance.STORE, file.rank, file.path))
        self._deny()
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
        self._deny()
        for name, whole in named:
            path = os.path.relpath(os.path.realpath(whole), self.git.root).replace(os.sep, "/")
            if (file := self._files.get(path)) and file.unclaimed:
                pair = file, file, file.unclaimed[0], file.now, file.is_denied
                file.unclaimed = None
                if patch := self._difference(pair, patches.LONGEST_PATCH).patch:
                    yield e.EditSeen(at_ms=at_ms, action_id=action_id, path=name, patch=patch)

    def _repository(self, git: Git) -> Repository:
        began_ns = self._start.began_ns
        return Repository(git, lambda path: path.startswith(self._own), self._dirty_room, began_ns)

    def _nested(self, programs: Programs, *, is_late: bool) -> Iterator[Repository]:
        """Those that were not known yet. Each is to be looked at before the next is asked for."""
        waiting = list(self._repositories.items())
        while waiting:
            prefix, outer = waiting.pop()
            for path in sorted(outer.nested):
                place = os.fsdecode(outer.root + path)
                if prefix + path in self._repositories or not (git := Git.around(place, programs)):
                    continue
                if Path(git.root) == Path(place):
                    inner = self._repository(git)
                    if is_late and (git.is_linked or outer.is_submodule(path)):
                        inner.adopt(programs)
                    self._repositories[prefix + path] = inner
                    yield inner
                    waiting.append((prefix + path, inner))

    def _read(
        self,
        prefix: bytes,
        repository: Repository,
        writes: dict[bytes, Write],
        programs: Programs,
        room: Room,
    ) -> Iterator[tuple[_File, Write, Content | None]]:
        """Each file and what it now holds. Those that matter most get what room there is."""
        names = {path: os.fsdecode(prefix + path) for path in writes}
        ranks = {path: rank_of(name) for path, name in names.items()}
        paths = sorted(writes, key=lambda path: (ranks[path], path))
        is_given_back = repository.is_adopted and not repository.git.exists
        for batch in (paths[at : at + _BATCH] for at in range(0, len(paths), _BATCH)):
            known = {path: self._files.get(names[path]) for path in batch}
            wanted = [path for path, file in known.items() if not file or file.is_as_at_first]
            firsts = repository.baselines(programs, wanted, room)
            for path in batch:
                programs.require_time()
                is_encrypted, write = repository.storage(path).is_encrypted, writes[path]
                file = known[path] or _File(names[path], ranks[path], is_encrypted)
                if path in firsts:
                    file.first = file.at_turn = file.now = firsts[path]
                now = repository.read(path, write.stamp, room) if write.exists else None
                if now in (file.first, file.now) or is_given_back:
                    room.free(now)
                    now = file.first if now == file.first or is_given_back else file.now
                if not (file.first and file.first.data) and self._run_log.is_at(
                    self.git.root, file.path
                ):
                    room.free(now)
                    continue
                if file.is_as_at_first and now == file.first:
                    room.free(now)  # Git is asked again if it ever changes.
                    file.first = file.at_turn = file.now = now = bare(now)
                if write.is_sure or now != file.now:
                    yield file, write, now

    def _listed(self, touched: list[_File]) -> list[_File]:
        """Those that there is room for in the journal."""
        listed = (each for each in self._files.values() if each.has_lines)
        counts = Counter(each.rank for each in listed if each.now != each.first)
        for file in sorted(touched, key=lambda file: file.now == file.first):
            if not file.has_lines and counts[file.rank] < MOST_FILES[file.rank]:
                counts[file.rank] += 1
                file.name, file.has_lines = self._name(file.path), True
        return [each for each in touched if each.has_lines]

    def _name(self, path: str) -> str:
        return self._scrubber.text(os.fsencode(path).decode(errors="backslashreplace"))

    def _id(self, programs: Programs, content: Content | None) -> str:
        if content and content.mode == EXECUTABLE and self._heeds_modes is None:
            self._heeds_modes = True
            with suppress(LookFailed):
                self._heeds_modes = self.git.heeds_modes(programs)
        return self._ids(content, heeds_modes=bool(self._heeds_modes))

    def _touched(self, programs: Programs, file: _File, at_ms: int) -> e.FileTouched:
        first, now = bare(file.first), bare(file.now)
        was, file.told_id = file.told_id or self._id(programs, first), self._id(programs, now)
        file.states.setdefault(first, 0)
        return e.FileTouched(
            at_ms=at_ms,
            path=file.name,
            changed_ms=file.changed_ms,
            state=file.states.setdefault(now, len(file.states)),
            exists=bool(now),
            is_new=not first,
            content=file.told_id,
            was=was,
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
                file.is_denied |= source.is_denied
                pair = source, file, earlier[source], file.now, file.is_denied
                limit = min(patches.LONGEST_PATCH, left[file.rank])
                known = self._differences.get(pair) or self._difference(pair, limit)
                found[file] = used[pair] = self._differences[pair] = known
                is_cut = known.withheld == "too_large" and known.added + known.removed
                scrubbed = (held_by(earlier[source]) + held_by(file.now)) // _SCRUBBED_PER_PATCHED
                spent = limit if is_cut else len(known.patch or "")
                left[file.rank] -= max(spent, scrubbed) if spent > 0 else 0
        return found

    def _deny(self) -> None:
        """A file stays denied, and so is one that is a copy of it."""
        self._denial.read_settings()
        files = [each for each in self._files.values() if each.has_lines]
        for file in files:
            file.is_denied |= self._denial.covers(str(Path(self.git.root, file.path)))
        denied = {state.digest for f in files if f.is_denied for state in f.states if state}
        for file in files:
            file.is_denied |= bool(file.now and file.now.data and file.now.digest in denied)

    def _difference(self, pair: _Pair, limit: int) -> e.Difference:
        source, file, old, new, is_denied = pair
        provenance = max(of_file(source.path), of_file(file.path))
        is_encrypted = source.is_encrypted or file.is_encrypted
        found = patches.difference(
            old,
            new,
            self._scrubber,
            provenance,
            limit,
            is_denied=is_denied,
            is_encrypted=is_encrypted,
        )
        if source is not file:
            found.status, found.old_path = "renamed", source.name
        return found


def rank_of(path: str) -> int:
    return 2 if _BULK.search(path) else 0 if _CONFIG.search(path) or is_test(path) else 1
