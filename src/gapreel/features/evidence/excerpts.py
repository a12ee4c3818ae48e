"""Parts of a recording's text and lists, short enough to hand to a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO, TypeVar

from gapreel.features.review import plain
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Action, Step
from gapreel.timeline.shortening import shortened
from gapreel_sdk.results import Diagnostic

T = TypeVar("T")

_OUTPUT_LINES, _OUTPUT_CHARACTERS = 10, 600


def ends(items: Sequence[T], most: int) -> Sequence[T]:
    """The first, and as many of the last as fit."""
    return items if len(items) <= most else [items[0], *items[1 - most :]]


def one_line(text: str, most: int = 100) -> str:
    return shortened(" ".join(plain(text).split()), most)


def output_tail(journal: BinaryIO, step: Step) -> list[str]:
    """The last lines of an action's output."""
    if not isinstance(step, Action) or step.end_offset is None:
        return []
    ended = read_line_at(journal, step.end_offset)
    if not isinstance(ended, e.ActionEnded) or not ended.output:
        return []
    text = plain(ended.output).rstrip()
    lines = text[-_OUTPUT_CHARACTERS:].splitlines()
    cut = len(text) > _OUTPUT_CHARACTERS or len(lines) > _OUTPUT_LINES
    return ["…"] * cut + lines[-_OUTPUT_LINES:]


def counted(diagnostics: Sequence[e.Diagnosed]) -> list[Diagnostic]:
    """Those that are alike as one, in the order in which each first came."""
    alike: dict[tuple[str, str, str | None], list[int]] = {}
    for each in diagnostics:
        alike.setdefault((each.problem, each.message, each.url), []).append(each.at_ms)
    return [
        Diagnostic(problem=problem, message=message, url=url, at_ms=times[0], count=len(times))
        for (problem, message, url), times in alike.items()
    ]
