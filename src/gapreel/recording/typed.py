"""Values typed into secure fields, on their way into a recording's scrubber."""

from __future__ import annotations

import asyncio
import re

from gapreel.timeline.scrub import Scrubber
from gapreel.timeline.secrets.known import SHORTEST

_TYPING_PAUSE_S = 0.5
_SHORTEST_WORD = 3
_MOST_DRAFTS = 200


class TypedSecrets:
    """A value typed key by key is learnt once it is whole.

    Its beginnings are often plain words, such as "pass", that labels should keep. A page can
    log each of them, though, so `excerpt` knows them all.
    """

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._latest: dict[str, str] = {}
        self._unlearnt: dict[str, str] = {}
        self._learnt: set[str] = set()
        self._drafts: list[str] = []
        self._of_drafts: Scrubber | None = None
        self._pause: asyncio.TimerHandle | None = None

    def hear(self, field: str, value: str) -> None:
        before = self._latest.get(field, "")
        if not value.startswith(before) and field in self._unlearnt:
            self._learn(self._unlearnt.pop(field))
        self._latest[field] = self._unlearnt[field] = value
        self._drafts = [*self._drafts[-_MOST_DRAFTS:], value]
        self._of_drafts = None
        if self._pause:
            self._pause.cancel()
        if len(value) - len(before) > 2:
            self.settle()
        else:
            self._pause = asyncio.get_running_loop().call_later(_TYPING_PAUSE_S, self.settle)

    def settle(self) -> None:
        """Take the values as they stand to be whole."""
        while self._unlearnt:
            self._learn(self._unlearnt.popitem()[1])

    def excerpt(self, text: str, limit: int) -> str:
        """What a page said, without the recording's secrets or the beginnings of any."""
        self._of_drafts = self._of_drafts or Scrubber(self._drafts)
        both = Scrubber.of_all([self._scrubber, self._of_drafts])
        excerpt = both.excerpt(text, limit)
        self._scrubber.learn(both.values)
        return excerpt

    def _learn(self, value: str) -> None:
        value = value.strip()
        if value in self._learnt:
            return
        self._learnt.add(value)
        learn(self._scrubber, value)


def learn(scrubber: Scrubber, value: str) -> None:
    """Teach it the whole value of a secure field."""
    if _SHORTEST_WORD <= len(value) < SHORTEST:
        scrubber.add_word(value)
    scrubber.add(value)
    # A page regroups a card number as it pleases.
    digits = re.sub(r"[\s-]", "", value)
    if digits.isdecimal() and 12 <= len(digits) <= 19:
        groups = re.findall(".{1,4}", digits)
        for separator in ("", " ", "-"):
            scrubber.add(separator.join(groups))
