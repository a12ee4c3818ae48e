"""What a repository's commits hold. Only plumbing is asked, which runs no program of its config."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gapreel.recording.work_tree.content_ids import ContentIds
from gapreel.recording.work_tree.contents import Content, Room, Storage
from gapreel.recording.work_tree.git import Git
from gapreel.recording.work_tree.programs import Programs

_SUBMODULE = 0o160000
_RAW = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")


class Entry(NamedTuple):
    path: str
    mode: int
    blob: str


Sides = tuple[Entry | None, Entry | None]
"""A file before and after."""


@dataclass
class Commit:
    id: str
    committed_s: int
    files: dict[str, Sides] = field(default_factory=dict)
    """A merge has none."""


class Commits:
    """It blocks, and raises `LookFailed`."""

    def __init__(self, git: Git, ids: ContentIds) -> None:
        self.git, self.ids = git, ids
        self._heeds_modes = git.heeds_modes(Programs())
        self._converts_line_ends = git.converts_line_ends(Programs())
        self._trees: dict[str | None, dict[str, Entry]] = {None: {}}
        self._known: dict[Entry | None, str] = {None: ids(None, heeds_modes=False)}
        self._changed: dict[tuple[str | None, str | None], set[str]] = {}
        self._answers: dict[tuple[str, ...], list[str]] = {}

    def find(self, revision: str) -> str | None:
        words = ("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        return next(iter(self._lines(*words)), None)

    def fork(self, one: str, other: str) -> str | None:
        return next(iter(self._lines("merge-base", one, other)), None)

    def parents(self, commit: str) -> list[str]:
        """Even those that a shallow clone lacks."""
        lines = self._lines("cat-file", "commit", commit)
        return [line[7:] for line in lines[: [*lines, ""].index("")] if line.startswith("parent ")]

    def branches(self) -> list[tuple[str, str, str]]:
        """Each local one: `*` if it is checked out, its name, and its commit."""
        shape = "--format=%(HEAD) %(objectname) %(refname:lstrip=2)"
        lines = self._lines("for-each-ref", shape, "refs/heads")
        split = ((line[0].strip(), line[2:].partition(" ")) for line in lines)
        return [(mark, name, commit) for mark, (commit, _, name) in split]

    def holding(self, commit: str) -> set[str]:
        """The full names of the branches that contain it, a remote's too."""
        words = ("--format=%(refname)", f"--contains={commit}", "refs/heads", "refs/remotes")
        return set(self._lines("for-each-ref", *words))

    def remotes(self) -> list[str]:
        return self._lines("remote")

    def roots(self) -> list[str]:
        """Of all its work trees."""
        lines = self._lines("worktree", "list", "--porcelain")
        return [line[9:] for line in lines if line.startswith("worktree ")]

    def between(self, base: str, tip: str) -> list[str]:
        return self._lines("rev-list", "--reverse", "--topo-order", tip, f"^{base}", "--")

    def read(self, ids: Iterable[str]) -> list[Commit]:
        """Those that are here, in the same order."""
        words = ("rev-list", "--no-walk=unsorted", "--ignore-missing", "--timestamp")
        fed = "".join(f"{each}\n" for each in ids).encode()
        lines = self._ask(*words, "--stdin", fed=fed).decode().splitlines() if fed else []
        found = {id: Commit(id, int(at)) for at, id in map(str.split, lines)}
        fed = "".join(f"{each}\n" for each in found).encode()
        parts = iter(self._ask(*_RAW, "--root", "--stdin", fed=fed).split(b"\0")[:-1])
        files: dict[str, Sides] = {}
        for part in parts:
            if not part.startswith(b":"):
                files = found[part.decode()].files
                continue
            modes_and_blobs, path = part[1:].decode().split(), _spelt(next(parts))
            old, new = (_entry(path, *modes_and_blobs[side:4:2]) for side in (0, 1))
            files[path] = old, new
        return list(found.values())

    def tree(self, commit: str | None) -> Mapping[str, Entry]:
        if commit not in self._trees:
            assert commit
            tree = self._trees[commit] = {}
            for line in self._ask("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
                facts, _, name = line.partition(b"\t")
                mode, _, blob = facts.decode().split()
                entry = Entry(_spelt(name), int(mode, 8), blob)
                tree[entry.path] = entry
        return self._trees[commit]

    def changed(self, one: str | None, other: str | None) -> set[str]:
        """The paths in which two commits differ."""
        if (one, other) not in self._changed:
            unlike = self.tree(one).items() ^ self.tree(other).items() if one != other else ()
            self._changed[one, other] = {path for path, _ in unlike}
        return self._changed[one, other]

    def ids_of(self, entries: Collection[Entry | None]) -> Mapping[Entry | None, str]:
        """As a look at the work tree gives them. It may hold others too."""
        unknown = {each for each in entries if each and each not in self._known}
        for entry, content in self.contents(unknown, Room(0)).items():
            self._known[entry] = self.ids(content, heeds_modes=self._heeds_modes)
        return self._known

    def contents(self, entries: Collection[Entry], room: Room) -> dict[Entry, Content]:
        found = {each: Content(each.mode, each.blob.encode(), is_read=False) for each in entries}
        wanted: dict[str, list[Entry]] = {}
        for entry in (each for each in entries if each.mode != _SUBMODULE):
            wanted.setdefault(entry.blob, []).append(entry)
        storages = self.storages({each.path for each in entries})
        for blob, data in self.git.blobs(Programs(), wanted):
            for entry in wanted[blob]:
                found[entry] = storages[entry.path].content(entry.mode, data, room, is_blob=True)
        return found

    def storages(self, paths: Collection[str]) -> dict[str, Storage]:
        names = {os.fsencode(path): path for path in paths}
        found = self.git.attributes(Programs(), names) if names else {}
        return {names[name]: Storage(found[name], self._converts_line_ends) for name in found}

    def _lines(self, *words: str) -> list[str]:
        if words not in self._answers:
            self._answers[words] = os.fsdecode(self._ask(*words, ok=1)).splitlines()
        return self._answers[words]

    def _ask(self, *words: str, fed: bytes = b"", ok: int = 0) -> bytes:
        return self.git.ask(Programs(), *words, fed=fed, ok=ok)


def _spelt(path: bytes) -> str:
    return path.decode(errors="backslashreplace")


def _entry(path: str, mode: str, blob: str) -> Entry | None:
    return Entry(path, int(mode, 8), blob) if int(mode, 8) else None
