"""The tool calls in a rollout of Codex, under the names and in the shapes of its stream."""

from __future__ import annotations

import os
import re
import shlex
from urllib.parse import unquote

from pydantic import JsonValue

from gapreel.agents.codex import unwrapped
from gapreel.agents.hooks.payload import as_codex_streams_it
from gapreel.timeline.json_node import Node

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_PROCESS = re.compile(r"^Process running with session ID (\d{1,10})$", re.MULTILINE)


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
    elif name == "exec":
        given = Node({"code": call["input"].raw})
    elif name == "wait" and not given["ids"]:  # For a script, not for subagents.
        name = ""
    tool, arguments = as_codex_streams_it(name, given, cwd)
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
    line = command.text or unwrapped(shlex.join(word.text for word in command.items))
    workdir = os.path.normpath(os.path.join(cwd, folder))  # noqa: PTH118
    is_elsewhere = cwd.startswith("/") and workdir != os.path.normpath(cwd)
    return Node({"command": line, "workdir": workdir} if is_elsewhere else {"command": line})


def told_of(answer: str) -> tuple[str, int | None, str]:
    """A command's output, exit code and still running process, from what the model was told."""
    head, divided, output = answer.partition("\nOutput:\n")
    if not divided or "Wall time: " not in head[:400]:
        head, output = "", answer
    if exited := _EXIT_CODE.search(head[:400]):
        return output, int(exited[1]), ""
    if running := _PROCESS.search(head[:400]):
        return output, None, running[1]
    json = Node.parse(output)
    code = json["metadata"]["exit_code"].integer
    return output if code is None else json["output"].text, code, ""
