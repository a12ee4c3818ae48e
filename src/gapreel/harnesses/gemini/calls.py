"""Gemini CLI's calls, and how each ended. Its hooks and its transcript tell that alike."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.searches import as_grep_prints
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import MCP_PREFIX

SHELL = "run_shell_command"

_RUN_ALONE = ("replace", "write_file", "update_topic")
_SEARCHES = ("grep_search", "search_file_content")
_FOUND_IN = re.compile(r"File: (.+)")
_FOUND_LINE = re.compile(r"L(\d+)([:-]) ?")
_OLDER_NAMES = {"directory": "dir_path", "absolute_path": "file_path"}
_OPENING = re.compile(r"<untrusted_context[^>\n]{0,100}>\n")
_CLOSING = "\n</untrusted_context>"
_TRUNCATED = re.compile(r"(?:Output too large\.|Tool output was too large).*\n")
_OUTPUT = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?Output: ", re.DOTALL)
# Older releases write every line, with "(none)" where there is nothing to say.
_ENDING = re.compile(
    r"(?:\nError: \(none\))?(?:\nExit Code: (?:(?P<code>-?\d{1,10})|\(none\)))?"
    r"(?:\nSignal: (?:\(none\)|(?P<signal>\w+)))?"
    r"(?P<processes>(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+)\Z"
)
_LONGEST_ENDING = 2000
_IN_BACKGROUND = ("Command is running in background", "Command moved to background")
_GIVEN_UP = ("Command injection detected", "Command was automatically cancelled")


def call_of(name: str, given: Node) -> tuple[str, Node]:
    """Gemini CLI too takes a server's name to end at its first underscore."""
    if name.startswith("mcp_"):
        return MCP_PREFIX + name.removeprefix("mcp_").replace("_", "__", 1), given
    if not _OLDER_NAMES.keys().isdisjoint(given.members):
        given = Node({_OLDER_NAMES.get(key, key): value for key, value in given.members.items()})
    return name, given


def overlapping(calls: Sequence[tuple[str, Node]]) -> set[int]:
    """The places of those calls of one answer that run beside another that may change files."""

    def runs_alone(place: int) -> bool:
        tool, given = calls[place]
        return tool in _RUN_ALONE or given["wait_for_previous"].raw is True

    found: set[int] = set()
    for is_alone, places in groupby(range(len(calls)), runs_alone):
        working = [place for place in places if calls[place][0] in (SHELL, "invoke_agent")]
        found.update(working if len(working) > 1 and not is_alone else ())
    return found


def answered(tool: str, told: str, shown: Node) -> StepEnded:
    """A call that Gemini CLI calls a success. The model was `told` this, and the user `shown`."""
    if tool == SHELL:
        return _ran(told, _shown_text(shown))
    if tool in _SEARCHES:
        return StepEnded("", "ok", as_grep_prints(told, _FOUND_IN, _FOUND_LINE))
    if not (diff := shown["fileDiff"].text):
        return StepEnded("", "ok", _unwrapped(told))
    # An edit that does not match is corrected before it is made, so its arguments may mislead.
    patch = "" if shown["isNewFile"] else "".join(diff.partition("\n@@ ")[1:]).lstrip("\n")
    versions = (shown["originalContent"].text, shown["newContent"].text)
    summary = told.partition(" Here is the updated code:")[0]
    return StepEnded("", "ok", summary, patch=patch, versions=versions)


def failure(tool: str, message: str) -> StepEnded:
    """That of an MCP tool quotes the call's arguments too, and those may be typed passwords."""
    if tool.startswith("mcp_") and (response := message.partition("} with response: ")[2]):
        parts = (each["functionResponse"]["response"] for each in Node.parse(response).items)
        message = "\n".join(content_text((each["error"] or each)["content"]) for each in parts)
    return StepEnded("", "failed", message)


def _ran(told: str, shown: str) -> StepEnded:
    """The exit code is only in lines after the output, and 0 has none.

    So a command has passed only if the text is whole to its last line. It is not if a model has
    summed it up, or the command was cancelled.
    """
    cut = _TRUNCATED.match(told)
    text = _unwrapped(told[cut.end() :] if cut else told)
    if text.startswith(_IN_BACKGROUND):
        return StepEnded("", "ok", text, still_running=True)
    start, end = _OUTPUT.match(text), _ENDING.search(text, max(0, len(text) - _LONGEST_ENDING))
    if not (start and end):
        return StepEnded("", "failed" if text.startswith(_GIVEN_UP) else "unfinished", text)
    if text[start.end() : end.start("processes")].strip() == shown.strip():
        return StepEnded("", "ok", shown, 0)  # The command itself printed any such lines.
    output = text[start.end() : end.start()]
    output = shown if cut and shown else "" if output == "(empty)" else output
    if end["signal"] not in (None, "0"):
        return StepEnded("", "failed", output)
    code = int(end["code"] or 0)
    return StepEnded("", "failed" if code else "ok", output, code)


def _unwrapped(text: str) -> str:
    """The closing tag is escaped within the text, and hooks may add more after it."""
    opening = _OPENING.match(text)
    return text[opening.end() :].partition(_CLOSING)[0] if opening else text


def _shown_text(shown: Node) -> str:
    """On a terminal, it is rows of styled pieces."""
    rows = ("".join(piece["text"].text for piece in row.items).rstrip() for row in shown.items)
    return shown.text or "\n".join(rows)
