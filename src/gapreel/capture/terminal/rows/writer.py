"""Appending to the rows' file."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

from gapreel.capture.terminal.rows import blocks, coding
from gapreel.capture.terminal.rows.blocks import Kind
from gapreel.capture.terminal.rows.records import Record, Screen
from gapreel.timeline.journal import append_whole

# A reader unpacks at most about this much to reach a screen, and damage loses no more.
_MOST_BYTES_PER_KEY = 256 * 1024
_LONGEST_KEY_INTERVAL_MS = 60_000


class RowsWriter:
    """One thread at a time may use it. Records come in the order of their times."""

    def __init__(self, path: Path) -> None:
        """A file that is there already is continued."""
        self._file = path.open("a+b", buffering=0)
        self._file.seek(0)
        earlier = list(blocks.whole_blocks(self._file.read()))[-1:]
        self._number = earlier[0].number + 1 if earlier else 0
        self.last_ms = earlier[0].last_ms if earlier else 0
        """The time of the latest record that is in the file."""
        self._waiting: list[Record] = []
        self._screen: Screen | None = None
        self._deflate: zlib._Compress | None = None
        self._key_ms = self._since_key = 0

    def add(self, record: Record) -> None:
        self._waiting.append(record)

    def flush(self) -> None:
        """Hand what was added to the kernel. If that fails it is dropped, and the file is whole."""
        records, self._waiting = self._waiting, []
        if not records:
            return
        kind, first_ms = Kind.MORE, records[0].at_ms
        deflate, self._deflate = self._deflate, None
        if (
            deflate is None
            or self._since_key >= _MOST_BYTES_PER_KEY
            or first_ms - self._key_ms >= _LONGEST_KEY_INTERVAL_MS
        ):
            kind, deflate = Kind.KEY, zlib.compressobj(wbits=-zlib.MAX_WBITS)
            self._screen, self._key_ms, self._since_key = None, first_ms, 0
        lines = bytearray()
        for record in records:
            lines += coding.encode(record, self._screen)
            if isinstance(record, Screen):
                self._screen = record
        payload = deflate.compress(lines) + deflate.flush(zlib.Z_SYNC_FLUSH)
        self._append(kind, first_ms, records[-1].at_ms, payload.removesuffix(blocks.SYNC_TAIL))
        self._deflate = deflate
        self._since_key += len(lines)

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
