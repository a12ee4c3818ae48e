"""What is agreed with a PipeWire stream, in its binary notation. The numbers are SPA's ABI."""

from __future__ import annotations

import struct
from typing import NamedTuple

from gapreel.media.picture import Size

FORMAT = 4
HEADER, CROP = 1, 2
_ID, _INT, _RECTANGLE, _FRACTION, _OBJECT, _CHOICE = 3, 4, 10, 11, 15, 19
_RANGE, _ENUM, _FLAGS = 1, 3, 4
_PIXELS, _SIZE, _RATE, _TOP_RATE = 0x20001, 0x20003, 0x20004, 0x20005
_IN_MEMORY = 0b110
_ORDERS = {
    8: "BGRx", 12: "BGRA", 7: "RGBx", 11: "RGBA", 9: "xRGB",
    13: "ARGB", 10: "xBGR", 14: "ABGR", 16: "BGR", 15: "RGB",
}  # fmt: skip


class Format(NamedTuple):
    order: str
    """A letter for each byte of a pixel."""
    size: Size


def _pod(kind: int, *words: int, rest: bytes = b"") -> bytes:
    body = struct.pack(f"{len(words)}I", *words) + rest
    return struct.pack("II", len(body), kind) + body + bytes(-len(body) % 8)


def _choice(how: int, kind: int, *words: int) -> bytes:
    """The preferred value comes first. A rectangle and a fraction are two words each."""
    return _pod(_CHOICE, how, 0, 8 if kind in (_RECTANGLE, _FRACTION) else 4, kind, *words)


def _object(kind: int, purpose: int, properties: dict[int, bytes]) -> bytes:
    rest = b"".join(struct.pack("II", key, 0) + value for key, value in properties.items())
    return _pod(_OBJECT, kind, purpose, rest=rest)


def formats() -> list[bytes]:
    """Raw video of any size, at no more than 30 pictures a second if the desktop can do that."""
    video = {
        1: _pod(_ID, 2),
        2: _pod(_ID, 1),
        _PIXELS: _choice(_ENUM, _ID, 8, *_ORDERS),
        _SIZE: _choice(_RANGE, _RECTANGLE, 1920, 1080, 1, 1, 16384, 16384),
        _RATE: _choice(_RANGE, _FRACTION, 0, 1, 0, 1, 1000, 1),
    }
    capped = video | {_TOP_RATE: _choice(_RANGE, _FRACTION, 30, 1, 1, 1, 30, 1)}
    return [_object(0x40003, 3, each) for each in (capped, video)]


def buffers() -> list[bytes]:
    """In ordinary memory, each with its time and with the part of it that is the picture."""
    memory = {1: _choice(_RANGE, _INT, 8, 1, 8), 6: _choice(_FLAGS, _INT, _IN_MEMORY)}
    notes = [{1: _pod(_ID, kind), 2: _pod(_INT, size)} for kind, size in ((HEADER, 32), (CROP, 16))]
    return [_object(0x40004, 5, memory), *(_object(0x40005, 6, each) for each in notes)]


def read_format(pod: bytes) -> Format:
    starts, at = {}, 16
    while at < len(pod):
        key, _, length, kind = struct.unpack_from("4I", pod, at)
        starts[key] = at + (32 if kind == _CHOICE else 16)
        at += 16 + length + -length % 8
    (pixels,) = struct.unpack_from("I", pod, starts[_PIXELS])
    return Format(_ORDERS[pixels], Size(*struct.unpack_from("II", pod, starts[_SIZE])))
