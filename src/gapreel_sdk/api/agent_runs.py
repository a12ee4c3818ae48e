"""Starting an agent."""

from typing import Annotated, Literal

from pydantic import Field

from gapreel_sdk.api.common import Arguments, MaxSeconds, Name, Profile, Result, Wait
from gapreel_sdk.api.table import Operation


class AgentRun(Arguments):
    client: Literal["claude-code", "codex", "gemini", "copilot", "opencode"]
    prompt: Annotated[str, Field(min_length=1, max_length=100_000)]
    cwd: Annotated[str, Field(min_length=1, max_length=4096)]
    label: Name | None = None
    wait_ms: Wait = 2000
    """How long to wait for its end. It goes on afterwards."""
    profile: Profile | None = None
    """Of its exports. Default: highlights."""
    max_seconds: MaxSeconds | None = None
    """The longest that highlights may last. Default: 30."""


class AgentStarted(Result):
    recording_id: str
    state: str
    """running, finished, failed or stopped."""
    exit_code: int | None = None
    verdict: str | None = None
    """The review's, once the run has ended. Only passed says that the work was checked."""
    reason: str | None = None
    notices: list[str] = []


# fmt: off
AGENT_RUN = Operation(
    "agent_run", AgentRun, AgentStarted, "agent:run", "destroys",
    "Start a coding agent on a prompt, and record its run.", begins_work=True,
    open_world=True,
)
# fmt: on
