"""`gemini --output-format stream-json`.

It calls every command a success, and a cancelled call too, and has nothing of a subagent's work.
All of that is in the chat file, where a result is written just after it is printed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.json_lines import json_lines
from gapreel.harnesses.base.meter import tokens
from gapreel.harnesses.base.steps import StepKeys, Steps, kind_of
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.base.transcript import NO_SUBAGENT, stamp_of
from gapreel.harnesses.gemini.calls import SHELL, call_of, failure, overlapping
from gapreel.harnesses.gemini.chat import Chat, ending_of, ran_subagent, subagent_file
from gapreel.harnesses.gemini.live_chat import LiveChat
from gapreel.harnesses.gemini.prompts import typed_in
from gapreel.harnesses.gemini.usage import used
from gapreel.timeline.json_node import Node

_FIELDS = {
    "message": "role",
    "tool_use": "tool_id",
    "tool_result": "tool_id",
    "error": "severity",
    "result": "status",
}
"""For each type of line, a field that it always has."""
_MOST_AT_ONCE = 64
_SILENT_FAILURE = re.compile(r"Command exited with code: (\d{1,10})")
_NO_CHAT = "Gemini CLI's transcript was not found, so whether its commands failed is not known"


class GeminiStream(Stream):
    clues = (b'"init"',)

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._chat = LiveChat("", {}, cwd)
        self._words: list[str] = []
        self._tools: dict[str, str] = {}
        self._results: dict[str, Node] = {}
        """Those that the chat file does not have yet."""
        self._batch: list[tuple[str, Node]] = []
        """The latest calls of the answer in hand."""
        self._has_warned = False

    def claims(self, line: Node) -> bool:
        kind = line["type"].text
        if not line["timestamp"].text:
            return False
        if kind == "init":
            return bool(line["session_id"].text and line["model"].text)
        return self.seen and kind in _FIELDS and bool(line[_FIELDS[kind]])

    def read(self, line: Node) -> Iterator[h.HarnessEvent]:
        kind, call_id = line["type"].text, line["tool_id"].text
        if kind == "tool_result" and call_id in self._tools:
            self._results[call_id] = line
        if kind in ("init", "tool_result"):
            self._batch = []
        yield from self._settle(is_last_chance=kind != "tool_result")
        if kind == "message" and line["role"].text == "assistant":
            self._words.append(line["content"].text)
            return
        yield from self._said()
        match kind:
            case "init":
                yield from self.finish()
                self._chat = LiveChat(line["session_id"].text, self.environment, self._cwd)
                yield from self.name_session(line["session_id"].text)
            case "message" if prompt := typed_in(line["content"].text):
                yield h.Prompted(prompt)
            case "tool_use":
                name = line["tool_name"].text
                self._batch = [*self._batch[-_MOST_AT_ONCE:], (name, line["parameters"])]
                for began in self.steps.begin(call_id, *call_of(name, line["parameters"])):
                    began.shape.overlaps = len(self._batch) - 1 in overlapping(self._batch) or None
                    self._tools[call_id] = name
                    self._chat.expect(call_id, stamp_of(line) or 0)
                    yield began
            case "error":
                yield h.AgentError(line["message"].text, fatal=line["severity"].text == "error")
            case "result":
                if line["status"].text == "error" and (why := line["error"]["message"].text):
                    yield h.AgentError(why, fatal=True)
                sent, total = (tokens(line["stats"], f"{n}_tokens") for n in ("input", "total"))
                yield from filter(None, [used(self.steps.session, sent, total)])

    def finish(self) -> Iterator[h.HarnessEvent]:
        yield from self._settle(is_last_chance=True)
        yield from self._said()
        self._tools.clear()
        yield from super().finish()

    def _said(self) -> Iterator[h.Said]:
        text, self._words = "".join(self._words), []
        if text.strip():
            yield h.Said(text)

    def _settle(self, *, is_last_chance: bool) -> Iterator[h.HarnessEvent]:
        for call_id, line in list(self._results.items()):
            if found := self._chat.take(call_id):
                path, call = found
                ending = ending_of(call)
                if ran_subagent(call):
                    yield from self._subagent(
                        subagent_file(path, self.steps.session, call), call_id
                    )
            elif is_last_chance:
                ending = self._as_printed(self._tools[call_id], line)
                yield from self._tell_what_is_hidden(self._tools[call_id], ending)
            else:
                return
            del self._results[call_id], self._tools[call_id]
            late_ms = stamp_of(line) if is_last_chance and found else None
            yield from self.steps.end_as(call_id, replace(ending, epoch_ms=late_ms))

    @staticmethod
    def _as_printed(tool: str, line: Node) -> h.StepEnded:
        output = line["output"].text
        if line["status"].text != "success":
            return failure(tool, line["error"]["message"].text or output)
        if tool == SHELL and (told := _SILENT_FAILURE.fullmatch(output)):
            return h.StepEnded("", "failed", "", int(told[1]))
        return h.StepEnded("", "unfinished" if tool == SHELL else "ok", output)

    def _tell_what_is_hidden(self, tool: str, ending: h.StepEnded) -> Iterator[h.HarnessEvent]:
        if ending.status == "ok" and kind_of(self.harness, tool) == "agent":
            yield h.StepsMissing(NO_SUBAGENT)
        elif ending.status == "unfinished" and not self._has_warned:
            self._has_warned = True
            yield h.AgentError(_NO_CHAT, fatal=False)

    def _subagent(self, path: Path | None, call_id: str) -> Iterator[h.HarnessEvent]:
        """Its steps keep their own times, which say whether a file changed after a check."""
        steps = Steps(self.harness, self._cwd, self._keys, self.steps.session)
        chat, is_whole = Chat(steps, self.steps.key(call_id) or h.SOME_SUBAGENT), False
        if path:
            with suppress(OSError), closing(json_lines(path)) as lines:
                for _, line, _ in lines:
                    for epoch_ms, what in chat.read(chat.last_ms, line or Node()):
                        if isinstance(what, h.StepBegan | h.StepEnded):
                            what = replace(what, epoch_ms=epoch_ms)
                        yield what
                is_whole = True
        yield from steps.abandon()
        if not is_whole:
            yield h.StepsMissing(NO_SUBAGENT)
