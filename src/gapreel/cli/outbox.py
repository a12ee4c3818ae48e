"""What a run has yet to send to the daemon, less the text that would scroll away unseen.

Sending a flood costs twenty times what `cat` does, and the daemon would keep only its ends.
"""

from __future__ import annotations

import json
import re
from collections import deque

from gapreel.cli.child.watcher import Stream
from gapreel_sdk.feed import MOST_REPLAYED, OUTPUT_HEAD, conceals, replay_cost

MOST_BYTES = 128 << 20
"""Beyond this the oldest is dropped, whatever it is. It holds a 50 MB line twice over."""
TAIL_BYTES = 256 << 10
"""Sent of the end of every stretch of text: as much as the daemon would keep of it."""
HEAD_BYTES = 64 << 10
"""Sent of the start of the output, however much follows: it often has the first error."""
_MOST_OF_START = MOST_REPLAYED // 16
"""A history's start names an agent's session and folder, so it outlasts the middle."""
_ESCAPE = b"\x1b"
_MODE = b"\x1b[?"
_AGENTS_KEY = b'type"'
"""Every line by which an agent is recognised has a key that ends so. Other JSON is only text."""
_SEAM = len(_AGENTS_KEY) - 1
_REDRAWS = re.compile(rb"\r[^\r\n]|\x1b\[[0-9;]*[AFGHK]")
_LEAST_REDRAW, _MOST_REDRAWN = 8, 32 << 10
DROPPED = json.dumps({"type": "skipped"})
_SCROLLED = json.dumps({"type": "skipped", "only_text": True})


class Outbox:
    """Messages for `/feed`, in order. The caller does the locking."""

    def __init__(self) -> None:
        self._queue: deque[bytes | str] = deque()
        self._queue_bytes = 0
        self._dropped = False
        self._tail: deque[tuple[float, bytes]] = deque()
        """The latest text, all of one kind. It follows the queue."""
        self._tail_bytes = 0
        self._kind: tuple[Stream, bool, bool] = ("stdout", False, False)
        self._scrolled = False
        self._in_vital_line = {"stdout": False, "stderr": False}
        self._in_braces = {"stdout": False, "stderr": False}
        """The unfinished line has a `{`."""
        self._may_be_agent = False
        self._head_left = HEAD_BYTES
        self._last_size = 0
        self.has_only_redraws = False
        """All that it holds looks like a spinner's frames, which may as well go together."""
        self._last_bytes = {"stdout": b"", "stderr": b""}

    def __bool__(self) -> bool:
        return bool(self._queue or self._tail)

    @property
    def is_pressing(self) -> bool:
        """Whether it holds more than text that may yet scroll away."""
        return bool(self._queue)

    def add_output(self, stream: Stream, data: bytes, at: float) -> None:
        is_alike = (
            abs(len(data) - self._last_size) <= len(data) // 16 and len(data) >= _LEAST_REDRAW
        )
        is_quiet, self._last_size = self.has_only_redraws or not self, len(data)
        self._add_output(stream, data, at)
        # The search comes last, since a flood must not pay for it.
        may_be = is_quiet and is_alike and not self._may_be_agent and self._bytes() < _MOST_REDRAWN
        self.has_only_redraws = bool(may_be and _REDRAWS.search(data))

    def _bytes(self) -> int:
        return self._queue_bytes + self._tail_bytes

    def _add_output(self, stream: Stream, data: bytes, at: float) -> None:
        has_lines, has_escapes = b"\n" in data, _ESCAPE in data
        seam = self._last_bytes[stream] + data[:_SEAM]
        self._last_bytes[stream] = (seam if len(data) < _SEAM else data)[-_SEAM:]
        # An agent's line, a mode such as the alternate screen, or the start of an inline image.
        vital = self._may_be_agents(stream, data, seam) or _MODE in seam
        vital = vital or (has_escapes and (not has_lines or (b"?" in data and _MODE in data)))
        vital = vital or bool(conceals(seam) or (has_escapes and conceals(data)))
        follows_vital = self._in_vital_line[stream]
        self._in_vital_line[stream] = vital or (follows_vital and not has_lines)
        is_head, self._head_left = self._head_left > 0, self._head_left - len(data)
        if vital or follows_vital:
            self.add(_message(stream, data, at))
            return
        if is_head and self._head_left <= 0:
            self.add(_message(stream, data, at))  # What waits in the tail is then safe as well.
            return
        # Only its like can replace text: a progress bar leaves the lines above it in view, and
        # plain text keeps the colour that was set before it.
        if (kind := (stream, has_lines, has_escapes)) != self._kind:
            self._queue_tail()
            self._kind = kind
        self._tail.append((at, data))
        self._tail_bytes += len(data)
        while self._tail_bytes - len(self._tail[0][1]) >= TAIL_BYTES:
            self._tail_bytes -= len(self._tail.popleft()[1])
            self._scrolled = True

    def add(self, message: bytes | str) -> None:
        self.has_only_redraws = False
        self._queue_tail()
        self._enqueue(message)

    def take(self) -> bytes | str:
        if self._dropped:
            self._dropped = False
            return DROPPED
        if not self._queue:
            self._queue_tail()
        self.has_only_redraws = False
        message = self._queue.popleft()
        self._queue_bytes -= len(message)
        while self._queue and (joined := _joined(message, self._queue[0], self._may_be_agent)):
            message = joined
            self._queue_bytes -= len(self._queue.popleft())
        return message

    def _may_be_agents(self, stream: Stream, data: bytes, seam: bytes) -> bool:
        brace = data.rfind(b"{")
        if brace < 0 and not self._in_braces[stream]:
            return False
        newline = data.rfind(b"\n")
        self._in_braces[stream] = newline < 0 or newline < brace
        self._may_be_agent = self._may_be_agent or _AGENTS_KEY in seam or _AGENTS_KEY in data
        # A long line's key may be yet to come.
        return self._may_be_agent or newline < 0

    def _queue_tail(self) -> None:
        if self._scrolled:
            self._enqueue(_SCROLLED)
        if self._tail:
            text = b"".join(data for _, data in self._tail)
            self._enqueue(_message(self._kind[0], text, self._tail[-1][0]))
        self._tail.clear()
        self._tail_bytes, self._scrolled = 0, False

    def _enqueue(self, message: bytes | str) -> None:
        self._queue.append(message)
        self._queue_bytes += len(message)
        while self._queue_bytes > MOST_BYTES:
            self._queue_bytes -= len(self._queue.popleft())
            self._dropped = True


def _joined(first: bytes | str, second: bytes | str, may_be_agent: bool) -> bytes | None:
    """Each of an agent's lines keeps its own time."""
    if may_be_agent or isinstance(first, str) or isinstance(second, str) or first[0] != second[0]:
        return None
    head = OUTPUT_HEAD.size
    return second[:head] + first[head:] + second[head:] if len(first) < _MOST_REDRAWN else None


def _message(stream: Stream, data: bytes, at: float) -> bytes:
    return OUTPUT_HEAD.pack(1 if stream == "stdout" else 2, at) + data


class History:
    """What has been sent, for a daemon that takes over from a dead one. The caller locks it."""

    def __init__(self) -> None:
        self._start: list[bytes | str] = []
        self._latest: deque[bytes | str] = deque()
        self._cost = replay_cost(DROPPED)
        self._has_gap = False

    def add(self, message: bytes | str) -> None:
        is_start = self._cost < _MOST_OF_START and not (self._latest or self._has_gap)
        (self._start if is_start else self._latest).append(message)
        self._cost += replay_cost(message)
        while self._cost > MOST_REPLAYED and self._latest:
            self._cost -= replay_cost(self._latest.popleft())
            self._has_gap = True

    def messages(self) -> list[bytes | str]:
        return [*self._start, *[DROPPED] * self._has_gap, *self._latest]
