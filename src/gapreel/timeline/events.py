"""The lines of a journal. Times are integer milliseconds from the recording's start."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from gapreel_sdk.arguments import Verdict

JOURNAL_FORMAT = "gapreel-journal"
JOURNAL_VERSION = 2
UNKNOWN_STEP = "unknown"
NO_CONTENT, UNKNOWN_CONTENT = "none", "unknown"
"""In place of a content's id: there is no such file, or it was not read."""


def step_id(number: int) -> str:
    return f"evt-{number:03}"


def step_number(id: str) -> int:
    return int(id.removeprefix("evt-"))


class FromFile(BaseModel):
    """The recording was imported from a pack, so all that its journal says is the pack's claim."""

    digest: str
    recording_id: str
    """The one that it says it had."""


class Header(BaseModel):
    format: str = JOURNAL_FORMAT
    version: int = JOURNAL_VERSION
    recording_id: str
    started_at: datetime
    label: str
    project: str | None = None
    target: str
    profile: str | None = None
    """None unless the user named one. Version 1 always has one."""
    max_seconds: int | None = None
    session: str
    given_session: str | None = None
    """The caller's own session, if it named one and the recording has another."""
    always_on: bool | None = None
    """True for what `--always` hooks keep of a session, which nobody started by hand."""
    creator: str
    cwd: str | None = None
    trace_id: str
    span_id: str | None = None
    """The recording's own span, if it was passed on to a command."""
    parent_span_id: str | None = None
    gapreel_version: str
    from_file: FromFile | None = None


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
    overlaps: bool | None = None
    """It starts as it is called, and does not wait for earlier calls to end."""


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
    cwd: str | None = None
    """Where the agent was working, if that is not where the recording began."""
    trace_id: str
    span_id: str
    parent_span_id: str | None = None


class Injected(BaseModel):
    """The call was never made. The agent was given this fault in place of its result."""

    kind: str
    asked: str
    """As `run --fault` spells it."""


class ActionEnded(Line):
    kind: Literal["action_end"] = "action_end"
    id: str
    status: str
    output: str | None = None
    findings: str | None = None
    """What runners said of their results anywhere in the output, if only part of that is kept."""
    label: str | None = None
    """Replaces the label that the action began with."""
    exit_code: int | None = None
    still_running: bool | None = None
    """The call answered while its command went on, so its status says nothing of that command."""
    act: BrowserAct | None = None
    fault: Injected | None = None


class Marked(Line):
    kind: Literal["mark"] = "mark"
    id: str
    note: str
    severity: str
    source: str
    still: str | None = None
    unmasked: bool | None = None
    """The still is an image that a tool returned."""
    trace_id: str | None = None
    parent_span_id: str | None = None
    act: BrowserAct | None = None


class Asked(Line):
    """A person's prompt, whole. Each begins a turn."""

    kind: Literal["asked"] = "asked"
    text: str


class Used(Line):
    """What the client reports beyond the earlier lines of this kind. Input includes the cached."""

    kind: Literal["usage"] = "usage"
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


class CommandEnded(Line):
    """The command of a `run` that was no agent. It may itself be a check."""

    kind: Literal["command"] = "command"
    start_ms: int
    mark_id: str
    """The mark that tells of its exit."""
    command: str
    exit_code: int
    output: str | None = None
    findings: str | None = None


class ChecksNamed(Line):
    """The commands that the settings called checks as the recording began."""

    kind: Literal["own_checks"] = "own_checks"
    commands: list[str]


class AgentSaid(Line):
    kind: Literal["said"] = "said"
    text: str
    parent_id: str | None = None
    """The action that a subagent speaks inside, or `UNKNOWN_STEP`."""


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
    stored: Literal["video", "text"] = "video"
    """Whether its pictures are in the video, or are drawn from the rows' file and the journal."""


class ViewShown(Line):
    """What the terminal's picture is from now on, whenever the terminal is on air.

    `terminal` is the screen in the rows' file. `transcript` is the journal's steps and words, with
    that file's quiet lines. If there is an `agent`, the title stands above them as a command.
    """

    kind: Literal["view"] = "view"
    view: Literal["terminal", "transcript"]
    title: str
    agent: str | None = None


class ExitScreenShown(Line):
    """An agent took down its own display in order to quit, and the run showed no more work."""

    kind: Literal["exit_screen"] = "exit_screen"


class Moved(Line):
    """A run of stored pictures, the first at `at_ms` and the last at `last_ms`."""

    kind: Literal["motion"] = "motion"
    last_ms: int
    flicker: bool = False
    """Small changes in a place that has just changed: a spinner, a caret, a clock."""
    rows_ms: int | None = None
    """Only for a terminal's motion: the time up to which its file had been written by then."""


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
    keeps_steps: bool | None = None
    """True if only pictures or diagnostics are missing."""


class GitSeen(Line):
    """The work tree that the recording was started in, at its `start` or its `stop`."""

    kind: Literal["git"] = "git"
    moment: str
    commit: str | None = None
    """None before the first commit."""
    dirty: bool | None = None
    """None if git did not say in time."""


class Difference(BaseModel):
    """How a file differs from an earlier state of itself."""

    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    added: int = 0
    removed: int = 0
    patch: str | None = None
    """Its hunks in the unified form, from the first `@@`. They are scrubbed."""
    withheld: Literal["secrets", "binary", "too_large", "denied"] | None = None
    """Why the patch is missing or, if it is too large, perhaps only its beginning."""


class HeadSeen(BaseModel):
    commit: str | None = None
    branch: str | None = None
    made: list[str] = []
    """The commits that were made here since the last look."""
    has_moved: bool = False
    """Since the last look, a checkout, a merge or the like may have brought files with it."""


class DirtyFile(BaseModel):
    path: str
    content: str


class Baseline(BaseModel):
    """The files as the recording began: those of a commit, but for the dirty ones."""

    key: str
    """The name of the key that this journal's content ids are made with."""
    commit: str | None = None
    dirty: list[DirtyFile] = []
    left_out: int = 0


class TreeSeen(Line):
    """Gapreel looked at the work tree, beginning at `at_ms`.

    The look's `FileTouched` and `FileDiffered` lines stand before this one, with the same `at_ms`.
    """

    kind: Literal["tree"] = "tree"
    root: str
    has_diff: bool = False
    """Whether the `FileDiffered` lines are up to date with this look."""
    left_out: int = 0
    """How many changed files have no lines, because there were too many."""
    failure: str | None = None
    """Why the look told nothing."""
    head: HeadSeen | None = None
    baseline: Baseline | None = None
    """Only the first look has it."""


class FileTouched(Line):
    """A file was written, made or removed since the last look, perhaps to no effect."""

    kind: Literal["touched"] = "touched"
    path: str
    """From the work tree's root, with forward slashes."""
    changed_ms: int
    """When, by the file system. For a removed file it is the latest that it can have been."""
    state: int
    """Equal for equal contents of this file. 0 is its state as the recording began."""
    exists: bool = True
    is_new: bool = False
    """It did not exist as the recording began."""
    content: str = UNKNOWN_CONTENT
    """An id of what it holds, made with a key that no journal has."""
    was: str = UNKNOWN_CONTENT
    """The id of what it held at the look before."""


class FileDiffered(Line):
    """Replaces the earlier lines for this path. A difference is None if there is none any more."""

    kind: Literal["differed"] = "differed"
    path: str
    since_start: Difference | None = None
    in_turn: Difference | None = None
    """Since the look at the latest prompt, if the file had already changed by then."""
    changed_before_turn: bool = False
    """If not, the turn's difference is `since_start`."""


class HeadDifference(BaseModel):
    """How a pull request's head differs from what was checked."""

    reason: str
    details: str
    best: Verdict
    """The best verdict that this leaves."""


class Proposed(Line):
    """Only in the journal that is joined from turns for a pull request, and never stored.

    The `FileDiffered` lines just before it are the diff of all the work.
    """

    kind: Literal["proposed"] = "proposed"
    has_diff: bool
    notices: list[str] = []
    difference: HeadDifference | None = None


class EditSeen(Line):
    """The hunks of an edit whose own arguments do not tell them."""

    kind: Literal["edit"] = "edit"
    action_id: str
    path: str
    """As the action names it."""
    patch: str


class Alive(Line):
    kind: Literal["alive"] = "alive"


class Closed(Line):
    kind: Literal["stop"] = "stop"
    interrupted: str | None = None
    """Why, if the recording ended before its owner stopped it."""


class Resumed(Line):
    """The recording goes on after all, though the `stop` before this says that its daemon died."""

    kind: Literal["resume"] = "resume"


class Judged(BaseModel):
    """What the review said of a recording."""

    verdict: Verdict
    turns: list[Verdict]
    checks: dict[str, Literal["failed", "unknown"]]
    """By the ids of the steps whose checks had not passed."""
    ended_on_failure: bool


class Redacted(Line):
    """The owner had a value removed from the lines before this one, and from the rows."""

    kind: Literal["redacted"] = "redacted"
    when: datetime
    judged: Judged | None = None
    """As it was before, if the removal changed anything that the review reads."""


class Unknown(Line):
    """A kind from a later release."""

    model_config = ConfigDict(extra="allow")


KINDS: dict[str, type[Line]] = {
    line.model_fields["kind"].default: line for line in Line.__subclasses__() if line is not Unknown
}
