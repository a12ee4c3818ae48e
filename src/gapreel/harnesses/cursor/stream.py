"""Cursor: `cursor-agent -p PROMPT --output-format stream-json`.

Unverified: never run against the real client. The lines are those of Cursor's "Output format"
page. That page shows no command or edit, whose fields come from streams that others have saved.
"""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.folders import folders_entered
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.meter import tokens
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.cursor.calls import call_in, ending
from gapreel.timeline.json_node import Node

_MOST_PIECES = 100_000
_INPUTS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens")


class CursorStream(Stream):
    clues = (b'"subtype"',)
    imitates = True

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._pieces: list[str] = []
        self._has_spoken = False
        self._used = h.UsedSoFar(harness.name)

    def claims(self, line: Node) -> bool:
        """Its lines are Claude Code's with less in them, so a session is known by its first."""
        session = line["session_id"].text
        if not session or line["uuid"]:
            return False
        if session in self._sessions or (self.seen and not self._sessions):
            return True
        match line["type"].text:
            case "system":
                return bool(line["apiKeySource"]) and line["tools"].raw is None
            case "tool_call":
                return bool(line["call_id"].text and line["tool_call"])
            case "result":  # `--output-format json` prints this line alone.
                return line["duration_api_ms"].raw is not None and line["num_turns"].raw is None
        return False

    def read(self, line: Node) -> Iterator[h.HarnessEvent]:
        kind, session = line["type"].text, line["session_id"].text
        if line["subtype"].text == "init":
            yield from self.finish()
            if session in self._sessions:
                yield h.StartedAgain()
        yield from self.name_session(session)
        text = content_text(line["message"]["content"])
        if kind == "system" and line["cwd"].text not in ("", self.steps.cwd):
            self.steps.cwd = line["cwd"].text
            yield h.Located(self.steps.cwd)
        elif kind == "user" and text.strip():
            yield h.Prompted(text)
        elif kind == "assistant":
            self._hear(text)
        elif kind == "tool_call":
            yield from self._speak()
            yield from self._call(line)
        elif kind == "result":
            yield from self._result(line)

    def finish(self) -> Iterator[h.HarnessEvent]:
        yield from self._speak()
        self._has_spoken = False
        if self.steps.cwd != self._cwd:
            yield h.Located(self._cwd)
        yield from super().finish()

    def _hear(self, text: str) -> None:
        """With `--stream-partial-output`, words come in pieces and then once more, whole."""
        is_repeat = self._pieces and text.startswith(self._pieces[0])
        if not (is_repeat and text == "".join(self._pieces)) and len(self._pieces) < _MOST_PIECES:
            self._pieces += filter(None, [text])

    def _speak(self) -> Iterator[h.Said]:
        text, self._pieces = "".join(self._pieces), []
        if text.strip():
            self._has_spoken = True
            yield h.Said(text)

    def _call(self, line: Node) -> Iterator[h.HarnessEvent]:
        call_id, (tool, given, result) = line["call_id"].text, call_in(line["tool_call"])
        for began in self.steps.begin(call_id, tool, given):
            if tool == "shell" and not given["workingDirectory"]:
                self.steps.moved_to = folders_entered(began)[-1]
            yield began
        if line["subtype"].text == "completed":
            yield from self.steps.end_as(call_id, ending(tool, result))

    def _result(self, line: Node) -> Iterator[h.HarnessEvent]:
        """Its text is all that was said in the run, so it is no closing word."""
        yield from self._speak()
        text = line["result"].text
        if line["is_error"] or line["subtype"].text != "success":
            yield h.AgentError(text or "Cursor's run failed.", fatal=True)
        elif text.strip() and not self._has_spoken:
            yield h.Said(text)
        if usage := line["usage"]:
            taken = sum(tokens(usage, name) for name in _INPUTS)
            self._used += h.UsedSoFar("", taken, tokens(usage, "outputTokens"))
            yield self._used
