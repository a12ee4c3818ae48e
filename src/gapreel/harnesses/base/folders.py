"""The folders that an agent or one of its calls works in, as far as its own words tell."""

from __future__ import annotations

import os
import re
from itertools import islice

from gapreel.harnesses.base.events import StepBegan
from gapreel.timeline.events import ToolShape
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import ToolCall

_CD = re.compile(
    r"""(?:^|[;&|(\n])[ \t]{0,40}(?:cd|pushd)[ \t]+(?:--[ \t]+)?"""
    r"""((?:"[^"\n]{0,1000}"|'[^'\n]{0,1000}'|\\.|[^\s;&|()"'\\]){1,1000})"""
)
_QUOTING = re.compile(r"""["']|\\(?=[ "'()&])""")
_HOME = re.compile(r"^(?:\$HOME|\$\{HOME\})(?=/|$)")
_MOST_MOVES = 32


def folders_entered(step: StepBegan) -> list[str]:
    """Where a call starts, and then where each `cd` in its command leads."""
    # Any tool may run a command, such as one of an MCP server.
    shape = ToolShape(kind="shell", names=step.shape.names)
    call = ToolCall.of("", shape, Node(step.input))
    folders = [step.cwd]
    if call.workdir:
        folders.append(folder_from(step.cwd, call.workdir))
    for move in islice(_CD.finditer(call.command), _MOST_MOVES):
        target = _HOME.sub("~", _QUOTING.sub("", move[1]))
        folders.append(folders[-2:][0] if target == "-" else folder_from(folders[-1], target))
    return folders


def folder_from(cwd: str, path: str) -> str:
    if path.startswith("~") and "\0" not in path:
        path = os.path.expanduser(path)  # noqa: PTH111
    return os.path.normpath(os.path.join(cwd, path))  # noqa: PTH118
