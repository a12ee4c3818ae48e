"""Posting the review and the reel on a pull request."""

from typing import Annotated

from pydantic import Field

from gapreel_sdk.api.common import Arguments, Name, Result
from gapreel_sdk.api.review import TurnNumber
from gapreel_sdk.api.table import Operation, Verb


class PrComment(Arguments):
    recording_id: Name | None = None
    """Default: the work that made the branch's commits."""
    turn: TurnNumber | None = None
    """Only this turn of that recording."""
    pr: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = None
    """The pull request's number. Default: this branch's."""
    repo: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*/[\w.-]+$", max_length=200)] | None = (
        None
    )
    """OWNER/NAME, if the pull request is not in the repository that gh chooses."""
    link: Annotated[str, Field(pattern=r"^https?://[^/@\s]+(/\S*)?$", max_length=1000)] | None = (
        None
    )
    """Where the reel can be had, such as a CI artifact's address."""
    reel: bool = True
    """Whether to attach the highlights or, failing that, share them."""
    dry_run: bool = False
    """Give the comment, and post nothing."""
    key: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")] | None = None
    """Keeps a comment of its own under this name, as each job of a workflow needs."""


class PrPreflight(Arguments):
    pass


class Commented(Result):
    status: str
    """created, updated, or drafted in a dry run."""
    url: str | None
    """The comment's."""
    verdict: str
    reason: str
    head_differs: str | None
    body: str
    """The comment, without its hidden marker."""
    reel: str
    """attached, linked, shared or none."""
    reel_path: str | None
    notices: list[str] = []


class PrReadiness(Result):
    can_share: bool
    """Whether a bucket is set."""
    run_by: str | None
    """If the session is a run's: the agent that it runs, or else gapreel-run."""


# fmt: off
PR_COMMENT = Operation(
    "pr_comment", PrComment, Commented, "share:create", "writes",
    "Post the review and the reel on this branch's pull request, or update that comment.",
    begins_work=True, open_world=True, attended=True,
    verbs=[Verb(
        "pr comment [RECORDING_ID]",
        recording_id="ID  A recording's id, or `last`. Default: the work behind this branch.",
        pr="N", repo="OWNER/NAME  The pull request's repository, if gh chooses another.",
        link="URL", dry_run="Print the comment, and post nothing. It needs no gh.",
    )],
)
PR_PREFLIGHT = Operation(
    "pr_preflight", PrPreflight, PrReadiness, "share:create", "reads",
    "Whether the caller may post on a pull request with its own gh, as `gapreel pr comment` does.",
    begins_work=True, unlisted=True,
)
# fmt: on
