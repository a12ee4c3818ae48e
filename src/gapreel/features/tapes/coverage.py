"""How a run was seen, and so how far its tape can be trusted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gapreel.harnesses.base.harness import harness_named
from gapreel.timeline.model import Timeline
from gapreel_sdk.tapes.assertions import Level
from gapreel_sdk.tapes.checking import LEVELS
from gapreel_sdk.tapes.model import Confidence, Event, Source

SEEING = frozenset({"stream", "hook", "import", "browser"})
"""The sources that show tool calls."""
_LIMITS = {
    "file": "It came from a file, on whose word the rest is. Gapreel here did not see it run.",
    "run": "The command's exit code, and nothing of what it did.",
    "stream": "The tool calls that the agent prints. No session or permission events.",
    "hook": "Tool calls, session and permission events, but for those that settings keep out.",
    "import": "What the client wrote in its transcript. Gapreel did not see the run.",
    "browser": "Steps in a browser that Gapreel drives, and nothing outside it.",
    "agent": "Steps that the agent claimed. Gapreel did not see them.",
    "sdk": "Steps that a script claimed. Gapreel did not see them.",
}
# A hole that is not known to be harmless counts against the steps.
_OF_PICTURES = re.compile(r"encoder|frames came|picture|the (?:page|tab|browser)\b")
_OF_A_RESULT = re.compile(r"does not say whether")


@dataclass
class Coverage:
    """Filled in as the journal is read."""

    seen_by: set[str] = field(default_factory=set)
    misses: set[str] = field(default_factory=set)
    """The journal's reasons. They may name paths, so none is passed on."""
    cut_commands: int = 0
    exited: bool = False

    def sources(self, agent: str | None) -> list[Source]:
        limits = dict(_LIMITS)
        if label := _lacking_subagents(agent):
            limits["stream"] += f" Nor a subagent's calls, or a patch that {label} rejects."
        return [Source(name=name, limits=limits[name]) for name in limits if name in self.seen_by]

    def confidence(self, timeline: Timeline, calls: list[Event]) -> Confidence:
        doubts = list(self._doubts(timeline, calls))
        if not doubts:
            return Confidence(level="high", reasons=["Gapreel saw each tool call begin and end."])
        level = min((level for level, _ in doubts), key=LEVELS.index)
        return Confidence(level=level, reasons=[reason for _, reason in doubts])

    def _doubts(self, timeline: Timeline, calls: list[Event]) -> Iterator[tuple[Level, str]]:
        if timeline.state == "recording":
            yield "low", "The run had not ended."
        elif timeline.state == "interrupted":
            yield "low", "The recording was interrupted."
        elif "run" in self.seen_by and not self.exited:
            yield "low", "The recording was stopped before the command ended."
        misses = [each for each in self.misses if not _OF_PICTURES.search(each)]
        if timeline.damage or not all(map(_OF_A_RESULT.search, misses)):
            yield "low", "Steps may be missing; the recording's health says where."
        if not self.seen_by & SEEING:
            yield "low", "No tool call could be seen: there was no agent's stream, and no hooks."
        elif self.seen_by & SEEING == {"browser"}:
            yield "medium", "Only steps in the browser were seen."
        if "file" in self.seen_by:
            yield "medium", "It came from a file, and Gapreel here did not see it run."
        if "import" in self.seen_by:
            yield "medium", "It was read from a transcript afterwards."
        if any(map(_OF_A_RESULT.search, misses)):
            yield "medium", "The result of a call is not known."
        if any(call.status == "unfinished" for call in calls):
            yield "medium", "A call did not finish."
        if self.cut_commands:
            yield "medium", "A command was too long to be recorded whole."
        unhooked = not self.seen_by & {"hook", "import"} and _lacking_subagents(timeline.agent)
        if unhooked and any(call.tool == "agent" for call in calls):
            yield "medium", f"{unhooked}'s stream leaves out a subagent's calls."


def _lacking_subagents(agent: str | None) -> str:
    """The agent's label, if its stream leaves a subagent's calls out."""
    harness = harness_named(agent)
    return harness.label if "subagents" in harness.stream_lacks else ""
