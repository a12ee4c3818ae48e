"""`codex [exec] [resume|fork SESSION] [OPTIONS] [PROMPT]`."""

from __future__ import annotations

import re

from gapreel.harnesses.base.command_line import CommandLine, likeliest_prompt

_OTHER_COMMANDS = re.compile(
    "a|agents|app|app-server|apply|archive|cloud|completion|debug|delete|doctor|exec-server"
    "|features|help|login|logout|mcp|mcp-server|migrate-[a-z-]+|plugin|queue|remote-control"
    "|sandbox|unarchive|update"
)
_BANNER = re.compile(r"^OpenAI Codex v.*\n-{8}$", re.MULTILINE)
_TOKENS = re.compile(r"^tokens used\n[\d,. \u00a0\u202f]+$", re.MULTILINE)
_HEADING = re.compile(r"^(codex|exec|user|apply patch)\n", re.MULTILINE)
_AFTERWORD = re.compile(r"^(?:hook: |diff --git a/)", re.MULTILINE)


class CodexCommandLine(CommandLine):
    valued = """-a --ask-for-approval --add-dir --base -C --cd --color --commit -c --config
        --cyber-access-program --disable --enable --env --local-provider -m --model -o
        --output-last-message --output-schema -p --profile --remote --remote-auth-token-env -s
        --sandbox --thread-source --title"""
    variadic = "-i --image"

    def prompts(self, stdin: str) -> list[str]:
        words = self.operands[self._is_exec :]
        command = words[0] if words else ""
        if self.has("-h --help -V --version") or command == "help":
            return []
        if not self._is_exec and _OTHER_COMMANDS.fullmatch(command):
            return []
        names_session = command in ("resume", "fork")
        if names_session or command == "review":
            words = words[1 + (names_session and not self.has("--last")) :]
        prompt = likeliest_prompt(words)
        if prompt == "-" or (self._is_exec and not prompt and command != "review"):
            return [stdin]
        if stdin.strip() and self._is_exec and not names_session and command != "review":
            piped = stdin.removesuffix("\n")
            return [f"{prompt}\n\n<stdin>\n{piped}\n</stdin>"]
        return [prompt]

    @property
    def folder(self) -> str:
        return self.value("-C --cd").removeprefix("=")

    @property
    def prints_answer(self) -> bool:
        return self._is_exec and bool(self.prompts("")) and not self.has("--json")

    @property
    def streams_steps(self) -> bool:
        return self.has("--json")

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        """It runs only the hooks that the user has trusted, so none can be attached."""
        hooks = "`gapreel init` once and trust its hooks when Codex asks"
        return f"Add `--json` after `exec`, or run {hooks}." if self._is_exec else f"Run {hooks}."

    def answer_in(self, printed: str) -> str:
        if not _BANNER.search(printed):
            return printed
        # Its log is mixed in. The answer follows that, unless both go to a terminal.
        *log, after = _TOKENS.split(printed)
        if log and after.strip():
            return after
        *_, heading, text = "", *_HEADING.split(log[-1] if log else after)
        return _AFTERWORD.split(text)[0] if heading == "codex" else ""

    @property
    def _is_exec(self) -> bool:
        return self.operands[:1] in (["exec"], ["e"])
