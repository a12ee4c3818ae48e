"""OpenCode's settings."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from gapreel.harnesses.opencode import HARNESS, plugin
from gapreel.setup import files
from gapreel.setup.client import SERVER, Scope, Server, dig
from gapreel.setup.hook_file import OwnFile
from gapreel.setup.json_file import Value
from gapreel.setup.json_servers import JsonServers
from gapreel.setup.receipts import Receipt
from gapreel_sdk.errors import GapreelError

_SETTINGS = ("opencode.jsonc", "opencode.json", "config.json")
"""OpenCode merges them all, and the first wins."""
_NPMRC = "# From Gapreel, so that its plugin does not hold up OpenCode when there is no network.\n"
_NPMRC += "".join(f"{name}={value}\n" for name, value in plugin.NPM_SETTINGS.items())


class _PluginFile(OwnFile):
    """With it goes an `.npmrc` in OpenCode's folder, unless the user has one there."""

    @property
    def _npmrc(self) -> Path:
        return self.path.parents[1] / ".npmrc"

    def install(self, command: str) -> bool:
        has_changed = super().install(command)
        if has_changed and not (self._npmrc.exists() or self._npmrc.is_symlink()):
            with Receipt(self.client.user, self._npmrc).installing():
                files.write(self._npmrc, _NPMRC)
        return has_changed

    def uninstall(self) -> tuple[list[str], list[str]]:
        if self._npmrc.is_file() and self._npmrc.read_bytes() == _NPMRC.encode():
            Receipt(self.client.user, self._npmrc).put_back()
        return super().uninstall()


class OpenCode(JsonServers):
    harness = HARNESS
    package = "opencode-ai"
    headless = ("run", "--format", "json")
    binary_variable = "GAPREEL_CONNECT_OPENCODE_BIN"
    reads_comments = True
    servers_key = "mcp"
    new_file_mode = 0o666
    preamble = MappingProxyType({"$schema": "https://opencode.ai/config.json"})
    events = (
        *("SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
        *("Stop", "StopFailure", "Interrupt", "SubagentStart", "SubagentStop"),
    )

    def hooks_file(self, scope: Scope) -> Path:
        folder = self.folder if scope == "user" else self.user.project / ".opencode"
        return folder / "plugins" / plugin.NAME

    def hooks(self, scope: Scope) -> OwnFile:
        return _PluginFile(self, self.hooks_file(scope), plugin.text, plugin.command_in)

    def hooks_switched_off(self) -> str | None:
        is_pure = self.user.environment.get("OPENCODE_PURE", "").lower() in ("1", "true")
        return "the variable OPENCODE_PURE" if is_pure else None

    @property
    def server_file(self) -> Path:
        """The one that has our entry, or else the one that OpenCode itself would write."""
        there = [path for name in _SETTINGS if (path := self.folder / name).exists()]
        named = (path for path in there if path.is_file() and self._may_name_server(path))
        return next(named, there[0] if there else self.folder / "opencode.json")

    def server_entry(self, command: str) -> dict[str, object]:
        return {"type": "local", "command": [command, "mcp"]}

    def _server_in(self, entry: object) -> Server:
        line = dig(entry, "command")
        program, *words = map(str, line if line and isinstance(line, list) else [""])
        is_off = dig(entry, "enabled") is False
        return Server(program, words, "It is switched off." if is_off else None)

    def _mendable(self, entry: Value) -> dict[str, Value | None]:
        program = next(iter(line.children()), None) if (line := entry.get("command")) else None
        return {"command": program, "enabled": entry.get("enabled")}

    def _may_name_server(self, path: Path) -> bool:
        with suppress(GapreelError, OSError):
            return dig(self.settings(path).data, "mcp", SERVER) is not None
        return True  # Whoever goes on to read it tells what is wrong with it.
