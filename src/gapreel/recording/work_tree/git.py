"""Questions to one repository.

An agent may write its repository's config, so no program that is named there is run. Nothing is
written to the repository either.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from gapreel.recording.work_tree import caches
from gapreel.recording.work_tree.contents import LARGEST_READ
from gapreel.recording.work_tree.programs import LookFailed, Programs

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SETTINGS = (
    *("core.fsmonitor=", "core.untrackedCache=false", "core.ignoreStat=false"),
    *("core.trustctime=true", "core.checkStat=default"),
)
# A status inside a submodule would obey that repository's config.
_STATUS = ("--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
_ATTRIBUTES = ("text", "eol", "ident", "filter", "working-tree-encoding")


@dataclass(frozen=True)
class Status:
    is_dirty: bool
    modified: set[bytes]
    """The tracked files that differ from the index."""
    ignored: set[bytes]
    """Files, and folders with a slash at their end."""
    staged: set[bytes]
    """The files in which the index differs from HEAD."""


@dataclass(frozen=True)
class Git:
    root: str
    folder: str
    """The `.git` folder, wherever that is."""

    @classmethod
    def around(cls, cwd: str, programs: Programs) -> Git | None:
        """None outside a work tree."""
        here = Path(cwd)
        if not (here.is_dir() and any((each / ".git").exists() for each in (here, *here.parents))):
            return None
        words = [_program(), "-C", cwd, "rev-parse", "--absolute-git-dir", "--show-toplevel"]
        try:
            folder, _, root = os.fsdecode(programs.run(words)).removesuffix("\n").partition("\n")
        except LookFailed as failure:
            if re.search("not a git repository|must be run in a work tree", str(failure)):
                return None
            raise
        return cls(root, folder)

    @property
    def exists(self) -> bool:
        return Path(self.root).is_dir() and Path(self.folder).is_dir()

    @property
    def is_linked(self) -> bool:
        """It is a further work tree of some repository."""
        return Path(self.folder, "commondir").exists()

    def commit(self, programs: Programs) -> str | None:
        answer = self.ask(programs, "rev-parse", "--verify", "-q", "HEAD", ok=1).decode().strip()
        return answer if _OBJECT_ID.fullmatch(answer) else None

    def status(self, programs: Programs) -> Status:
        listed = self.ask(programs, "config", "-z", "--name-only", "--list")
        filters = [os.fsdecode(key) for key in _split(listed) if key.startswith(b"filter.")]
        if any("=" in key for key in filters):
            raise LookFailed("git's config names a filter that cannot be turned off")
        unset = (word for key in filters for word in ("-c", f"{key}="))
        entries = _split(self.ask(programs, *unset, "status", "-z", "--ignored=matching", *_STATUS))
        return Status(
            any(not entry.startswith(b"!") for entry in entries),
            {entry[3:] for entry in entries if entry[1] not in b" ?!"},
            {entry[3:] for entry in entries if entry.startswith(b"!")},
            {entry[3:] for entry in entries if entry[0] not in b" ?!"},
        )

    def index(self, programs: Programs) -> list[bytes]:
        """For each tracked path: `TAG MODE OBJECT STAGE`, a tab, and the path."""
        return _split(
            self.ask(programs, "ls-files", "-z", "--stage", "-v", *self._sparse(programs))
        )

    def paths(self, programs: Programs, *, tracked: bool) -> list[bytes]:
        """The untracked that are neither ignored nor caches, and if asked the tracked too.

        A nested repository is one path, with a slash at its end unless it is a submodule.
        """
        which = ["--others", "--exclude-standard", *["--cached"] * tracked]
        excluded = (f"--exclude={pattern}" for pattern in caches.PATTERNS)
        return _split(
            self.ask(programs, "ls-files", "-z", *which, *excluded, *self._sparse(programs))
        )

    def converts_line_ends(self, programs: Programs) -> bool:
        words = ("config", "--type=bool-or-str", "--get", "core.autocrlf")
        return self.ask(programs, *words, ok=1).strip() in (b"true", b"input")

    def heeds_modes(self, programs: Programs) -> bool:
        words = ("config", "--type=bool", "--get", "core.fileMode")
        return self.ask(programs, *words, ok=1).strip() != b"false"

    def attributes(
        self, programs: Programs, paths: Collection[bytes]
    ) -> dict[bytes, dict[str, str]]:
        """Only those that say how a file's content is stored."""
        found: dict[bytes, dict[str, str]] = {path: {} for path in paths}
        fed = b"".join(path + b"\0" for path in paths)
        asked = ("check-attr", "-z", "--stdin", *_ATTRIBUTES)
        # The attributes in the work tree are enough, and it would expand a sparse index.
        no_index = f"{self.folder}/no-index"
        words = self.ask(programs, *asked, fed=fed, GIT_INDEX_FILE=no_index).split(b"\0")
        for path, name, value in zip(words[:-1:3], words[1::3], words[2::3], strict=True):
            if value != b"unspecified":
                found[path][name.decode()] = os.fsdecode(value)
        return found

    def blobs(self, programs: Programs, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Those that are not too large to read, each with its name."""
        for batch in _batches(self._sizes(programs, names) if names else {}):
            yield from self._contents(programs, batch)

    def _sizes(self, programs: Programs, blobs: Collection[str]) -> dict[str, int]:
        answer = self.ask(programs, "cat-file", "--batch-check", fed="\n".join(blobs).encode())
        lines = [line.split() for line in answer.decode().splitlines()]
        if any(len(line) != 3 for line in lines):
            raise LookFailed("git no longer has a file as it was when the recording began")
        return {blob: int(size) for blob, _, size in lines}

    def _contents(self, programs: Programs, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
        answer = self.ask(programs, "cat-file", "--batch", fed="\n".join(blobs).encode())
        end = -1
        for blob in blobs:
            start = answer.index(b"\n", end + 1) + 1
            end = start + int(answer[end + 1 : start].split()[-1])
            yield blob, answer[start:end]

    def _sparse(self, programs: Programs) -> list[str]:
        """To expand a sparse index, git would write trees to the repository."""
        if not Path(self.folder, "info", "sparse-checkout").exists():
            return []
        is_sparse = self.ask(programs, "config", "--type=bool", "--get", "index.sparse", ok=1)
        return ["--sparse"] * (is_sparse.strip() == b"true")

    def ask(
        self, programs: Programs, *words: str, fed: bytes = b"", ok: int = 0, **variables: str
    ) -> bytes:
        place = ["-C", self.root, f"--git-dir={self.folder}", f"--work-tree={self.root}"]
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        return programs.run([_program(), *place, *settings, *words], fed, ok=ok, **variables)


def _program() -> str:
    if not (git := shutil.which("git")):
        raise LookFailed("git is not installed")
    return git


def _split(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    """The blobs that are not too large to read, so many at a time as are not either."""
    batch, total = list[str](), 0
    for blob, size in sizes.items():
        if size <= LARGEST_READ:
            batch.append(blob)
            total += size
        if total > LARGEST_READ:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
