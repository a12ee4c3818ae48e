"""A recording's folder and the fixed places in it."""

from __future__ import annotations

import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gapreel_sdk.errors import GapreelError

RECORDING_ID = re.compile(r"rec_[0-9a-f]{16}")
_LENT = "lent"


def new_recording_id() -> str:
    """The time, then chance: ids sort by age, and parallel machines' folders can be merged."""
    ticks = int(time.time() * 0x1000)  # Eight digits for the second, and three for its fraction.
    return f"rec_{ticks:011x}{os.urandom(3).hex()[:5]}"


def bytes_in(path: str | Path) -> int:
    """What is deleted while it is being counted is left out."""
    total = 0
    with suppress(OSError), os.scandir(path) as entries:
        for entry in entries:
            inner = entry.is_dir(follow_symlinks=False)
            total += bytes_in(entry.path) if inner else entry.stat(follow_symlinks=False).st_size
    return total


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def stamp(*paths: Path) -> str:
    """Differs once any of the files has been written to, replaced or removed."""
    stamps = []
    for path in paths:
        try:
            facts = path.stat()
            stamps.append(f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}")
        except OSError:
            stamps.append("")
    return ",".join(stamps)


@dataclass(frozen=True)
class Folder:
    path: Path
    other_journal: Path | None = field(default=None, compare=False)
    """One that stands in for its own during an export."""

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def created_s(self) -> int:
        """The second since 1970 in which it began, which its id holds."""
        return int(self.id[4:12], 16)

    @property
    def journal(self) -> Path:
        return self.other_journal or self.path / "journal.jsonl"

    @property
    def video(self) -> Path:
        return self.path / "video.flv"

    @property
    def rows(self) -> Path:
        return self.path / "terminal.rows"

    @property
    def imports(self) -> Path:
        return self.path / "imports.json"

    @property
    def exports(self) -> Path:
        return self.path / "exports"

    @property
    def notes(self) -> Path:
        return self.path / "notes"

    @property
    def pack(self) -> Path:
        return self.exports / f"{self.id}.gapreel"

    def drop_cached(self) -> None:
        """What was drawn or worked out from the journal as it was."""
        for path in (self.path / "frames", self.notes):
            shutil.rmtree(path, ignore_errors=True)

    def drop_exports(self) -> None:
        """The finished ones, each of which can be made again."""
        self.drop_lent()
        with suppress(OSError):
            self.pack.unlink()
        for record in self.exports.glob("*/export.json"):
            shutil.rmtree(record.parent, ignore_errors=True)

    def lend_to(self, other: Folder, export_id: str) -> None:
        """Note that an export of another recording holds some of this one."""
        (self.exports / _LENT).mkdir(parents=True, exist_ok=True)
        (self.exports / _LENT / f"{other.id}.{export_id}").touch()

    def drop_lent(self) -> None:
        for note in (self.exports / _LENT).glob("rec_*.exp_*"):
            other = Folder(self.path.with_name(note.stem))
            shutil.rmtree(other.exports / note.suffix[1:], ignore_errors=True)

    def file(self, relative: str) -> Path:
        """An existing file inside the folder, symlinks followed."""
        try:
            path = (self.path / relative).resolve(strict=True)
            if path.is_relative_to(self.path.resolve()) and path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            pass
        raise GapreelError(
            "not_found",
            f"{self.id} has no such file.",
            "Use a `track_url` from rec_get, or a path inside the recording's folder.",
        )
