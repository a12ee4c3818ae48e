"""What each thread of Codex's has used. A subagent is a thread of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.harnesses.base.meter import Meter, tokens
from gapreel.timeline.json_node import Node


def used_in(usage: Node, thread: str) -> UsedSoFar:
    """Its input includes the cached, and its output the reasoning."""
    return UsedSoFar(thread, tokens(usage, "input_tokens"), tokens(usage, "output_tokens"))


class CodexMeter(Meter):
    clues = (b'"token_count"', b'"session_meta"')

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._told: dict[str, UsedSoFar] = {}
        self._totals: dict[str, UsedSoFar] = {}
        self._own_from: dict[str, int] = {}

    def read(self, line: Node, subagent: str = "") -> Iterator[UsedSoFar]:
        thread, payload = subagent or self.session, line["payload"]
        if line["type"].text == "session_meta":  # A copy of its parent's history may follow.
            self._own_from.setdefault(
                thread, payload["subagent_history_start_ordinal"].integer or 0
            )
        told = used_in(payload["info"]["total_token_usage"], thread)
        is_copy = (line["ordinal"].integer or 0) < self._own_from.get(thread, 0)
        # The same count comes again whenever the rate limits are renewed.
        if is_copy or not told or told == self._told.get(thread):
            return
        # The total may start from a parent's, or from nothing again after `resume`.
        before = self._told.get(thread, UsedSoFar(thread))
        last = used_in(payload["info"]["last_token_usage"], thread) or told - before
        if thread not in self._totals:
            self._totals[thread] = told - last
            yield replace(self._totals[thread], is_earlier=True)
        self._told[thread] = told
        self._totals[thread] += last
        yield self._totals[thread]
