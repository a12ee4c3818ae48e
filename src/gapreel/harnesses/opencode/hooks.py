"""What `plugin.js` sends."""

from __future__ import annotations

from gapreel.harnesses.base.events import StepEnded, UsedSoFar
from gapreel.harnesses.base.hooks import HookDialect
from gapreel.harnesses.base.transcript import believable
from gapreel.harnesses.opencode import parts
from gapreel.timeline.json_node import Node


class OpenCodeHooks(HookDialect):
    pid_variable = "OPENCODE_PID"

    def call(self, name: str, given: Node, cwd: str) -> tuple[str, Node]:
        return parts.tool_name(name), given

    def answered(self, fields: Node) -> StepEnded:
        return parts.ending(fields["tool_name"].text, fields["tool_response"])

    def epoch_ms(self, fields: Node) -> int | None:
        return believable(fields["epoch_ms"].integer)

    def usage(self, fields: Node) -> list[UsedSoFar]:
        return [parts.usage_in(part) for part in fields["used"].items]

    def launcher(self, transcript: str, subagent: str) -> str:
        """The plugin names a subagent after the call that started it."""
        return subagent

    def request(self, fields: Node) -> str:
        return parts.typed(fields["prompt"].text)
