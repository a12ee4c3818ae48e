"""Clients' running totals of tokens and cost, turned into the journal's increments."""

from __future__ import annotations

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.timeline.events import Used

_NOTHING = UsedSoFar("")


class Usage:
    """A stream and a transcript may both tell a total, so only the highest counts."""

    def __init__(self, journalled: list[Used]) -> None:
        """An earlier daemon has `journalled` some, and all of that is going to be told again."""
        self._highest: dict[str, UsedSoFar] = {}
        self._journalled = sum(
            (UsedSoFar("", u.input_tokens, u.output_tokens, u.cost_usd or 0) for u in journalled),
            _NOTHING,
        )

    def rise(self, total: UsedSoFar) -> UsedSoFar:
        before = self._highest.get(total.key, _NOTHING)
        self._highest[total.key] = before.at_least(total)
        rise = _NOTHING if total.is_earlier else total - before
        rise, self._journalled = rise - self._journalled, self._journalled - rise
        return rise


def line_of(rise: UsedSoFar, at_ms: int) -> Used:
    return Used(
        at_ms=at_ms,
        input_tokens=rise.input_tokens,
        output_tokens=rise.output_tokens,
        cost_usd=rise.cost_usd or None,
    )
