"""The programs that check work: how each is called, and how it tells its result."""

from gapreel.review.runners.command_lines import invocation
from gapreel.review.runners.model import CheckKind, Invocation, Report
from gapreel.review.runners.outputs import reports, telling_lines

__all__ = ["CheckKind", "Invocation", "Report", "invocation", "reports", "telling_lines"]
