"""Links to packages in the user's own bucket."""

from typing import Annotated

from pydantic import Field

from gapreel_sdk.api.common import (
    Arguments,
    MaxSeconds,
    Name,
    Profile,
    Purpose,
    Range,
    Result,
    Wait,
)
from gapreel_sdk.api.table import EVIDENCE, Operation, Verb


class ShareCreate(Arguments):
    recording_id: Name | None = None
    expires_s: Annotated[int, Field(ge=1, le=604_800)] | None = None
    """Default: the longest that the user allows."""
    profile: Profile | None = None
    purpose: Purpose = "evidence"
    range: Range | None = None
    narrate: bool = False
    details: bool = False
    """Include tools' inputs and outputs."""
    wait_ms: Wait = 30_000
    max_seconds: MaxSeconds | None = None
    """The longest that highlights may last. Default: 30."""
    export_id: Name | None = None
    """A finished package, to share as it is."""


class ShareRevoke(Arguments):
    share_id: Name


class ShareList(Arguments):
    recording_id: Name | None = None
    """Default: every recording, deleted ones too."""


class Share(Result):
    share_id: str
    recording_id: str
    status: str
    """uploading (repeat the call), ready, expired, or failed: revoke it to be sure."""
    progress: float
    url: str | None
    """Whoever has it can watch."""
    expires_at: str | None
    package_uri: str
    """The package's folder, as s3://BUCKET/KEY/."""
    package_digest: str | None
    """For `gapreel verify --digest`."""
    label: str
    creator: str
    created_at: str
    notices: list[str] = []


class Shares(Result):
    items: list[Share]
    """Newest first. Only the owner sees other callers'."""
    notices: list[str] = []


class ShareRevoked(Result):
    share_id: str
    removed: int
    """How many objects this call removed, counting each version."""


# fmt: off
SHARE_CREATE = Operation(
    "share_create", ShareCreate, Share, "share:create", "writes",
    "Upload a recording to the user's bucket for an expiring link. While uploading, repeat it.",
    of_the_library=True,
    profiles=EVIDENCE, open_world=True,
    verbs=[Verb("share create [RECORDING_ID]", without="expires_s wait_ms")],
)
SHARE_LIST = Operation(
    "share_list", ShareList, Shares, "share:create", "reads",
    "The links that have been made and not revoked.",
    of_the_library=True,
    verbs=[Verb(
        "share list [RECORDING_ID]",
        "List the shares that have not been revoked, newest first. --json has their links.",
        recording_id="ID  Only this recording's, or `last`.",
    )],
)
SHARE_REVOKE = Operation(
    "share_revoke", ShareRevoke, ShareRevoked, "share:create", "destroys",
    "Remove a shared package from the bucket, which ends its link.",
    of_the_library=True,
    profiles=EVIDENCE, open_world=True,
    verbs=[Verb(
        "share revoke SHARE_ID", prints="revoked {share_id}; objects removed: {removed}",
        share_id="SHARE  A share's id.",
    )],
)
# fmt: on
