"""Of reports to the owner."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from gapreel_sdk.arguments.common import EXACT, Name


@dataclass(config=EXACT)
class ReportIssue:
    kind: Literal["bug", "wrong-result", "slow", "ux", "other"]
    summary: Name
    details: Annotated[str, Field(max_length=4000)] | None = None
    tool: Name | None = None
    error_code: Name | None = None
    recording_id: Name | None = None


@dataclass(config=EXACT)
class IssueList:
    all: bool = False
    """Include resolved issues."""


@dataclass(config=EXACT)
class IssueResolve:
    issue_id: Name


@dataclass(config=EXACT)
class IssueReopen:
    issue_id: Name
