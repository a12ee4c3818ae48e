"""A text as the rules read it: without its gutters, and knowing which file each part is from."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from gapreel.timeline.secrets import Span
from gapreel.timeline.secrets.printed import of_command
from gapreel.timeline.secrets.provenance import Provenance, of_file

# How far a rule looks along a line, which keeps an endless line from costing more than others.
REACH = 240

_NUMBER = r" {0,8}+\d{1,7}+(?:\t|→| │ ?)"
_LOG = r"[\w.-]{1,40}-\d++ ++\| "
_GUTTER = re.compile(
    rf"\n(?:{_NUMBER}|{_LOG}|\d{{1,7}}+:(?!\d\d\b)|(?P<path>[\w/@~+-]{{0,200}}+[.][\w./@~+-]{{1,200}}+)"
    r":(?:\d{1,7}+:|(?=[A-Z_\s-]*+[A-Z_]=|  )))"
)
# grep marks the lines around a match with dashes, which begin many a plain line too.
_AROUND_MATCH = re.compile(
    r"\n(?=\S)(?:(?P<path>[\w./@~+-]{1,200}?\.[\w.]{1,20}+)-(?:\d{1,7}+-|(?=  ))|\d{1,7}+-)"
)
_MAY_BE_AROUND_MATCH = re.compile(r"-(?:(?<=\d-)|(?<=[\w.]-)(?=  ))")
_IS_DIFF = re.compile(r"\n(?:@@|\+(?!\+\+?[^+ ])|[<>] )")
_SIGN = re.compile(r"\n(?:[-+](?!--|\+\+)|[<>] | )")

HEADING = re.compile(
    r"\n(?:(?:\+\+\+|---) (?:[ab]/)?(?!/dev/null)(?P<file>[\w./~-]*[./]\w[^\s]*)"
    r"|==> (?P<shown>\S+) <=="
    r"|\*\*\* (?:Add|Update) File: (?P<patched>\S+)"
    r"|(?:\$ |\W{0,2}(?:Bash|Shell)\(|\W{0,2}Ran )(?P<command>[^\n]{1,500}+)"
    r"|diff --git |\*\*\* End Patch|commit [0-9a-f]{40})"
)
_HERE_DOCUMENT = re.compile(r"<<-? ?[\"']?(\w{1,40}+)[\"']?[^\n]{0,200}+(?=\n)")
_WRITTEN_TO = re.compile(r"(?:>|\btee(?: -a)?) ?[\"']?([\w./~$-]+)")
_SAMPLE = 4000
_CODE_LINE = re.compile(r"\w\(| [:!=]?= |[;{,]$|^\s*+(?://|\* |return |if |assert )")
_CODE_CUE = re.compile(
    r"(?m)(?:\);|\) \{|\):|\},)\r?$|^[ \t]*+(?:def|class|import|from \S+ import"
    r"|return|const|let|func|package|public|private|assert|self\.|@\w)\b"
)
_LINE = re.compile(r"[^\r\n]++")


class Keywords:
    """Lower-case words that are all looked for in one pass, at far more than a pattern's speed."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self.search = BytesAhoCorasick(
            [word.encode() for word in self.words], MatchKind.LeftmostLongest, Implementation.DFA
        ).find_matches_as_indexes


class Passage:
    """`text` has line breaks written over each gutter, so that places stay what they were.

    A gutter is what a tool puts before a file's lines: their numbers, a diff's signs, a path.
    """

    def __init__(self, raw: str, provenance: Provenance) -> None:
        self.raw = raw
        self._provenance = provenance
        self._parts: list[tuple[int, Provenance]] = []
        self._samples: dict[int, bool] = {}
        self.text = self._without_gutters(f"\n{raw}")[1:]
        self.ascii = raw.encode("ascii", "replace")
        self._lower = self.ascii.lower()
        self.parts = self._find_parts()
        """Where each part begins, and what it is."""

    def find(self, keywords: Keywords) -> list[tuple[int, int, int]]:
        """The index, start and end of each of these words, in either case."""
        return keywords.search(self._lower)

    def _find_parts(self) -> list[tuple[int, Provenance]]:
        parts = [(0, self._provenance), *self._parts, *self._headed(), *self._here_documents()]
        return sorted(parts, key=itemgetter(0))

    def provenance_at(self, place: int) -> Provenance:
        return self.parts[bisect_right(self.parts, place, key=itemgetter(0)) - 1][1]

    def likely_provenance_at(self, place: int) -> Provenance:
        """Where nothing says what the text is, a line of code among many is taken for that."""
        provenance = self.provenance_at(place)
        if provenance is Provenance.UNKNOWN and self._looks_like_code(place // _SAMPLE):
            line = self.line_before(place) + self.line_after(place)
            return Provenance.CODE if _CODE_LINE.search(line) else provenance
        return provenance

    def _looks_like_code(self, number: int) -> bool:
        if number not in self._samples:
            middle = min(number * _SAMPLE + _SAMPLE // 2, len(self.text))
            sample = self.text[max(0, middle - _SAMPLE) : middle + _SAMPLE // 2]
            enough = max(3, (sample.count("\n") - sample.count("\n\n") * 2) // 12)
            cues = islice(_CODE_CUE.finditer(sample), enough)
            self._samples[number] = len(list(cues)) == enough
        return self._samples[number]

    def line_before(self, place: int) -> str:
        return self.text[max(0, place - REACH) : place].rpartition("\n")[2]

    def line_after(self, place: int) -> str:
        return self.text[place : place + REACH].partition("\n")[0].rstrip("\r")

    def lines(self, start: int, end: int | None = None) -> Iterator[re.Match[str]]:
        """Those that are not empty."""
        return _LINE.finditer(self.text, start, len(self.text) if end is None else end)

    def block(self, place: int, indent: int) -> Span:
        """The lines after the one at `place` that are indented by more than `indent`."""
        start = end = self.text.find("\n", place)
        for line in self.lines(start) if start >= 0 else ():
            if not line[0].isspace():
                if indent_of(line[0]) <= indent:
                    break
                end = line.end()
        return max(start, place), max(end, place)

    def _without_gutters(self, text: str) -> str:
        if self._provenance is Provenance.SECRET:
            return re.sub(rf"\n{_NUMBER}", self._blank, text)
        text, found = _GUTTER.subn(self._blank, text)
        if found and _MAY_BE_AROUND_MATCH.search(text):
            text = _AROUND_MATCH.sub(self._blank, text)
        return _SIGN.sub(self._blank, text) if _IS_DIFF.search(text) else text

    def _blank(self, gutter: re.Match[str]) -> str:
        if gutter.lastgroup and (kind := of_file(gutter["path"])) is not Provenance.UNKNOWN:
            end = self.raw.find("\n", gutter.start())
            self._parts.append((gutter.start(), kind))
            self._parts.append((end if end >= 0 else len(self.raw), self._outside))
        return "\n" * len(gutter[0])

    @property
    def _outside(self) -> Provenance:
        """That of what follows a part which named its own file."""
        return max(Provenance.UNKNOWN, min(self._provenance, Provenance.PARTLY_STORE))

    def _headed(self) -> Iterator[tuple[int, Provenance]]:
        for heading in HEADING.finditer(f"\n{self.raw}"):
            if command := heading["command"]:
                # Where its output ends is not known.
                kind = min(of_command(command.removesuffix(")")), Provenance.PARTLY_STORE)
            else:
                kind = of_file(heading[heading.lastgroup]) if heading.lastgroup else self._outside
            yield heading.start(), Provenance.UNKNOWN
            yield (
                heading.end() - 1,
                kind if self._provenance < Provenance.STORE else max(kind, self._provenance),
            )

    def _here_documents(self) -> Iterator[tuple[int, Provenance]]:
        place = 0
        while opening := _HERE_DOCUMENT.search(self.raw, place):
            place = opening.end()
            if target := _WRITTEN_TO.search(self.line_before(place)):
                closing = re.compile(rf"\n\t*{opening[1]}\b").search(self.raw, place)
                yield place, of_file(target[1])
                place = closing.start() if closing else len(self.raw)
                yield place, self._outside


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
