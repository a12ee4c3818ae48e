"""`opencode run --format json`.

A call is printed only when it has ended, and the calls of one answer of the model's run at once.
So an answer's lines are held until it is over, and then told in the order of their own times.
"""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base.events import (
    AgentError,
    HarnessEvent,
    Said,
    StepBegan,
    StepEnded,
    StepsMissing,
)
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.harnesses.opencode import parts
from gapreel.timeline.json_node import Node

_TYPES = ("step_start", "step_finish", "tool_use", "text", "reasoning", "error")
_MOST_HELD = 256
_CUT_SHORT = "OpenCode stopped in the middle of a step, and prints no call that has not ended"


class OpenCodeStream(Stream):
    clues = (b'"sessionID"',)

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys) -> None:
        super().__init__(harness, cwd, keys)
        self._held: list[tuple[int, HarnessEvent]] = []
        self._is_mid_answer = False

    def claims(self, line: Node) -> bool:
        is_its_own = line["sessionID"].text.startswith("ses") and line["timestamp"].integer
        return bool(is_its_own and line["type"].text in _TYPES and (line["part"] or line["error"]))

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        kind, part, printed_ms = line["type"].text, line["part"], line["timestamp"].integer or 0
        if line["sessionID"].text != self.steps.session:
            yield from self.finish()
            yield from self.name_session(line["sessionID"].text)
        if kind == "tool_use":
            ending = parts.ending(part["tool"].text, part["state"])
            steps: list[StepBegan | StepEnded] = [*parts.beginning(self.steps, part)]
            steps += self.steps.end_as(part["id"].text, ending)
            at_ms = 0
            for step in steps:
                at_ms = max(at_ms, step.epoch_ms or printed_ms)
                self._held.append((at_ms, step))
        elif kind == "text" and part["text"].text.strip():
            self._held.append((parts.time_of(part, "start") or printed_ms, Said(part["text"].text)))
        elif kind in ("step_start", "step_finish", "error"):
            self._is_mid_answer = kind == "step_start"
            yield from self._release()
        if not self._is_mid_answer or len(self._held) > _MOST_HELD:
            yield from self._release()
        if kind == "step_finish":
            yield parts.usage_in(part)
        elif kind == "error":  # Its exit code says whether that was the end of it.
            yield AgentError(parts.error_text(line["error"]), fatal=False)

    def finish(self) -> Iterator[HarnessEvent]:
        yield from self._release()
        if self._is_mid_answer:
            self._is_mid_answer = False
            yield StepsMissing(_CUT_SHORT)
        yield from super().finish()

    def _release(self) -> Iterator[HarnessEvent]:
        held, self._held = self._held, []
        return (event for _, event in sorted(held, key=lambda each: each[0]))
