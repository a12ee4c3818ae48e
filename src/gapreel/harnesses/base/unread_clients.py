"""Telling the clients that Gapreel does not read, so that none is taken for one that it does."""

from __future__ import annotations

from pathlib import Path

from gapreel.timeline.json_node import Node

UNKNOWN_CLIENT = "an unknown agent"

PROGRAMS = {
    "qwen": "Qwen Code",
    "amp": "Amp",
    "droid": "Factory Droid",
    "codebuddy": "CodeBuddy",
    "qodercli": "Qoder",
    "iflow": "iFlow",
    "llxprt": "LLxprt Code",
    "kilo": "Kilo Code",
}
"""A fork's stream may be its parent's to the letter. Then only the command tells."""

# Likewise, only its place tells a fork's transcript.
_PLACES = {
    "/.qwen/tmp/": "Qwen Code",
    "/.qwen/projects/": "Qwen Code",
    "/.cursor/chats/": "Cursor",
    "/agent-transcripts/": "Cursor",
    "/.commandcode/projects/": "Command Code",
    "/amp/threads/": "Amp",
    "/.factory/sessions/": "Factory Droid",
    "/.codebuddy/projects/": "CodeBuddy",
    "/.qoder/projects/": "Qoder",
    "/.iflow/projects/": "iFlow",
    "/.llxprt/tmp/": "LLxprt Code",
    "/kilo/kilo.db": "Kilo Code",
    "/goose/sessions/": "Goose",
    "/.crush/crush.db": "Crush",
    "/.aider.chat.history.md": "Aider",
}
# The fields that one line of each has together.
_FIELDS = {
    ("step_index", "source", "created_at"): "Antigravity",
    ("role", "injected"): "Mistral Vibe",
    ("version", "kind", "data"): "Kiro",
    ("payload_type", "recorded_at"): "Muse Code",
}


def printer_of(line: Node) -> str:
    """Who printed this line, if it opens a stream in Claude Code's shape and is not its own."""
    session, kind = line["session_id"].text, line["type"].text
    if not session or line["claude_code_version"]:
        return ""
    if kind == "result":
        is_priced = any(line[name].raw is not None for name in ("total_cost_usd", "cost_usd"))
        is_foreign = line["num_turns"].raw is not None and not is_priced
    elif line["subtype"].text == "init":
        is_foreign = bool(line["tools"] and not line["apiKeySource"])
    else:
        is_foreign = kind == "system" and line["subtype"].text == "session_start"
    if line["qwen_code_version"]:
        return "Qwen Code"
    if session.startswith("T-"):
        return "Amp"
    return UNKNOWN_CLIENT if is_foreign else ""


def keeper_of(path: Path) -> str:
    """Whose transcript a file is, by where it lies."""
    return next((name for place, name in _PLACES.items() if place in path.as_posix()), "")


def writer_of(line: Node) -> str:
    """Whose transcript a line is from."""
    if line["sessionId"] and line["message"]["parts"]:
        return "Qwen Code"
    if line["role"] and line["message"]["content"] and not line["type"]:
        return "Cursor"
    if line["type"].text == "session" and line["version"] and line["cwd"]:
        return "Pi"
    if line["type"].text == "session_start" and line["id"] and line["owner"]:
        return "Factory Droid"
    for fields, name in _FIELDS.items():
        if all(line[field].raw is not None for field in fields):
            return name
    return ""
