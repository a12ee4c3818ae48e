"""Reading the rows' file. What is damaged is skipped, and `losses` says where that is."""

from __future__ import annotations

import zlib
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gapreel.capture.terminal.rows import blocks, coding
from gapreel.capture.terminal.rows.blocks import Block, Kind
from gapreel.capture.terminal.rows.records import QuietLine, Record, Screen

_QUIET_STRETCHES_KEPT = 32


class Loss(NamedTuple):
    start_ms: int
    end_ms: int | None
    """None if nothing after it can be read."""


class RowsReader:
    """The file as it was when this was made. A missing file reads as an empty one."""

    def __init__(self, path: Path) -> None:
        try:
            self._content = path.read_bytes()
        except FileNotFoundError:
            self._content = b""
        blocks.require_known_version(self._content, path.name)
        self.losses: list[Loss] = []
        self.last_ms = -1
        """The time of the last record that can be read."""
        self.is_finished = False
        """Whether its last whole block is the one that a writer ends with."""
        self.whole_bytes = 0
        """Where its last whole block ends."""
        # Each begins with a key block, and can be unpacked without the others.
        self._stretches: list[list[Block]] = []
        self._latest: tuple[int, list[Screen]] = (-1, [])
        self._quiet: dict[int, list[QuietLine]] = {}
        self._index()

    @property
    def has_torn_end(self) -> bool:
        return self.whole_bytes < len(self._content)

    @property
    def ends_within_block(self) -> bool:
        """Whether what follows the last whole block, if anything, is the start of another."""
        return blocks.is_beginning(self._content[self.whole_bytes :], first=not self.whole_bytes)

    def screen_at(self, at_ms: int) -> Screen | None:
        """None before the first screen."""
        for index in range(self._stretch_at(at_ms), -1, -1):
            screens = self._screens_of(index)
            if count := bisect_right(screens, at_ms, key=lambda screen: screen.at_ms):
                return screens[count - 1]
        return None

    def screens(self, start_ms: int = 0, end_ms: int | None = None) -> Iterator[Screen]:
        """The screen at `start_ms`, which may be older, then each up to and including `end_ms`."""
        if first := self.screen_at(start_ms):
            yield first
        for index in range(max(0, self._stretch_at(start_ms)), len(self._stretches)):
            for screen in self._screens_of(index):
                if end_ms is not None and screen.at_ms > end_ms:
                    return
                if screen.at_ms > start_ms:
                    yield screen

    def quiet_lines_until(self, at_ms: int, since_ms: int, most: int) -> list[QuietLine]:
        """The last ones as they stood at `at_ms`, each dated by when it was first printed."""
        found: dict[int, QuietLine] = {}
        for index in range(self._stretch_at(at_ms), -1, -1):
            for line in reversed(self._quiet_lines_of(index)):
                if since_ms <= line.at_ms <= at_ms:
                    if len(found) == most and line.number not in found:
                        return sorted(found.values(), key=lambda line: line.number)
                    first_ms = -1 if line.is_early else line.at_ms
                    found[line.number] = found.get(line.number, line)._replace(at_ms=first_ms)
            if self._stretches[index][0].first_ms < since_ms:
                break
        return sorted(found.values(), key=lambda line: line.number)

    def times(self, start_ms: int, end_ms: int) -> Iterator[int]:
        """Of the screens and quiet lines after `start_ms`, up to and including `end_ms`."""
        for index in range(max(0, self._stretch_at(start_ms)), self._stretch_at(end_ms) + 1):
            records: list[Record] = [*self._screens_of(index), *self._quiet_lines_of(index)]
            yield from (each.at_ms for each in records if start_ms < each.at_ms <= end_ms)

    def records(self, start_ms: int = 0) -> Iterator[Record]:
        """In the order written, from the last key block that is not after `start_ms`."""
        for stretch in self._stretches[max(0, self._stretch_at(start_ms - 1)) :]:
            yield from self._unpack(stretch)

    def readable(self) -> Iterator[tuple[Block, list[Record]]]:
        for stretch in self._stretches:
            yield from self._unpack_blocks(stretch)

    def stored_stretches(self, most_bytes: int) -> Iterator[list[bytes]]:
        """Each one's lines, not yet decoded. ValueError if one unpacks to more than that."""
        for stretch in self._stretches:
            inflate, room, lines = zlib.decompressobj(-zlib.MAX_WBITS), most_bytes, list[bytes]()
            for block in stretch:
                packed = block.payload(self._content) + blocks.SYNC_TAIL
                text = inflate.decompress(packed, room + 1)
                if (room := room - len(text)) < 0:
                    raise ValueError("A stretch of rows is too large.")
                lines += text.splitlines()
            yield lines

    def _index(self) -> None:
        lead = blocks.first_line()
        end = len(lead) if self._content.startswith(lead) else -1
        number, lost_from, readable = 0, None, False
        for block in blocks.whole_blocks(self._content):
            if (block.start, block.number) != (end, number):
                readable = False
                lost_from = max(0, self.last_ms) if lost_from is None else lost_from
            end = self.whole_bytes = block.end
            number, self.is_finished = block.number + 1, block.kind == Kind.END
            if block.kind == Kind.KEY and block.first_ms >= self.last_ms:
                self._stretches.append([])
                readable = True
                if lost_from is not None:
                    self.losses.append(Loss(lost_from, block.first_ms))
                    lost_from = None
            if readable and block.kind != Kind.END:
                self._stretches[-1].append(block)
                self.last_ms = block.last_ms
        if lost_from is not None:
            self.losses.append(Loss(lost_from, None))

    def _stretch_at(self, at_ms: int) -> int:
        return bisect_right(self._stretches, at_ms, key=lambda stretch: stretch[0].first_ms) - 1

    def _screens_of(self, index: int) -> list[Screen]:
        if self._latest[0] != index:
            records = list(self._unpack(self._stretches[index]))
            self._latest = index, [record for record in records if isinstance(record, Screen)]
            self._quiet = dict(list(self._quiet.items())[-_QUIET_STRETCHES_KEPT:])
            self._quiet[index] = [record for record in records if isinstance(record, QuietLine)]
        return self._latest[1]

    def _quiet_lines_of(self, index: int) -> list[QuietLine]:
        if index not in self._quiet:
            self._screens_of(index)
        return self._quiet[index]

    def _unpack(self, stretch: list[Block]) -> Iterator[Record]:
        return (record for _, records in self._unpack_blocks(stretch) for record in records)

    def _unpack_blocks(self, stretch: list[Block]) -> Iterator[tuple[Block, list[Record]]]:
        inflate, screen = zlib.decompressobj(-zlib.MAX_WBITS), None
        for block in stretch:
            lines = inflate.decompress(block.payload(self._content) + blocks.SYNC_TAIL)
            records = []
            for line in lines.splitlines():
                if record := coding.decode(line, screen):
                    screen = record if isinstance(record, Screen) else screen
                    records.append(record)
            yield block, records
