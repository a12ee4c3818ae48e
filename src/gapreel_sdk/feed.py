"""What travels over `/feed`, the WebSocket on which a client sends what is to be filmed.

The first message is JSON and says what kind of feed this is; it is answered with an envelope.
Later text messages are JSON with a `type`. In a `run` feed, a binary message is `OUTPUT_HEAD` and
then bytes that a command printed. In a `tab` feed it is `FRAME_HEAD`, JSON with the frame's time
and its masking verdict, and then a JPEG.

A run's last message is `exited`. Before it, each `--verify` is a `check`, its output under the
descriptor `CHECK_OUTPUT`, and `checked`.

A run whose daemon died opens with `resume`, which is its first opening and the recording's id. It
sends again what it has kept of its messages, then `replayed`, and only then is it answered.
"""

from __future__ import annotations

import re
import struct

OUTPUT_HEAD = struct.Struct(">Bd")
"""The descriptor (1 or 2), and when the bytes were printed, in seconds since the epoch."""
CHECK_OUTPUT = 3
FRAME_HEAD = struct.Struct(">I")
"""The length of the JSON."""
MAX_MESSAGE_BYTES = 8 << 20
MOST_OF_CHECK = 16 << 20
"""The bytes of a check's output that are read for its result."""
MOST_REPLAYED = 32 << 20
"""In all, by `replay_cost`."""


def replay_cost(message: bytes | str) -> int:
    """Even the shortest message takes time to read."""
    return len(message) + 1024


# SGR 8, which is not the 8 among a colour's numbers.
_CONCEALS = re.compile(
    rb"\x1b\[(?:(?!0*8[;:m])(?>[345]8;5;\d*|[345]8;2(?:;\d*){3}|[\d:]*);)*+0*8(?:[;:][\d;:]*)?m"
)


def conceals(output: bytes | bytearray) -> int:
    """The end of the last sequence that begins concealed text, or 0. No end may drop that one."""
    if not any(clue in output for clue in (b"8m", b"[8", b";8;", b"08;")):
        return 0
    return max((sequence.end() for sequence in _CONCEALS.finditer(output)), default=0)


class OutputEnds:
    """The start and the end of an output, about `most` bytes in all, with at most one gap."""

    def __init__(self, most: int) -> None:
        self.head, self.tail = bytearray(), bytearray()
        self.left_out = 0
        self.has_gap = False
        self._half = most // 2

    def add(self, data: bytes) -> None:
        room = 0 if self.has_gap else self._half - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        if len(self.tail) > self._half + self._half // 4:
            self._drop(len(self.tail) - self._half)

    def cut(self, missing: int = 0) -> None:
        """What is added next does not follow on."""
        self._drop(len(self.tail))
        self.left_out += missing

    def text(self) -> str:
        if not self.has_gap:
            return (self.head + self.tail).decode(errors="replace")
        return self.around_gap(*(end.decode(errors="replace") for end in (self.head, self.tail)))

    def around_gap(self, head: str, tail: str) -> str:
        """A line that the gap has cut goes too, since half of a secret is not recognised."""
        return head[: head.rfind("\n") + 1] + self.gap_note + "\n" + tail.partition("\n")[2]

    @property
    def gap_note(self) -> str:
        return f" … [{self.left_out:,} characters left out] … "

    def _drop(self, count: int) -> None:
        del self.tail[:count]
        self.left_out += count
        self.has_gap = True
