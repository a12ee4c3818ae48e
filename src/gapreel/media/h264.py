"""Repeating and patching a picture in an H.264 stream, without decoding or encoding it.

A repeat is a P slice in which every macroblock is skipped: a dozen bytes that decode to exactly
the picture before. It counts as a reference picture, so the slices after it get new frame
numbers. All of this holds only for streams like the encoder's: one reference frame, no B frames,
and therefore picture order type 2 and four-bit frame numbers.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gapreel.media.picture import Size

_FRAME_NUMBER_BITS = 4
_FRAME_NUMBERS = 1 << _FRAME_NUMBER_BITS
_P_SLICE_UNIT, _KEY_SLICE_UNIT, _PARAMETER_SET_UNIT = 0x41, 0x65, 0x68
_REPEAT_PARAMETER_SET = 1
_P_AMONG_OTHERS, _I_AMONG_OTHERS, _P_THROUGHOUT = 0, 2, 5
# Macroblock 0, slice type 7, parameter set 0, frame 0, idr_pic_id 0 or 1, default marking.
_KEY_SLICE_HEAD = re.compile("1 0001000 1 0000 (1|010) 00", re.VERBOSE)


def with_repeat_parameters(configuration: bytes) -> bytes:
    """Add the repeats' picture parameter set to a record with one set of each kind.

    With one of their own they fit any stored stream, whichever way that is entropy-coded.
    """
    count_at = 8 + int.from_bytes(configuration[6:8])
    end = count_at + 3 + int.from_bytes(configuration[count_at + 1 : count_at + 3])
    parameters = _unit(
        _PARAMETER_SET_UNIT,
        _golomb(_REPEAT_PARAMETER_SET),
        _golomb(0),  # seq_parameter_set_id
        "00",  # CAVLC; no bottom field order
        _golomb(0) * 3,  # one slice group; one reference in each list
        "000",  # no weighted prediction
        _golomb(0) * 3,  # QP, QS and chroma offsets
        "100",  # slices control deblocking; no constrained intra; no redundant pictures
    )
    return b"".join(
        (
            configuration[:count_at],
            b"\x02",
            configuration[count_at + 1 : end],
            len(parameters).to_bytes(2),
            parameters,
            configuration[end:],
        )
    )


class Splicer:
    """Numbers one output stream's pictures: stored ones, in decodable order, and repeats."""

    def __init__(self, size: Size) -> None:
        whole = range(-(-size.width // 16) * -(-size.height // 16))
        self._repeats = [_skipped(number, whole, _P_THROUGHOUT) for number in range(_FRAME_NUMBERS)]
        self._number = 0
        self._shifted = False

    def repeat(self) -> bytes:
        self._number = (self._number + 1) % _FRAME_NUMBERS
        self._shifted = True
        return self._repeats[self._number]

    def stored(self, data: bytes, key: bool) -> bytes:
        if key:
            self._number, self._shifted = 0, False
            return data
        self._number = (self._number + 1) % _FRAME_NUMBERS
        return _renumbered(data, self._number) if self._shifted else data


def exact_key(macroblocks: Iterable[bytes]) -> bytes:
    """A key frame of raw samples, so that slices built on that picture decode just as before."""
    raw = _golomb(25)  # mb_type I_PCM; the samples begin at the next byte
    header = (
        _golomb(0),  # first_mb_in_slice
        _golomb(7),  # slice_type I
        _golomb(_REPEAT_PARAMETER_SET),
        "0" * _FRAME_NUMBER_BITS,
        _golomb(2),  # idr_pic_id, unlike the encoder's 0 and 1
        "00",  # default marking
        _golomb(0),  # slice_qp_delta
        _golomb(1),  # no deblocking
    )
    payload = _padded(*header, raw) + _padded(raw).join(macroblocks) + _padded("1")
    return _with_length(_escaped(_KEY_SLICE_UNIT, payload))


def patched(number: int, macroblocks: int, patches: Iterable[tuple[range, bytes]]) -> bytes:
    """The picture before, with these runs of macroblocks replaced. It is `number` after a key.

    Each run comes as a key frame one macroblock high, coded with the repeats' parameters. A slice
    predicts nothing from outside itself, so it decodes the same wherever it is put.
    """
    number %= _FRAME_NUMBERS
    units, at = [], 0
    for run, key in patches:
        if at < run.start:
            units.append(_skipped(number, range(at, run.start), _P_AMONG_OTHERS))
        units.append(_moved(number, run.start, key))
        at = run.stop
    if at < macroblocks:
        units.append(_skipped(number, range(at, macroblocks), _P_AMONG_OTHERS))
    return b"".join(units)


def _moved(number: int, first: int, key: bytes) -> bytes:
    (body,) = (key[at + 1 : end] for at, end in _units(key) if key[at] == _KEY_SLICE_UNIT)
    body = body.replace(b"\x00\x00\x03", b"\x00\x00")
    bits = f"{int.from_bytes(body):0{8 * len(body)}b}"
    head = _KEY_SLICE_HEAD.match(bits)
    assert head
    marking = "0"  # the default
    return _slice(number, first, _I_AMONG_OTHERS, marking, bits[head.end() : bits.rindex("1")])


def _skipped(number: int, macroblocks: range, slice_type: int) -> bytes:
    fields = (
        "000",  # default reference count, order and marking
        _golomb(0),  # slice_qp_delta
        _golomb(1),  # no deblocking
        _golomb(len(macroblocks)),  # mb_skip_run
    )
    return _slice(number, macroblocks.start, slice_type, *fields)


def _slice(number: int, first: int, slice_type: int, *fields: str) -> bytes:
    """Of a picture that is no key frame, from its macroblock `first` on."""
    head = map(_golomb, (first, slice_type, _REPEAT_PARAMETER_SET))
    return _with_length(_unit(_P_SLICE_UNIT, *head, f"{number:0{_FRAME_NUMBER_BITS}b}", *fields))


def _with_length(unit: bytes) -> bytes:
    return len(unit).to_bytes(4) + unit


def _renumbered(data: bytes, number: int) -> bytes:
    """Set frame_num in each slice. The set bits on both sides of it rule out a start code."""
    units = bytearray(data)
    for at, _ in _units(data):
        if units[at] & 0x1F == _P_SLICE_UNIT & 0x1F:
            head = units[at + 1 : at + 9]
            value, left = int.from_bytes(head), 8 * len(head)
            for _field in ("first_mb_in_slice", "slice_type", "pic_parameter_set_id"):
                left -= 2 * (left - (value & ((1 << left) - 1)).bit_length()) + 1
            shift = left - _FRAME_NUMBER_BITS
            value = value & ~((_FRAME_NUMBERS - 1) << shift) | number << shift
            units[at + 1 : at + 9] = value.to_bytes(len(head))
    return bytes(units)


def _units(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each unit begins and ends, without the length before it."""
    at = 0
    while at + 5 < len(data):
        start = at + 4
        at = start + int.from_bytes(data[at:start])
        yield start, at


def _golomb(value: int) -> str:
    bits = f"{value + 1:b}"
    return "0" * (len(bits) - 1) + bits


def _unit(header: int, *fields: str) -> bytes:
    return _escaped(header, _padded(*fields, "1"))


def _padded(*fields: str) -> bytes:
    bits = "".join(fields)
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _escaped(header: int, payload: bytes) -> bytes:
    return bytes([header]) + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\x00\x00\x03", payload)
