"""Codex's tool calls, from its hooks and rollouts, under the names and shapes of its stream."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import JsonValue

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import Status
from gapreel.shell import parse
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import patched_files

KILLED_AT_EXIT = -1
"""The exit code of a command that was still running when Codex ended."""
SCRIPT = "exec"
SCRIPT_WAIT = "wait for a script"
_STATUSES: dict[str, Status] = {"": "ok", "completed": "ok", "in_progress": "unfinished"}
_WRAPPER = re.compile(r"(?:\S*/)?(?:ba|z|da)?sh -l?c ")
# shlex takes quadratic time over one long word.
_LONGEST_UNWRAPPED = 100_000
_NAMESPACE = re.compile(r"^multi_agent_v\d+_*")
_SHELLS = ("exec_command", "shell_command", "shell", "local_shell")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_PROCESS = re.compile(r"^Process running with session ID (\d{1,10})$", re.MULTILINE)
_ECHOED_COMMAND = re.compile(r"Command: .*?\n(?=(?:Chunk ID: \w+\n)?Wall time: )", re.DOTALL)
_ABORTED = re.compile(r"aborted by user(?: after [\d.]+s)?\s*\Z")
_NOTE = re.compile(
    r"\s*<(?:environment_context|user_instructions|user_shell_command|turn_aborted|hook_prompt"
    r"|subagent_notification|goal_context|codex_internal_context)[ >]"
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)


class Told(NamedTuple):
    """What the model was told of a call."""

    output: str
    code: int | None = None
    process: str = ""
    """Its id, if it is still running."""


def as_streamed(name: str, given: Node, cwd: str) -> tuple[str, Node]:
    command = given["command"].text
    within = _patch_folder(command) if name == "Bash" else None
    if name == "apply_patch" or within is not None:
        folder = PurePath(cwd, within or "")
        files = {str(folder / path): verb for verb, path, _ in patched_files(command)}
        changes: list[JsonValue] = [{"path": path, "kind": files[path]} for path in sorted(files)]
        return "apply_patch", Node({"changes": changes})
    tool = _NAMESPACE.sub("", name)
    if tool in ("spawn_agent", "send_input"):
        return tool, Node({"prompt": given["message"].raw})
    return "wait" if tool == "wait_agent" else tool, given


def _patch_folder(line: str) -> str | None:
    """None unless the line only applies a patch. Codex does that itself, and shows no command."""
    if "*** Begin Patch" not in line or len(statements := parse(line).statements) != 1:
        return None
    commands = [each for pipeline in statements[0].pipelines for each in pipeline.commands]
    match [[each.program, *each.arguments] for each in commands]:
        case [["apply_patch"]]:
            return ""
        case [["cd", folder], ["apply_patch"]]:
            return folder
    return None


def asked_call(call: Node, cwd: str) -> tuple[str, Node, str]:
    """The tool and the arguments that the model asked for, and the text of a patch."""
    name, space, kind = call["name"].text, call["namespace"].text, call["type"].text
    given = call["action"] or Node.parse(call["arguments"].text)
    if name in _SHELLS or kind == "local_shell_call":
        folder = (given["workdir"] or given["working_directory"]).text
        name, given = "Bash", _shell(given["cmd"] or given["command"], folder, cwd)
        cwd = given["workdir"].text or cwd
    elif name == "apply_patch":
        given = Node({"command": call["input"].text or given["input"].text})
    elif space.startswith("mcp__"):
        name = f"{space.removesuffix('__')}__{name}"
    elif kind == "web_search_call":
        name, given = "web_search", Node({"query": given["query"].raw})
    elif name == "spawn_agent" and given["task_name"]:  # Its message may be encrypted.
        return name, Node({"description": given["task_name"].text}), ""
    elif name == "wait" and given["cell_id"]:  # For a script, not for subagents.
        return SCRIPT_WAIT, given, ""
    elif call["input"]:
        given = Node({"code": call["input"].raw})
    tool, arguments = as_streamed(name, given, cwd)
    return tool, arguments, given["command"].text if tool == "apply_patch" else ""


def item_call(item: Node, cwd: str, *, with_diffs: bool) -> tuple[str, Node] | None:
    """An item's tool and arguments, as the stream gives them."""
    match item["type"].text:
        case "CommandExecution":
            folder = item["cwd"].text
            if folder.startswith("file://"):
                folder = unquote(folder.removeprefix("file://"))
            return "Bash", _shell(item["command"], folder, cwd)
        case "FileChange":
            files = item["changes"].value
            paths = sorted(files) if isinstance(files, dict) else []
            changes: list[JsonValue] = []
            for path in paths:
                change = item["changes"][path]
                diff = {"diff": (change["unified_diff"] or change["content"]).text}
                changes.append(
                    {"path": path, "kind": change["type"].text, **(diff if with_diffs else {})}
                )
            return "apply_patch", Node({"changes": changes})
        case "McpToolCall":
            return mcp_name(item), item["arguments"]
        case "WebSearch":
            return "web_search", Node({"query": item["query"].raw})
        case "CollabAgentToolCall":
            return item["tool"].text, Node({"prompt": item["prompt"].raw})
        case "SubAgentActivity" if item["kind"].text == "started":  # Its prompt may be encrypted.
            return "spawn_agent", Node({"description": item["agent_path"].text.rpartition("/")[2]})
    return None


def mcp_name(call: Node) -> str:
    return f"mcp__{call['server'].text}__{call['tool'].text}"


def _shell(command: Node, folder: str, cwd: str) -> Node:
    """With the folder that it ran in, which the stream lacks, unless that is the session's."""
    line = command.text or _line_of([word.text for word in command.items])
    workdir = os.path.normpath(os.path.join(cwd, folder))  # noqa: PTH118
    is_elsewhere = cwd.startswith("/") and workdir != os.path.normpath(cwd)
    return Node({"command": line, "workdir": workdir} if is_elsewhere else {"command": line})


def _line_of(words: list[str]) -> str:
    """The same line as `unwrapped` makes of these words once a stream has quoted them."""
    quoted = shlex.join(words)
    is_wrapped = len(words) == 3 and len(quoted) <= _LONGEST_UNWRAPPED and _WRAPPER.match(quoted)
    return words[2] if is_wrapped else quoted


def told_of(answer: str) -> Told:
    echo = _ECHOED_COMMAND.match(answer)
    head, divided, output = answer[echo.end() if echo else 0 :].partition("\nOutput:\n")
    if not divided or "Wall time: " not in head[:400]:
        head, output = "", answer
    if exited := _EXIT_CODE.search(head[:400]):
        return Told(output, int(exited[1]))
    if running := _PROCESS.search(head[:400]):
        return Told(output, None, running[1])
    answered = Node.parse(output)
    code = answered["metadata"]["exit_code"].integer
    return Told(output if code is None else answered["output"].text, code)


def was_aborted(answer: str) -> bool:
    return bool(_ABORTED.search(answer[-100:]))


def request_in(prompt: str) -> str:
    """The user's own words. An editor puts its open files and selection before them."""
    if _NOTE.match(prompt):
        return ""
    request = _REQUEST.split(prompt)[-1].strip() if prompt.lstrip().startswith("# ") else ""
    return request or prompt


def error_text(message: str) -> str:
    """That of a refused request is the API's own JSON."""
    return Node.parse(message)["error"]["message"].text or message or "The turn failed."


def item_status(item: Node) -> Status:
    status = "failed" if item["exit_code"] else _STATUSES.get(item["status"].text, "failed")
    is_command = item["type"].text in ("command_execution", "CommandExecution")
    lacks_code = is_command and item["exit_code"].integer is None
    return "unfinished" if status == "ok" and lacks_code else status


def unwrapped(command: str) -> str:
    """`/bin/bash -lc 'npm test'` is `npm test`.

    Codex has only quoted the words, and `shlex` undoes that for longer ones than `parse` reads.
    """
    if not _WRAPPER.match(command) or len(command) > _LONGEST_UNWRAPPED:
        return command
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return words[2] if len(words) == 3 else command


def item_output(item: Node) -> str:
    result = item["result"]
    text = content_text(item["aggregated_output"] or item["error"]["message"] or result["content"])
    if not text and (structured := result["structured_content"]):
        return content_text(Node(json.dumps(structured.value, ensure_ascii=False)))
    return text
