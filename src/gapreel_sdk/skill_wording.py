"""The words that every view of a skill shares. They take the daemon's answers as JSON."""

from __future__ import annotations

from gapreel_sdk.review_wording import Part

NONE_YET = "No skills yet. Make one from a good run with `gapreel skill distill last`."
STATUS_COLOURS = {"incomplete": "yellow", "flagged": "red", "invalid": "red"}


def rate_facts(rate: Part) -> str:
    if not rate["uses"]:
        return "no use logged"
    sample = f"{rate['hits']:,} of {rate['uses']:,}"
    return f"hit rate {percent(rate['hit_rate'])} ({sample}; 95% interval {interval(rate)})"


def interval(rate: Part) -> str:
    return " to ".join(map(percent, rate["interval"]))


def percent(share: float) -> str:
    """Rounding must not hide the one miss, or the one hit."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def origin(item: Part) -> str:
    return f"{item['origin']}{', edited' * item['edited']}"
