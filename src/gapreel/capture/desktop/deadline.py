"""A limit on calls into a display server, which have no timeout and cannot be cancelled."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from gapreel.capture.desktop.targets import unavailable
from gapreel.threads import in_background

ANSWER_S = 5.0

T = TypeVar("T")


def answer(outcome: Future[T]) -> T:
    try:
        return outcome.result(ANSWER_S)
    except TimeoutError:
        raise unavailable(
            f"The display did not answer within {ANSWER_S:g} s.",
            "Check that it is not frozen, or film the terminal instead.",
        ) from None


def within_deadline(work: Callable[[], T]) -> T:
    """Late work is left to end by itself, once the server wakes or dies."""
    return answer(in_background(work, "desktop-call"))
