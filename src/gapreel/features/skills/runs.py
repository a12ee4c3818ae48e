"""A recording's useful steps: no dead ends, none of Gapreel's own calls, and relative paths."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from gapreel import shell
from gapreel.features.replay import only_reads
from gapreel.features.skills.dead_ends import without_dead_ends
from gapreel.features.skills.folders import Folders
from gapreel.features.skills.steps import Step, commands
from gapreel.harnesses.base.harness import harness_named
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, read_header, read_lines
from gapreel.timeline.json_node import Node
from gapreel.timeline.model import JOURNAL_DAMAGED
from gapreel.timeline.tool_call import FileChange, ToolCall

_TOLD = (
    *(e.ActionBegan, e.ActionEnded, e.Marked, e.Relabelled),
    *(e.Asked, e.AgentSaid, e.AgentEvent, e.AgentRecognised, e.Imported),
)
_CLAIMED = ("agent", "sdk")
# The last sentence before a call, if it announces one. Any other tells of that run alone.
_INTENT = re.compile(
    r"(?i)\b(?:I will|I['’]ll|I['’]m going to|let me|let['’]s) (?:now )?"
    r"((?:[^.!?\n]|\.(?=\S)){3,160}?)[.:!]?$"
)
_NEEDLESS = re.compile(r"^(?:\0 *(?:&&|;|\n|$)\s*)+| ?(?:&&|;|\n) *\0(?= *(?:&&|[;\n)]|$))")
_BROWSER_DETAILS = ("url", "value", "values", "text", "key", "url_pattern")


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
    """Only its transcript tells the folder that this agent ran a command in."""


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
    harness = harness_named(agent)
    is_imported = any(isinstance(line, e.Imported) for line in lines)
    folders = Folders(Folder(journal.parent), header, keeps_cd=harness.keeps_cd)
    tried = list(_tried(lines, folders))
    steps = without_dead_ends([step for step, status in tried if status == "ok"])
    if all(step.verifies for step in steps):  # The work that they checked was not seen.
        steps = []
    calls = {line.id for line in lines if isinstance(line, e.ActionBegan)}
    prompts = [line.text for line in lines if isinstance(line, e.Asked)]
    prompts += [Node(event.details)["prompt"].text for event in events if not event.subagent]
    notes = (mark.note for mark in marks if mark.severity == "info" and mark.source in _CLAIMED)
    failure = None
    if marks and marks[-1].severity == "critical":
        failure = folders.text(marks[-1].note)
    elif tried and tried[-1][1] == "failed":
        failure = f"its last step, {tried[-1][0].id}, failed"
    elif failed := [step for step, status in tried if step.verifies and status != "ok"]:
        failure = f"its check {failed[0].id} did not pass"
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
        lacks_workdirs="workdirs" in harness.stream_lacks and not is_imported,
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
    call, label, short = ToolCall.of_action(began, end), end.label or began.label, folders.text
    if call.is_own or call.is_bookkeeping:
        return
    why, output = short(call.description or why), short(end.output or "")
    step = Step(began.id, "note", "", why=why, output=output, verifies=began.source == "verify")
    if call.kind == "browser":
        if not (end.act and end.act.operation == "browser_evaluate" and _reads(end.act)):
            yield _acted(began.id, label, end.act, folders)
    elif call.command:
        line = _without_gapreel(call.command)
        command = folders.command(line, call.workdir, ran=end.status == "ok")
        if any(each.program != "cd" for each in commands(command)):
            suffix = " &" * (call.in_background and not command.endswith("&"))
            yield replace(step, kind="shell", subject=command + suffix)
    elif call.paths:
        for change in call.changes or [FileChange(call.kind, path) for path in call.paths]:
            details = {name: short(text) for name, text in _texts(change).items()}
            path = folders.path(change.path)
            yield replace(step, kind=change.kind, subject=path, details=details)
            step = replace(step, why="")
    elif call.kind in ("search", "fetch") and call.subject:
        yield replace(step, kind=call.kind, subject=short(call.subject))
    elif call.tool and call.kind != "agent":
        given = call.arguments
        arguments = json.dumps(given.value, ensure_ascii=False, indent=2) if given else ""
        details = {"arguments": short(arguments)} if arguments else {}
        yield replace(step, kind="tool", subject=call.tool, details=details)
    else:
        yield replace(step, subject=short(call.arguments["prompt"].text or label))


def _reads(act: e.BrowserAct) -> bool:
    return only_reads(str(act.arguments.get("expression", "")))


def _texts(change: FileChange) -> dict[str, str]:
    texts = {name: getattr(change, name) for name in ("content", "old", "new", "patch")}
    texts["every"] = "yes" if change.everywhere else None
    return {name: text for name, text in texts.items() if text is not None}


def _without_gapreel(line: str) -> str:
    """`gapreel run -- npm test` is `npm test`. Any other call goes, with what it is piped to."""
    if "gapreel" not in line:
        return line
    kept, at = "", 0
    for start, end, stand_in in sorted(_own_calls(line)):
        if start >= at:
            kept, at = kept + line[at:start] + stand_in, end
    return _NEEDLESS.sub("", kept + line[at:]).replace("\0", "true")


def _own_calls(line: str) -> Iterator[tuple[int, int, str]]:
    """Where each is, and its stand-in, since an `if` or a loop cannot be left empty."""
    for pipeline in shell.parse(line).pipelines(scripts=False):
        for command in pipeline.commands:
            if command.program in shell.OWN_PROGRAMS:
                yield command.start, pipeline.commands[-1].end, "\0"
            for call, inner in pairwise(command.calls):
                if call.program in shell.OWN_PROGRAMS:
                    yield call.words[0].start, inner.words[0].start, ""
