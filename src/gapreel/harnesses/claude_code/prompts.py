"""Which of the user's messages a person wrote. Claude Code stores its own notes as such too."""

from __future__ import annotations

import re

from gapreel.timeline.json_node import Node

INTERRUPTION = "[Request interrupted by user"
_NOTE = re.compile(
    r"\s*<(?:command|local-command|bash|task|system|ide|user|teammate)[-_][\w-]{1,40}[ >]"
    r"|This session is being continued from a previous conversation"
)
_CONTEXT = re.compile(r"\s*<(ide_\w{1,40}|system-reminder)>.*?</\1>\s*", re.DOTALL)
_OWN_ORIGINS = ("task-notification", "peer", "coordinator", "auto-continuation")


def typed_in(text: str) -> str:
    """Without what an editor or the client put before it. Empty if all of it is a note."""
    start = 0
    while context := _CONTEXT.match(text, start):
        start = context.end()
    text = text[start:]
    return "" if _NOTE.match(text) or text.startswith(INTERRUPTION) else text


def command_in(text: str) -> str:
    """The slash command that a note stands for, as it was typed."""
    name = tagged(text, "command-name") if text.lstrip().startswith("<command-") else ""
    return name and f"{name} {tagged(text, 'command-args')}".strip()


def is_note(line: Node) -> bool:
    flags = ("isMeta", "isSynthetic", "isCompactSummary")
    return any(line[name] for name in flags) or line["origin"]["kind"].text in _OWN_ORIGINS


def prompt_in(line: Node) -> str:
    """Of a user's message in a stream."""
    if is_note(line) or line["parent_tool_use_id"]:
        return ""
    blocks = blocks_of(line["message"])
    if any(block["type"].text == "tool_result" for block in blocks):
        return ""
    texts = (block["text"].text for block in blocks)
    return "\n".join(filter(None, (typed_in(text) or command_in(text) for text in texts)))


def blocks_of(message: Node) -> list[Node]:
    content = message["content"]
    return [Node({"type": "text", "text": content.text})] if content.text else content.items


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
