"""`opencode [PROJECT] [--prompt PROMPT]` and `opencode run [OPTIONS] [WORDS…]`."""

from __future__ import annotations

import json

from gapreel.harnesses.base.command_line import FOLDER, Attachment, CommandLine

_WITHOUT_PLUGINS = "--pure"


class OpenCodeCommandLine(CommandLine):
    valued = """--agent --attach --command --dir --format --hostname --log-level --mdns-domain -m
        --model -p --password --port --prompt --replay-limit -s --session --title -u --username
        --variant"""
    variadic = "--cors -f --file"
    other_commands = """acp agent attach auth completion console db debug export generate github
        import mcp models plug plugin providers serve session stats uninstall upgrade web"""

    def prompts(self, stdin: str) -> list[str]:
        if not self.starts_session:
            return []
        if not self._is_run:
            return ["\n".join(filter(None, (stdin, self.options.get("--prompt"))))]
        command = [f"/{name}"] if (name := self.options.get("--command")) else []
        return ["\n".join(filter(None, (" ".join(command + self.operands[1:]), stdin)))]

    @property
    def folder(self) -> str:
        return self.options.get("--dir", "") if self._is_run else "".join(self.operands[:1])

    @property
    def streams_steps(self) -> bool:
        return self._is_run and self.options.get("--format") == "json"

    def attachment(self, hook: str) -> Attachment | None:
        """The settings in this variable add to the user's, and so does their list of plugins."""
        if not self.starts_session or self.has(f"{_WITHOUT_PLUGINS} --attach"):
            return None
        from gapreel.harnesses.opencode import plugin

        settings = json.dumps({"plugin": [f"{FOLDER}/{plugin.NAME}"]})
        variables = {"OPENCODE_CONFIG_CONTENT": settings, **plugin.NPM_VARIABLES}
        return Attachment([], {plugin.NAME: plugin.text(hook)}, variables)

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        stream = "use `opencode run --format json`"
        if self.has(_WITHOUT_PLUGINS):
            return f"{_WITHOUT_PLUGINS} switches plugins off. Leave it out, or {stream}."
        if self.has("--attach"):
            return f"Its server does the work, so {stream}."
        if was_attached:
            return (
                "It was asked nothing, or loaded no plugin. If you set OPENCODE_CONFIG_CONTENT "
                f"yourself, run `gapreel init` once, or {stream}."
            )
        return f"Put `opencode` straight after `--`, run `gapreel init` once, or {stream}."

    @property
    def _is_run(self) -> bool:
        return self.operands[:1] == ["run"]
