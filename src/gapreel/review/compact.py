"""A review for reading, in a fifth of the memory if it has very many checks."""

from __future__ import annotations

import json
import sys
from dataclasses import make_dataclass
from typing import Any

from gapreel.review.judgements import review_json
from gapreel.review.turns import TurnAsked
from gapreel.timeline.model import Timeline
from gapreel_sdk import results as r

_Check = make_dataclass(
    "_Check", [(name, each.annotation) for name, each in r.Check.model_fields.items()], slots=True
)
_Check.__module__ = __name__  # For pickle.
_OFTEN_ALIKE = ("kind", "result", "run_by", "runner", "summary")


class _Review(r.Review):
    checks: list[_Check]  # type: ignore[valid-type]


def compact_review(timeline: Timeline, *, turn: TurnAsked = None, patch: bool = False) -> r.Review:
    """Like `review_of`, but its checks are no models, so it cannot be a part of another result."""
    text = review_json(timeline, turn=turn, patch=patch).decode()
    # Pydantic's own parser would first make a tree of it, of ten times the size.
    return _Review.model_validate(json.loads(text, object_hook=_compact))


def _compact(fields: dict[str, Any]) -> object:
    if "run_by" not in fields:
        return fields
    alike = {name: sys.intern(text) for name in _OFTEN_ALIKE if (text := fields[name])}
    return _Check(**fields | alike)
