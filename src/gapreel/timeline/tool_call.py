"""A tool call in terms that are the same for every agent.

A harness says what each of its tools does, as a `ToolShape`. The journal keeps that shape beside
the call's own arguments, so the text is stored once and any reader gets the same `ToolCall` back.
"""

from __future__ import annotations

import ntpath
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath, PureWindowsPath

from gapreel.timeline.events import ActionBegan, ActionEnded, ToolKind, ToolShape
from gapreel.timeline.json_node import Node

PATCH_TOOL = "apply_patch"
"""It takes a `*** Begin Patch` text, a list of `changes`, or both."""
MCP_PREFIX = "mcp__"
"""Every harness names a server's tool `mcp__SERVER__TOOL`."""

# The arguments in which each part of a call is looked for, unless its shape names another.
_USUAL_NAMES = {
    "path": ("file_path", "notebook_path", "path", "filePath", "absolutePath"),
    "subject": ("command", "pattern", "query", "url", "skill", "description", "prompt"),
    "in_background": ("run_in_background",),
    "old": ("old_string",),
    "new": ("new_string",),
    "everywhere": ("replace_all",),
    "patch": ("command", "input"),
}
_ABSENT = Node()
_FILE_KINDS = ("read", "write", "edit", "delete")
_LABELLED_KINDS: tuple[ToolKind, ...] = (
    *("shell", "read", "write", "edit", "delete"),
    *("search", "fetch", "agent", "plan"),
)
_KINDS_BY_VERB = {kind.title(): kind for kind in _LABELLED_KINDS}
OWN_PREFIXES = ("mcp__gapreel__", "mcp__plugin_gapreel_gapreel__")
"""What stands before the name of one of Gapreel's own tools."""
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_PATCH_END = re.compile(r"^\*\*\* End Patch", re.MULTILINE)
_CHANGE_KINDS: dict[str, ToolKind] = {"add": "write", "delete": "delete"}
# The recording scrubs a label before it shortens it, so this only bounds the absurd.
_LONGEST_LABEL = 4000
# Of journals that were written before actions had shapes. It never grows.
_EARLY_BOOKKEEPING = re.compile(
    r"TodoWrite|update_plan|ToolSearch|Skill|(Enter|Exit)PlanMode|AskUserQuestion|BashOutput"
    r"|KillShell|Task[A-Z]\w+|wait|write_stdin|close_agent"
)


@dataclass(frozen=True, slots=True)
class FileChange:
    """One write, edit or deletion. A text is None if the agent did not report it."""

    kind: ToolKind
    path: str
    content: str | None = None
    old: str | None = None
    new: str | None = None
    patch: str | None = None
    everywhere: bool = False
    """Whether every occurrence of `old` is replaced."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    status: str
    output: str = ""
    exit_code: int | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    kind: ToolKind
    tool: str
    """The harness's name for it. A step that was only claimed has none."""
    arguments: Node
    subject: str = ""
    """What it is about, such as a pattern, an address or a subagent's task."""
    description: str = ""
    """What the agent said that it was for."""
    command: str = ""
    workdir: str = ""
    """Where the command ran, if the call itself says."""
    in_background: bool = False
    paths: tuple[str, ...] = ()
    """The files that it reads or changes."""
    changes: tuple[FileChange, ...] = ()
    is_bookkeeping: bool = False
    """It serves the agent itself, as a to-do list does, and does nothing to the work."""
    result: ToolResult | None = None

    @classmethod
    def of(
        cls, tool: str, shape: ToolShape, arguments: Node, result: ToolResult | None = None
    ) -> ToolCall:
        names = shape.names

        def part(name: str, within: Node = arguments) -> Node:
            own = names and names.get(name)
            found, raw = _ABSENT, within.raw if isinstance(within.raw, dict) else ()
            for each in (own,) if own else _USUAL_NAMES.get(name, (name,)):
                if each in raw:
                    found = within[each]
                    if found.text.strip():
                        break
            return found

        kind, changes, path = shape.kind, list[FileChange](), part("path").text.strip()
        if tool == PATCH_TOOL:
            changes += _patched(part("patch").text or arguments.text, arguments["changes"].items)
        elif kind in _FILE_KINDS and kind != "read":
            for edit in part("edits").items or [arguments]:
                texts = (part(name, edit) for name in ("content", "old", "new"))
                content, old, new = (None if each.raw is None else each.text for each in texts)
                everywhere = bool(part("everywhere", edit))
                changes.append(FileChange(kind, path, content, old, new, None, everywhere))
        paths = [change.path for change in changes] or [path] * (kind == "read")
        return cls(
            kind,
            tool,
            arguments,
            subject=part("subject").text.strip(),
            description=part("description").text,
            command=part("command").text if kind == "shell" else "",
            workdir=part("workdir").text,
            in_background=bool(part("in_background")),
            paths=tuple(filter(None, dict.fromkeys(paths))),
            changes=tuple(changes),
            is_bookkeeping=bool(shape.bookkeeping),
            result=result,
        )

    @classmethod
    def of_action(cls, began: ActionBegan, ended: ActionEnded | None = None) -> ToolCall:
        """That of any journalled action: observed, imported or claimed, and of any version."""
        result = ToolResult(ended.status, ended.output or "", ended.exit_code) if ended else None
        if began.shape:
            call = cls.of(began.tool or "", began.shape, Node(began.input), result)
        else:
            call = _without_shape(began, (ended and ended.label) or began.label, result)
        return replace(call, in_background=True) if ended and ended.still_running else call

    @property
    def server_and_tool(self) -> tuple[str, str]:
        """Of an MCP call."""
        server, _, name = self.tool.removeprefix(MCP_PREFIX).partition("__")
        return server, name

    @property
    def is_own(self) -> bool:
        """Whether the tool is one of Gapreel's."""
        return self.kind == "mcp" and self.tool.startswith(OWN_PREFIXES)

    def label(self, cwd: str = "") -> str:
        """Such as `Shell: npm test`, `Edit: src/app.py`, or `server: tool` for an MCP tool."""
        verb = self.kind.title() if self.kind in _LABELLED_KINDS else self.tool or "Tool"
        subject = self.command.strip() or self.subject
        if self.kind == "mcp":
            verb, subject = self.server_and_tool
        elif self.kind in _FILE_KINDS:
            subject = ", ".join(_relative(path, cwd) for path in self.paths)
        return _whole_words(f"{verb}: {subject}" if subject else verb) or "Tool"


def _without_shape(began: ActionBegan, label: str, result: ToolResult | None) -> ToolCall:
    """The one place where a label is read: a claim or an early journal has the kind only there."""
    tool, (verb, _, subject) = began.tool or "", label.partition(": ")
    kind = _KINDS_BY_VERB.get(verb, "other")
    if began.source == "browser":
        kind = "browser"
    elif tool.startswith(MCP_PREFIX):
        kind = "mcp"
    shape = ToolShape(kind=kind, bookkeeping=bool(_EARLY_BOOKKEEPING.fullmatch(tool)))
    call = ToolCall.of(tool, shape, Node(began.input), result)
    if call.command or call.paths:
        return call
    call = replace(call, subject=subject, command=subject if kind == "shell" else "")
    if kind in _FILE_KINDS and subject:
        changes = call.changes or [FileChange("edit", subject)] * (kind != "read")
        named = tuple(replace(change, path=subject) for change in changes)
        return replace(call, paths=(subject,), changes=named)
    return call


def patched_files(patch: str) -> Iterator[tuple[str, str, str]]:
    """Each file's verb (`add`, `update` or `delete`), its path, and its lines of the patch."""
    _, *parts = _PATCHED_FILE.split(patch)
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield verb.lower(), path.strip(), _PATCH_END.split(body)[0]


def _patched(patch: str, listed: list[Node]) -> Iterator[FileChange]:
    """A stream may only list the files, while hooks and transcripts give the patch too."""
    files = list(patched_files(patch))
    for verb, path, body in files:
        # A patch's paths start from wherever it was applied, and the list has them whole.
        whole = (each["path"].text for each in listed if each["path"].text.endswith(f"/{path}"))
        yield FileChange(
            _CHANGE_KINDS.get(verb, "edit"),
            min(whole, key=len, default=path),
            content=re.sub(r"(?m)^\+", "", body) if verb == "add" else None,
            patch=body if verb == "update" else None,
        )
    for change in [] if files else listed:
        kind = _CHANGE_KINDS.get(change["kind"].text, "edit")
        yield FileChange(kind, change["path"].text, patch=change["diff"].text or None)


def _relative(path: str, cwd: str) -> str:
    if len(path) > _LONGEST_LABEL:
        return path
    # A transcript may come from another system than this one.
    is_windows = cwd[1:2] == ":" or cwd.startswith("\\\\")
    normal = (
        PureWindowsPath(ntpath.normpath(path))
        if is_windows
        else PurePosixPath(posixpath.normpath(path))
    )
    return normal.relative_to(cwd).as_posix() if normal.is_relative_to(cwd) else path


def _whole_words(text: str) -> str:
    """Half of a secret could no longer be recognised, so a cut falls between lines or words."""
    if len(text) <= _LONGEST_LABEL:
        return text
    head = text[:_LONGEST_LABEL]
    return head.rpartition("\n" if "\n" in head else " ")[0] + " …"
