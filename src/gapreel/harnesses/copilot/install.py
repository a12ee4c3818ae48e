"""Copilot's settings."""

from __future__ import annotations

import json
from pathlib import Path

from gapreel.harnesses.copilot import HARNESS
from gapreel.setup import launcher
from gapreel.setup.client import Scope
from gapreel.setup.hook_file import OwnFile
from gapreel.setup.json_servers import JsonServers
from gapreel.timeline.json_node import Node


class Copilot(JsonServers):
    harness = HARNESS
    package = "@github/copilot"
    headless = ("--output-format", "json")
    binary_variable = "GAPREEL_CONNECT_COPILOT_BIN"
    reads_comments = True
    events = (
        *("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop"),
        *("PreToolUse", "PostToolUse", "PostToolUseFailure"),
        *("SubagentStart", "SubagentStop", "PreCompact"),
    )

    def hooks_file(self, scope: Scope) -> Path:
        folder = self.folder if scope == "user" else self.user.project / ".github"
        return folder / "hooks" / "gapreel.json"

    def hooks(self, scope: Scope) -> OwnFile:
        return OwnFile(self, self.hooks_file(scope), hooks_text, _command_in)

    def has_plugin(self) -> bool:
        return False

    def hooks_switched_off(self) -> str | None:
        shared = self.user.project / ".github" / "copilot"
        layers = (shared / "settings.local.json", shared / "settings.json")
        for path in (*layers, self.folder / "settings.json"):
            if (off := self.settings(path).data.get("disableAllHooks")) is not None:
                return f"disableAllHooks in {path}" if off else None
        return None

    @property
    def server_file(self) -> Path:
        return self.folder / "mcp-config.json"

    def server_entry(self, command: str) -> dict[str, object]:
        return {"type": "local", "command": command, "args": ["mcp"], "tools": ["*"]}


def hooks_text(command: str) -> str:
    # Copilot denies a call whose hook fails, as one would if Gapreel were removed.
    handler = {"type": "command", "bash": f"{command}{_NEVER_FAILS}", "timeoutSec": 10}
    hooks = {event: [handler] for event in Copilot.events}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


_NEVER_FAILS = " || true"


def _command_in(text: str) -> str | None:
    handlers = Node.parse(text.lstrip("\ufeff \t\r\n"))["hooks"]["PreToolUse"].items
    command = handlers[0]["bash"].text.removesuffix(_NEVER_FAILS) if len(handlers) == 1 else ""
    program, *words = launcher.words(command) or [""]
    is_ours = launcher.is_gapreel(program) and words[:2] == ["hook", HARNESS.name]
    return command if is_ours else None
