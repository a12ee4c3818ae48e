"""Writing and reading a recording's append-only journal."""

from __future__ import annotations

import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic_core import from_json

from gapreel.timeline.events import JOURNAL_FORMAT, JOURNAL_VERSION, KINDS, Header, Line, Unknown
from gapreel_sdk.errors import GapreelError

# Several times the longest line that is ever written; a zero-filled file has no line ends.
_LONGEST_LINE = 1 << 20
_POSITION_KEY = b',"pos":'
_CHECKSUM_KEY = b',"crc":"'
_CHECKSUM = _CHECKSUM_KEY + b'%08x"}'
_CHECKSUM_BYTES = len(_CHECKSUM % 0)


class Unsealed(NamedTuple):
    content: bytes
    """A JSON object, of the length that was sealed."""
    position: int


def seal(content: bytes, position: int) -> bytes:
    """The stored line for a JSON object, which may be padded with white space.

    `position` is the offset at which the line is first written. It shows lines that were lost,
    repeated or swapped, and unlike a chain of checksums it ties no line to another's content.
    """
    fields = content.rstrip()
    covered = b"%b%b%b%d" % (fields[:-1], content[len(fields) :], _POSITION_KEY, position)
    return covered + _CHECKSUM % zlib.crc32(covered) + b"\n"


def unseal(stored: bytes) -> Unsealed | None:
    """What `seal` was given. None if the line was changed since, or was never sealed."""
    stored = stored.removesuffix(b"\n")
    covered = stored[:-_CHECKSUM_BYTES]
    fields, _, position = covered.rpartition(_POSITION_KEY)
    if stored.endswith(_CHECKSUM % zlib.crc32(covered)) and position.isdigit():
        return Unsealed(fields + b"}", int(position))
    return None


def append_whole(file: BinaryIO, data: bytes) -> int:
    """Append to an unbuffered file, leaving no part behind on failure. Gives the offset."""
    offset = file.seek(0, os.SEEK_END)
    try:
        written = 0
        while written < len(data):
            written += file.write(data[written:])
    except OSError:
        file.truncate(offset)
        raise
    return offset


class Journal:
    """Appends lines, from any thread. A line is with the kernel when `append` returns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("a+b", buffering=0)
        self._lock = threading.Lock()
        if self._file.seek(0, os.SEEK_END):
            self._file.seek(-1, os.SEEK_END)
            if self._file.read(1) != b"\n":
                self._file.write(b"\n")

    def append(self, line: Header | Line) -> None:
        content = line.model_dump_json(exclude_none=True).encode()
        with self._lock:
            append_whole(self._file, seal(content, self._file.seek(0, os.SEEK_END)))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Appending waits meanwhile, and then goes on in whichever file has the name."""
        with self._lock:
            was_open = not self._file.closed
            self._file.close()
            try:
                yield
            finally:
                if was_open:
                    self._file = self._path.open("a+b", buffering=0)

    def close(self) -> None:
        with self._lock, self._file:
            os.fsync(self._file.fileno())


@dataclass(frozen=True)
class Damage:
    """A line that cannot be trusted, or a place where lines were lost, repeated or swapped."""


def read_header(file: BinaryIO) -> Header:
    """One that fails its checksum is still given if it can be, and `read_lines` reports it."""
    stored = file.readline(_LONGEST_LINE)
    try:
        raw = from_json(stored)
        if raw["format"] != JOURNAL_FORMAT:
            raise ValueError
        if raw["version"] > JOURNAL_VERSION and (unseal(stored) or not has_seal(stored)):
            raise GapreelError(
                "unreadable",
                f"{file.name} has format version {raw['version']}; this release reads up to "
                f"{JOURNAL_VERSION}.",
                "Upgrade Gapreel.",
            )
        return Header.model_validate(raw)
    except (ValueError, KeyError, TypeError):
        raise GapreelError(
            "unreadable",
            f"The first line of {file.name} is damaged, or is not a journal's header.",
            "Restore the file from a backup, or remove the recording with `gapreel rec delete`.",
        ) from None


def read_lines(file: BinaryIO) -> Iterator[tuple[int, Line | Damage]]:
    """Each line after the header, with its offset. A torn last line is skipped."""
    file.seek(0)
    header = file.readline(_LONGEST_LINE)
    is_version_1 = _is_version_1(header)
    if not (is_version_1 or unseal(header)):
        yield 0, Damage()
    offset, shift = len(header), 0
    while stored := file.readline(_LONGEST_LINE):
        line: Line | Damage = Damage()
        if unsealed := unseal(stored):
            if offset - unsealed.position != shift:
                shift = offset - unsealed.position
                yield offset, Damage()
            line = _parse(unsealed.content)
        elif is_version_1:
            line = _parse_version_1(stored)
        if stored.endswith(b"\n") or not isinstance(line, Damage) or unseal(stored[:-1]):
            yield offset, line
        offset += len(stored)


def read_line_at(file: BinaryIO, offset: int) -> Line | Damage:
    """`offset` is one that `read_lines` gave, so a line with no seal is of version 1."""
    file.seek(offset)
    stored = file.readline(_LONGEST_LINE)
    unsealed = unseal(stored)
    return _parse(unsealed.content) if unsealed else _parse_version_1(stored)


def is_torn(stored: bytes) -> bool:
    """Whether it is the beginning of a last line, which `read_lines` skips."""
    if stored.endswith(b"\n") or unseal(stored) or unseal(stored[:-1]):
        return False
    return isinstance(_parse_version_1(stored), Damage)


def has_seal(stored: bytes) -> bool:
    """Whether or not it is a true one."""
    return stored.removesuffix(b"\n")[-_CHECKSUM_BYTES:].startswith(_CHECKSUM_KEY)


def _is_version_1(header: bytes) -> bool:
    try:
        return not has_seal(header) and bool(from_json(header)["version"] == 1)
    except (ValueError, KeyError, TypeError):
        return False


def _parse_version_1(stored: bytes) -> Line | Damage:
    """With no checksum, a kind that is one letter from a known one is taken for damage."""
    line = Damage() if has_seal(stored) else _parse(stored)
    if isinstance(line, Unknown):
        alike = (kind for kind in KINDS if len(kind) == len(line.kind))
        if any(sum(map(str.__ne__, kind, line.kind)) == 1 for kind in alike):
            return Damage()
    return line


def _parse(content: bytes) -> Line | Damage:
    try:
        # Cached values would outlive a long timeline, each pinning a megabyte of its memory.
        fields = from_json(content, cache_strings="keys")
        return KINDS.get(fields["kind"], Unknown).model_validate(fields)
    except (ValueError, KeyError, TypeError):
        return Damage()
