"""Making a call of Claude Code's fail."""

from __future__ import annotations

from gapreel.harnesses.base.command_line import CommandLine
from gapreel.harnesses.base.faults import Answer, FaultDialect, before_call
from gapreel.harnesses.claude_code.install import ClaudeCode
from gapreel.setup.user import User


class ClaudeFaults(FaultDialect):
    unalterable = (("delete", "it deletes files with commands, so write shell:rm"),)

    def in_its_place(self, command: str) -> Answer:
        """With no decision: `allow` skips the prompt, also for what another hook puts there."""
        return before_call(updatedInput={"command": command})

    def obstacle(self, line: CommandLine, user: User) -> tuple[str, str] | None:
        if not line.attachment(""):
            return "this command takes no hooks", "Leave out --bare, --safe-mode and --bg."
        reads_usual_settings = not line.has("--settings --setting-sources")
        if setting := reads_usual_settings and ClaudeCode(user).hooks_switched_off():
            return f"all hooks are switched off by {setting}", "Remove the setting."
        return None
