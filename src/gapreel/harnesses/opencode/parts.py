"""The parts of OpenCode's messages, which its stream, its plugins and its database all hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import StepBegan, StepEnded, UsedSoFar
from gapreel.harnesses.base.meter import dollars, tokens
from gapreel.harnesses.base.searches import as_grep_prints
from gapreel.harnesses.base.steps import Steps, kind_of
from gapreel.harnesses.base.transcript import believable
from gapreel.harnesses.opencode import HARNESS
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import MCP_PREFIX

ABORTED = "MessageAbortedError"

_QUOTED = re.compile(r'"(?=[^"]* )((?:\\"|[^"])*+)"(?=\n|\Z)')
_CONTENT = re.compile(r"<path>.*</path>\n<type>.*</type>\n<(content|entries)>\n((?s:.*))\n</\1>")
_FOUND_IN = re.compile(r"(\S.*):")
_FOUND_LINE = re.compile(r"  Line (\d+)(:) ")
_REPORT = re.compile(r"<task_(?:result|error)>\n(.*)\n</task_", re.DOTALL)


def tool_name(name: str) -> str:
    """OpenCode joins a server and its tool with one `_`, so the first is taken for that."""
    is_built_in = kind_of(HARNESS, name) != "other" or re.fullmatch(HARNESS.bookkeeping, name)
    return name if is_built_in or "_" not in name else MCP_PREFIX + name.replace("_", "__", 1)


def time_of(holder: Node, name: str) -> int | None:
    return believable(holder["time"][name].integer)


def beginning(steps: Steps, part: Node, parent_id: str = "") -> Iterator[StepBegan]:
    """A model may give two calls one id, so the part's own is the step's."""
    name, state, call_id = part["tool"].text, part["state"], part["id"].text
    for step in steps.begin(call_id, tool_name(name), state["input"], parent_id):
        yield replace(step, alias=name, epoch_ms=time_of(state, "start"))


def ending(tool: str, state: Node) -> StepEnded:
    """OpenCode calls a command `completed` whatever its exit code, and even if it was killed."""
    facts, status = state["metadata"], state["status"].text
    step = StepEnded("", "ok", content_text(state["output"]), epoch_ms=time_of(state, "end"))
    if status != "completed":
        has_failed = status == "error" and not facts["interrupted"]
        output = "\n".join(filter(None, (facts["output"].text, state["error"].text)))
        return replace(step, status="failed" if has_failed else "unfinished", output=output)
    if kind_of(HARNESS, tool) == "shell":
        code, output = facts["exit"].integer, "" if step.output == "(no output)" else step.output
        step = replace(step, status="failed" if code else "ok", output=output, exit_code=code)
        return replace(step, status="unfinished") if code is None else step
    if tool == "task":
        report = _REPORT.search(step.output)
        step = replace(step, output=report[1] if report else step.output)
        return replace(step, status="unfinished") if facts["background"] else step
    if tool == "read" and (shown := _CONTENT.match(step.output)):
        return replace(step, output=shown[2])
    if tool == "grep":
        return replace(step, output=as_grep_prints(step.output, _FOUND_IN, _FOUND_LINE))
    if tool == "write" and facts["exists"]:  # Its words are the same as for a new file.
        return replace(step, output=f"The file has been updated. {step.output}")
    return replace(step, status="failed") if tool == "invalid" else step


def usage_in(part: Node) -> UsedSoFar:
    """Of a `step-finish`, which is one request to the model."""
    counts = part["tokens"]
    return UsedSoFar(
        part["id"].text,
        tokens(counts, "input") + tokens(counts["cache"], "read write"),
        tokens(counts, "output reasoning"),
        dollars(part["cost"]),
    )


def error_text(error: Node) -> str:
    return error["data"]["message"].text or error["name"].text or "OpenCode reported an error"


def typed(prompt: str) -> str:
    """`opencode run` puts quotes around an argument that holds a space."""
    quoted = _QUOTED.match(prompt)
    return quoted[1].replace('\\"', '"') + prompt[quoted.end() :] if quoted else prompt
