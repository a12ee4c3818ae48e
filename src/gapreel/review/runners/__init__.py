"""The programs that check work: how each is called, and how it tells its result."""

from __future__ import annotations

from gapreel.review.runners.model import CheckKind, Invocation, Report
from gapreel.shell import Call

__all__ = ["CheckKind", "Invocation", "Report", "invocation", "reports", "telling_lines"]


def invocation(call: Call) -> Invocation | None:
    """None unless this runs a check. `pytest --version` and `--collect-only` do not."""
    raise NotImplementedError


def reports(output: str) -> list[Report]:
    """One for each runner that speaks in the output. Several runs of one are added up."""
    raise NotImplementedError


def telling_lines(output: str) -> str:
    """The few lines of an output of any length from which `reports` learns all that it does."""
    raise NotImplementedError
