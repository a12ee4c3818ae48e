"""What an agent's stream, hooks or transcript say, in terms that are the same for every harness."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from gapreel.timeline.events import ToolShape

Status = Literal["ok", "failed", "unfinished"]
SOME_SUBAGENT = "#subagent"
"""The `parent` of a subagent's words, where the step that started it is not known."""


@dataclass(frozen=True)
class SessionNamed:
    """The agent's own session key."""

    key: str


@dataclass(frozen=True)
class Located:
    """What follows comes from an agent that works in this folder."""

    cwd: str


@dataclass(frozen=True)
class Prompted:
    """A person's words."""

    text: str


@dataclass(frozen=True)
class StartedAgain:
    """The agent starts on a further task in a session that has been named before."""


@dataclass(frozen=True)
class UsedSoFar:
    """The running totals of the session or thread `key`. Input includes the cached."""

    key: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    is_earlier: bool = False
    """All of it was used before the recording began."""

    def __bool__(self) -> bool:
        return bool(self.input_tokens or self.output_tokens or self.cost_usd)

    def __add__(self, other: UsedSoFar) -> UsedSoFar:
        return self._with(other, operator.add)

    def __sub__(self, other: UsedSoFar) -> UsedSoFar:
        """No figure falls below zero."""
        return self._with(other, lambda own, less: max(0, own - less))

    def at_least(self, other: UsedSoFar) -> UsedSoFar:
        return self._with(other, max)

    def _with(self, other: UsedSoFar, combine: Callable[[float, float], float]) -> UsedSoFar:
        return UsedSoFar(
            self.key,
            int(combine(self.input_tokens, other.input_tokens)),
            int(combine(self.output_tokens, other.output_tokens)),
            round(combine(self.cost_usd, other.cost_usd), 9),
        )


@dataclass(frozen=True)
class Said:
    """Prose from the agent. `parent` is the step that a subagent speaks inside."""

    text: str
    parent: str | None = None


@dataclass(frozen=True)
class StepBegan:
    """A tool call starts. `key` is the harness's id for it, unique within the run."""

    key: str
    label: str
    tool: str
    input: JsonValue = None
    parent: str | None = None
    pairing_key: str = field(default="", compare=False)
    """What the agent's stream and its hooks both say of this call, if it has hooks."""
    call_id: str = field(default="", compare=False)
    """The model's id for the call, if the harness tells it."""
    cwd: str = field(default="", compare=False)
    """The agent's working folder as it made the call."""
    alias: str = field(default="", compare=False)
    """The tool as a hook named it."""
    shape: ToolShape = field(default_factory=lambda: ToolShape(kind="other"), compare=False)
    is_own: bool = field(default=False, compare=False)
    """Gapreel's own tools write their own events."""
    epoch_ms: int | None = field(default=None, compare=False)
    """When it began, if a stream tells of it only later."""

    @property
    def may_be_step(self) -> bool:
        """Of Gapreel's own tools, only the browser's do any of the agent's work."""
        return not self.is_own or "__browser_" in self.tool


@dataclass(frozen=True)
class StepEnded:
    """A tool call ends. It always follows a `StepBegan` with the same key, and comes once."""

    key: str
    status: Status
    output: str = ""
    exit_code: int | None = None
    still_running: bool = False
    """The call has answered, and its command goes on."""
    patch: str = ""
    """The hunks by which it changed a file, if its arguments do not tell what was there before."""
    versions: tuple[str, ...] = ()
    """An edited file before and after. What gives a secret away may lie outside the hunks."""
    epoch_ms: int | None = field(default=None, compare=False)
    """When it ended, if a stream tells of it only later."""
    images: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Those that the tool returned, in base64."""


@dataclass(frozen=True)
class Denied:
    """The user or a rule refused an open step."""

    key: str


@dataclass(frozen=True)
class StepsMissing:
    reason: str


@dataclass(frozen=True)
class AgentError:
    """An error outside any step, such as a refused model request."""

    text: str
    fatal: bool
    about: str | None = field(default=None, compare=False)
    """The key of the step whose background task it concerns."""


@dataclass(frozen=True)
class Printed:
    """Bytes that belong to no agent's stream, as the command wrote them."""

    data: bytes


HarnessEvent = (
    SessionNamed
    | Located
    | Prompted
    | StartedAgain
    | UsedSoFar
    | Said
    | StepBegan
    | StepEnded
    | Denied
    | StepsMissing
    | AgentError
    | Printed
)
