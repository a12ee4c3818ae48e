"""`copilot [OPTIONS] [-p PROMPT | -i PROMPT]`."""

from __future__ import annotations

import json

from gapreel.harnesses.base.command_line import FOLDER, Attachment, CommandLine


class CopilotCommandLine(CommandLine):
    valued = """--add-dir --add-github-mcp-tool --add-github-mcp-toolset --additional-mcp-config
        --agent --attachment --auto-tier -C --context --disable-mcp-server --dynamic-retrieval
        --enable-mcp-server --environment-compute-id --environment-host --extension-sdk-path
        -i --interactive --log-dir --log-level --max-ai-credits --max-autopilot-continues
        --mcp-github-auth --mode --model -n --name --output-format -p --plugin-dir --prompt
        --reasoning-effort --session-id --stream --usage-output-file"""
    optional = "--bash-env --connect --mouse -r --resume --share"
    variadic = """--allow-tool --allow-url --available-tools --deny-tool --deny-url
        --excluded-tools --secret-env-vars"""
    other_commands = """app completion config help init instruction login lsp mcp memories plugin
        sandbox sessions skill update version workflow"""

    def prompts(self, stdin: str) -> list[str]:
        """It reads standard input only if no option has the prompt."""
        return [self.value("-p --prompt -i --interactive") or stdin] * self.starts_session

    @property
    def folder(self) -> str:
        return self.value("-C")

    @property
    def prints_answer(self) -> bool:
        """Without `--silent` its steps and figures are printed too."""
        return self.has("-p --prompt") and self.has("-s --silent") and not self.streams_steps

    @property
    def streams_steps(self) -> bool:
        return self.options.get("--output-format") == "json"

    def attachment(self, hook: str) -> Attachment | None:
        if not self.starts_session:
            return None
        # Every run loads this module, and few need the installer's.
        from gapreel.harnesses.copilot.install import hooks_text

        manifest = json.dumps({"name": "gapreel-run", "hooks": "hooks.json"})
        files = {"plugin.json": manifest, "hooks.json": hooks_text(hook)}
        return Attachment([f"--plugin-dir={FOLDER}"], files)

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        stream = "use `-p PROMPT --output-format json`"
        if was_attached:
            return f"It ran no hooks. If a setting such as disableAllHooks forbids them, {stream}."
        return f"Put `copilot` straight after `--`, run `gapreel init` once, or {stream}."
