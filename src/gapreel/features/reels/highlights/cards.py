"""What a scene shows. A card is only words and numbers, and knows how long they take to read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gapreel.features.reels.highlights.words import MS_PER_CHARACTER, width

GLANCE_MS = 400
"""For a card to arrive, and for the eye to take in its heading and its sign."""
SHORTEST_MS = 1200
_SIGNS = re.compile(r"[\s(){}\[\].,;:\"']+")
"""In code they are seen, not read."""

Tone = Literal["good", "bad", "doubtful", "plain"]


def reading_ms(texts: Iterable[str]) -> int:
    return max(SHORTEST_MS, GLANCE_MS + MS_PER_CHARACTER * sum(map(width, texts)))


class Badge(NamedTuple):
    word: str
    tone: Tone


class Item(NamedTuple):
    text: str
    detail: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True, kw_only=True)
class Card:
    part: str
    """Its name in the strip. Cards that follow each other may share one."""
    heading: str
    note: str = ""
    """Beside the heading."""
    caption: str
    sayings: tuple[str, ...]
    """What a voice could say of it. The first that there is time for is taken, or the last."""
    step_ids: tuple[str, ...] = ()

    @property
    def texts(self) -> list[str]:
        """What has to be read."""
        raise NotImplementedError

    @property
    def ms(self) -> int:
        return reading_ms(self.texts)


@dataclass(frozen=True, kw_only=True)
class Poster(Card):
    text: str
    verdict: Badge
    facts: str

    @property
    def texts(self) -> list[str]:
        return [self.text, self.facts]


@dataclass(frozen=True, kw_only=True)
class Claim(Card):
    text: str
    doubt: str

    @property
    def texts(self) -> list[str]:
        return [self.text, self.doubt]


@dataclass(frozen=True, kw_only=True)
class Checked(Card):
    command: str
    result: Badge
    counts: tuple[Item, ...] = ()
    failing: tuple[str, ...] = ()
    message: str = ""
    """The first failure's own, or why the result is not known."""
    others: tuple[Item, ...] = ()

    @property
    def texts(self) -> list[str]:
        items = (f"{item.text}{item.detail}" for item in (*self.counts, *self.others))
        return [self.command, *self.failing, self.message, *items]


class Row(NamedTuple):
    """A line of a diff."""

    sign: str
    number: int | None
    text: str
    marks: tuple[tuple[int, int], ...] = ()
    """The words in which it differs from the line that it is paired with."""
    after_gap: bool = False


@dataclass(frozen=True, kw_only=True)
class Diff(Card):
    path: str
    added: int
    removed: int
    rows: tuple[Row, ...]
    unshown: int
    """Changed lines."""
    also: str = ""
    """The other files in one line, if there is no time for a list of them."""

    @property
    def texts(self) -> list[str]:
        """A replaced line is read once, with its old words. Context is only there to be seen."""
        old = (
            "".join(row.text[start:end] for start, end in row.marks) if row.marks else row.text
            for row in self.rows
            if row.sign == "-"
        )
        new = (row.text for row in self.rows if row.sign == "+")
        return [
            self.path.rpartition("/")[2],
            self.also,
            *(_SIGNS.sub("", text) for text in (*old, *new)),
        ]


@dataclass(frozen=True, kw_only=True)
class Listing(Card):
    items: tuple[Item, ...]
    rest: str = ""

    @property
    def texts(self) -> list[str]:
        return [*(f"{item.text}{item.detail}" for item in self.items), self.rest]


@dataclass(frozen=True, kw_only=True)
class Tally(Listing):
    """Each item is a number and what it counts."""


class Shot(NamedTuple):
    """Wait on the first picture, play to `end_ms`, then hold the picture of `result_ms`."""

    step_id: str | None
    label: str
    has_failed: bool
    lead_ms: int
    start_ms: int
    end_ms: int
    result_ms: int
    hold_ms: int

    @property
    def ms(self) -> int:
        return self.lead_ms + self.end_ms - self.start_ms + self.hold_ms


@dataclass(frozen=True, kw_only=True)
class Film(Card):
    shots: tuple[Shot, ...]

    @property
    def texts(self) -> list[str]:
        return [shot.label for shot in self.shots]

    @property
    def ms(self) -> int:
        return sum(shot.ms for shot in self.shots)


@dataclass(frozen=True, kw_only=True)
class ToolImage(Card):
    still: str
    """Its file, from the recording's folder."""
    call: str

    @property
    def texts(self) -> list[str]:
        return [self.call]

    @property
    def ms(self) -> int:
        return max(2000, reading_ms(self.texts))


@dataclass(frozen=True, kw_only=True)
class Verdict(Card):
    verdict: Badge
    reason: str
    warnings: tuple[Item, ...]
    """Flags and holes."""

    @property
    def texts(self) -> list[str]:
        return [self.reason, *(f"{item.text}{item.detail}" for item in self.warnings)]
