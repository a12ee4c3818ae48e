"""Of the operations on recordings and their exports."""

from pydantic import JsonValue

from gapreel_sdk.results.common import Result
from gapreel_sdk.results.skill_uses import SkillsReindexed


class Masking(Result):
    modes: list[str]
    """What protected the pictures: fields (tabs), text (terminal) or none."""
    masked_frames: int = 0
    blind_frames: int = 0


class Missing(Result):
    start_ms: int
    end_ms: int
    reason: str


class Health(Result):
    complete: bool
    missing: list[Missing]


class Started(Result):
    recording_id: str
    target: str
    masking: Masking
    notices: list[str]


class Logged(Result):
    id: str
    at_ms: int


class Screenshot(Logged):
    path: str
    notices: list[str] = []


class Feed(Result):
    frames: int
    dropped: int


class OpenAction(Result):
    id: str
    label: str


class RecordingStatus(Result):
    state: str
    """recording, or idle when the session has no open recording."""
    recording_id: str | None
    feed: Feed
    label: str | None = None
    duration_ms: int | None = None
    open_actions: list[OpenAction] = []


class Artifact(Result):
    path: str
    mime: str
    size_bytes: int
    duration_ms: int
    width: int
    height: int
    sha256: str


class Stopped(Result):
    recording_id: str
    duration_ms: int
    health: Health
    masking: Masking
    artifact: Artifact | None = None
    notices: list[str] = []


class Summary(Result):
    recording_id: str
    label: str
    project: str | None
    target: str
    state: str
    """recording, stopped, interrupted or unreadable."""
    started_at: str
    duration_ms: int
    actions: int
    failures: int
    """Failed actions and critical marks."""
    outcome: str | None = None
    """ok, failed or damaged once it has stopped; until then, or otherwise, its state."""
    damaged: bool = False
    """Its journal or video is no longer as it was written. It is then never ok."""
    agent: str | None = None
    reel_ms: int | None = None
    """The length with waits cut, once it has ended and if it has pictures."""


class Listing(Result):
    items: list[Summary]
    total: int
    next_offset: int | None


class Event(Result):
    """An action, a mark, a gap or a diagnostic. Fields of the other kinds are None."""

    kind: str
    id: str | None = None
    label: str | None = None
    start_ms: int | None = None
    end_ms: int | None = None
    status: str | None = None
    source: str | None = None
    """stream, hook and browser were observed; agent and sdk were claimed; import was imported."""
    tool: str | None = None
    parent_id: str | None = None
    at_ms: int | None = None
    note: str | None = None
    severity: str | None = None
    still: str | None = None
    problem: str | None = None
    """console_error, page_error, request_failed or crash."""
    message: str | None = None
    url: str | None = None
    input: JsonValue = None
    output: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None


class ExportLink(Result):
    export_id: str
    status: str
    profile: str
    track_url: str | None
    purpose: str = "evidence"
    format: str = "mp4"
    progress: float = 1.0
    package_path: str | None = None


class Recording(Summary):
    path: str
    size_bytes: int | None = None
    profile: str
    health: Health
    masking: Masking
    events: list[Event]
    next_offset: int | None
    exports: list[ExportLink]


class Frame(Result):
    path: str
    at_ms: int


class Frames(Result):
    frames: list[Frame]


class Placement(Result):
    id: str
    included: bool
    at_ms: int | None
    end_at_ms: int | None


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


class Reindexed(Result):
    recordings: int
    unreadable: list[str]
    skills: SkillsReindexed | None = None
    """None if their logs cannot be read."""
    notices: list[str] = []


class TabStarted(Started):
    joined: bool


class RunStarted(Started):
    traceparent: str
    """For the command: the recording's own span."""
    joined_trace: bool


class RunEnded(Stopped):
    actions: int
    stream: str


class Context(Result):
    recording_id: str
    text: str
    """The account, in Markdown."""
    frames: list[Frame]
    contact_sheet_path: str | None = None
