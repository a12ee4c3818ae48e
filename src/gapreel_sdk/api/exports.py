"""Exports and news of them, and deleting a recording with its exports."""

from typing import Annotated, Literal

from pydantic import Field

from gapreel_sdk.api.common import (
    Arguments,
    Artifact,
    Count,
    MaxSeconds,
    Name,
    Placement,
    Profile,
    Purpose,
    Range,
    Result,
    Wait,
)
from gapreel_sdk.api.review import TurnNumber
from gapreel_sdk.api.table import EVIDENCE, FILMING, Operation, Verb


class RecExport(Arguments):
    recording_id: Name | None = None
    profile: Profile | None = None
    """Default: the recording's own."""
    purpose: Purpose = "evidence"
    """evidence: the stored pixels. demo: captions and a pointer are drawn in."""
    format: Literal["mp4", "gif"] = "mp4"
    range: Range | None = None
    """From one action's start to another's end, by id."""
    package: bool = False
    """Also make a folder of evidence, at package_path."""
    narrate: bool = False
    max_bytes: Annotated[int, Field(ge=1, lt=2**53)] | None = None
    """Lower the quality until the file fits."""
    wait_ms: Wait = 30_000
    """After this long, it answers with the status rendering."""
    stills: bool = False
    """Also make a poster and a contact sheet."""
    details: bool = False
    """Put tools' inputs and outputs in the package."""
    turn: TurnNumber | None = None
    """Only this turn: its number from 1, or last."""
    max_seconds: MaxSeconds | None = None
    """The longest that highlights may last. Default: 30."""


class RecDelete(Arguments):
    recording_id: Name


class ExportGet(Arguments):
    export_id: Name
    wait_ms: Wait = 0


class ExportCancel(Arguments):
    export_id: Name


class EventsPoll(Arguments):
    after: Count = 0
    """The cursor of the last answer."""
    wait_ms: Wait = 0
    """How long to wait when there is no event yet."""
    all_sessions: bool = False


class Export(Result):
    export_id: str
    recording_id: str
    profile: str
    status: str
    """rendering, ready, failed or cancelled."""
    progress: float
    artifact: Artifact | None
    placements: list[Placement]
    package_path: str | None
    error: str | None = None
    notices: list[str] = []
    purpose: str = "evidence"
    format: str = "mp4"
    poster_path: str | None = None
    contact_sheet_path: str | None = None
    error_code: str | None = None
    """Why it failed, as one of the error codes."""
    package_digest: str | None = None
    """What `gapreel verify --digest` checks: the SHA-256 of the package's hashes.json."""


class Deleted(Result):
    recording_id: str


class Announcement(Result):
    """Something that happened in the daemon, such as export.ready."""

    type: str
    cursor: int
    recording_id: str | None = None
    id: str | None = None
    export_id: str | None = None
    approval_id: str | None = None


class Announcements(Result):
    events: list[Announcement]
    cursor: int


# fmt: off
REC_EXPORT = Operation(
    "rec_export", RecExport, Export, "rec:read", "writes",
    "Make a recording's video, at artifact.path. While it is rendering, repeat the call.",
    of_the_library=True, defaults_to_last=True,
    profiles=FILMING,
    verbs=[Verb(
        "rec export [RECORDING_ID]", without="wait_ms",
        package="Make a folder of evidence, and print its path.",
    )],
)
REC_DELETE = Operation(
    "rec_delete", RecDelete, Deleted, "rec:delete", "destroys",
    "Delete a recording and its exports for good.",
    of_the_library=True,
    profiles=EVIDENCE,
    verbs=[Verb("rec delete RECORDING_ID", recording_id="ID  A recording's id, or `last`.")],
)
EXPORT_GET = Operation(
    "export_get", ExportGet, Export, "rec:read", "reads",
    "An export's progress or result.",
    profiles=EVIDENCE,
)
EXPORT_CANCEL = Operation(
    "export_cancel", ExportCancel, Export, "rec:write", "writes",
    "Cancel an export that is rendering.",
    profiles=EVIDENCE,
)
EVENTS_POLL = Operation(
    "events_poll", EventsPoll, Announcements, "rec:read", "reads",
    "What has happened to this session's recordings and exports since a cursor.",
    profiles=EVIDENCE,
)
# fmt: on
