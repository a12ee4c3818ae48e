"""Secrets whose values are known: the forms in which they turn up, and the search for those."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ahocorasick_rs import AhoCorasick, Implementation

from gapreel.timeline.json_node import encodable
from gapreel.timeline.secrets import Span
from gapreel.timeline.secrets.urls import in_urls

# Anything shorter occurs by chance, and hiding it everywhere would spell it out.
SHORTEST = 4
_SHORTEST_BASE64 = 6
_CUT = "…"
_URLSAFE = str.maketrans("+/", "-_")


def forms(value: str) -> set[str]:
    """The value as it is, line by line, and as URLs, JSON, shells and base64 write it."""
    value = value.strip()
    if len(value) < SHORTEST:
        return set()
    data = value.encode(errors="replace")
    escaped = json.dumps(value)[1:-1]
    written = {value, value.replace("'", "'\\''"), *(line.strip() for line in value.splitlines())}
    written |= {escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1]}
    written.add(json.dumps(value, ensure_ascii=False)[1:-1])
    for url in in_urls(data):
        written |= {url, re.sub("%..", lambda escape: escape[0].lower(), url)}
    for encoded in _base64_forms(data):
        if len(encoded) >= _SHORTEST_BASE64:
            written |= {encoded, encoded.translate(_URLSAFE)}
    return {form for form in written if len(form) >= SHORTEST}


def _base64_forms(data: bytes) -> Iterator[str]:
    yield base64.b64encode(data).decode()
    yield base64.b64encode(data).decode().rstrip("=")
    for ending in (b"", b"\n"):  # As the base64 program wraps it, after printf and after echo.
        yield from base64.encodebytes(data + ending).decode().split()
    # Inside longer data the value has one of three alignments, and shares its outer characters.
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + data).decode()
        yield encoded[(shift * 8 + 5) // 6 : (shift + len(data)) * 8 // 6]


class Batch:
    """Forms that are all looked for in one pass. It never changes, so any thread may use it."""

    def __init__(self, known: Iterable[str]) -> None:
        self.forms = frozenset(known)
        self.longest = max(map(len, self.forms), default=0)

    def occurrences(self, text: str, *, unfinished: bool = False) -> Iterator[Span]:
        """With `unfinished`, also a tail of the text with which a form begins."""
        text = encodable(text)
        for _, start, end in self._whole.find_matches_as_indexes(text, overlapping=True):
            yield start, end
        if unfinished:
            for _, start, end in self._beginnings.find_matches_as_indexes(text, overlapping=True):
                alike = self._by_beginning.get(text[start:end], ())
                if len(text) - start <= self.longest and any(
                    form.startswith(text[start:]) for form in alike
                ):
                    yield start, len(text)
                    break

    def in_shortened(self, text: str) -> Iterator[Span]:
        """Where a text was cut short, it may end in the beginning of a form."""
        place = 0
        for piece in text.split(_CUT):
            is_cut = place + len(piece) < len(text)
            spans = self.occurrences(piece.rstrip() if is_cut else piece, unfinished=is_cut)
            yield from ((place + start, place + end) for start, end in spans)
            place += len(piece) + len(_CUT)

    @cached_property
    def _whole(self) -> AhoCorasick:
        return AhoCorasick(
            map(encodable, self.forms),
            store_patterns=False,
            implementation=Implementation.ContiguousNFA,
        )

    @cached_property
    def _beginnings(self) -> AhoCorasick:
        return AhoCorasick(map(encodable, self._by_beginning), store_patterns=False)

    @cached_property
    def _by_beginning(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for form in self.forms:
            table.setdefault(form[:SHORTEST], []).append(form)
        return table


def with_forms(batches: tuple[Batch, ...], more: Iterable[str]) -> tuple[Batch, ...]:
    """Each batch is kept over twice as large as the next, so a form is seldom indexed again."""
    known = set(more)
    while batches and len(batches[-1].forms) <= 2 * len(known):
        known |= batches[-1].forms
        batches = batches[:-1]
    return (*batches, Batch(known)) if known else batches
