"""`gemini [OPTIONS] [WORDS…]`."""

from __future__ import annotations

import re

from gapreel.harnesses.base.command_line import CommandLine
from gapreel.timeline.json_node import Node

_NOTICE = re.compile(
    r"^(?:YOLO mode is enabled\.|Warning: .*color|Ripgrep is not available\.|Loaded cached cred"
    r"|Error executing tool \w+: |\[(?:WARNING|INFO)\] ).*\n",
    re.MULTILINE,
)
_DOCUMENT = re.compile(r"^\{$", re.MULTILINE)


class GeminiCommandLine(CommandLine):
    valued = """-m --model -p --prompt -i --prompt-interactive --approval-mode --policy
        --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions --session-file
        --session-id --delete-session --include-directories -o --output-format --fake-responses
        --fake-responses-non-strict --record-responses"""
    optional = "-r --resume -w --worktree"
    other_commands = "mcp extension extensions skill skills hook hooks gemma models"
    sessionless = """-h --help -v --version -l --list-extensions --list-models --list-sessions
        --delete-session --acp --experimental-acp"""

    def prompts(self, stdin: str) -> list[str]:
        if not self.starts_session:
            return []
        words = self.value("-p --prompt -i --prompt-interactive") or " ".join(self.operands)
        return ["\n\n".join(filter(None, (stdin, words)))]

    @property
    def prints_answer(self) -> bool:
        return self.has("-p --prompt") and not (self.streams_steps or self.has(self.sessionless))

    @property
    def streams_steps(self) -> bool:
        return self.value("-o --output-format") == "stream-json"

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        """None can be attached: it reads further settings only from a folder that root owns."""
        hooks = "`gapreel init` once. Its hooks run only in a folder that it trusts."
        return f"Add `-o stream-json`, or run {hooks}" if self.prints_answer else f"Run {hooks}"

    def answer_in(self, printed: str) -> str:
        if self.value("-o --output-format") != "json":
            return _NOTICE.sub("", printed)
        start = _DOCUMENT.search(printed)
        return Node.parse(printed[start.start() :])["response"].text if start else ""
