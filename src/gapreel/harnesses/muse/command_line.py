"""`muse exec [OPTIONS] PROMPT`. Unverified, like its stream."""

from __future__ import annotations

from gapreel.harnesses.base.command_line import CommandLine, likeliest_prompt


class MuseCommandLine(CommandLine):
    valued = "--contributor-mode --model --preset --provider --session-id"

    def prompts(self, stdin: str) -> list[str]:
        """Its stream tells the prompt, which is surer than options that nobody has listed."""
        is_needed = self.operands[:1] == ["exec"] and not self.has("--json -h --help")
        return [likeliest_prompt(self.operands[1:])] * is_needed

    @property
    def streams_steps(self) -> bool:
        return self.has("--json")

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        return "Add `--json` after `exec`."
