"""Shortening one line of JSON as it arrives, so that any line fits in a few megabytes.

Cutting the line's end off would not do: a tool's status often follows its output.
"""

from __future__ import annotations

import json
import re
from collections import deque
from contextlib import suppress

from gapreel.review import telling_lines

# Fixed blocks make the result the same however the bytes were divided on their way here.
_BLOCK = 256 * 1024
_KEPT_OF_STRING = 64 * 1024  # At each end.
_DEEPEST = 64
# Once this much is kept, later strings, lists and objects keep far less.
_ROOMY = 1024 * 1024
_KEPT_OF_LATE_STRING = 1024
_KEPT_OF_LATE_CONTAINER = 64
_LARGEST = 4 * 1024 * 1024
_OF_IMAGES = 7_000_000
"""How much of a line's images is kept whole beside all else, since part of one is of no use."""

_IMAGE_KEY = re.compile(rb'"(?:data|base64|image_url)": ?\Z')
_IMAGE_START = re.compile(rb"iVBORw0KGg|/9j/|R0lGOD|UklGR|data:image/\w{1,10};base64,")
_GAP = rb"\n[...]\n"
_LONGEST_ESCAPE = len(rb"\u0000")
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\[^u]|\\u[^"\\]{4})*+')
_BETWEEN_TOKENS = re.compile(rb'[^"\[\]{},]*+')
_BETWEEN_BRACKETS = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+')


class Shortener:
    """Long strings keep their head and tail, long containers their first members."""

    def __init__(self) -> None:
        self._waiting = bytearray()
        self._partial_escape = b""
        self._kept = bytearray()
        self._commas: list[int] = []  # One count for each open container.
        self._skipped_depth = 0  # Open brackets, from the container whose rest is left out.
        self._string: _String | None = None
        self._given_up = False
        self._of_images = 0
        self._image_start = b""  # That of the string in hand, if it is an image.

    def add(self, data: bytes) -> None:
        for start in range(0, len(data), _BLOCK):
            self._waiting += data[start : start + _BLOCK]
            if len(self._waiting) >= _BLOCK:
                self._read(self._partial_escape + self._waiting[:_BLOCK])
                del self._waiting[:_BLOCK]

    def finish(self) -> bytes:
        """The shortened line; empty if it is broken or stays too large."""
        self._read(self._partial_escape + self._waiting)
        return b"" if self._given_up else bytes(self._kept)

    def _read(self, block: bytes) -> None:
        self._partial_escape = b""
        position = 0
        while position < len(block) and not self._given_up:
            if self._string:
                position = self._read_string(self._string, block, position)
            else:
                position = self._read_token(block, position)
            self._given_up |= len(self._kept) - self._of_images > _LARGEST

    def _read_string(self, string: _String, block: bytes, start: int) -> int:
        end = _end(_STRING_BODY, block, start, start + string.kept)
        string.add(block[start:end])
        if block[end : end + 1] == b'"':
            if not self._skipped_depth:
                self._kept += b'"' + self._body(string) + b'"'
            self._string = None
            return end + 1
        if end > start:
            return end
        self._partial_escape = block[end:]
        self._given_up = len(self._partial_escape) >= _LONGEST_ESCAPE
        return len(block)

    def _body(self, string: _String) -> bytes:
        body = string.shortened()
        if self._image_start:
            if self._of_images + len(body) > _OF_IMAGES:
                return self._image_start + _GAP
            self._of_images += len(body)
        return body

    def _read_token(self, block: bytes, start: int) -> int:
        skipping = self._skipped_depth > 0
        end = _end(_BETWEEN_BRACKETS if skipping else _BETWEEN_TOKENS, block, start, len(block))
        token = block[end : end + 1]
        late = len(self._kept) - self._of_images > _ROOMY
        if not skipping:
            self._kept += block[start:end]
        if token == b'"':
            image = None if skipping else _IMAGE_START.match(block, end + 1)
            self._image_start = image[0] if image and _IMAGE_KEY.search(self._kept[-20:]) else b""
            kept = _KEPT_OF_LATE_STRING if late else _KEPT_OF_STRING
            self._string = _String(_OF_IMAGES + _BLOCK if self._image_start else kept)
        elif token in (b"[", b"{"):
            if not skipping:
                self._kept += token
                self._commas.append(0)
            if skipping or len(self._commas) > _DEEPEST:
                self._skipped_depth += 1
        elif token in (b"]", b"}"):
            self._skipped_depth = max(self._skipped_depth - 1, 0)
            if not self._skipped_depth:
                self._kept += token
                del self._commas[-1:]
        elif token == b"," and self._commas:
            self._commas[-1] += 1
            if late and self._commas[-1] >= _KEPT_OF_LATE_CONTAINER:
                self._skipped_depth = 1
            else:
                self._kept += token
        return end + 1


class _String:
    """The body of a string, from pieces that each end between escapes."""

    def __init__(self, kept: int) -> None:
        self.kept = kept
        self._head = b""
        self._tail: deque[bytes] = deque(maxlen=3)
        self._length = 0
        self._told = self._unread = ""

    def add(self, piece: bytes) -> None:
        self._length += len(piece)
        if len(self._head) < self.kept - _LONGEST_ESCAPE:
            self._head += piece
        elif piece:
            if len(self._tail) == self._tail.maxlen and self.kept == _KEPT_OF_STRING:
                self._skim(self._tail[0])
            self._tail.append(piece)

    def _skim(self, dropped: bytes) -> None:
        """A runner's summary may lie anywhere in a command's output."""
        with suppress(ValueError):
            text = json.loads(f'"{dropped.decode(errors="replace")}"', strict=False)
            lines, _, unread = (self._unread + text).rpartition("\n")
            self._told, self._unread = telling_lines(f"{self._told}\n{lines}"), unread[-self.kept :]

    def shortened(self) -> bytes:
        head, tail = self._head, b"".join(self._tail)
        if len(head) + len(tail) == self._length:
            return head + tail
        # Cutting at spaces where there are any leaves no half of a word, which may be a secret.
        if (space := head.rfind(b" ", len(head) // 2)) >= 0:
            head = head[:space]
        told = json.dumps(self._told)[1:-1].encode() + _GAP if self._told else b""
        return head + _GAP + told + tail[tail.find(b" ", 0, len(tail) // 2) + 1 :]


def _end(pattern: re.Pattern[bytes], block: bytes, start: int, limit: int) -> int:
    match = pattern.match(block, start, limit)
    return match.end() if match else start
