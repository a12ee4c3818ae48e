"""The frame of the rows' file: a first line, then numbered blocks with a checksum each."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from gapreel_sdk.errors import GapreelError

VERSION = 1
_FIRST_LINE = re.compile(rb"(gapreel-rows (\d{1,6})) ([0-9a-f]{8})\n")
_MARK = b"\xf7R"
_HEAD = struct.Struct("<2sBIQII")
_CHECKSUM = struct.Struct("<I")
SYNC_TAIL = b"\0\0\xff\xff"
"""Ends every flush of a deflate stream, so it is not stored."""


class Kind(IntEnum):
    KEY = 1
    """Begins a deflate stream, in which the first screen is whole."""
    MORE = 2
    END = 3
    """Nothing was written after it, unless the recording was resumed."""


class Block(NamedTuple):
    kind: int
    number: int
    first_ms: int
    last_ms: int
    start: int
    end: int

    def payload(self, content: bytes) -> bytes:
        return content[self.start + _HEAD.size : self.end - _CHECKSUM.size]


def first_line(version: int = VERSION) -> bytes:
    words = b"gapreel-rows %d" % version
    return b"%b %08x\n" % (words, zlib.crc32(words))


def pack(kind: int, number: int, first_ms: int, last_ms: int, payload: bytes = b"") -> bytes:
    covered = _HEAD.pack(_MARK, kind, number, first_ms, last_ms - first_ms, len(payload)) + payload
    return covered + _CHECKSUM.pack(zlib.crc32(covered))


def require_known_version(content: bytes, name: str) -> None:
    """A first line that fails its checksum is damage, and not a version."""
    line = _FIRST_LINE.match(content[:64])
    if line and line[0] == first_line(version := int(line[2])) and version > VERSION:
        raise GapreelError(
            "unreadable",
            f"{name} has format version {version}; this release reads up to {VERSION}.",
            "Upgrade Gapreel.",
        )


def whole_blocks(content: bytes) -> Iterator[Block]:
    """Those that match their checksums, whatever lies between them."""
    start = content.find(_MARK, 0)
    while 0 <= start <= len(content) - _HEAD.size:
        _, kind, number, first_ms, span_ms, length = _HEAD.unpack_from(content, start)
        covered = start + _HEAD.size + length
        end = covered + _CHECKSUM.size
        if end <= len(content) and content[covered:end] == _CHECKSUM.pack(
            zlib.crc32(content[start:covered])
        ):
            yield Block(kind, number, first_ms, first_ms + span_ms, start, end)
            start = content.find(_MARK, end)
        else:
            start = content.find(_MARK, start + 1)


def is_beginning(rest: bytes, *, first: bool) -> bool:
    lead = first_line() if first else b""
    if not rest.startswith((lead + _MARK)[: len(rest)]):
        return False
    room = len(rest) - len(lead) - _HEAD.size
    return room < 0 or room < _HEAD.unpack_from(rest, len(lead))[-1] + _CHECKSUM.size
