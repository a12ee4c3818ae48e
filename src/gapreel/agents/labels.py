"""A step's label, from its tool's name and arguments."""

from __future__ import annotations

from gapreel.timeline.events import ToolKind, ToolShape
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import _EARLY_BOOKKEEPING, MCP_PREFIX, PATCH_TOOL, ToolCall

_TOOLS: dict[ToolKind, str] = {
    "shell": "Bash PowerShell bash shell shell_command",
    "edit": "Edit MultiEdit NotebookEdit edit edit_file",
    "write": "Write write write_file",
    "read": "Read read read_file read_directory list_directory",
    "search": "Grep Glob WebSearch ToolSearch grep glob web_search",
    "fetch": "WebFetch web_fetch",
    "agent": "Agent Task spawn_agent",
    "plan": "TodoWrite update_plan",
}
_KINDS = {tool: kind for kind, tools in _TOOLS.items() for tool in tools.split()}
_OWN_TOOLS = ("mcp__gapreel__", "mcp__plugin_gapreel_gapreel__")


def is_own_tool(tool: str) -> bool:
    """Gapreel's tools write their own events, so a call of one is no step."""
    return tool.startswith(_OWN_TOOLS)


def shape_of(tool: str, arguments: Node) -> ToolShape:
    kind: ToolKind = "mcp" if tool.startswith(MCP_PREFIX) else _KINDS.get(tool, "other")
    if tool == PATCH_TOOL:
        kinds = {each.kind for each in ToolCall.of(tool, ToolShape(kind="edit"), arguments).changes}
        kind = kinds.pop() if len(kinds) == 1 else "edit"
    return ToolShape(kind=kind, bookkeeping=bool(_EARLY_BOOKKEEPING.fullmatch(tool)) or None)


def label(tool: str, arguments: Node, cwd: str) -> str:
    return ToolCall.of(tool, shape_of(tool, arguments), arguments).label(cwd)


def path_of(arguments: Node) -> str:
    return next(iter(ToolCall.of("", ToolShape(kind="read"), arguments).paths), "")


def command_of(arguments: object, label: str) -> str:
    """A shell step's line. Its label is shorter, but is all that a claimed step has."""
    command = arguments.get("command") if isinstance(arguments, dict) else None
    return command if command and isinstance(command, str) else label.partition(": ")[2]
