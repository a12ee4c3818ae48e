"""Reasons to doubt a passing check that lie in what changed, or in what the agent says."""

from __future__ import annotations

from collections.abc import Sequence

from gapreel_sdk import results as r


def of_changes(
    files: Sequence[r.ChangedFile], checks: Sequence[r.Check]
) -> list[tuple[str, r.Flag]]:
    """`tests_removed`, `tests_skipped` and `check_config_changed`, each with its file's path."""
    return []


def of_answer(answer: str, checks: Sequence[r.Check]) -> list[r.Flag]:
    """`claim_contradicted` and `claim_unsupported`."""
    return []
