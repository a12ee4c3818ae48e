"""What is said about a pull request."""

from typing import Annotated

from pydantic import Field

from gapreel_sdk.api.common import Arguments, Name, Result
from gapreel_sdk.api.review import Review, TurnNumber
from gapreel_sdk.api.table import Operation

CommitId = Annotated[str, Field(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")]
Revision = Annotated[str, Field(pattern=r"^[^\x00-\x20-][^\x00-\x20]*$", max_length=1000)]


class PrDraft(Arguments):
    cwd: Annotated[str, Field(min_length=1, max_length=4096)]
    """A folder of the repository."""
    recording_id: Name | None = None
    """Default: the work that made the branch's commits, across turns and sessions."""
    turn: TurnNumber | None = None
    """Only this turn of that recording: its number from 1, or last."""
    base: Revision | None = None
    """The commit or branch that it is to be merged into. Default: the remote's default branch."""
    commits: Annotated[list[CommitId], Field(max_length=10_000)] | None = None
    """The pull request's commits, oldest first. Default: those between the base and the head."""
    head: CommitId | None = None
    """The pull request's last commit, which need not exist here. Default: HEAD."""
    reel: bool = False
    """Also make the highlights."""
    base_name: Revision | None = None
    """The name of the base's branch, for when the base is a commit that has not been fetched."""


class DraftPart(Result):
    recording_id: str
    turns: list[int]
    agent: str | None = None


class DraftReel(Result):
    path: str
    """An MP4 of less than 10 MB."""
    size_bytes: int
    export_id: str
    """What `share_create` takes, to share this and nothing else of the recordings."""


class Draft(Result):
    verdict: str
    """The review's. It is never passed if the head differs."""
    reason: str
    review: Review
    markdown: str
    """The comment, of at most 63,536 characters."""
    parts: list[DraftPart]
    """What it tells of, oldest first."""
    head_differs: str | None
    """How the pull request's head differs from what was checked, if it does."""
    reel: DraftReel | None


# fmt: off
PR_DRAFT = Operation(
    "pr_draft", PrDraft, Draft, "rec:read", "writes",
    "The review of the work behind a branch, as a comment for its pull request. Posts nothing.",
    begins_work=True, unlisted=True, attended=True,
)
# fmt: on
