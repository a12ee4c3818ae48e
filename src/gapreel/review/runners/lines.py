"""Finds the few lines of a long output that contain certain words, as a terminal shows them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from ahocorasick_rs import BytesAhoCorasick, Implementation

_LONGEST_LINE = 400
_COLOUR = re.compile(rb"\x1b\[[0-9;:]*m")
# On a terminal, Jest and Vitest draw their counts so far and then move up to erase them.
_ERASED_COUNTS = re.compile(rb"Test (?:Files|Suites:)(?:.{0,200}+\n){1,7}?.{0,40}\x1b\[1A")
_TO_MARGIN = re.compile(rb"\x1b\[[01]?G")
_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+\a?|\(B|[\\78=>])?")
_Value = TypeVar("_Value")


def plain(output: str) -> bytes:
    text = output.encode(errors="replace")
    if b"\x1b" in text:
        text = _COLOUR.sub(b"", text)
    if b"\x1b" in text:
        text = _ESCAPE.sub(b"", _TO_MARGIN.sub(b"\n", _ERASED_COUNTS.sub(b"\n", text)))
    return text.replace(b"\r", b"\n")


class LineFinder(Generic[_Value]):
    def __init__(self, entries: Sequence[tuple[list[str], _Value]]) -> None:
        """Each entry has its cues, and the value to give for a line that contains one of them."""
        self._values = [value for _, value in entries]
        self._entry_of = [at for at, (cues, _) in enumerate(entries) for _ in cues]
        self._cues = BytesAhoCorasick(
            [cue.encode() for cues, _ in entries for cue in cues], implementation=Implementation.DFA
        )

    def lines(self, text: bytes) -> Iterator[tuple[int, str, list[_Value]]]:
        """Each line's place and text, and the values of its cues in the order of the entries."""
        hits = self._cues.find_matches_as_indexes(text, overlapping=True)
        at = 0
        while at < len(hits):
            start = text.rfind(b"\n", 0, hits[at][1]) + 1
            end = text.find(b"\n", hits[at][1])
            end = len(text) if end < 0 else end
            entries = set()
            while at < len(hits) and hits[at][1] < end:
                entries.add(self._entry_of[hits[at][0]])
                at += 1
            line = text[start:end].decode().rstrip()
            if len(line) > _LONGEST_LINE:
                # Half of a secret would not be recognised later, so no word is split.
                line = line[: _LONGEST_LINE - 2].rpartition(" ")[0] + " …"
            yield start, line, [self._values[entry] for entry in sorted(entries)]
