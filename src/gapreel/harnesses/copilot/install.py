"""Copilot's settings."""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

from gapreel.harnesses.copilot import HARNESS
from gapreel.setup import files, launcher
from gapreel.setup.client import Scope
from gapreel.setup.hook_file import OwnFile
from gapreel.setup.json_servers import JsonServers
from gapreel.timeline.json_node import Node

_NEVER_FAILS = " || true"
_NEVER_FAILS_IN_POWERSHELL = "; exit 0"
_LINE = re.compile(r'"(?:bash|command|powershell)"\s*:\s*')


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

    def hooks_switched_off(self) -> str | None:
        for path in (self.hooks_file("user"), self.hooks_file("project")):
            if _command_in(text := files.read(path)) and not Node.parse(text.lstrip()):
                return f"what is not plain JSON in {path}, such as a comment or a byte order mark"
        shared = self.user.project / ".github" / "copilot"
        layers = (shared / "settings.local.json", shared / "settings.json")
        return self.switched_off_by("disableAllHooks", *layers, self.folder / "settings.json")

    @property
    def server_file(self) -> Path:
        return self.folder / "mcp-config.json"

    def server_entry(self, command: str) -> dict[str, object]:
        return {"type": "local", "command": command, "args": ["mcp"], "tools": ["*"]}


def hooks_text(command: str) -> str:
    # Copilot denies a call whose hook fails, as one would if Gapreel were removed.
    handler = {"type": "command", "bash": f"{command}{_NEVER_FAILS}", "timeoutSec": 10}
    if sys.platform == "win32":
        handler["powershell"] = f"{command}{_NEVER_FAILS_IN_POWERSHELL}"
    hooks = {event: [handler] for event in Copilot.events}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


def _command_in(text: str) -> str | None:
    """Also in a file that an editor has left invalid, so that it can be mended or removed."""
    lines = {Node.parse(text[found.end() :]).text for found in _LINE.finditer(text)}
    lines = {x.removesuffix(_NEVER_FAILS).removesuffix(_NEVER_FAILS_IN_POWERSHELL) for x in lines}
    command = lines.pop() if len(lines) == 1 else ""
    program, *words = launcher.words(command) or [""]
    is_ours = launcher.is_gapreel(program) and words[:2] == ["hook", HARNESS.name]
    return command if is_ours else None
