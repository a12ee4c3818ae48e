"""`command-code -p [PROMPT]`. Unverified, like its stream."""

from __future__ import annotations

from gapreel.harnesses.base.command_line import CommandLine


class CommandCodeCommandLine(CommandLine):
    optional = "-p --print"

    def prompts(self, stdin: str) -> list[str]:
        given = self.options.get("-p") or self.options.get("--print")
        return [given or stdin] * self.has("-p --print")
