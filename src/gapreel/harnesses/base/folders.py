"""The folders that an agent or one of its calls works in, as far as its own words tell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice

from gapreel.harnesses.base.events import StepBegan
from gapreel.shell import parse
from gapreel.timeline.events import ToolShape
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import ToolCall

_MOVE = re.compile(r"(?<![\w./-])(?:cd|pushd)[ \t]")
_WINDOWS_SEPARATOR = re.compile(r"\\(?=[\w.])")
_HOME = re.compile(r"^(?:\$HOME|\$\{HOME\})(?=/|$)")
_MOST_MOVES = 32


def folders_entered(step: StepBegan, *, scripts: bool = False) -> list[str]:
    """Where a call starts, and then where each `cd` in its command leads.

    With `scripts`, also those that it has another shell run, as `bash -c` does.
    """
    # Any tool may run a command, such as one of an MCP server.
    shape = ToolShape(kind="shell", names=step.shape.names)
    call = ToolCall.of("", shape, Node(step.input))
    folders = [step.cwd]
    if call.workdir:
        folders.append(folder_from(step.cwd, call.workdir))
    for target in islice(_targets(call.command, scripts), _MOST_MOVES):
        folders.append(folders[-2:][0] if target == "-" else folder_from(folders[-1], target))
    return folders


def files_changed(step: StepBegan) -> list[str]:
    """The whole path of each file that an edit names."""
    call = ToolCall.of(step.tool, step.shape, Node(step.input))
    return [folder_from(step.cwd, path) for path in call.paths] if call.changes else []


def _targets(text: str, scripts: bool) -> Iterator[str]:
    if not _MOVE.search(text):
        return
    text = _WINDOWS_SEPARATOR.sub("/", text)
    commands = list(parse(text).commands(scripts=scripts))
    if not parse(text).is_whole:  # A denied folder must not be missed in what was not read.
        starts = islice(_MOVE.finditer(text), 4 * _MOST_MOVES)
        pieces = (parse(text[each.start() : each.start() + 1000]) for each in starts)
        commands = [command for piece in pieces for command in islice(piece.commands(), 1)]
    for command in commands:
        if command.program in ("cd", "pushd"):
            paths = [word for word in command.arguments if word == "-" or word[:1] != "-"]
            yield from (_HOME.sub("~", path) for path in paths[:1])


def folder_from(cwd: str, path: str) -> str:
    if path.startswith("~") and "\0" not in path:
        path = os.path.expanduser(path)  # noqa: PTH111
    return os.path.normpath(os.path.join(cwd, path))  # noqa: PTH118
