"""Operations as tools: which a profile lists, how each is described, and what each is sent."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from gapreel.mcp.schema import compact
from gapreel_sdk import operations as o
from gapreel_sdk.arguments import faults
from gapreel_sdk.errors import GapreelError

Tool = o.Operation[..., Any, Any]

# An agent pays for every byte, so it gets less than a script does unless it asks for more.
_DEFAULTS: dict[str, dict[str, Any]] = {
    o.REC_GET.name: {"limit": 50, "details": False},
    o.REC_LIST.name: {"limit": 10},
    o.REC_OUTPUT.name: {"limit": 200},
    o.INSPECT_TAPE.name: {"limit": 50},
    o.LIST_TAPES.name: {"limit": 10},
    o.SESS_OTLP.name: {"limit": 10},
    o.BROWSER_CONSOLE.name: {"limit": 20},
    o.BROWSER_REQUESTS.name: {"limit": 20},
}


class Toolset:
    """The tools of one profile. Nothing else can be called through the door."""

    def __init__(self, profile: str | None) -> None:
        self._tools = {
            name: operation
            for name, operation in o.OPERATIONS.items()
            if operation.is_tool and (profile is None or profile in operation.profiles)
        }

    @cached_property
    def described(self) -> list[dict[str, Any]]:
        return [_describe(tool) for tool in self._tools.values()]

    def has(self, *tools: Tool) -> bool:
        return all(tool.name in self._tools for tool in tools)

    def find(self, name: str) -> Tool:
        if name not in self._tools:
            raise GapreelError(
                "not_found",
                f"This server has no tool {name[:80]!r}.",
                f"Use one of: {', '.join(self._tools)}.",
            )
        return self._tools[name]


def arguments_for(tool: Tool, given: Mapping[str, Any]) -> dict[str, Any]:
    """Checked here, so that a mistake neither starts the daemon nor disturbs the user."""
    # Some models send null for every argument that they mean to leave out.
    present = {name: value for name, value in given.items() if value is not None}
    arguments = _DEFAULTS.get(tool.name, {}) | present
    try:
        tool.adapter.validate_python(arguments)
    except ValidationError as error:
        raise GapreelError(
            "invalid_request",
            f"{tool.name} refused its arguments. {faults(error)}.",
            "Correct them by the tool's input schema.",
        ) from None
    return arguments


def _describe(tool: Tool) -> dict[str, Any]:
    schema = compact(tool.adapter.json_schema())
    for name, value in _DEFAULTS.get(tool.name, {}).items():
        schema["properties"][name]["default"] = value
    # The server adds these from its own environment, so that no model has to see them.
    schema.get("properties", {}).pop("env_params", None)
    if turn := schema.get("properties", {}).get("turn"):
        # Not every model's API takes a union, and a number is understood as a string too.
        schema["properties"]["turn"] = {"type": "string", "description": turn["description"]}
    # A hint that is left out means writing, destructive and open to the world.
    hints = {"openWorldHint": tool.open_world}
    if tool.effect == "reads":
        hints["readOnlyHint"] = True
    else:
        hints["destructiveHint"] = tool.effect == "destroys"
    described = {"name": tool.name, "description": tool.summary, "inputSchema": schema}
    if tool is o.BROWSER_SNAPSHOT:
        # A client may put a full page in a file, and give its model the first 2 KB.
        described["_meta"] = {"anthropic/maxResultSizeChars": 100_000}
    return described | {"annotations": hints}
