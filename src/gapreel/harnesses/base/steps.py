"""From a harness's own tool names to steps, each of which begins once and then ends once."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import cast

from gapreel.harnesses.base.events import Status, StepBegan, StepEnded
from gapreel.harnesses.base.harness import Harness
from gapreel.timeline.events import ToolKind, ToolShape
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import MCP_PREFIX, PATCH_TOOL, ToolCall

# Names that many harnesses use, in any case.
_PLAIN_TOOLS = {
    "shell": "bash shell shell_command",
    "edit": f"edit edit_file {PATCH_TOOL}",
    "write": "write write_file",
    "read": "read read_file read_directory list_directory",
    "search": "grep glob web_search",
    "fetch": "web_fetch",
}
_LONGEST_PAIRED_COMMAND = 10_000


def kind_of(harness: Harness, tool: str) -> ToolKind:
    for table, name in ((harness.tools, tool), (_PLAIN_TOOLS, tool.lower())):
        for kind, names in table.items():
            if name in names.split():
                return cast(ToolKind, kind)
    return "mcp" if tool.startswith(MCP_PREFIX) else "other"


def step_of(
    harness: Harness, tool: str, arguments: Node, cwd: str, session: str = "", call_id: str = ""
) -> StepBegan:
    """Its key is the call's id."""
    shape = ToolShape(kind=kind_of(harness, tool), names=harness.argument_names.get(tool))
    shape.bookkeeping = bool(tool and re.fullmatch(harness.bookkeeping, tool)) or None
    shape.overlaps = harness.overlaps_calls or None
    call = ToolCall.of(tool, shape, arguments)
    if len(kinds := {change.kind for change in call.changes}) == 1:
        shape.kind = kinds.pop()  # A patch that only adds files is a write.
        call = replace(call, kind=shape.kind)
    what = call_id if harness.shares_call_ids else _what_it_does(call)
    return StepBegan(
        call_id,
        call.label(cwd),
        tool,
        arguments.value,
        pairing_key=session and f"{session} {what}",
        call_id=call_id,
        cwd=cwd,
        shape=shape,
        is_own=call.is_own,
    )


def _what_it_does(call: ToolCall) -> str:
    """In words that are the same for a stream and for hooks."""
    if call.paths:  # The two may spell a folder differently.
        return " ".join([call.tool, *sorted(PurePath(path).name for path in call.paths)])
    if call.kind == "mcp":  # Hooks may have _ for the punctuation in a server's name.
        return re.sub(r"[\W_]+", "_", call.tool)
    if len(call.command) > _LONGEST_PAIRED_COMMAND:
        return "a long command"  # Its quoted form may be too long to unwrap.
    return call.label()


class StepKeys:
    """Makes harnesses' ids unique within one command, which may run several agents in turn."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def take(self, step_id: str) -> str:
        name = step_id.replace("#", "_")
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"


class Steps:
    """Those of one run of an agent."""

    def __init__(self, harness: Harness, cwd: str, keys: StepKeys, session: str = "") -> None:
        self._harness = harness
        self.cwd = cwd
        self.moved_to = ""
        """Where the agent works now, if it has left `cwd`, to which labels stay relative."""
        self.session = session
        self._unique = keys
        self._keys: dict[str, str] = {}
        self._open: dict[str, str] = {}
        self._shells: set[str] = set()
        self.calls: set[str] = set()
        """The ids of all that have begun, also of those that are no steps."""

    def key(self, step_id: str) -> str | None:
        return self._keys.get(step_id)

    def is_open(self, step_id: str) -> bool:
        return step_id in self._open

    def is_shell(self, step_id: str) -> bool:
        """Of an open step."""
        return step_id in self._shells

    def begin(
        self, step_id: str, tool: str, arguments: Node, parent_id: str = ""
    ) -> Iterator[StepBegan]:
        if not step_id or step_id in self.calls:
            return
        self.calls.add(step_id)
        step = step_of(self._harness, tool, arguments, self.cwd, self.session, step_id)
        if step.may_be_step:
            parent = self.key(parent_id)
            if step.shape.kind == "shell":
                self._shells.add(step_id)
            key = self._keys[step_id] = self._open[step_id] = self._unique.take(step_id)
            yield replace(step, key=key, parent=parent, cwd=self.moved_to or self.cwd)

    def end(
        self,
        step_id: str,
        status: Status,
        output: str = "",
        exit_code: int | None = None,
        images: tuple[str, ...] = (),
    ) -> Iterator[StepEnded]:
        return self.end_as(step_id, StepEnded("", status, output, exit_code, images=images))

    def end_as(self, step_id: str, ending: StepEnded) -> Iterator[StepEnded]:
        self._shells.discard(step_id)
        if key := self._open.pop(step_id, None):
            yield replace(ending, key=key)

    def abandon(self) -> Iterator[StepEnded]:
        """End what is still open, children before their parents."""
        for step_id in reversed(list(self._open)):
            yield from self.end(step_id, "unfinished")
