"""What an agent's output says, in terms that are the same for every harness."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from gapreel.timeline.events import ToolShape


@dataclass(frozen=True)
class SessionNamed:
    """The agent's own session key."""

    key: str


@dataclass(frozen=True)
class Located:
    """What follows comes from an agent that works in this folder."""

    cwd: str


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
    likeness: str = field(default="", compare=False)
    """What the agent's stream and its hooks both say of this call, if it has hooks."""
    call_id: str = field(default="", compare=False)
    """The model's id for the call, if the harness tells it."""
    cwd: str = field(default="", compare=False)
    """The agent's working folder as it made the call."""
    alias: str = field(default="", compare=False)
    """The tool as a hook named it."""
    shape: ToolShape | None = field(default=None, compare=False)


@dataclass(frozen=True)
class StepEnded:
    """A tool call ends. It always follows a `StepBegan` with the same key, and comes once."""

    key: str
    status: Literal["ok", "failed", "unfinished"]
    output: str = ""
    exit_code: int | None = None


@dataclass(frozen=True)
class Trouble:
    """An error outside any step, such as a refused model request."""

    text: str
    fatal: bool
    about: str | None = field(default=None, compare=False)
    """The key of the step whose background task it concerns."""


@dataclass(frozen=True)
class Printed:
    """Bytes that belong to no agent's stream, as the command wrote them."""

    data: bytes


Happening = SessionNamed | Located | Said | StepBegan | StepEnded | Trouble | Printed
