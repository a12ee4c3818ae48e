"""Claude Code's settings."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gapreel.harnesses.claude_code import HARNESS
from gapreel.setup import files
from gapreel.setup.client import PATIENCE_S, Scope, is_our_plugin
from gapreel.setup.hook_groups import HookGroups
from gapreel.setup.json_file import JsonFile
from gapreel.setup.json_servers import JsonServers

_LOCK_LAPSES_S = 10


class ClaudeCode(JsonServers):
    harness = HARNESS
    package = "@anthropic-ai/claude-code"
    headless = ("-p", "--output-format", "stream-json", "--verbose")
    binary_variable = "GAPREEL_CONNECT_CLAUDE_BIN"
    reads_any_text = True
    events = (
        *("SessionStart", "SessionEnd", "UserPromptSubmit"),
        *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
        *("PermissionRequest", "PermissionDenied", "Notification", "Stop", "StopFailure"),
        *("SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
    )

    def hooks_file(self, scope: Scope) -> Path:
        if scope == "user":
            return self.folder / "settings.json"
        return self.user.project / ".claude" / "settings.local.json"

    def hooks(self, scope: Scope) -> HookGroups:
        return HookGroups(self, self.hooks_file(scope))

    def has_plugin(self) -> bool:
        plugins: dict[str, Any] = {}
        for layer in map(self.settings, self._layers):
            if isinstance(enabled := layer.data.get("enabledPlugins"), dict):
                plugins |= enabled
        return any(on for plugin, on in plugins.items() if is_our_plugin(plugin))

    def hooks_switched_off(self) -> str | None:
        return self.switched_off_by("disableAllHooks", *reversed(self._layers))

    def server_entry(self, command: str) -> dict[str, object]:
        return {"type": "stdio", "command": command, "args": ["mcp"], "env": {}}

    @property
    def server_file(self) -> Path:
        older = self.folder / ".config.json"  # Claude Code keeps to this one where it exists.
        own = self.user.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"
        return older if older.exists() else own

    @contextmanager
    def _editing(self) -> Iterator[JsonFile]:
        """A running Claude Code rewrites the file often, so take its lock, which is a folder."""
        path = self.server_file
        lock, deadline = Path(f"{path}.lock"), time.monotonic() + PATIENCE_S
        while True:
            try:
                lock.mkdir()
                break
            except FileExistsError:
                if time.monotonic() > deadline:
                    raise files.unusable(path, f"is locked by {lock}") from None
                with suppress(OSError):
                    if time.time() - lock.stat().st_mtime > _LOCK_LAPSES_S:
                        lock.rmdir()
                time.sleep(0.05)
            except OSError:
                break  # Its folder is missing or read-only, so nobody has a lock there.
        try:
            yield self.settings(path)
        finally:
            with suppress(OSError):
                lock.rmdir()

    @property
    def _layers(self) -> tuple[Path, ...]:
        """Later ones win."""
        shared = self.user.project / ".claude" / "settings.json"
        return self.hooks_file("user"), shared, self.hooks_file("project")
