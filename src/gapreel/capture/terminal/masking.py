"""Finds the secrets in a command's output, both as it is printed and as it lies on the screen.

A cell that is once hidden stays hidden wherever it is wrapped, scrolled or pushed to, and after
the rest of its secret has gone.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from gapreel.capture.terminal.cells import EDGE_SLACK, FRAME
from gapreel.capture.terminal.row import UNPRINTED, Row
from gapreel.timeline.scrub import (
    REDACTED,
    Provenance,
    Scrubber,
    closes_private_key,
    opens_private_key,
)
from gapreel.timeline.secrets.preceding import Preceding

Span = tuple[int, int]
Place = tuple[Row, int]

# The longest secret that is sure to be found on an endless line or after a cut.
LONGEST_SECRET = 4096
# The start of a secret at the end of a finished row is chance unless it is at least this long.
_TELLING_START = 8
_MOST_TEXTS_KEPT = 1024
_LONGEST_TEXT_KEPT = 2048

_MARKER = re.compile(re.escape(REDACTED))
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{32,}+=*")
_LAST_WORD = re.compile(r"(?<![^\s\"'])[A-Za-z0-9+/]++=*+(?=[\s\"',]*+\Z)")
_KEY_LINE_LENGTHS = (64, 65, 70, 71)  # PEM and OpenSSH, with or without a diff's plus sign.
_KEY_HEADER_LINES = 4


class Search:
    """The scrubber, with a memory: most of what a program prints it has printed before."""

    def __init__(self, scrubber: Scrubber) -> None:
        self.scrubber = scrubber
        self._remembered = lru_cache(_MOST_TEXTS_KEPT)(self._possible)

    def possible(self, text: str, provenance: Provenance = Provenance.UNKNOWN) -> list[Span]:
        """The secrets and the start of one. Where there is neither, no other search finds any."""
        search = self._remembered if len(text) <= _LONGEST_TEXT_KEPT else self._possible
        return search(text, provenance, self.scrubber.known_count)

    def _possible(self, text: str, provenance: Provenance, known: int) -> list[Span]:
        """`known` is there for the cache: a text is read again once more has been learnt."""
        return self.scrubber.spans(text, provenance, unfinished=True)


class _KeyWatch:
    """Follows private keys from line to line, also where the BEGIN line was never seen."""

    def __init__(self) -> None:
        # Lines unlike a key's that may pass before a BEGIN with no END is given up.
        self._patience = 0
        self._after_key_line = False
        self.after_cut = False

    def spans(self, line: str) -> list[Span]:
        if self._patience:
            return [(0, len(line))]
        last_word = _LAST_WORD.search(line) if self._after_key_line else None
        return self._runs(line) + ([last_word.span()] if last_word else [])

    def advance(self, line: str) -> None:
        if opens_private_key(line):
            self._patience = _KEY_HEADER_LINES
        elif closes_private_key(line):
            self._patience, self._after_key_line = 0, False
        elif self._runs(line):
            self._after_key_line = True
            self._patience = self._patience and _KEY_HEADER_LINES
        elif line.strip():
            self._patience = max(0, self._patience - 1)
            self._after_key_line = self.after_cut = False

    def _runs(self, line: str) -> list[Span]:
        any_length = self._patience or self._after_key_line or self.after_cut
        return [
            run.span()
            for run in _BASE64_RUN.finditer(line)
            if (any_length or len(run[0]) in _KEY_LINE_LENGTHS)
            and run[0] not in (run[0].lower(), run[0].upper())  # Hashes are in one case.
        ]


class LineMask:
    """Reads output by logical line: what was printed in one go, however it was wrapped."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self.provenance = Provenance.UNKNOWN
        # The rows that the open line is on, and the serial number of its next code point.
        self.rows: list[Row] = []
        self.next_serial = 0
        self._preceding = Preceding()
        self._keys = _KeyWatch()
        self._line = ""
        self._start_is_lost = False
        self._inside_secret = False

    def extend(self, text: str) -> None:
        self._line += text
        self.next_serial += len(text)
        if len(self._line) > 3 * LONGEST_SECRET:
            self._make_room()

    def end(self, *, unfinished: bool = False) -> None:
        if text := self._line:
            if spans := self._spans(unfinished, learn=not self._start_is_lost):
                _hide(self._places(spans))
            self._preceding.add(text, held_a_secret=bool(spans))
            if not self._start_is_lost:
                self._keys.advance(text)
        self._line, self.rows = "", []
        self._start_is_lost = self._inside_secret = False

    def cut(self) -> None:
        """Bytes are missing here, so what follows may be the rest of a secret."""
        self.end(unfinished=True)
        self._start_is_lost = self._keys.after_cut = True

    def suspects(self) -> list[Place]:
        """What must be hidden on the open line until more of it is known."""
        spans = self._spans(unfinished=True) if self._line else None
        return list(self._places(spans)) if spans else []

    def _spans(self, unfinished: bool, *, learn: bool = False) -> list[Span]:
        text, lead = self._line, self._preceding.text
        if self._preceding.says_nothing and self.provenance is Provenance.UNKNOWN:
            lead = ""  # So that the line and its row are one text, which is searched once.
        spans = self._keys.spans(text)
        if found := self._search.possible(lead + text, self.provenance):
            if learn or not unfinished:
                found = self._search.scrubber.spans(
                    lead + text, self.provenance, unfinished=unfinished, learn=learn
                )
            before = len(lead)
            spans += (
                (max(0, start - before), end - before) for start, end in found if end > before
            )
        if REDACTED in text:
            spans += (marker.span() for marker in _MARKER.finditer(text))
        if self._start_is_lost:
            spans.append((0, LONGEST_SECRET))
        if self._inside_secret:
            spans.append((0, len(text.partition(" ")[0])))
        return spans

    def _places(self, spans: list[Span]) -> Iterator[Place]:
        first, covered = self.next_serial - len(self._line), _covered(spans)
        for row in self.rows:
            for x, serial in enumerate(row.serials):
                offset = serial - first
                if offset >= 0 and 1 in covered[offset : offset + len(row.letters[x])]:
                    yield row, x

    def _make_room(self) -> None:
        spans = self._spans(unfinished=False)
        _hide(self._places(spans))
        kept_from = len(self._line) - LONGEST_SECRET
        self._line = self._line[kept_from:]
        first = self.next_serial - LONGEST_SECRET
        self.rows[:-1] = (row for row in self.rows[:-1] if max(row.serials, default=0) >= first)
        # A secret may go on for longer than its telling start stays within reach.
        self._inside_secret = any(start < kept_from < end for start, end in spans)
        self._start_is_lost = False


class _Part(NamedTuple):
    row: Row
    start: int
    end: int


class _Carried(NamedTuple):
    """The end of the rows above, where these reach the edge and so may go on in the next."""

    parts: tuple[_Part, ...] = ()
    text: str = ""


class _Reading(NamedTuple):
    """What was found in a row, which holds until it or what is carried into it changes."""

    received: _Carried
    carried: _Carried
    suspects: list[Place]


class ScreenMask:
    """Reads what is on the screen, for secrets that were not printed in one go."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._read_with = (0, 0)
        self._nothing = _Carried()

    def scan(self, rows: Iterable[Row], columns: int) -> list[Place]:
        """Hide the secrets, and return what must be hidden while it may yet become one."""
        if (now := (columns, self._search.scrubber.known_count)) != self._read_with:
            self._read_with, self._nothing = now, _Carried()  # Which outdates every reading.
        suspects: list[Place] = []
        carried = self._nothing
        for row in rows:
            reading: _Reading | None = row.reading
            if reading is None or reading.received is not carried:
                reading = row.reading = self._read(row, carried, columns)
            carried = reading.carried
            if reading.suspects:
                suspects += reading.suspects
        return suspects

    def _read(self, row: Row, received: _Carried, columns: int) -> _Reading:
        whole = "".join(row.letters)
        text = whole.strip(FRAME)
        start = len(whole) - len(whole.lstrip(FRAME)) if text else 0
        end = len(row.letters) - len(whole) + start + len(text) if text else 0
        parts: tuple[_Part, ...] = (_Part(row, start, end),)
        suspects = self._find(text, parts, row.ended)
        if received.parts:
            *earlier, last = received.parts
            if last.row.wraps:
                gap = "".join(last.row.letters[last.end :])
                text = gap + whole[: start + len(text)]
                parts = (last._replace(end=len(last.row.letters)), _Part(row, 0, end))
            else:
                parts = (last, *parts)
            text, parts = received.text + text, (*earlier, *parts)
            suspects += self._find(text, parts, row.ended)
        # Programs that wrap for themselves stop at or near the edge, then indent.
        if end <= max(0, columns - EDGE_SLACK):
            return _Reading(received, self._nothing, suspects)
        return _Reading(received, _last_cells(parts, 2 * columns), suspects)

    def _find(self, text: str, parts: Sequence[_Part], ended: bool) -> list[Place]:
        if not text or not (possible := self._search.possible(text)):
            return []
        sure = [
            (start, end)
            for start, end in self._search.scrubber.spans(text)
            if ended or end < len(text) or end - start >= _TELLING_START
        ]
        _hide(_places(parts, sure))
        suspected = [
            (start, end) for start, end in possible if not ended or end - start >= _TELLING_START
        ]
        return list(_places(parts, suspected))


def _last_cells(parts: Sequence[_Part], count: int) -> _Carried:
    kept: list[_Part] = []
    for row, start, end in reversed(parts):
        if count > 0:
            kept.insert(0, _Part(row, max(start, end - count), end))
            count -= end - start
    return _Carried(tuple(kept), "".join("".join(row.letters[a:b]) for row, a, b in kept))


def _places(parts: Sequence[_Part], spans: list[Span]) -> Iterator[Place]:
    """The printed cells in these spans of the parts' text that are not hidden yet."""
    offset = 0
    for row, first, last in parts:
        starts = list(accumulate(map(len, row.letters[first:last]), initial=offset))
        offset = starts.pop()
        if max(row.serials[first:last], default=UNPRINTED) < 0:
            continue
        for start, end in spans:
            if start < offset:
                cells = range(max(0, bisect_right(starts, start) - 1), bisect_left(starts, end))
                yield from ((row, first + x) for x in cells if row.serials[first + x] >= 0)


def _covered(spans: list[Span]) -> bytearray:
    covered = bytearray(max((end for _, end in spans), default=0))
    for start, end in spans:
        covered[start:end] = b"\1" * (end - start)
    return covered


def _hide(places: Iterable[Place]) -> None:
    for row, x in places:
        row.hide(x)
