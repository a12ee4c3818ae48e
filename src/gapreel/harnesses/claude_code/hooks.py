"""Claude Code's hooks."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePath

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.hooks import HookDialect
from gapreel.harnesses.base.steps import kind_of
from gapreel.harnesses.base.tails import file_tail
from gapreel.harnesses.claude_code.prompts import typed_in
from gapreel.harnesses.claude_code.results import answered, failure
from gapreel.harnesses.claude_code.usage import ClaudeMeter
from gapreel.timeline.json_node import Node


class ClaudeHooks(HookDialect):
    pid_variable = "CLAUDE_PID"
    server_keeps_session = True  # After `/clear`.
    meter = ClaudeMeter

    def is_own(self, fields: Node, environment: Mapping[str, str]) -> bool:
        """Copilot CLI and VS Code add a time to each payload, and Cursor its version.

        The environment tells nothing, since one agent may be started from another's shell.
        """
        is_timed = fields["timestamp"] and not fields["permission_mode"]
        return not (is_timed or fields["cursor_version"])

    def answered(self, fields: Node) -> StepEnded:
        response = fields["tool_response"]
        if (step := self.result(response)).status == "failed":
            return step
        is_shell = kind_of(self.harness, fields["tool_name"].text) == "shell"
        folder = fields["transcript_path"].text.removesuffix(".jsonl")
        return answered(step.output, response, is_shell=is_shell, session_folder=folder)

    def output(self, response: Node) -> str:
        if response["structuredPatch"].raw is not None:
            hunks = response["structuredPatch"].items
            return "\n".join(line.text for hunk in hunks for line in hunk["lines"].items)
        if file := response["file"]:
            return content_text(file["content"]) or f"[{response['type'].text or 'file'}]"
        return super().output(response)

    def failure(self, error: str) -> tuple[str, int | None]:
        return failure(error)

    def was_invalid(self, output: str) -> bool:
        return output.startswith("<tool_use_error>")

    def working_subagent(self, response: Node) -> str:
        return response["agentId"].text if response["status"].text == "async_launched" else ""

    def launcher(self, transcript: str, subagent: str) -> str:
        note = file_tail(_subagent_file(transcript, subagent, "meta.json"), 64 << 10)
        return Node.parse(note)["toolUseId"].text

    def subagent_transcript(self, fields: Node) -> str:
        usual = _subagent_file(fields["transcript_path"].text, fields["agent_id"].text, "jsonl")
        return fields["agent_transcript_path"].text or usual

    def request(self, fields: Node) -> str:
        """Reports and messages come as prompts, and not always with a `source`."""
        is_own = fields["source"].text in ("system", "poll_event")
        return "" if is_own else typed_in(fields["prompt"].text)


def _subagent_file(transcript: str, subagent: str, suffix: str) -> str:
    folder = PurePath(transcript.removesuffix(".jsonl"), "subagents")
    return str(folder / PurePath(f"agent-{subagent}.{suffix}").name)
