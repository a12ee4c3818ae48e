"""Finds the secrets in a command's output, both as it is printed and as it lies on the screen.

Each printed character is an object that the screen holds on to. Flagging it hides it wherever
it has been wrapped, scrolled or pushed to, and after the rest of its secret has gone.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gapreel.timeline.scrub import (
    REDACTED,
    Provenance,
    Scrubber,
    closes_private_key,
    opens_private_key,
)
from gapreel.timeline.secrets.preceding import Preceding

Span = tuple[int, int]

# The longest secret that is sure to be found on an endless line or after a cut.
LONGEST_SECRET = 4096
# The start of a secret at the end of a finished row is chance unless it is at least this long.
_TELLING_START = 8
_FRAME = " │┃║|"
_EDGE_SLACK = 4

_MARKER = re.compile(re.escape(REDACTED))
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{32,}+=*")
_LAST_WORD = re.compile(r"(?<![^\s\"'])[A-Za-z0-9+/]++=*+(?=[\s\"',]*+\Z)")
_KEY_LINE_LENGTHS = (64, 65, 70, 71)  # PEM and OpenSSH, with or without a diff's plus sign.
_KEY_HEADER_LINES = 4


class Letter(str):
    """A printed character with its combining marks."""

    secret = False


def _covered(letters: Sequence[str], spans: Iterable[Span]) -> Iterator[Letter]:
    by_offset: list[str] | None = None
    for start, end in spans:
        by_offset = by_offset or [letter for letter in letters for _ in range(len(letter))]
        yield from (letter for letter in by_offset[start:end] if isinstance(letter, Letter))


def _hide(letters: Sequence[str], spans: Iterable[Span]) -> None:
    for letter in _covered(letters, spans):
        letter.secret = True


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

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self.provenance = Provenance.UNKNOWN
        self._preceding = Preceding()
        self._keys = _KeyWatch()
        self._line: list[str] = []
        self._start_is_lost = False
        self._inside_secret = False

    def extend(self, letters: Iterable[str]) -> None:
        self._line += letters
        if len(self._line) > 3 * LONGEST_SECRET:
            self._make_room()

    def replace_last(self, letter: Letter) -> None:
        self._line[-1:] = [letter]

    def end(self, *, unfinished: bool = False) -> None:
        if self._line:
            text = "".join(self._line)
            spans = self._spans(text, unfinished, learn=not self._start_is_lost)
            _hide(self._line, spans)
            self._preceding.add(text, held_a_secret=bool(spans))
            if not self._start_is_lost:
                self._keys.advance(text)
            self._line = []
        self._start_is_lost = self._inside_secret = False

    def cut(self) -> None:
        """Bytes are missing here, so what follows may be the rest of a secret."""
        self.end(unfinished=True)
        self._start_is_lost = self._keys.after_cut = True

    def suspects(self) -> Iterator[Letter]:
        """What must be hidden on the open line until more of it is known."""
        return _covered(self._line, self._spans("".join(self._line), unfinished=True))

    def _spans(self, text: str, unfinished: bool, *, learn: bool = False) -> list[Span]:
        if not text:
            return []
        lead = self._preceding.text
        found = self._scrubber.spans(
            lead + text, self.provenance, unfinished=unfinished, learn=learn
        )
        return [
            *(
                (max(0, start - len(lead)), end - len(lead))
                for start, end in found
                if end > len(lead)
            ),
            *self._keys.spans(text),
            *(marker.span() for marker in _MARKER.finditer(text)),
            *([(0, LONGEST_SECRET)] if self._start_is_lost else []),
            *([(0, len(text.partition(" ")[0]))] if self._inside_secret else []),
        ]

    def _make_room(self) -> None:
        text = "".join(self._line)
        spans = self._spans(text, unfinished=False)
        _hide(self._line, spans)
        del self._line[:-LONGEST_SECRET]
        kept_from = len(text) - sum(map(len, self._line))
        # A secret may go on for longer than its telling start stays within reach.
        self._inside_secret = any(start < kept_from < end for start, end in spans)
        self._start_is_lost = False


class RowText(NamedTuple):
    letters: Sequence[str]
    ended: bool  # A line feed has left the row since it was last printed on.
    overflow: bool  # The terminal wrapped the row above into it.


class ScreenMask:
    """Reads what is on the screen, for secrets that were not printed in one go."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._spans = lru_cache(maxsize=256)(self._find)

    def scan(self, rows: Iterable[RowText], columns: int) -> list[Letter]:
        """Hide the secrets, and return what must be hidden while it may yet become one."""
        suspects: list[Letter] = []
        run: list[str] = []
        gap: Sequence[str] = ()
        for letters, ended, overflow in rows:
            start, end = _content(letters)
            suspects += self._read(letters[start:end], ended)
            continued = bool(run)
            run += [*gap, *letters[:end]] if continued and overflow else letters[start:end]
            gap = letters[end:]
            if continued:
                suspects += self._read(run, ended)
            # Programs that wrap for themselves stop at or near the edge, then indent.
            del run[: -2 * columns if end > max(0, columns - _EDGE_SLACK) else None]
        return suspects

    def _read(self, letters: Sequence[str], ended: bool) -> Iterator[Letter]:
        sure, suspected = self._spans("".join(letters), ended, len(self._scrubber.values))
        _hide(letters, sure)
        return _covered(letters, suspected)

    def _find(self, text: str, ended: bool, known: int) -> tuple[list[Span], list[Span]]:
        """`known` is there for the cache: a row is read again once more has been learnt."""
        if not (possible := self._scrubber.spans(text, unfinished=True)):
            return [], []
        sure = [
            (start, end)
            for start, end in self._scrubber.spans(text)
            if ended or end < len(text) or end - start >= _TELLING_START
        ]
        suspected = [
            (start, end) for start, end in possible if not ended or end - start >= _TELLING_START
        ]
        return sure, suspected


def _content(letters: Sequence[str]) -> Span:
    """The part of a row inside any margins and box borders."""
    start, end = 0, len(letters)
    while end and letters[end - 1] in _FRAME:
        end -= 1
    while start < end and letters[start] in _FRAME:
        start += 1
    return start, end
