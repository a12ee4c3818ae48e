"""Gemini CLI's settings. One file has both its hooks and its MCP servers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gapreel.harnesses.gemini import HARNESS
from gapreel.setup.client import SERVER, Scope, dig
from gapreel.setup.hook_groups import HookGroups
from gapreel.setup.json_servers import JsonServers


class _Hooks(HookGroups):
    @classmethod
    def group_for(cls, event: str, command: str) -> dict[str, Any]:
        """It shows the name while a hook runs, and counts in milliseconds."""
        return {
            "hooks": [{"name": SERVER, "type": "command", "command": command, "timeout": 10_000}]
        }


class Gemini(JsonServers):
    harness = HARNESS
    package = "@google/gemini-cli"
    headless = ("--output-format", "stream-json")
    binary_variable = "GAPREEL_CONNECT_GEMINI_BIN"
    reads_comments = True
    caution = "Gemini CLI starts MCP servers and runs hooks only in a folder that you have trusted."
    # Not PreCompress, which comes before every request to the model.
    events = (
        *("SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent"),
        *("BeforeTool", "AfterTool", "Notification"),
    )

    def hooks_file(self, scope: Scope) -> Path:
        return (self.folder if scope == "user" else self.user.project / ".gemini") / "settings.json"

    def hooks(self, scope: Scope) -> HookGroups:
        return _Hooks(self, self.hooks_file(scope))

    def hooks_switched_off(self) -> str | None:
        """The project's `enabled` wins, and the lists of both files count."""
        paths = (self.hooks_file("project"), self.hooks_file("user"))
        layers = {path: dig(self.settings(path).data, "hooksConfig") for path in paths}
        for path, layer in layers.items():
            if isinstance(names := dig(layer, "disabled"), list) and SERVER in names:
                return f'"{SERVER}" in hooksConfig.disabled in {path}'
        for path, layer in layers.items():
            if (is_on := dig(layer, "enabled")) is not None:
                return None if is_on else f"hooksConfig.enabled in {path}"
        return None

    @property
    def server_file(self) -> Path:
        return self.hooks_file("user")

    def server_entry(self, command: str) -> dict[str, object]:
        return {"command": command, "args": ["mcp"]}
