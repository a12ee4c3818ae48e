"""`claude [OPTIONS] [PROMPT]`."""

from __future__ import annotations

import json
import re

from gapreel.harnesses.base.command_line import FOLDER, Attachment, CommandLine, likeliest_prompt
from gapreel.harnesses.claude_code.prompts import prompt_in
from gapreel.timeline.json_node import Node

_WITHOUT_HOOKS = "--bare --safe-mode"
_OUTLIVING = "--bg --background"
"""The session goes on after the command, when the attached files are gone."""
_WARNING = re.compile(r"\AWarning: no stdin data received.*\n")


class ClaudeCommandLine(CommandLine):
    valued = """--agent --agents --append-system-prompt --append-system-prompt-file --autocompact
        --debug-file --effort --environment --fallback-model --input-format --json-schema
        --max-budget-usd --max-thinking-tokens --max-turns --model -n --name --output-format
        --permission-mode --permission-prompt-tool --permission-prompts --plugin-dir --plugin-url
        --remote-control-session-name-prefix --resume-session-at --session-id --setting-sources
        --settings --system-prompt --system-prompt-file --system-prompt-snapshot --thinking"""
    optional = """--cloud -d --debug --from-pr --prompt-suggestions --remote-control -r --resume
        --teleport -w --worktree"""
    variadic = """--add-dir --allowedTools --allowed-tools --betas --disallowedTools
        --disallowed-tools --file --mcp-config --tools"""
    other_commands = """accept-program agents attach auth auto-mode config doctor gateway import
        install kill logs mcp plugin plugins purge remote-control respawn rm setup-token stop
        ultrareview update upgrade"""

    def prompts(self, stdin: str) -> list[str]:
        if not self.starts_session:
            return []
        if self.options.get("--input-format") == "stream-json":
            lines = map(Node.parse, stdin.split("\n"))
            return [prompt_in(line) for line in lines if line["type"].text == "user"]
        return ["\n".join(filter(None, (likeliest_prompt(self.operands), stdin)))]

    @property
    def prints_answer(self) -> bool:
        return self.starts_session and self.has("-p --print") and not self.streams_steps

    @property
    def streams_steps(self) -> bool:
        return self.options.get("--output-format") == "stream-json"

    def attachment(self, hook: str) -> Attachment | None:
        """A plugin, since `--plugin-dir` may be repeated and a second `--settings` replaces one."""
        if not self.starts_session or self.has(f"{_WITHOUT_HOOKS} {_OUTLIVING}"):
            return None
        # Every run loads this module, and few need the installer's.
        from gapreel.harnesses.claude_code.install import ClaudeCode
        from gapreel.setup.hook_groups import HookGroups

        # Under the name of the installed plugin it would take that one's place.
        manifest = {"name": "gapreel-run", "description": "Records this session's steps."}
        hooks = {event: [HookGroups.group_for(event, hook)] for event in ClaudeCode.events}
        files = {".claude-plugin/plugin.json": manifest, "hooks/hooks.json": {"hooks": hooks}}
        texts = {name: json.dumps(content) for name, content in files.items()}
        return Attachment([f"--plugin-dir={FOLDER}"], texts)

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        stream = "use `-p --output-format stream-json --verbose`"
        if option := next(filter(self.has, _WITHOUT_HOOKS.split()), None):
            return f"{option} switches hooks off. Leave it out, or {stream}."
        if self.has(_OUTLIVING):
            return "A session in the background needs the hooks of `gapreel init`."
        if was_attached:
            return f"It ran no hooks. If a setting such as disableAllHooks forbids them, {stream}."
        return f"Put `claude` straight after `--`, run `gapreel init` once, or {stream}."

    def answer_in(self, printed: str) -> str:
        printed = _WARNING.sub("", printed)
        if self.options.get("--output-format") != "json":
            return printed
        # With `--verbose` it prints the whole stream as one list, which no stream's reader takes.
        messages = Node.parse(printed.lstrip()).items
        return messages[-1]["result"].text if messages else ""
