"""`cursor-agent -p PROMPT`. Unverified, like its stream."""

from __future__ import annotations

from gapreel.harnesses.base.command_line import CommandLine, likeliest_prompt


class CursorCommandLine(CommandLine):
    valued = "--output-format -m --model -a --api-key -H --header --mode --sandbox --workspace"
    optional = "--resume"

    def prompts(self, stdin: str) -> list[str]:
        """Without `--print`, `cursor` may be the editor, and its operands files."""
        words = self.operands[self.operands[:1] == ["agent"] :]
        return [likeliest_prompt(words) or stdin] * self.has("-p --print")

    @property
    def streams_steps(self) -> bool:
        return self.options.get("--output-format") == "stream-json"

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        return "Add `--output-format stream-json`."
