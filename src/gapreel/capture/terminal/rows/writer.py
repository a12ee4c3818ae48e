"""Appending to the rows' file."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from gapreel.capture.terminal.rows import blocks, coding
from gapreel.capture.terminal.rows.blocks import Kind
from gapreel.capture.terminal.rows.reader import RowsReader
from gapreel.capture.terminal.rows.records import Record, Screen
from gapreel.timeline.journal import append_whole
from gapreel_sdk.files import replacing

# A reader unpacks at most about this much to reach a screen, and damage loses no more.
_MOST_BYTES_PER_KEY = 256 * 1024
_LONGEST_KEY_INTERVAL_MS = 60_000


class _Stretch:
    """The blocks from one key block to the next."""

    def __init__(self, first_ms: int) -> None:
        self._first_ms, self._bytes = first_ms, 0
        self._deflate = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        self._screen: Screen | None = None

    def is_full(self, at_ms: int) -> bool:
        is_old = at_ms - self._first_ms >= _LONGEST_KEY_INTERVAL_MS
        return is_old or self._bytes >= _MOST_BYTES_PER_KEY

    def payload(self, records: Iterable[Record]) -> bytes:
        lines = bytearray()
        for record in records:
            lines += coding.encode(record, self._screen)
            if isinstance(record, Screen):
                self._screen = record
        self._bytes += len(lines)
        packed = self._deflate.compress(lines) + self._deflate.flush(zlib.Z_SYNC_FLUSH)
        return packed.removesuffix(blocks.SYNC_TAIL)


def rewrite(path: Path, change: Callable[[Record], Record]) -> None:
    """Replace the file at once with one of changed records, in blocks of the same numbers.

    Damage stays where it is to be found, as zeros: what cannot be read cannot be changed either.
    """
    content, stretch = path.read_bytes(), _Stretch(0)
    readable = RowsReader(path).readable()
    block_of_next, records = next(readable, (None, []))
    end = len(blocks.first_line()) * content.startswith(blocks.first_line())
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(content[:end])
        for block in blocks.whole_blocks(content):
            if block == block_of_next:
                stretch = _Stretch(block.first_ms) if block.kind == Kind.KEY else stretch
                payload = stretch.payload(map(change, records))
                block_of_next, records = next(readable, (None, []))
            elif block.kind == Kind.END:
                payload = b""
            else:
                continue
            file.write(bytes(block.start - end))
            file.write(blocks.pack(*block[:4], payload))
            end = block.end
        file.write(bytes(len(content) - end))
        file.flush()
        os.fsync(file.fileno())


class RowsWriter:
    """One thread at a time may use it. Records come in the order of their times."""

    def __init__(self, path: Path) -> None:
        """A file that is there already is continued."""
        self._path = path
        self._file = path.open("a+b", buffering=0)
        self._file.seek(0)
        earlier = list(blocks.whole_blocks(self._file.read()))[-1:]
        self._number = earlier[0].number + 1 if earlier else 0
        self.last_ms = earlier[0].last_ms if earlier else 0
        """The time of the latest record that is in the file."""
        self._waiting: list[Record] = []
        self._stretch: _Stretch | None = None

    def add(self, record: Record) -> None:
        self._waiting.append(record)

    def change_waiting(self, change: Callable[[Record], Record]) -> None:
        self._waiting = list(map(change, self._waiting))

    def flush(self) -> None:
        """Hand what was added to the kernel. If that fails it is dropped, and the file is whole."""
        records, self._waiting = self._waiting, []
        if not records:
            return
        kind, first_ms = Kind.MORE, records[0].at_ms
        stretch, self._stretch = self._stretch, None
        if stretch is None or stretch.is_full(first_ms):
            kind, stretch = Kind.KEY, _Stretch(first_ms)
        self._append(kind, first_ms, records[-1].at_ms, stretch.payload(records))
        self._stretch = stretch

    def reopen(self) -> None:
        """Go on with the file that has taken this one's place, if any has."""
        if not os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
            old, self._file, self._stretch = self._file, self._path.open("ab", buffering=0), None
            old.close()

    def close(self, *, finished: bool = True) -> None:
        """Unless it is `finished`, another writer is to go on with the file."""
        with self._file:
            self.flush()
            if finished:
                self._append(Kind.END, self.last_ms, self.last_ms)
            os.fsync(self._file.fileno())

    def _append(self, kind: Kind, first_ms: int, last_ms: int, payload: bytes = b"") -> None:
        lead = b"" if self._file.seek(0, os.SEEK_END) else blocks.first_line()
        append_whole(self._file, lead + blocks.pack(kind, self._number, first_ms, last_ms, payload))
        self._number += 1
        self.last_ms = last_ms
