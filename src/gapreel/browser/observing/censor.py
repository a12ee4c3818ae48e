"""Hiding what is secure wherever the same text turns up in an accessibility tree."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import takewhile

from gapreel.browser.observing.tree import Line
from gapreel.recording.typed import learn
from gapreel.timeline.scrub import REDACTED, Scrubber
from gapreel.timeline.secrets.known import Batch
from gapreel_sdk.cdp.sessions import Json

_FIELDS = {"textbox", "searchbox", "combobox", "spinbutton", "slider"}
_LISTS = {"combobox", "listbox"}
_DISTINCTIVE = 4
"""A shorter text is hidden only where it is not part of a longer word or number."""
_SHORTEST_REGROUPED = 6
_LONGEST_REGROUPED = 100
_GAP = re.compile(r"[\s-]+")
_BREAK = "\n\0\n"


class Censor:
    def __init__(self, found: list[Json], typed: Iterable[str], scrubber: Scrubber) -> None:
        """`found` is from `reader/4-secrets.js`. It teaches `scrubber` the values."""
        self._values = {value for each in found for value in each["values"]}
        self._selects = [set(options) for each in found for options in each["selects"]]
        self._links_backwards = sorted(link[::-1] for each in found for link in each["links"])
        self._private = Batch(text for each in found for text in each["texts"])
        self._scrubber = scrubber
        for value in self._values:
            learn(scrubber, value)
        squeezed = (_GAP.sub("", value) for value in (*self._values, *typed))
        self._squeezed = Batch(
            value for value in squeezed if _SHORTEST_REGROUPED <= len(value) <= _LONGEST_REGROUPED
        )

    def apply(self, lines: list[Line]) -> None:
        for at, line in enumerate(lines):
            if line.text in self._values and line.role in _FIELDS:
                line.text = REDACTED
            if line.url and self._ends_a_private_link(line.url):
                line.url = REDACTED
            if self._selects and line.role in _LISTS:
                self._hide_choice(lines, at)
        said = [text for line in lines for text in line.wording]
        texts = list(self.texts(said))
        if texts != said:
            wordings = zip(*[iter(texts)] * len(lines[0].wording), strict=True)
            for line, wording in zip(lines, wordings, strict=True):
                line.wording = wording

    def texts(self, texts: list[str]) -> Iterator[str]:
        """In one pass, since the scrubber costs far more for each text than for each letter."""
        whole = _BREAK.join(text.replace("\0", "") for text in texts if text)
        spans = self._scrubber.spans(whole) + _pieces_in(whole, self._private)
        spans += self._regrouped_in(whole)
        hidden = iter(_hide(whole, spans).split("\0"))
        return (text and next(hidden).strip("\n") for text in texts)

    def _regrouped_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Where a value stands with other spaces and hyphens than it was typed with."""
        tight = _GAP.sub("", text) if self._squeezed.forms else ""
        for value in {tight[start:end] for start, end in _pieces_in(tight, self._squeezed)}:
            for match in re.finditer(r"[\s-]*+".join(map(re.escape, value)), text):
                yield match.span()

    def _ends_a_private_link(self, url: str) -> bool:
        """The tree gives a link's address without what it shares with the page's."""
        at = bisect_left(self._links_backwards, url[::-1])
        return any(link.startswith(url[::-1]) for link in self._links_backwards[at : at + 1])

    def _hide_choice(self, lines: list[Line], at: int) -> None:
        """Of a list that has a secure select's options, as one that is drawn in its place does."""
        later = map(lines.__getitem__, range(at + 1, len(lines)))
        below = takewhile(lambda line: line.depth > lines[at].depth, later)
        options = [line for line in below if line.role == "option"]
        names = {option.name for option in options if option.name}
        if names and any(names <= secure for secure in self._selects):
            for option in options:
                option.states = " [disabled]" * ("disabled" in option.states)


def _pieces_in(text: str, pieces: Batch) -> list[tuple[int, int]]:
    return [
        (start, end)
        for start, end in (pieces.occurrences(text) if pieces.forms else ())
        if end - start >= _DISTINCTIVE or _stands_alone(text, start, end)
    ]


def _stands_alone(text: str, start: int, end: int) -> bool:
    def joined(at: int) -> bool:
        pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
        # Scripts such as Chinese put nothing between words.
        return pair.isascii() and (pair.isalpha() or pair.isdigit())

    return not (joined(start) or joined(end))


def _hide(text: str, spans: list[tuple[int, int]]) -> str:
    """A span that crosses a break between texts leaves it in place."""
    parts: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if end > at:
            overlaps = bool(parts) and start <= at
            pieces = text[max(start, at) : end].split("\0")
            marks = [REDACTED if each.strip() else each for each in pieces]
            parts += [text[at:start], "\0".join(["", *marks[1:]] if overlaps else marks)]
            at = end
    return "".join([*parts, text[at:]])
