"""Of the operations on recordings and their exports."""

from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, Field, StringConstraints, with_config
from pydantic.dataclasses import dataclass
from typing_extensions import TypedDict

from gapreel_sdk.arguments.common import EXACT, Count, Limit, Name, Text, Wait


def _not_zero(digits: str) -> str:
    if not digits.strip("0"):
        raise ValueError("an id of all zeros is not valid in a trace")
    return digits


_NOT_ZERO = AfterValidator(_not_zero)

TraceId = Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{32}$"), _NOT_ZERO]
SpanId = Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{16}$"), _NOT_ZERO]
Profile = Literal["padded", "clips_only"]
Purpose = Literal["evidence", "demo"]
Severity = Literal["info", "warning", "critical"]
Status = Literal["ok", "failed", "unfinished"]
TargetKind = Literal["screen", "window", "app", "browser_tab", "terminal", "none"]


@with_config(EXACT)
class Target(TypedDict):
    kind: TargetKind
    ref: NotRequired[Name | None]
    """From capture_targets."""


@with_config(EXACT)
class Range(TypedDict, total=False):
    from_action: Name | None
    to_action: Name | None


@dataclass(config=EXACT)
class OneRecording:
    recording_id: Name | None = None
    """Default: this session's."""


@dataclass(config=EXACT)
class RecStart:
    target: Target
    """terminal draws your steps. none keeps only a timeline. Film a desktop only if asked to."""
    profile: Profile = "clips_only"
    """Of its exports. padded: video time is wall time. clips_only: waits are cut."""
    label: Text | None = None
    project: Name | None = None
    """Default: the name of the caller's repository or folder."""


@dataclass(config=EXACT)
class RecActionBegin:
    label: Text
    trace_id: TraceId | None = None
    span_id: SpanId | None = None
    """The caller's span, which becomes the action's parent."""
    recording_id: Name | None = None


@dataclass(config=EXACT)
class RecActionEnd:
    label: Text | None = None
    """Ends the newest open action with this label. With no label or id: the newest of all."""
    id: Name | None = None
    """From rec_action_begin."""
    status: Status = "ok"
    recording_id: Name | None = None


@dataclass(config=EXACT)
class RecMark:
    note: Text
    severity: Severity = "info"
    trace_id: TraceId | None = None
    span_id: SpanId | None = None
    recording_id: Name | None = None


@dataclass(config=EXACT)
class RecScreenshot:
    note: Text | None = None
    recording_id: Name | None = None


@dataclass(config=EXACT)
class RecStop:
    export: bool = False
    """Also make the video, and return it as artifact."""
    recording_id: Name | None = None


@dataclass(config=EXACT)
class RecList:
    query: Name | None = None
    """Words that must all occur in the recording's labels and notes."""
    project: Name | None = None
    limit: Limit = 50
    offset: Count = 0
    agent: Name | None = None
    outcome: Literal["ok", "failed", "damaged", "interrupted", "recording"] | None = None


@dataclass(config=EXACT)
class RecGet:
    recording_id: Name | None = None
    offset: Count = 0
    limit: Limit = 200
    details: bool = True
    """Include each action's input, output and trace context."""


@dataclass(config=EXACT)
class RecFrames:
    recording_id: Name | None = None
    action_id: Name | None = None
    """Gives the pictures before and after this action or mark."""
    at_ms: Count | None = None
    """Gives the picture at this time."""


@dataclass(config=EXACT)
class RecExport:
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
    """How long to wait for it before answering with the status rendering."""
    stills: bool = False
    """Also make a poster and a contact sheet."""
    details: bool = False
    """Put tools' inputs and outputs in the package."""


@dataclass(config=EXACT)
class RecDelete:
    recording_id: Name


@dataclass(config=EXACT)
class ExportGet:
    export_id: Name
    wait_ms: Wait = 0


@dataclass(config=EXACT)
class ExportCancel:
    export_id: Name


@dataclass(config=EXACT)
class EventsPoll:
    after: Count = 0
    """The cursor of the last answer."""
    wait_ms: Wait = 0
    """How long to wait when there is no event yet."""
    all_sessions: bool = False
