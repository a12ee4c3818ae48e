"""A hook's request, and the tool calls in it, in the terms that the streams use."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import PurePath

from pydantic import JsonValue

from gapreel.agents import claude, codex
from gapreel.agents.content import content_text
from gapreel.agents.happenings import StepBegan
from gapreel.agents.labels import label, shape_of
from gapreel.timeline.json_node import Node
from gapreel_sdk.errors import GapreelError

CLIENTS = {"claude-code": "Claude Code", "codex": "Codex"}
_LONGEST_KEY = 200
_COMMON_FIELDS = frozenset(
    {"session_id", "hook_event_name", "agent_id", "cwd", "transcript_path", "agent_transcript_path"}
)

_CODEX_NAMESPACE = re.compile(r"^multi_agent_v\d+")
# Codex applies such a command itself, and its stream then shows a patch and no command.
_SHELL_PATCH = re.compile(r"(?:cd (\S{1,1000}) && )?apply_patch <<\S{1,40}\n\*\*\* Begin Patch")
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)", re.MULTILINE)


@dataclass(frozen=True)
class ToolCall:
    id: str
    step: StepBegan


@dataclass(frozen=True)
class Payload:
    client: str
    fields: Node
    digest: bytes
    environment: dict[str, str]
    always: bool
    parent_pid: int

    @classmethod
    def parse(cls, client: str, query: dict[str, str], body: bytes) -> Payload:
        """The body is `environment` bytes of NUL-separated variables, then the client's JSON."""
        at = _number(query.get("environment", ""))
        entries = (entry.partition("=") for entry in os.fsdecode(body[:at]).split("\0"))
        payload = cls(
            client,
            Node.parse(body[at:].decode(errors="replace").lstrip()),
            hashlib.sha256(body[at:]).digest(),
            {name: value for name, _, value in entries},
            always=query.get("always") == "1",
            parent_pid=_number(query.get("parent", "")),
        )
        if client not in CLIENTS or not payload.event or not 0 < len(payload.key) <= _LONGEST_KEY:
            raise GapreelError(
                "invalid_request",
                "A hook's payload is a JSON object with hook_event_name and session_id.",
                f"Send it through `gapreel hook`, naming {' or '.join(CLIENTS)}.",
            )
        return payload

    @property
    def event(self) -> str:
        return self.fields["hook_event_name"].text

    @property
    def session(self) -> str:
        return self.fields["session_id"].text

    @property
    def named_session(self) -> str:
        return self.environment.get("GAPREEL_SESSION", "").strip()

    @property
    def key(self) -> str:
        return self.session or self.named_session

    @property
    def subagent(self) -> str:
        return self.fields["agent_id"].text

    @property
    def cwd(self) -> str:
        return self.fields["cwd"].text

    @property
    def transcript(self) -> str:
        return self.fields["transcript_path"].text

    @property
    def details(self) -> JsonValue:
        fields = self.fields.value
        assert isinstance(fields, dict)
        return {name: value for name, value in fields.items() if name not in _COMMON_FIELDS} or None

    def tool_call(self, fields: Node) -> ToolCall:
        """`fields` are the payload's own, or those of one call in a batch."""
        name, given = fields["tool_name"].text, fields["tool_input"]
        call_id = fields["tool_use_id"].text[:_LONGEST_KEY]
        if self.client == "codex":
            tool, arguments = as_codex_streams_it(name, given, self.cwd)
            # Codex's stream leaves a subagent's calls out.
            likeness = "" if self.subagent else codex.likeness(self.key, call_id, tool, arguments)
        else:
            tool, arguments = name, given
            likeness = claude.likeness(self.key, call_id, tool, arguments)
        title = label(tool, arguments, self.cwd)
        key = f"{self.key} {call_id}"
        step = StepBegan(
            key,
            title,
            tool,
            given.value,
            None,
            likeness,
            call_id,
            self.cwd,
            name,
            shape_of(tool, arguments),
        )
        return ToolCall(call_id, step)


def response_text(response: Node) -> str:
    """What a reader wants of a tool's response. An object of an unknown shape is given as JSON."""
    raw = response.raw
    if not isinstance(raw, dict):
        return content_text(response)
    if "stdout" in raw:
        streams = (content_text(response[name]).rstrip("\n") for name in ("stdout", "stderr"))
        return "\n".join(filter(None, streams))
    if "structuredPatch" in raw:
        hunks = response["structuredPatch"].items
        return "\n".join(line.text for hunk in hunks for line in hunk["lines"].items)
    if response["file"]:
        return content_text(response["file"]["content"]) or f"[{response['type'].text or 'file'}]"
    for name in ("content", "result", "filenames"):
        if text := content_text(response[name]):
            return text
    return content_text(Node(json.dumps(response.value, ensure_ascii=False))) if raw else ""


def as_codex_streams_it(name: str, given: Node, cwd: str) -> tuple[str, Node]:
    command = given["command"].text
    in_shell = _SHELL_PATCH.match(command) if name == "Bash" else None
    if name == "apply_patch" or in_shell:
        folder = PurePath(cwd, in_shell[1] or "" if in_shell else "")
        files = {str(folder / path.strip()): how for how, path in _PATCHED_FILE.findall(command)}
        changes: list[JsonValue] = [{"path": p, "kind": files[p].lower()} for p in sorted(files)]
        return "apply_patch", Node({"changes": changes})
    tool = _CODEX_NAMESPACE.sub("", name)
    if tool in ("spawn_agent", "send_input"):
        return tool, Node({"prompt": given["message"].raw})
    return "wait" if tool == "wait_agent" else tool, given


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0
