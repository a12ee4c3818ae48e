"""Removing a value can remove evidence with it, so the judgement from before stands as a limit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

from gapreel.review.checks import Ran
from gapreel.review.facts import Facts
from gapreel.timeline.events import Judged
from gapreel_sdk.arguments import Verdict

_BEST_FIRST = get_args(Verdict)


def worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=_BEST_FIRST.index, default="passed")


def best_verdict(judgements: list[Judged], turn: int | None, *, is_excerpt: bool) -> str:
    """An excerpt or a later turn was not judged, and may have lost evidence too."""
    if is_excerpt:
        return worst("doubtful" for _ in judgements)
    if turn is None:
        return worst(each.verdict for each in judgements)
    return worst(
        each.turns[turn - 1] if each.turns[turn - 1 :] else "doubtful" for each in judgements
    )


def restore_results(facts: Facts, judgements: list[Judged]) -> None:
    """A check that had not passed does not pass now."""
    deeds = {deed.id: deed for turn in facts.turns if judgements for deed in turn.deeds}
    for action_id, result in (pair for each in judgements for pair in each.checks.items()):
        effects = deeds[action_id].effects if action_id in deeds else []
        ran = [each for each in effects if isinstance(each, Ran)]
        if ran and all(each.result not in (result, "failed") for each in ran):
            for each in ran:
                each.result, each.report = result, None
                each.doubt = "A part of its output was removed."
