"""A recording's useful steps: no dead ends, none of Gapreel's own calls, and relative paths."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from gapreel.features.replay import only_reads
from gapreel.features.skills import shell
from gapreel.features.skills.dead_ends import without_dead_ends
from gapreel.features.skills.folders import Folders
from gapreel.ingest.labels import command_of, is_own_tool, path_of
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, read_header, read_lines
from gapreel.timeline.json_node import Node
from gapreel.timeline.model import JOURNAL_DAMAGED

Kind = Literal[
    "shell", "write", "edit", "delete", "read", "search", "fetch", "browser", "tool", "note"
]

_KINDS: dict[str, Kind] = {
    "Shell": "shell",
    "Write": "write",
    "Edit": "edit",
    "Delete": "delete",
    "Read": "read",
    "Search": "search",
    "Fetch": "fetch",
}
# They serve the agent's own bookkeeping, and do nothing to the work.
_IDLE_TOOLS = re.compile(
    r"TodoWrite|update_plan|ToolSearch|Skill|(Enter|Exit)PlanMode|AskUserQuestion|BashOutput"
    r"|KillShell|Task[A-Z]\w+|wait|write_stdin|close_agent"
)
_TOLD = (
    *(e.ActionBegan, e.ActionEnded, e.Marked, e.Relabelled),
    *(e.AgentSaid, e.AgentEvent, e.AgentRecognised, e.Imported),
)
_CLAIMED = ("agent", "sdk")
# The last sentence before a call, if it announces one. Any other tells of that run alone.
_INTENT = re.compile(
    r"(?i)\b(?:I will|I['’]ll|I['’]m going to|let me|let['’]s) (?:now )?"
    r"((?:[^.!?\n]|\.(?=\S)){3,160}?)[.:!]?$"
)
_TEXTS = {"content": "content", "old": "old_string", "new": "new_string"}
_NEEDLESS = re.compile(r"^(?:\0 *(?:&&|;|\n|$)\s*)+| ?(?:&&|;|\n) *\0(?= *(?:&&|[;\n)]|$))")
_OWN_PROGRAMS = ("gapreel", "gapreel-core")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_PATCH_END = re.compile(r"^\*\*\* End Patch", re.MULTILINE)
_BROWSER_DETAILS = ("url", "value", "values", "text", "key", "url_pattern")
_CHANGES: dict[str, Kind] = {"add": "write", "delete": "delete"}


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    """Of its event. One patch of several files is several steps with one id."""
    kind: Kind
    subject: str
    """The command, the path, the pattern, the address or the tool's name; else the label."""
    details: Mapping[str, str] = field(default_factory=dict)
    """As far as they were recorded: a write's `content`, an edit's `old` and `new` or its
    `patch`, a tool's `arguments`, a browser step's `url`, `value` or `text`."""
    why: str = ""
    """What the agent said that it was for."""
    output: str = ""

    def map(self, change: Callable[[str], str]) -> Step:
        """The step with each of its texts changed, such as a value for its placeholder."""
        details = {name: change(text) for name, text in self.details.items()}
        subject, why, output = change(self.subject), change(self.why), change(self.output)
        return Step(self.id, self.kind, subject, details, why, output)


@dataclass(frozen=True)
class Run:
    header: e.Header
    """With its latest label, which names no folder of this machine."""
    steps: list[Step]
    dropped: int
    agent: str | None = None
    request: str = ""
    """The user's first prompt, if the recording holds it."""
    marks: tuple[str, ...] = ()
    """The notes that the agent or the user left."""
    failure: str | None = None
    """Why it does not look like a good run."""
    folder: str = ""
    """Where in its project it began, unless that is the top."""
    lacks_workdirs: bool = False
    """Only its transcript tells the folder that Codex ran a command in."""


def read_run(journal: Path) -> Run:
    """Blocks."""
    with journal.open("rb") as file:
        header = read_header(file)
        read = [line for _, line in read_lines(file) if isinstance(line, (*_TOLD, Damage))]
    lines = [line for line in read if not isinstance(line, Damage)]
    lines.sort(key=lambda line: line.at_ms)
    marks = [line for line in lines if isinstance(line, e.Marked)]
    events = [line for line in lines if isinstance(line, e.AgentEvent)]
    labels = [header.label, *(line.label for line in lines if isinstance(line, e.Relabelled))]
    agents = [line.name for line in lines if isinstance(line, e.AgentRecognised)]
    agent = next(iter([*agents, *(event.client for event in events)]), None)
    folders = Folders(Folder(journal.parent), header, keeps_cd=agent == "claude-code")
    tried = list(_tried(lines, folders))
    steps = without_dead_ends([step for step, status in tried if status == "ok"])
    calls = {line.id for line in lines if isinstance(line, e.ActionBegan)}
    prompts = (Node(event.details)["prompt"].text for event in events)
    notes = (mark.note for mark in marks if mark.severity == "info" and mark.source in _CLAIMED)
    failure = None
    if marks and marks[-1].severity == "critical":
        failure = folders.text(marks[-1].note)
    elif tried and tried[-1][1] == "failed":
        failure = f"its last step, {tried[-1][0].id}, failed"
    elif len(lines) < len(read):
        failure = JOURNAL_DAMAGED
    return Run(
        header.model_copy(update={"label": folders.text(labels[-1])}),
        steps,
        dropped=len(calls - {step.id for step in steps}),
        agent=agent,
        request=folders.text(next(filter(None, prompts), "")),
        marks=tuple(map(folders.text, notes)),
        failure=failure,
        folder=folders.within,
        lacks_workdirs=agent == "codex" and not any(isinstance(n, e.Imported) for n in lines),
    )


def _tried(lines: Sequence[e.Line], folders: Folders) -> Iterator[tuple[Step, str]]:
    """Each step with its status."""
    ends = {line.id: line for line in lines if isinstance(line, e.ActionEnded)}
    wrappers = _wrappers([line for line in lines if isinstance(line, e.ActionBegan)], ends)
    said = ""
    for line in lines:
        if isinstance(line, e.AgentSaid):
            said = line.text.strip()
        elif isinstance(line, e.Marked) and line.act and not line.act.error:
            yield _acted(line.id, line.note, line.act, folders), "ok"
        elif isinstance(line, e.ActionBegan) and line.id not in wrappers:
            end = ends.get(line.id) or e.ActionEnded(at_ms=0, id=line.id, status="unfinished")
            intent = _INTENT.search(said)
            why = intent[1] if intent else ""
            yield from ((step, end.status) for step in _steps(line, end, why, folders))
            said = ""


def _wrappers(begins: list[e.ActionBegan], ends: dict[str, e.ActionEnded]) -> set[str | None]:
    """Subagents whose own calls are known, and claims around other steps."""
    return {began.parent_id for began in begins} | {
        began.id
        for began, following in pairwise(begins)
        if began.source in _CLAIMED and began.id in ends and following.at_ms < ends[began.id].at_ms
    }


def _acted(step_id: str, label: str, act: e.BrowserAct | None, folders: Folders) -> Step:
    given = Node(act.arguments if act else None)
    texts = {
        name: given[name].text or ", ".join(each.text for each in given[name].items)
        for name in _BROWSER_DETAILS
    }
    details = {name: text for name, text in texts.items() if text}
    return Step(step_id, "browser", label, details).map(folders.text)


def _steps(began: e.ActionBegan, end: e.ActionEnded, why: str, folders: Folders) -> Iterator[Step]:
    tool, given, short = began.tool or "", Node(began.input), folders.text
    if is_own_tool(tool) or _IDLE_TOOLS.fullmatch(tool):
        return
    label = end.label or began.label
    verb, _, subject = label.partition(": ")
    kind = _KINDS.get(verb) if subject and not tool.startswith("mcp__") else None
    why, output = short(given["description"].text or why), short(end.output or "")
    step = Step(began.id, "note", "", why=why, output=output)
    if began.source == "browser":
        if not (end.act and end.act.operation == "browser_evaluate" and _reads(end.act)):
            yield _acted(began.id, label, end.act, folders)
    elif tool == "apply_patch":
        for kind, path, details in _patched(given, subject):
            details = {name: short(text) for name, text in details.items()}
            yield replace(step, kind=kind, subject=folders.path(path), details=details)
            step = replace(step, why="")
    elif kind == "shell":
        line = _without_gapreel(command_of(began.input, label))
        command = folders.command(line, given["workdir"].text, ran=end.status == "ok")
        if any(each.call[0] != "cd" for each in shell.commands(command)):
            suffix = " &" * bool(given["run_in_background"] and not command.endswith("&"))
            yield replace(step, kind=kind, subject=command + suffix)
    elif kind in ("write", "edit", "delete", "read"):
        path = folders.path(path_of(given) or subject)
        for each in given["edits"].items or [given]:
            texts = {name: each[key] for name, key in _TEXTS.items() if each[key].raw is not None}
            details = {name: short(text.text) for name, text in texts.items()}
            details |= {"every": "yes"} if each["replace_all"] else {}
            yield replace(step, kind=kind, subject=path, details=details)
    elif kind:
        yield replace(step, kind=kind, subject=short(subject))
    elif tool and verb != "Agent":
        arguments = json.dumps(given.value, ensure_ascii=False, indent=2) if given else ""
        details = {"arguments": short(arguments)} if arguments else {}
        yield replace(step, kind="tool", subject=tool, details=details)
    else:
        yield replace(step, subject=short(given["prompt"].text or label))


def _reads(act: e.BrowserAct) -> bool:
    return only_reads(str(act.arguments.get("expression", "")))


def _patched(given: Node, subject: str) -> Iterator[tuple[Kind, str, dict[str, str]]]:
    """Codex's stream names the files; its hooks and transcripts give the patch too."""
    patch = given["command"].text or given["input"].text or given.text
    changed = [change["path"].text for change in given["changes"].items]
    heads = list(_PATCHED_FILE.finditer(patch))
    for head, following in zip(heads, [*heads[1:], None], strict=False):
        body = _PATCH_END.split(patch[head.end() : following.start() if following else None])[0]
        kind = _CHANGES.get(head[0].split()[1].lower(), "edit")
        content = re.sub(r"(?m)^\+", "", body)
        details = {"write": {"content": content}, "edit": {"patch": body}}.get(kind, {})
        # A patch's paths start from wherever it was applied, and `changes` has them whole.
        path = head[1].strip()
        whole = (each for each in changed if each.endswith(f"/{path}"))
        yield kind, min(whole, key=len, default=path), details
    if not heads:
        for change in given["changes"].items or [Node({"path": subject})]:
            details = {"patch": change["diff"].text} if change["diff"] else {}
            yield _CHANGES.get(change["kind"].text, "edit"), change["path"].text, details


def _without_gapreel(line: str) -> str:
    """`gapreel run -- npm test` is `npm test`. Any other call goes, with what it is piped to."""
    if "gapreel" not in line:
        return line
    kept, at, in_pipe = "", 0, False
    for command in shell.commands(line):
        is_own = command.call[0] in _OWN_PROGRAMS
        if is_own and "run" in command.call and "--" in command.words[:-1]:
            kept += line[at : command.spans[command.program_at][0]]
            at = command.spans[command.words.index("--") + 1][0]
        elif in_pipe:
            at = command.spans[-1][1]
        elif is_own:
            # Something has to stand in its place inside an `if` or a loop.
            first = int(command.words[0] in shell.KEYWORDS)
            kept += line[at : command.spans[first][0]] + "\0"
            at = command.spans[-1][1]
        in_pipe = command.joint == "|" and kept.endswith("\0") and at == command.spans[-1][1]
    return _NEEDLESS.sub("", kept + line[at:]).replace("\0", "true")
