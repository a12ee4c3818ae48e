"""The messages of a chat file, as events. A message is written again each time that it grows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.steps import Steps, kind_of
from gapreel.harnesses.base.transcript import INTERRUPTED, MID_TURN, Entry, at, stamp_of
from gapreel.harnesses.gemini import HARNESS
from gapreel.harnesses.gemini.calls import answered, call_of, failure, overlapping
from gapreel.harnesses.gemini.prompts import typed_in
from gapreel.timeline.json_node import Node

_FILE_ID = re.compile(r"[\w-]{1,100}")
_DENIED = re.compile(r"(?:\[Operation Cancelled\] Reason: )?(?:User d|Tool execution denied)")


def messages_in(line: Node) -> list[Node]:
    listed = (line["messages"] or line["$set"]["messages"]).items
    return listed or [line] * bool(line["id"] and line["type"])


def has_ended(call: Node) -> bool:
    return call["status"].text in ("success", "error", "cancelled")


def ending_of(call: Node) -> h.StepEnded:
    tool, status, parts = call["name"].text, call["status"].text, call["result"].items
    response = next(filter(None, (part["functionResponse"]["response"] for part in parts)), Node())
    told, error = response["output"].text, response["error"].text
    if status == "success":
        return answered(tool, told, call["resultDisplay"])
    if status == "error" or _DENIED.match(error):
        return failure(tool, error or call["resultDisplay"].text)
    return h.StepEnded("", "unfinished", call["resultDisplay"].text or error)


def was_denied(ending: h.StepEnded) -> bool:
    return ending.status == "failed" and bool(_DENIED.match(ending.output))


def ran_subagent(call: Node) -> bool:
    has_begun = call["status"].text == "success" or call["resultDisplay"]["recentActivity"]
    return kind_of(HARNESS, call["name"].text) == "agent" and bool(has_begun)


def subagent_file(chat: Path, session: str, call: Node) -> Path | None:
    names = (session, call["agentId"].text)
    path = chat.parent / names[0] / f"{names[1]}.jsonl"
    return path if all(map(_FILE_ID.fullmatch, names)) and path.is_file() else None


class Chat:
    """That of a session or, with the key of the step that it is in, of a subagent."""

    def __init__(self, steps: Steps, parent: str | None = None) -> None:
        self.steps, self._parent = steps, parent
        self.cut_short: str | None = None
        self.launchers: list[Node] = []
        """The calls that have run a subagent."""
        self.last_ms = 0
        self._told: set[str] = set()

    def read(self, epoch_ms: int, line: Node) -> Iterator[Entry]:
        for message in messages_in(line):
            epoch_ms = stamp_of(message) or epoch_ms
            self.last_ms = max(self.last_ms, epoch_ms)
            text = content_text(message["displayContent"] or message["content"])
            if text.strip() and message["id"].text not in self._told:
                self._told.add(message["id"].text)
                yield from at(epoch_ms, self._words(message, text))
            calls = message["toolCalls"].items
            together = overlapping([(call["name"].text, call["args"]) for call in calls])
            for place, call in enumerate(calls):
                yield from self._call(call, epoch_ms, overlaps=place in together)

    def _words(self, message: Node, text: str) -> Iterator[h.HarnessEvent]:
        match message["type"].text:
            # Its own fillers, and history that it writes again, come as parts and name no model.
            case "gemini" if message["model"] or message["content"].text:
                self.cut_short = None
                yield h.Said(text, self._parent)
            case "user" if not self._parent and (prompt := typed_in(text)):
                self.cut_short = MID_TURN
                yield h.Prompted(prompt)
            case "error":
                self.cut_short = None
                yield h.AgentError(text, fatal=not self._parent)
            case "info" if text.startswith("Request cancelled"):
                self.cut_short = INTERRUPTED

    def _call(self, call: Node, epoch_ms: int, *, overlaps: bool) -> Iterator[Entry]:
        """Its own time is that of its latest state."""
        call_id, (tool, arguments) = call["id"].text, call_of(call["name"].text, call["args"])
        if call_id not in self.steps.calls:
            self.cut_short = MID_TURN
        for began in self.steps.begin(call_id, tool, arguments):
            began.shape.overlaps = overlaps or None
            yield Entry(epoch_ms, replace(began, parent=self._parent))
        if not (has_ended(call) and self.steps.is_open(call_id)):
            return
        end_ms = max(epoch_ms, stamp_of(call) or 0)
        self.last_ms = max(self.last_ms, end_ms)
        ending = ending_of(call)
        if ran_subagent(call):
            self.launchers.append(call)
        if was_denied(ending):
            yield Entry(end_ms, h.Denied(self.steps.key(call_id) or ""))
        if call["status"].text == "cancelled":
            self.cut_short = INTERRUPTED
        yield from at(end_ms, self.steps.end_as(call_id, ending))
