"""What a harness's `hooks.py` defines.

Most agents share one layout for a hook's payload: `hook_event_name`, `session_id`, `cwd`, and for
a call `tool_name`, `tool_input`, `tool_use_id` and `tool_response`. A dialect says how one differs.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar
from uuid import uuid4

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import StepEnded, UsedSoFar
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.meter import Meter
from gapreel.timeline.json_node import Node


@dataclass(frozen=True)
class Outcome:
    """How a transcript says that a call ended."""

    step: StepEnded
    epoch_ms: int | None
    ran: bool
    """If not, the agent refused it, and its stream has nothing of the call."""


class HookDialect:
    event_names: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Pairs of its own name for an event and the shared one, such as `PreToolUse`."""
    gives_call_ids: ClassVar[bool] = True
    """If not, a result belongs to the oldest open call that does the same."""
    hides_failures: ClassVar[bool] = False
    """Whether only `outcomes` knows that a command failed, or that a call was refused."""
    hides_endings: ClassVar[bool] = False
    """Whether only `outcomes` knows that a call was refused, or how one left running ended."""
    hides_failed_turns: ClassVar[bool] = False
    """Whether a turn that dies of an error may have no event, only the session's end."""
    told_in_part: ClassVar[tuple[str, ...]] = ()
    """The events whose payloads need to be `completed`."""
    defers_to_stream: ClassVar[bool] = False
    """Whether a call that its stream has too is ended by that, which can tell twin calls apart."""
    source_variable: ClassVar[str] = ""
    """Differs between two sets of our hooks, whose calls could not be told apart otherwise."""
    pid_variable: ClassVar[str] = ""
    """Holds the agent's process id. Without one, the process is known by its program's name."""
    server_keeps_session: ClassVar[bool] = False
    """Whether its MCP server goes on under the old id when the agent starts a new session."""
    meter: ClassVar[type[Meter] | None] = None
    """Reads what a session has used from its transcripts."""

    def __init__(self, harness: Harness) -> None:
        self.harness = harness

    def is_own(self, fields: Node, environment: Mapping[str, str]) -> bool:
        """Whether this agent sent a payload. Some agents run the hooks of others."""
        return True

    def translate(self, fields: Node, environment: Mapping[str, str]) -> Node:
        """A payload in the shared layout."""
        return fields

    def completed(self, fields: Node) -> Node:
        """A translated payload, with what only the transcript tells. Blocks."""
        return fields

    def epoch_ms(self, fields: Node) -> int | None:
        """When the event happened, if the agent does not wait for its hooks."""
        return None

    def usage(self, fields: Node) -> list[UsedSoFar]:
        """What a payload itself tells of it, where no `meter` reads a transcript."""
        return []

    def opens_session(self, event: str, transcript: str) -> bool:
        """Whether the agent has done nothing before this event."""
        return event == "SessionStart"

    def new_id(self, fields: Node) -> str:
        """For a call that the agent gives none."""
        return uuid4().hex

    def answered_id(self, fields: Node, alike: list[str]) -> str:
        """Which of the open calls that do the same, newest first, a result belongs to."""
        return alike[-1]

    def awaits_ending(self, fields: Node) -> bool:
        """Whether `outcomes` is going to tell how a command that is still running ends."""
        return False

    def call(self, name: str, given: Node, cwd: str) -> tuple[str, Node]:
        """A call's tool and arguments, as the agent's stream has them."""
        return name, given

    def result(self, response: Node) -> StepEnded:
        """Of a call that was answered."""
        if response["interrupted"]:
            return StepEnded("", "unfinished", self.output(response))
        return StepEnded("", "failed" if response["isError"] else "ok", self.output(response))

    def answered(self, fields: Node) -> StepEnded:
        """The same from the whole payload, for an agent whose response does not tell enough."""
        return self.result(fields["tool_response"])

    def output(self, response: Node) -> str:
        """What a reader wants of a response. An object of an unknown shape is given as JSON."""
        raw = response.raw
        if not isinstance(raw, dict):
            return content_text(response)
        if "stdout" in raw:
            streams = (content_text(response[name]).rstrip("\n") for name in ("stdout", "stderr"))
            return "\n".join(filter(None, streams))
        for name in ("content", "result", "filenames"):
            if text := content_text(response[name]):
                return text
        return content_text(Node(json.dumps(response.value, ensure_ascii=False))) if raw else ""

    def failure(self, error: str) -> tuple[str, int | None]:
        """A failed call's output and exit code."""
        return error, None

    def was_invalid(self, output: str) -> bool:
        """Whether the agent turned the call down before any hook heard of it."""
        return False

    def outcomes(self, transcript: str, call_ids: Iterable[str]) -> dict[str, Outcome]:
        """Of those of the calls that have ended. Blocks."""
        return {}

    def working_subagent(self, response: Node) -> str:
        """The id of the subagent that goes on after the call that started it has answered."""
        return ""

    def launcher(self, transcript: str, subagent: str) -> str | None:
        """The id of the call that started a subagent; empty if it is not known yet. Blocks.

        None if the agent never notes it.
        """
        return None

    def subagent_transcript(self, fields: Node) -> str:
        """Its path, from any event of the subagent's."""
        return (fields["agent_transcript_path"] or fields["transcript_path"]).text

    def request(self, fields: Node) -> str:
        """The part of a prompt that a person typed. Empty if the agent wrote it to itself."""
        return fields["prompt"].text
