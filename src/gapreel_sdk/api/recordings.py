"""Recording by hand, and reading the library."""

from typing import Annotated, Literal, NotRequired

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StringConstraints,
    with_config,
)
from typing_extensions import TypedDict

from gapreel_sdk.api.common import (
    EXACT,
    Arguments,
    Artifact,
    Count,
    Health,
    Limit,
    Masking,
    MaxSeconds,
    Name,
    Nothing,
    OneRecording,
    Profile,
    Result,
    Summary,
    Text,
)
from gapreel_sdk.api.review import Check, Review, Verdict
from gapreel_sdk.api.table import EVIDENCE, FILMING, PROFILES, Operation, Verb


def _not_zero(digits: str) -> str:
    if not digits.strip("0"):
        raise ValueError("an id of all zeros is not valid in a trace")
    return digits


def _as_text(step: object) -> object:
    return str(step) if type(step) is int else step


_NOT_ZERO = AfterValidator(_not_zero)
TraceId = Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{32}$"), _NOT_ZERO]
SpanId = Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{16}$"), _NOT_ZERO]
Severity = Literal["info", "warning", "critical"]
Status = Literal["ok", "failed", "unfinished"]
TargetKind = Literal["screen", "window", "app", "browser_tab", "terminal", "none"]


@with_config(EXACT)
class Target(TypedDict):
    kind: TargetKind
    ref: NotRequired[Name | None]
    """From capture_targets."""


class RecStart(Arguments):
    target: Target
    """terminal draws your steps. none keeps only a timeline. Film a desktop only if asked to."""
    profile: Profile | None = None
    """Of its exports. padded: wall time. clips_only: waits are cut. highlights: the story in
    brief, the default for an agent's tool calls."""
    label: Text | None = None
    project: Name | None = None
    """Default: the name of the caller's repository or folder."""
    max_seconds: MaxSeconds | None = None
    """The longest that highlights may last. Default: 30."""


class RecActionBegin(Arguments):
    label: Text
    trace_id: TraceId | None = None
    span_id: SpanId | None = None
    """The caller's span, which becomes the action's parent."""
    recording_id: Name | None = None


class RecActionEnd(Arguments):
    label: Text | None = None
    """Ends the newest open action with this label. With no label or id: the newest of all."""
    id: Name | None = None
    """From rec_action_begin."""
    status: Status = "ok"
    recording_id: Name | None = None


class RecMark(Arguments):
    note: Text
    severity: Severity = "info"
    trace_id: TraceId | None = None
    span_id: SpanId | None = None
    recording_id: Name | None = None


class RecScreenshot(Arguments):
    note: Text | None = None
    recording_id: Name | None = None


class RecStop(Arguments):
    export: bool = False
    """Give the video as artifact."""
    recording_id: Name | None = None


class RecList(Arguments):
    query: Name | None = None
    """Words or quoted phrases, all in its labels, notes, errors, project or id."""
    project: Name | None = None
    limit: Limit = 50
    offset: Count = 0
    agent: Name | None = None
    outcome: Literal["ok", "failed", "damaged", "interrupted", "recording"] | None = None
    verdict: Verdict | None = None


class RecGet(Arguments):
    recording_id: Name | None = None
    offset: Count = 0
    limit: Limit = 200
    details: bool = True
    """Include each action's input, output and trace context."""


class RecStep(Arguments):
    recording_id: Name | None = None
    step: Annotated[Name, BeforeValidator(_as_text)] = "last"
    """Such as evt-007 or 7. last is the last action."""


class RecFrames(Arguments):
    recording_id: Name | None = None
    action_id: Name | None = None
    """The action or mark to show."""
    at_ms: Count | None = None
    """The time to show."""


class RecOutput(Arguments):
    recording_id: Name | None = None
    offset: Count = 0
    limit: Annotated[int, Field(ge=1, le=100_000)] = 1000
    """The most lines to give."""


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


class Stopped(Result):
    recording_id: str
    duration_ms: int
    health: Health
    masking: Masking
    artifact: Artifact | None = None
    notices: list[str] = []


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
    """stream, hook, browser and verify were observed, agent and sdk claimed, import imported.

    Every step of a packed recording has the source file, and counts as claimed.
    """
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
    findings: str | None = None
    """What a runner said anywhere in an output that was too long to keep."""
    patch: str | None = None
    """An edit's own hunks. Those of several files each follow a `+++ PATH` line."""
    aside: bool | None = None
    """True if the action only looked or took notes."""
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None


class StepDetails(Event):
    """An action or a mark."""

    recording_id: str
    exit_code: int | None
    still_running: bool = False
    """The call answered while its command went on, so its status says nothing of that command."""
    checks: list[Check]
    """Those that it ran, as the review judges them."""
    notices: list[str]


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


class TerminalOutput(Result):
    lines: list[str]
    next_offset: int | None
    notices: list[str]


class TabStarted(Started):
    joined: bool


class RunAttachment(Result):
    """What gives the command's agent Gapreel's hooks for this run alone."""

    at: int
    """Where in the command the `words` go."""
    words: list[str]
    files: dict[str, str]
    """By their paths in a private folder, which `{folder}` in a word or a variable stands for."""
    variables: dict[str, str] = {}
    """For the command's environment, where that does not have them."""


class RunStarted(Started):
    traceparent: str
    """For the command: the recording's own span."""
    joined_trace: bool
    hears_input: bool = False
    """The command is an agent, whose standard input may be its prompt."""
    has_denied_folders: bool = False
    """Output is kept or left out by when it arrives, so none of it may be held back."""
    attachment: RunAttachment | None = None
    stream_clues: list[str] = []
    """The first line of an agent's stream holds one of these."""
    injects_faults: bool = False


class RunEnded(Stopped):
    actions: int
    stream: str
    review: Review | None = None
    verify_ids: dict[int, str] = {}
    """The action of each `--verify` that was recorded, by its number from 1."""
    unfired_faults: list[str] = []
    """For each `--fault` that never fired, a sentence that says why."""


class CaptureTarget(Result):
    kind: str
    ref: str
    title: str
    width: int
    height: int
    app: str | None = None


class CaptureTargets(Result):
    screens: list[CaptureTarget]
    windows: list[CaptureTarget]
    apps: list[CaptureTarget]
    tabs: list[CaptureTarget]
    notices: list[str]


# fmt: off
CAPTURE_TARGETS = Operation(
    "capture_targets", Nothing, CaptureTargets, "rec:read", "reads",
    "The screens, windows, apps and tabs that can be filmed.",
    profiles=EVIDENCE,
    verbs=[Verb("rec targets", "List what can be filmed.")],
)
REC_START = Operation(
    "rec_start", RecStart, Started, "rec:write", "writes",
    "Start recording this session's work. End it with rec_stop.", begins_work=True,
    profiles=FILMING,
    verbs=[Verb(
        "rec start", "Start this session's recording, and print its id.", prints="{recording_id}",
    )],
)
REC_ACTION_BEGIN = Operation(
    "rec_action_begin", RecActionBegin, Logged, "rec:write", "writes",
    "Begin a labelled step, until rec_action_end. Steps may overlap and nest.",
    profiles=EVIDENCE,
    verbs=[Verb(
        "rec begin LABEL", "Begin an action, and print its id.", prints="{id}",
        label="What the step does.",
    )],
)
REC_ACTION_END = Operation(
    "rec_action_end", RecActionEnd, Logged, "rec:write", "writes",
    "End an open action.",
    profiles=EVIDENCE,
    verbs=[Verb(
        "rec end [LABEL]", prints="{id}", label="Default: the newest open action.",
        id="The action's id, in place of a label.",
    )],
)
REC_MARK = Operation(
    "rec_mark", RecMark, Logged, "rec:write", "writes",
    "Note a moment, which the video keeps.",
    profiles=FILMING,
    verbs=[Verb(
        "rec mark NOTE", "Note a moment, which the reel keeps.", prints="{id}",
        note="What happened.",
    )],
)
REC_SCREENSHOT = Operation(
    "rec_screenshot", RecScreenshot, Screenshot, "rec:write", "writes",
    "Save the open recording's present picture as a still, with a mark.",
    profiles=EVIDENCE,
    verbs=[Verb(
        "rec screenshot [NOTE]", "Save the present picture as a still, and print its path.",
        prints="{path}", note="What it shows.",
    )],
)
REC_STATUS = Operation(
    "rec_status", OneRecording, RecordingStatus, "rec:read", "reads",
    "This session's open recording, if any.",
    profiles=FILMING,
    verbs=[Verb("rec status [RECORDING_ID]", "Say whether this session is recording.")],
)
REC_STOP = Operation(
    "rec_stop", RecStop, Stopped, "rec:write", "writes",
    "Stop the recording. With export, also make its video.",
    profiles=FILMING,
    verbs=[Verb("rec stop [RECORDING_ID]", "Stop recording.", export="Also make the reel.")],
)
REC_ATTACH = Operation(
    "rec_attach", OneRecording, RecordingStatus, "rec:write", "writes",
    "Take an open recording back after the caller restarted.",
    profiles=FILMING,
    verbs=[Verb("rec attach [RECORDING_ID]", "Make an open recording this session's.")],
)
REC_LIST = Operation(
    "rec_list", RecList, Listing, "rec:read", "reads",
    "List or search recordings, newest first.",
    of_the_library=True,
    profiles=PROFILES,
    verbs=[Verb("rec list", without="agent outcome", query="--query -q")],
)
REC_GET = Operation(
    "rec_get", RecGet, Recording, "rec:read", "reads",
    "A recording's actions, marks, gaps, health and exports, a page at a time.",
    of_the_library=True, defaults_to_last=True,
    profiles=PROFILES,
    verbs=[Verb("rec get [RECORDING_ID]", "Show a recording's timeline.", without="details")],
)
REC_STEP = Operation(
    "rec_step", RecStep, StepDetails, "rec:read", "reads",
    "One step's input, output, exit code, hunks and check results.",
    of_the_library=True, defaults_to_last=True,
    verbs=[Verb(
        "rec show [RECORDING_ID] [STEP]", recording_id="ID  A recording's id. Default: `last`.",
        step="Such as evt-007, 7 or last. Without it, the steps are listed.",
    )],
)
REC_FRAMES = Operation(
    "rec_frames", RecFrames, Frames, "rec:read", "reads",
    "Paths of JPEGs from before and after an action, or from one time.",
    of_the_library=True, defaults_to_last=True,
    profiles=EVIDENCE,
    verbs=[Verb(
        "rec frames [RECORDING_ID]", "Save pictures from a recording, and print their paths.",
        action_id="--action --action-id",
    )],
)
REC_OUTPUT = Operation(
    "rec_output", RecOutput, TerminalOutput, "rec:read", "reads",
    "The masked text of a recording's terminal, with what scrolled away.",
    of_the_library=True, defaults_to_last=True,
    verbs=[Verb("rec output [RECORDING_ID]", without="offset limit")],
)
# fmt: on
