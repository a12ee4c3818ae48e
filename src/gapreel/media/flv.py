"""The stored video's container: FLV with one H.264 stream, one tag per picture.

Tags are laid out here and not by FFmpeg's muxer because the journal needs each key frame's byte
offset, a failed write must leave no part of a tag behind, and each tag carries a checksum.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

VERSION = 2
_SIGNATURE = b"FLV\x01\x01\x00\x00\x00\x09\x00\x00\x00\x00"
_VIDEO_TAG, _SCRIPT_TAG = 9, 18
_TAG_HEAD = 11
_AVC_HEAD = 5
_HEAD = _TAG_HEAD + _AVC_HEAD
_KEY, _INTER = 0x17, 0x27
_CONFIGURATION, _PICTURE = 0, 1
_ZEROS = bytes(64)
"""H.264 escapes every third zero byte, so only damage makes such a run."""
_CHECKSUM = b"\x00\x00\x00\x09\x1e%08x"
"""A NAL unit of type 30, which H.264 leaves to applications and tells decoders to ignore."""
_CHECKSUM_BYTES = len(_CHECKSUM % 0)
_METADATA = (
    b"\x02\x00\x0aonMetaData\x08\x00\x00\x00\x02"
    b"\x00\x0fgapreel_version\x02\x00\x01%d"
    b"\x00\x0bgapreel_crc\x02\x00\x08%08x\x00\x00\x09"
)
"""In AMF0. The checksum is the configuration's, whose own layout has no room for one."""


class Tag(NamedTuple):
    at_ms: int
    key: bool
    data: bytes
    """Length-prefixed NAL units, without the checksum."""
    offset: int
    end: int


class Opening(NamedTuple):
    """All that precedes the first picture."""

    version: int
    configuration: bytes
    """The AVCDecoderConfigurationRecord."""
    end: int


def opening(configuration: bytes, version: int = VERSION) -> bytes:
    """A file's first bytes."""
    metadata = _tag(_SCRIPT_TAG, 0, _METADATA % (version, zlib.crc32(configuration)))
    body = bytes([_KEY, _CONFIGURATION, 0, 0, 0]) + configuration
    return _SIGNATURE + (metadata if version > 1 else b"") + _tag(_VIDEO_TAG, 0, body)


def picture_tag(at_ms: int, key: bool, data: bytes, offset: int) -> bytes:
    """The checksum begins from `offset`, so a tag is whole only in the place it was made for."""
    size = _AVC_HEAD + len(data) + _CHECKSUM_BYTES
    head = _head(_VIDEO_TAG, at_ms, size) + bytes([_KEY if key else _INTER, _PICTURE, 0, 0, 0])
    return b"".join((head, data, _checksum(offset, head, data), (_TAG_HEAD + size).to_bytes(4)))


def read_opening(file: BinaryIO) -> Opening | None:
    """None unless it is, byte for byte, what a known version makes of its configuration."""
    for version in (VERSION, 1):
        start = len(opening(b"", version)) - _HEAD - 4
        file.seek(start)
        configuration = file.read(max(0, _size(file.read(_HEAD)) - _AVC_HEAD))
        expected = opening(configuration, version)
        file.seek(0)
        if configuration and file.read(len(expected)) == expected:
            return Opening(version, configuration, len(expected))
    return None


def read_tags(file: BinaryIO, offset: int, version: int) -> Iterator[Tag]:
    """Tags from `offset` up to the first that is torn or damaged."""
    while True:
        file.seek(offset)
        head = file.read(_HEAD)
        size = _size(head)
        if size <= _AVC_HEAD or head[0] != _VIDEO_TAG:
            return
        data = file.read(size - _AVC_HEAD)
        if file.read(4) != (_TAG_HEAD + size).to_bytes(4):
            return
        # A file that was begun in version 1 may have been added to since.
        units = data[:-_CHECKSUM_BYTES]
        if not data.endswith(_checksum(offset, head, units)):
            if version > 1 or _ZEROS in data:
                return
            units = data
        end = offset + _TAG_HEAD + size + 4
        yield Tag(int.from_bytes(head[7:8] + head[4:7]), head[11] == _KEY, units, offset, end)
        offset = end


def ends_within_tag(file: BinaryIO, offset: int) -> bool:
    """Whether the file ends before the tag at `offset` would."""
    file.seek(offset)
    return offset + _TAG_HEAD + _size(file.read(_HEAD)) + 4 > file.seek(0, os.SEEK_END)


def _checksum(offset: int, head: bytes, units: bytes) -> bytes:
    return _CHECKSUM % zlib.crc32(units, zlib.crc32(head, offset & 0xFFFFFFFF))


def _size(head: bytes) -> int:
    return int.from_bytes(head[1:4])


def _head(kind: int, at_ms: int, size: int) -> bytes:
    time = at_ms.to_bytes(4)
    return bytes([kind]) + size.to_bytes(3) + time[1:] + time[:1] + bytes(3)


def _tag(kind: int, at_ms: int, body: bytes) -> bytes:
    return _head(kind, at_ms, len(body)) + body + (_TAG_HEAD + len(body)).to_bytes(4)
