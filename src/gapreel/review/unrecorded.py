"""The result of a `--verify` that no journal holds."""

from __future__ import annotations

from gapreel.review.checks import Ran, effects
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import ToolCall, ToolResult


def results_of(command: str, output: str) -> set[str]:
    """Of the checks in a shell line that exited with 0."""
    call = ToolCall("shell", "", Node(), command=command, result=ToolResult("ok", output, 0))
    return {each.result for each in effects(call, None, is_named=True) if isinstance(each, Ran)}
