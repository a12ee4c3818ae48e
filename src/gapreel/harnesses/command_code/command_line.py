"""`command-code -p [PROMPT]`. Unverified, like its stream."""

from __future__ import annotations

from gapreel.harnesses.base.command_line import CommandLine


class CommandCodeCommandLine(CommandLine):
    valued = "--output-format"
    optional = "-p --print"

    def prompts(self, stdin: str) -> list[str]:
        return [self.value("-p --print") or stdin] * self.has("-p --print")

    @property
    def streams_steps(self) -> bool:
        return self.options.get("--output-format") == "json"

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        return "Add `--output-format json`."
