"""What tapes and skills read from an action's input, until they take its `ToolCall`."""

from gapreel.timeline.events import ToolShape
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import ToolCall


def is_own_tool(tool: str) -> bool:
    return tool.startswith(("mcp__gapreel__", "mcp__plugin_gapreel_gapreel__"))


def path_of(arguments: Node) -> str:
    return next(iter(ToolCall.of("", ToolShape(kind="read"), arguments).paths), "")


def command_of(arguments: object, label: str) -> str:
    command = arguments.get("command") if isinstance(arguments, dict) else None
    return command if command and isinstance(command, str) else label.partition(": ")[2]
