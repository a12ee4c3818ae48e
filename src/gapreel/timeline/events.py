"""The lines of a journal. Times are integer milliseconds from the recording's start."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

JOURNAL_FORMAT = "gapreel-journal"
JOURNAL_VERSION = 2


def step_id(number: int) -> str:
    return f"evt-{number:03}"


def step_number(id: str) -> int:
    return int(id.removeprefix("evt-"))


class Header(BaseModel):
    format: str = JOURNAL_FORMAT
    version: int = JOURNAL_VERSION
    recording_id: str
    started_at: datetime
    label: str
    project: str | None = None
    target: str
    profile: str
    session: str
    given_session: str | None = None
    """The caller's own session, if it named one and the recording has another."""
    creator: str
    cwd: str | None = None
    trace_id: str
    span_id: str | None = None
    """The recording's own span, if it was passed on to a command."""
    parent_span_id: str | None = None
    gapreel_version: str


class Line(BaseModel):
    kind: str
    at_ms: int


class FrameStep(BaseModel):
    """A frame's element, in the document around it."""

    css: str
    name: str | None = None
    url: str


class Locators(BaseModel):
    """Each way to find an element again, within its own frame."""

    tag: str
    type: str | None = None
    test_id: str | None = None
    role: str | None = None
    name: str | None = None
    nth: int | None = None
    """Its place among those with this role and name, if there were several."""
    near: str | None = None
    """Words of its row or tile that tell it from its look-alikes, if there were any."""
    label: str | None = None
    text: str | None = None
    css: str
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in CSS pixels from its document's corner."""
    viewport: tuple[int, int]
    frames: list[FrameStep] = []
    """The outermost first."""


class Requested(BaseModel):
    method: str
    url: str
    type: str
    status: int | None = None
    failure: str | None = None


class Dialog(BaseModel):
    type: str
    message: str


class BrowserAct(BaseModel):
    """All that it takes to do a browser step again, and what came of it."""

    operation: str
    tab: str
    url: str
    arguments: dict[str, JsonValue] = {}
    """As given, but for those that name the tab or the element, and those that were withheld."""
    withheld: list[str] = []
    """The arguments that were given and are not stored, since they may be secure."""
    element: Locators | None = None
    requests: list[Requested] = []
    opened: list[str] = []
    dialog: Dialog | None = None
    """The one that it answered, or else the one that it left open."""
    url_after: str | None = None
    error: str | None = None


ToolKind = Literal[
    "shell", "read", "write", "edit", "delete", "search", "fetch", "agent", "plan",
    "mcp", "browser", "other",
]  # fmt: skip


class ToolShape(BaseModel):
    """What a tool does, by which `tool_call.ToolCall` reads its arguments."""

    kind: ToolKind
    names: dict[str, str] | None = None
    """For a part of the call, such as `path` or `old`, its argument's name if that is unusual."""
    bookkeeping: bool | None = None


class ActionBegan(Line):
    kind: Literal["action_begin"] = "action_begin"
    id: str
    label: str
    source: str
    tool: str | None = None
    call_id: str | None = None
    parent_id: str | None = None
    input: JsonValue = None
    shape: ToolShape | None = None
    trace_id: str
    span_id: str
    parent_span_id: str | None = None


class ActionEnded(Line):
    kind: Literal["action_end"] = "action_end"
    id: str
    status: str
    output: str | None = None
    label: str | None = None
    """Replaces the label that the action began with."""
    exit_code: int | None = None
    act: BrowserAct | None = None


class Marked(Line):
    kind: Literal["mark"] = "mark"
    id: str
    note: str
    severity: str
    source: str
    still: str | None = None
    trace_id: str | None = None
    parent_span_id: str | None = None
    act: BrowserAct | None = None


class AgentSaid(Line):
    kind: Literal["said"] = "said"
    text: str
    parent_id: str | None = None
    """The action that a subagent speaks inside."""


class AgentEvent(Line):
    """What a hook or a transcript told that is no tool call. `event` is the hook's name for it."""

    kind: Literal["agent_event"] = "agent_event"
    client: str
    event: str
    session: str
    subagent: str | None = None
    action_id: str | None = None
    details: JsonValue = None


class AgentRecognised(Line):
    """The stream that is being recorded is this agent's."""

    kind: Literal["agent"] = "agent"
    name: str


class Imported(Line):
    """The recording was made from a transcript, which then had this many messages."""

    kind: Literal["import"] = "import"
    messages: int


class Relabelled(Line):
    kind: Literal["label"] = "label"
    label: str


class Diagnosed(Line):
    kind: Literal["diagnostic"] = "diagnostic"
    problem: str
    message: str
    url: str | None = None


class Element(BaseModel):
    tag: str
    name: str | None = None
    box: tuple[int, int, int, int] | None = None


class Pointed(Line):
    """Places are pixels of the video."""

    kind: Literal["pointer"] = "pointer"
    action: str
    point: tuple[int, int] | None = None
    element: Element | None = None


class FramesMasked(Line):
    """How many more of a tab's frames had boxes, and how many could not be measured in full."""

    kind: Literal["masked"] = "masked"
    masked: int
    blind: int


class SessionJoined(Line):
    kind: Literal["session"] = "session"
    key: str


class WentOnAir(Line):
    kind: Literal["on_air"] = "on_air"
    target: str
    masking: str


class Moved(Line):
    """A run of stored pictures, the first at `at_ms` and the last at `last_ms`."""

    kind: Literal["motion"] = "motion"
    last_ms: int
    flicker: bool = False
    """Small changes in a place that has just changed: a spinner, a caret, a clock."""


class KeyFrame(Line):
    """A picture that decodes by itself, `offset` bytes into the video."""

    kind: Literal["key"] = "key"
    offset: int


class PictureLost(Line):
    kind: Literal["picture_lost"] = "picture_lost"
    reason: str


class PictureBack(Line):
    kind: Literal["picture_back"] = "picture_back"


class Missed(Line):
    kind: Literal["missing"] = "missing"
    end_ms: int
    reason: str


class GitSeen(Line):
    """The work tree that the recording was started in, at its `start` or its `stop`."""

    kind: Literal["git"] = "git"
    moment: str
    commit: str | None = None
    """None before the first commit."""
    dirty: bool | None = None
    """None if git did not say in time."""


class Alive(Line):
    kind: Literal["alive"] = "alive"


class Closed(Line):
    kind: Literal["stop"] = "stop"
    interrupted: str | None = None
    """Why, if the recording ended before its owner stopped it."""


class Resumed(Line):
    """The recording goes on after all, though the `stop` before this says that its daemon died."""

    kind: Literal["resume"] = "resume"


class Unknown(Line):
    """A kind from a later release."""

    model_config = ConfigDict(extra="allow")


KINDS: dict[str, type[Line]] = {
    line.model_fields["kind"].default: line for line in Line.__subclasses__() if line is not Unknown
}
