"""Joining stretches of a text, or of time."""

from collections.abc import Iterable


def merged(spans: Iterable[tuple[int, int]], within: int = 0) -> list[tuple[int, int]]:
    """Sorted spans, joined where they overlap or lie no more than `within` apart."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] <= within:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
