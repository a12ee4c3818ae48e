"""A call in a tape's words: its kind of tool, and its names."""

from __future__ import annotations

import re
from typing import NamedTuple

from gapreel.timeline.programs import programs
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.tapes.tools import NAME, Tool, server_name

_CUT = re.compile(r" … \[[0-9,]+ characters left out\] … |\n\[\.\.\.\]\n|…$")


class Naming(NamedTuple):
    tool: Tool
    names: list[str]
    is_cut: bool = False
    """The journal has only part of the command."""


def naming(call: ToolCall) -> Naming:
    if call.kind == "browser":
        return Naming("browser", _named(call.tool.removeprefix("browser_")))
    if not call.tool:
        return Naming("action", [])
    if call.kind == "mcp":
        server, name = call.server_and_tool
        return Naming("mcp", _named(server_name(server), name))
    if call.kind != "shell":
        return Naming(call.kind, _named(call.tool) if call.kind == "other" else [])
    # What follows a cut may begin inside a quotation, where any word would pass for a program.
    head, *tail = _CUT.split(call.command, maxsplit=1)
    return Naming(
        "shell", programs(re.sub(r"(?<!\S)\S*\Z", "", head) if tail else head), bool(tail)
    )


def as_asked(call: ToolCall) -> Naming:
    """A call of Gapreel's browser tools is named as the step that it makes if it gets there."""
    if call.is_own and (tool := call.server_and_tool[1]).startswith("browser_"):
        return Naming("browser", _named(tool.removeprefix("browser_")))
    return naming(call)


def _named(*words: str) -> list[str]:
    return [" ".join(words)] if all(map(NAME.fullmatch, words)) else []
