"""Dividing a command's output into text, which passes at once, and lines that may be JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gapreel.harnesses.base.json_shortener import Shortener
from gapreel.timeline.json_node import Node

_LONGEST_WHOLE_LINE = 1024 * 1024
_LONGEST_LEAD = 256

# What a terminal may receive ahead of a line's first visible character.
_LEAD = rb"(?:[ \r]|\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b\(B)*+"
_ONLY_LEAD = re.compile(_LEAD)
_NEXT_JSON_LINE = re.compile(rb"\n" + _LEAD + rb"\{")
_LINE_END = re.compile(rb"\r?\n|\r")


@dataclass(frozen=True)
class Candidate:
    """Output from a `{` to the end of its line."""

    raw: bytes  # Empty if the line was too long to keep.
    json: Node
    starts_line: bool


class OutputSplitter:
    """Yields text as bytes, and each line that may be an agent's as a `Candidate`.

    Until `agent_seen` is set, that is a line of ordinary length that starts with `{` and holds
    one of the `clues`. Afterwards any `{` starts one, since a terminal mixes stderr in, and
    stderr need not end its lines.
    """

    def __init__(self, clues: Sequence[bytes]) -> None:
        self.agent_seen = False
        self._clues = clues
        self._line_so_far = b""  # The start of the text passed on since the last newline.
        self._held = bytearray()
        self._shortener: Shortener | None = None
        self._lost = False

    def feed(self, data: bytes) -> Iterator[bytes | Candidate]:
        position = self._resynchronise(data) if self._lost else 0
        promising = self.agent_seen or self._has_clue(data)
        while position < len(data):
            if not self._holding:
                brace = self._next_brace(data, position, promising)
                yield self._passed(data[position:brace])
                position = brace
            newline = data.find(b"\n", position)
            end = newline + 1 if newline >= 0 else len(data)
            if not self.agent_seen and len(self._held) + end - position > _LONGEST_WHOLE_LINE:
                yield self.release() + self._passed(data[position:end])
            else:
                self._hold(data[position:end])
                if newline >= 0:
                    yield from self.finish()
            position = end

    def skip(self) -> None:
        """Forget the line that a hole in the output has cut, up to its end."""
        self._held.clear()
        self._shortener = None
        self._lost = True

    def release(self) -> bytes:
        """Give up on the held start of a line: it and the rest of the line are text."""
        text = bytes(self._held)
        self._held.clear()
        return self._passed(text)

    def finish(self) -> Iterator[bytes | Candidate]:
        """End the held line."""
        if not self._holding:
            return
        starts_line = _is_lead(self._line_so_far)
        raw, shortener = self.release(), self._shortener
        self._shortener, self._line_so_far = None, b""
        if not (self.agent_seen or self._has_clue(raw)):
            yield raw
            return
        if (
            not shortener
            and not (json := Node.parse(raw))
            and raw.count(b"[") + raw.count(b"{") > 100
        ):
            shortener = Shortener()  # It may only be nested too deeply for Python.
            shortener.add(raw)
        yield Candidate(raw, Node.parse(shortener.finish()) if shortener else json, starts_line)

    @property
    def _holding(self) -> bool:
        return bool(self._held or self._shortener)

    def _has_clue(self, data: bytes) -> bool:
        return b'"' in data and any(clue in data for clue in self._clues)

    def _next_brace(self, data: bytes, position: int, promising: bool) -> int:
        brace = data.find(b"{", position)
        if brace < 0 or self.agent_seen:
            return len(data) if brace < 0 else brace
        # Without a clue so far, only the last line, which is still growing, can gain one.
        last_line = -1 if promising else data.rfind(b"\n", position)
        if last_line < 0 and _is_lead(self._line_so_far + data[position:brace]):
            return brace
        line = _NEXT_JSON_LINE.search(data, max(position, last_line))
        return line.end() - 1 if line else len(data)

    def _passed(self, text: bytes) -> bytes:
        start = text.rfind(b"\n") + 1
        earlier = b"" if start else self._line_so_far
        self._line_so_far = earlier + text[start : start + _LONGEST_LEAD + 1 - len(earlier)]
        return text

    def _hold(self, data: bytes) -> None:
        if not self._shortener and len(self._held) + len(data) > _LONGEST_WHOLE_LINE:
            self._shortener = Shortener()
            self._shortener.add(bytes(self._held))
            self._held.clear()
        if self._shortener:
            self._shortener.add(data)
        else:
            self._held += data

    def _resynchronise(self, data: bytes) -> int:
        end = _LINE_END.search(data)
        if not end:
            return len(data)
        self._lost = False
        # A line of text that was partly passed on still needs its ending.
        return end.start() if self._line_so_far else end.end()


def _is_lead(text: bytes) -> bool:
    return len(text) <= _LONGEST_LEAD and bool(_ONLY_LEAD.fullmatch(text))
