"""The scrubber: text and JSON pass through it before they are stored, logged or drawn."""

from __future__ import annotations

import re
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from pydantic import JsonValue

from gapreel.timeline.json_node import encodable
from gapreel.timeline.secrets import REDACTED, Finding, Span, known, private_keys
from gapreel.timeline.secrets.layers import findings
from gapreel.timeline.secrets.learning import hidden_values, secret_values
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.structure import Fitter
from gapreel.timeline.spans import merged

__all__ = [
    "REDACTED",
    "Provenance",
    "Scrubber",
    "closes_private_key",
    "opens_private_key",
    "secret_values",
]

# Colour and cursor codes, raw or as JSON and source code spell them.
_ESCAPE = re.compile(r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e))(?:\[[0-?]{0,64}+[@-~]|\(B)")
_MARKER = re.compile(re.escape(REDACTED))
_SPACE = re.compile(r"\s")

_MOST_PASSES = 5
# How far beyond the part of a huge text that it keeps an excerpt looks for a secret's other end.
_CONTEXT = 32_768
MOST_LEARNT = 100_000
"""How many characters of values one scrubber learns from what it hides."""
_MOST_REMEMBERED = 200_000
"""How many characters of texts in which the rules found nothing one scrubber remembers."""
_LONGEST_ID = 200
_UNKNOWN = Provenance.UNKNOWN
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
UNSEEN = re.compile(rf"{_ESCAPE.pattern}|{_INVISIBLE.pattern}|[^\n\x08]\x08")
"""Also what a picture leaves out: characters of no width, and those that are struck over."""
_MARKUP = re.compile(r"[*`]+")


class Scrubber:
    """Finds secrets by where a text came from, by names, by shapes, and among known `values`.

    What it hides it also learns, and hides from then on wherever it turns up.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: list[str] = []
        """All that it was given or has learnt, in that order. It only grows."""
        self._has: set[str] = set()
        self._known: tuple[known.Batch, ...] = ()
        self._words: list[re.Pattern[str]] = []
        self._room = MOST_LEARNT
        self._harmless: set[tuple[str, Provenance, bool]] = set()
        self._remembered = 0
        self._adding = threading.Lock()
        self.add(*values)

    def add(self, *values: str) -> None:
        """Learn more values. The batches are replaced, never changed, so readers need no lock."""
        with self._adding:
            new = [value for value in dict.fromkeys(values) if value not in self._has]
            self._has.update(new)
            self._known = known.with_forms(self._known, (f for v in new for f in known.forms(v)))
            self.values += new

    def learn(self, values: Iterable[str]) -> None:
        """As `add`, for values that were found in a text, and so only up to `MOST_LEARNT`."""
        new = []
        for value in values:
            if self._room > 0 and value not in self._has:
                self._room -= len(value)
                new.append(value)
        if new:
            self.add(*new)

    @property
    def known_count(self) -> int:
        """It grows whenever a text may have a secret that it had not before."""
        return len(self.values) + len(self._words)

    def add_word(self, word: str) -> None:
        """Learn a value too short to hunt for everywhere: it is found where it stands alone."""
        with self._adding:
            self._words = [*self._words, re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])")]

    @classmethod
    def of_all(cls, scrubbers: Iterable[Scrubber]) -> Scrubber:
        """One that knows all that these know now."""
        whole = cls()
        for each in scrubbers:
            whole._known += each._known
            whole._words += each._words
        return whole

    def spans(
        self,
        text: str,
        provenance: Provenance = _UNKNOWN,
        *,
        unfinished: bool = False,
        learn: bool = False,
    ) -> list[Span]:
        """Where the secrets are: sorted, merged and end-exclusive.

        With `unfinished` the text may go on, so a tail that starts a secret is covered too.
        """
        has_unseen = "\b" in text or (not text.isascii() and _INVISIBLE.search(text))
        unseen = UNSEEN if has_unseen else _ESCAPE
        visible = unseen.sub("", text) if has_unseen or "\x1b" in text or "\\" in text else text
        by_rules = self._by_rules(visible, provenance, unfinished)
        if learn and by_rules and self._room > 0:
            whole = (each for each in by_rules if not unfinished or each.end < len(visible))
            self.learn(hidden_values(visible, whole))
        found = [(start, end) for start, end, _ in by_rules if start < end]
        found += self._occurrences(visible, unfinished)
        found += (match.span() for word in self._words for match in word.finditer(visible))
        if len(visible) < len(text):
            found = _around(unseen, text, found) + self._occurrences(text, unfinished)
        if not found:
            return []
        # A marker is no secret, and one that a secret overlaps is replaced along with it.
        markers = {marker.span() for marker in _MARKER.finditer(text)}
        return [span for span in merged([*found, *markers]) if span not in markers]

    def text(self, text: str, provenance: Provenance = _UNKNOWN) -> str:
        """The text with each secret replaced. Scrubbing the result changes nothing."""
        # A replacement can put what follows it at the start of a word, where more rules apply.
        for _ in range(_MOST_PASSES):
            spans = self.spans(text, provenance, learn=True) or self._across_markup(text)
            if not spans:
                return text
            text = redact(text, spans)
        return REDACTED

    def excerpt(self, text: str, limit: int, provenance: Provenance = _UNKNOWN) -> str:
        """The scrubbed text in at most `limit` characters: if need be, its head and its tail."""
        limit = max(limit, 0)
        reach = limit + _CONTEXT
        if len(text) <= 2 * reach:
            head = tail = self.text(text, provenance)
            length = len(head)
        else:
            tail, length = self._tail(text, limit, provenance), len(text)
            head = self._head(text[:reach], limit, provenance)
        fitted = head if length <= limit else _abridged(head, tail, length, limit)
        return encodable(fitted)

    def known_spans(self, text: str) -> list[Span]:
        """Where only the known values are, in a text that may have been cut short."""
        return merged([span for batch in self._known for span in batch.in_shortened(text)])

    def identifier(self, text: str) -> str:
        """An id is as random as a token, so only a known value is hidden in it."""
        text = redact(text, self.known_spans(text))
        return encodable(text[:_LONGEST_ID])

    def value(self, value: JsonValue, limit: int) -> JsonValue:
        """A scrubbed copy without images that takes about `limit` characters as strict JSON."""
        return Fitter(self.excerpt, self.learn).fit(value, limit)

    def _by_rules(self, text: str, provenance: Provenance, unfinished: bool) -> list[Finding]:
        """Names, paths and commands come again and again, and the rules always say the same."""
        if (asked := (text, provenance, unfinished)) in self._harmless:
            return []
        found = list(findings(text, provenance, unfinished=unfinished))
        if not found and len(text) < _MOST_REMEMBERED // 10:
            self._remembered += len(text) + 100  # An entry takes room of its own.
            if self._remembered > _MOST_REMEMBERED:
                self._harmless, self._remembered = set(), len(text)
            self._harmless.add(asked)
        return found

    def _across_markup(self, text: str) -> list[Span]:
        """A picture of Markdown leaves out the marks that may stand inside a known value."""
        if not (self._known and ("*" in text or "`" in text)):
            return []
        bare = _MARKUP.sub("", text)
        markers = {marker.span() for marker in _MARKER.finditer(bare)}
        found = merged([*self._occurrences(bare, unfinished=False), *markers])
        return _around(_MARKUP, text, [span for span in found if span not in markers])

    def _occurrences(self, text: str, unfinished: bool) -> list[Span]:
        return [s for batch in self._known for s in batch.occurrences(text, unfinished=unfinished)]

    def _head(self, part: str, limit: int, provenance: Provenance) -> str:
        spans = self.spans(part, provenance, unfinished=True, learn=True)
        return self.text(redact(part, spans, 0, limit), provenance)

    def _tail(self, text: str, limit: int, provenance: Provenance) -> str:
        reach = limit + max([_CONTEXT, *(batch.longest for batch in self._known)])
        part = text[-reach:]
        # The first word may be the rest of a secret whose name or prefix is out of reach.
        space = _SPACE.search(part)
        start = max(len(part) - limit, space.start() if space else len(part))
        spans = self.spans(part, provenance, learn=True)
        return self.text(redact(part, spans, start), provenance)


def opens_private_key(line: str) -> bool:
    """Whether a private key begins on this line and goes on past its end."""
    return private_keys.last_armour(_ESCAPE.sub("", line)) == "BEGIN"


def closes_private_key(line: str) -> bool:
    """Whether a private key ends on this line and no other begins after it."""
    return private_keys.last_armour(_ESCAPE.sub("", line)) == "END"


def _around(left_out: re.Pattern[str], text: str, spans: list[Span]) -> list[Span]:
    """Spans in the text without what a pattern matches, as spans in the whole text."""
    places: list[int] = []
    removed = [0]
    for escape in left_out.finditer(text) if spans else ():
        places.append(escape.start() - removed[-1])
        removed.append(removed[-1] + len(escape[0]))
    return [
        (start + removed[bisect_right(places, start)], end + removed[bisect_left(places, end)])
        for start, end in spans
    ]


def redact(
    text: str, spans: list[Span], start: int = 0, end: int | None = None, marker: str = REDACTED
) -> str:
    """`text[start:end]` with a marker for each span that reaches into it."""
    end = len(text) if end is None else end
    parts = []
    for secret_start, secret_end in spans:
        if secret_end > start and secret_start < end:
            parts += [text[start:secret_start], marker]
            start = secret_end
    return "".join([*parts, text[start:end]])


def _abridged(head: str, tail: str, length: int, limit: int) -> str:
    note = " … [{:,} characters left out] … "
    room = limit - len(note.format(length))
    if room < len(note):
        return head[: limit - 1] + "…" if limit else ""
    head, tail = head[: room - room // 2], tail[-(room // 2) :]
    # The end of a word may be that of a secret which is learnt only later.
    if space := _SPACE.search(tail, 0, len(tail) // 4):
        tail = tail[space.start() :]
    return head + note.format(length - len(head) - len(tail)) + tail
