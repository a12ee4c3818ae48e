"""Problems reported to the owner."""

from typing import Annotated, Literal

from pydantic import Field

from gapreel_sdk.api.common import Arguments, Name, Result
from gapreel_sdk.api.table import OWNER, PROFILES, Operation, Verb


class ReportIssue(Arguments):
    kind: Literal["bug", "wrong-result", "slow", "ux", "other"]
    summary: Name
    details: Annotated[str, Field(max_length=4000)] | None = None
    tool: Name | None = None
    error_code: Name | None = None
    recording_id: Name | None = None


class IssueList(Arguments):
    all: bool = False
    """Include resolved issues."""


class IssueResolve(Arguments):
    issue_id: Name


class IssueReopen(Arguments):
    issue_id: Name


class Reported(Result):
    reported: bool
    issue_id: str
    duplicate: bool
    count: int
    next: str


class Issue(Result):
    issue_id: str
    kind: str
    summary: str
    details: str | None
    tool: str | None
    error_code: str | None
    recording_id: str | None
    reporter: str
    state: str
    """open or resolved."""
    count: int
    first_at: str
    last_at: str


class Issues(Result):
    items: list[Issue]


# fmt: off
ISSUE_LIST = Operation(
    "issue_list", IssueList, Issues, OWNER, "reads",
    "The problems that have been reported, the latest first.",
    verbs=[Verb("issues list", "List open reports, the latest first.")],
)
ISSUE_RESOLVE = Operation(
    "issue_resolve", IssueResolve, Issue, OWNER, "writes",
    "Mark a reported problem as dealt with.",
    verbs=[Verb("issues resolve ISSUE_ID", prints="resolved")],
)
ISSUE_REOPEN = Operation(
    "issue_reopen", IssueReopen, Issue, OWNER, "writes",
    "Mark a resolved problem as open again.",
    verbs=[Verb("issues reopen ISSUE_ID", prints="open")],
)
REPORT_ISSUE = Operation(
    "report_issue", ReportIssue, Reported, None, "writes",
    "Tell the user of a problem with Gapreel. It stays on this machine.",
    profiles=PROFILES,
    verbs=[Verb(
        "issues report SUMMARY", "Report a problem, and print its id.", prints="{issue_id}",
        summary="One line, of at most 200 characters.", kind="[default: bug]",
        details="At most 4,000 characters.", tool="The operation concerned.",
        error_code="The code that it gave.",
        recording_id="--recording ID  The recording concerned.",
    )],
)
# fmt: on
