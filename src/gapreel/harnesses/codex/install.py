"""Codex's settings."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

from gapreel.harnesses.codex import HARNESS, trust
from gapreel.setup.client import (
    PATIENCE_S,
    SERVER,
    Client,
    Hook,
    Position,
    Scope,
    Server,
    Spellings,
    dig,
    is_our_plugin,
)
from gapreel.setup.hook_groups import HookGroups
from gapreel.setup.toml_file import Keys, TomlFile

# Codex gives a server only the variables that its entry names. Names, not values: the server
# then finds the same data folder as the hooks, which inherit everything.
FORWARDED = (
    *("GAPREEL_HOME", "XDG_DATA_HOME", "GAPREEL_PORT", "GAPREEL_AUTOSTART", "GAPREEL_SESSION"),
    *("GAPREEL_BROWSER", "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"),
    "DBUS_SESSION_BUS_ADDRESS",
    *("CODEX_HOME", "CLAUDE_CONFIG_DIR", "GAPREEL_CORE_TOKEN", "GAPREEL_CORE_TOKEN_PATH"),
)
# `codex exec` has nobody to ask, and cancels a tool that destroys or reaches beyond the machine.
# Gapreel asks for each of these itself, by a `browser:` scope and by site. Those that publish,
# delete a recording, set the clipboard or start an agent are still Codex's to ask about.
APPROVED = (
    *("browser_tab_new", "browser_tab_close", "browser_navigate", "browser_click", "browser_fill"),
    *("browser_select", "browser_press", "browser_hover", "browser_scroll", "browser_upload"),
    *("browser_dialog", "browser_evaluate", "browser_clear_cookies", "spec_replay"),
)
# Codex counts four bytes as a token, and cuts the middle out of a longer result. A page of a
# snapshot has 48,000 characters, of up to four bytes.
SNAPSHOT_TOKENS = 50_000
_TOOL_SETTINGS: dict[Keys, object] = {
    ("tools", "browser_snapshot", "output_token_limit"): SNAPSHOT_TOKENS,
    **{("tools", tool, "approval_mode"): "approve" for tool in APPROVED},
}
_ENTRY = ("mcp_servers", SERVER)
_TRUST = ("hooks", "state")


class Codex(Client):
    harness = HARNESS
    package = "@openai/codex"
    headless = ("exec", "--json", "-")
    binary_variable = "GAPREEL_CONNECT_CODEX_BIN"
    events = (
        *("SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
        *("PermissionRequest", "Stop", "SubagentStart", "SubagentStop"),
        *("PreCompact", "PostCompact", "Interrupt"),
    )
    review = (
        "Codex skips a hook until you trust it: start `codex` here, and accept its review prompt."
    )
    server_extras = (
        "Codex will call its browser tools and spec_replay without asking; Gapreel asks you itself"
    )
    caution = (
        "Codex now waits for Gapreel's server and will not start without it, so run "
        "`gapreel init --undo` or `gapreel connect uninstall` before you remove Gapreel. "
        "It leaves the asking about browser tools to Gapreel."
    )

    def hooks_file(self, scope: Scope) -> Path:
        return (self.folder if scope == "user" else self.user.project / ".codex") / "hooks.json"

    def hooks(self, scope: Scope) -> HookGroups:
        return HookGroups(self, self.hooks_file(scope))

    def has_plugin(self) -> bool:
        return bool(self._plugins())

    def plugin_lack(self) -> str | None:
        for plugin, settings in self._plugins().items():
            if any(keys[1] in APPROVED for keys in _unset(dig(settings, *_ENTRY))):
                return (
                    "`codex exec` cancels the plugin's browser tools. To leave the asking about "
                    'all tools to Gapreel, set default_tools_approval_mode = "approve" under '
                    f'[plugins."{plugin}".{".".join(_ENTRY)}] in {self.server_file}.'
                )
        return None

    def hooks_switched_off(self) -> str | None:
        features = dig(self._config().data, "features")
        for name in ("hooks", "codex_hooks"):  # The older name counts unless the newer is there.
            if (on := dig(features, name)) is not None:
                return f"features.{name} in {self.server_file}" if on is False else None
        return None

    def with_trust(self, hooks: list[Hook]) -> tuple[list[Hook], list[str]]:
        return trust.judge(self, hooks)

    def server(self) -> Server | None:
        entry = dig(self._config().data, *_ENTRY)
        if entry is None:
            return None
        lacking = ", ".join(_not_forwarded(entry))
        flaw = f"Codex does not pass it {lacking}." if lacking else None
        if dig(entry, "required") is None:
            flaw = flaw or "Codex does not wait for it to start."
        if unset := _unset(entry):
            _, tool, _ = unset[-1]
            harm = "`codex exec` cancels browser tools" if tool in APPROVED else "Codex cuts pages"
            flaw = flaw or f"{harm}, since {'.'.join(unset[-1])} is not set."
        if dig(entry, "enabled") is False:
            flaw = "It is disabled."
        return Server.of(entry, flaw)

    def check_settings(self) -> None:
        if not self.server_file.exists():
            return
        words = ("mcp", "get", SERVER, "--json")
        try:
            done = subprocess.run(
                [self.binary or self.program, *words],
                # Codex makes a folder of helper programs in its home, unless that is temporary.
                env={**self.user.environment, "TMPDIR": str(self.folder.resolve())},
                cwd=self.user.project,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=PATIENCE_S,
            )
        except subprocess.TimeoutExpired:
            raise self.failure(words, f"no answer in {PATIENCE_S} s") from None
        if done.returncode and "No MCP server named" not in done.stderr:
            lines = (line.strip() for line in done.stderr.splitlines())
            said = " ".join(line for line in lines if line and not line.startswith("WARNING"))
            raise self.failure(words, said[:400] or f"exit code {done.returncode}")

    # These edit the file, because `codex mcp` cannot set `env_vars`, respells the other servers
    # and deletes the comments beside the entry.

    def add_server(self, command: str) -> None:
        config = self._config()
        # Codex waits one second for an optional server, less than the `mcp` package takes to load,
        # and then prompts the model without its tools.
        entry = {"command": command, "args": ["mcp"], "env_vars": [*FORWARDED], "required": True}
        config.add_table(_ENTRY, entry | {".".join(k): v for k, v in _TOOL_SETTINGS.items()})
        config.save_installed()

    def mend_server(self, command: str) -> None:
        config = self._config()
        entry = dig(config.data, *_ENTRY)
        wanted: dict[str, object] = {"command": command, "required": entry.get("required", True)}
        if "enabled" in entry:
            wanted["enabled"] = True
        if not isinstance(entry.get("env_vars"), list):
            wanted["env_vars"] = [*FORWARDED]
        elif lacking := _not_forwarded(entry):
            config.prepend((*_ENTRY, "env_vars"), lacking)
        for keys in reversed(_unset(entry)):
            config.add_nested((*_ENTRY, *keys), _TOOL_SETTINGS[keys], beside=(*_ENTRY, "command"))
        for key, value in wanted.items():
            if entry.get(key) != value:
                config.assign((*_ENTRY, key), value, beside="command")
        config.save_installed()

    def remove_server(self) -> None:
        config = self._config()
        config.remove_table(_ENTRY)
        config.save_uninstalled()

    def server_spellings(self) -> Spellings:
        config = self._config()
        keys = ("command", "required", "enabled", "env_vars", *map(".".join, _TOOL_SETTINGS))
        return {key: config.spelling((*_ENTRY, *key.split("."))) for key in keys}

    def respell_server(self, spellings: Spellings) -> None:
        config = self._config()
        for key, spelling in spellings.items():
            config.respell((*_ENTRY, *key.split(".")), spelling)
        config.save()

    def trust_notes(self) -> Spellings:
        config = self._config()
        state = dig(config.data, *_TRUST)
        names = [*state] if isinstance(state, dict) else []
        hashes = {name: config.spelling((*_TRUST, name, "trusted_hash")) for name in names}
        return hashes | ({} if state is None else {"": None})  # That name is the table's own.

    def restore_trust(self, notes: Spellings, hooks: list[Position]) -> None:
        """A review overwrites the hash of the hook that was in the same place, or adds one."""
        config, file = self._config(), self.hooks_file("user")
        endings = [f"{re.sub(r'(?<=.)(?=[A-Z])', '_', e).lower()}:{g}:{h}" for e, g, h in hooks]
        ours = {f"{path}:{ending}" for path in (file, file.resolve()) for ending in endings}
        ours |= {f"{self.folder.resolve() / file.name}:{ending}" for ending in endings}
        now = self.trust_notes()
        changed = [name for name in now if name in ours and now[name] != notes.get(name, "")]
        for name in changed:
            if name in notes:
                config.respell((*_TRUST, name, "trusted_hash"), notes[name])
            else:
                config.remove_table((*_TRUST, name))
        if changed:
            if "" not in notes and not dig(config.data, *_TRUST):
                config.remove_table(_TRUST)
            config.save()

    @property
    def server_file(self) -> Path:
        return self.folder / "config.toml"

    def _plugins(self) -> dict[str, object]:
        plugins = self._config().data.get("plugins")
        return {
            plugin: settings
            for plugin, settings in (plugins.items() if isinstance(plugins, dict) else ())
            if is_our_plugin(plugin) and dig(settings, "enabled") is not False
        }

    def _config(self) -> TomlFile:
        return TomlFile(self.user, self.server_file)


def _unset(entry: object) -> list[Keys]:
    """What the user has chosen stays, be it for one tool or as the default for all."""
    has_default = dig(entry, "default_tools_approval_mode") is not None
    return [
        keys
        for keys in _TOOL_SETTINGS
        if dig(entry, *keys) is None and not (has_default and keys[-1] == "approval_mode")
    ]


def _not_forwarded(entry: object) -> list[str]:
    listed = dig(entry, "env_vars")
    names = [dig(each, "name") or each for each in listed] if isinstance(listed, list) else []
    return [name for name in FORWARDED if name not in names]
