"""Making a call of Codex's fail, through the installed hooks that the user has trusted."""

from __future__ import annotations

from dataclasses import replace

from gapreel.harnesses.base.command_line import CommandLine
from gapreel.harnesses.base.faults import Answer, FaultDialect, before_call
from gapreel.harnesses.codex.install import Codex
from gapreel.setup.hooks_doctor import examine
from gapreel.setup.user import User

_BY_COMMANDS = "it does that with commands, so name one, as in shell:"
_AT_THE_PROVIDER = "its web search runs at the model's provider, where no hook sees it"
_OWN_SETTINGS = "-p --profile --enable --dangerously-bypass-hook-trust"
"""With these, Codex may run hooks that it would not run otherwise."""
_OF_HOOKS = ("hooks", "features", "projects", "plugins")


class CodexFaults(FaultDialect):
    unalterable = (
        ("read", f"{_BY_COMMANDS}cat"),
        ("search", _AT_THE_PROVIDER),
        ("fetch", f"{_BY_COMMANDS}curl"),
    )

    def in_its_place(self, command: str) -> Answer:
        """To Codex, `allow` means only that the input counts. Approvals and the sandbox follow."""
        return before_call(permissionDecision="allow", updatedInput={"command": command})

    def obstacle(self, line: CommandLine, user: User) -> tuple[str, str] | None:
        if line.operands[:1] not in (["exec"], ["e"], ["review"]) and not line.has("--no-daemon"):
            return "its server may be shared with other sessions", "Add --no-daemon after `codex`."
        if line.options.get("--disable") in ("hooks", "codex_hooks"):
            return "--disable switches its hooks off", "Leave that out."
        given = line.value("-c --config").replace(" ", "")
        if given == "features.hooks=false":
            return f"{given} switches its hooks off", "Leave that out."
        if line.has(_OWN_SETTINGS) or given.startswith(_OF_HOOKS):
            return None
        user = replace(user, project=user.project / line.folder)
        if setting := Codex(user).hooks_switched_off():
            return f"all hooks are switched off by {setting}", "Remove the setting."
        hooks = [hook for hook in examine(user, "codex").hooks if hook.event == "PreToolUse"]
        if not hooks:
            step = "Run `gapreel init`, then start `codex` and accept its review prompt."
            return "Gapreel's hooks are not installed in it", step
        if all(hook.trust == "untrusted" for hook in hooks):
            step = "Start `codex` here, and trust them in its review prompt or under /hooks."
            return f"Gapreel's hooks lack its trust ({hooks[0].detail})", step
        return None
