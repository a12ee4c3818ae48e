"""Cursor's calls, and how each ended."""

from __future__ import annotations

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import Status, StepEnded
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import MCP_PREFIX

_SUFFIX = "ToolCall"
_FAILURES = ("failure", "error", "rejected", "timeout", "spawnError", "permissionDenied")
_TEXTS = ("content", "message", "reason", "error", "errorMessage", "modelVisibleError")
# The rest is Cursor's own parse of the command, and its sandbox's settings.
_OF_A_COMMAND = ("command", "workingDirectory", "isBackground", "description")


def call_in(wrapped: Node) -> tuple[str, Node, Node]:
    """Its tool, arguments and result. The tool is named by a key, such as `readToolCall`."""
    key = next((key for key in wrapped.members if key.endswith(_SUFFIX)), "function")
    call, tool = wrapped[key], key.removesuffix(_SUFFIX)
    given = call["args"]
    if tool == "function":
        tool, given = call["name"].text, Node.parse(call["arguments"].text)
    elif tool == "mcp":
        tool = f"{MCP_PREFIX}{given['providerIdentifier'].text}__{given['toolName'].text}"
        given = given["args"]
    elif tool == "shell":
        given = Node({name: given[name].raw for name in _OF_A_COMMAND if given[name]})
    return tool, given, call["result"]


def ending(tool: str, result: Node) -> StepEnded:
    """A result is named by its key too. Only `success` is a pass, whatever is added later."""
    kind = next((key for key in ("success", *_FAILURES) if key in result.members), "")
    told = result[kind]
    status: Status = "ok" if kind == "success" else "failed" if kind else "unfinished"
    if tool == "shell" and kind in ("success", "failure"):
        return _ran(told, status, in_background=bool(result["isBackground"]))
    if told["isError"]:
        status = "failed"
    output = _text_of(told)
    patch = "".join(f"\n{told['diffString'].text}".partition("\n@@ ")[1:]).lstrip("\n")
    versions = (told["beforeFullFileContent"].text, told["afterFullFileContent"].text)
    return StepEnded("", status, output, patch=patch, versions=versions if patch else ())


def _ran(told: Node, status: Status, *, in_background: bool) -> StepEnded:
    apart = "\n".join(filter(None, (told["stdout"].text, told["stderr"].text)))
    output, code = told["interleavedOutput"].text or apart, told["exitCode"].integer
    if status == "failed" or code or told["signal"]:
        return StepEnded("", "failed", output, code or None)
    if in_background:
        return StepEnded("", "ok", output, still_running=True)
    if code is None or told["aborted"]:
        return StepEnded("", "unfinished", output)
    return StepEnded("", "ok", output, 0)


def _text_of(told: Node) -> str:
    if blocks := told["content"].items:  # Of an MCP tool, which wraps each text once more.
        return content_text(Node([(each["text"] or each["type"]).raw for each in blocks]))
    # A search's matches are not kept: the scrubber could not tell which file each is from.
    return told.text or next(filter(None, (told[name].text for name in _TEXTS)), "")
