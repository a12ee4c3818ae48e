"""An action as a tape has it: the kind of tool, its names, and the kind of failure."""

from __future__ import annotations

import re
from typing import NamedTuple

from gapreel.features.tapes.programs import programs
from gapreel.timeline import events as e
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.tapes.tools import NAME, Failure, Tool, server_name

_CUT = re.compile(r" … \[[0-9,]+ characters left out\] … |\n\[\.\.\.\]\n|…$")
_TIMEOUT_CODE = 124
# A test's report may quote anything, so only the two ends of an output are read.
_TELLING = 300
_SIGNS: dict[Failure, str] = {
    "permission_denied": r"permission denied|requested permissions|operation not permitted|eacces"
    r"|permission to use .{0,200} denied|requires? approval|doesn't want to proceed"
    r"|rejected by (?:the )?user|403 forbidden|read-only file system",
    "rate_limited": r"rate[ _-]?limit(?:ed|_error| exceeded| reached)|too many requests",
    "timeout": r"timed out|etimedout|timeouterror|timeout .{0,20}exceeded|deadline exceeded",
    "truncated_response": r"unexpected end of (?:json|input|data)|incompleteread",
    "malformed_json": r"jsondecodeerror|(?:invalid|not valid|malformed) json",
}


class Naming(NamedTuple):
    tool: Tool
    names: list[str]
    is_cut: bool = False
    """The journal has only part of the command."""


def naming(began: e.ActionBegan) -> Naming:
    call = ToolCall.of_action(began)
    if call.kind == "browser":
        return Naming("browser", _named(call.tool.removeprefix("browser_")))
    if not call.tool:
        return Naming("action", [])
    if call.kind == "mcp":
        server, name = call.server_and_tool
        return Naming("mcp", _named(server_name(server), name))
    if call.kind != "shell":
        return Naming(call.kind, _named(call.tool) if call.kind == "other" else [])
    # What follows a cut may begin inside a quotation, where any word would pass for a program.
    head, *tail = _CUT.split(call.command, maxsplit=1)
    return Naming(
        "shell", programs(re.sub(r"(?<!\S)\S*\Z", "", head) if tail else head), bool(tail)
    )


def failure(ended: e.ActionEnded) -> Failure:
    """No agent reports the kind, so it is told from the exit code and the message."""
    if ended.exit_code == _TIMEOUT_CODE:
        return "timeout"
    if ended.act and ended.act.error in ("forbidden", "scope_denied", "approval_denied"):
        return "permission_denied"
    output = ended.output or ""
    ends = f"{output[:_TELLING]}\n{output[-_TELLING:]}".lower()
    return next((kind for kind, signs in _SIGNS.items() if re.search(signs, ends)), "error")


def _named(*words: str) -> list[str]:
    return [" ".join(words)] if all(map(NAME.fullmatch, words)) else []
