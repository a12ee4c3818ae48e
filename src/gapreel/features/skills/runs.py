"""A recording's steps as the review judges them, with relative paths and no call of Gapreel."""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from gapreel import shell
from gapreel.features.replay import only_reads
from gapreel.features.skills.folders import Folders, stopped_at_cd
from gapreel.features.skills.steps import CHECKING_ROLES, Step, commands, role_of
from gapreel.harnesses.base.harness import harness_named
from gapreel.recording.folder import Folder
from gapreel.review import NEVER_RAN, compact_review, is_aside, names_check
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_header, read_lines
from gapreel.timeline.json_node import Node
from gapreel.timeline.model import Timeline
from gapreel.timeline.tool_call import FileChange, ToolCall
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import count_of

_CLAIMED = ("agent", "sdk")
# The last sentence before a call, if it announces one. Any other tells of that run alone.
_INTENT = re.compile(
    r"(?i)\b(?:I will|I['’]ll|I['’]m going to|let me|let['’]s) (?:now )?"
    r"((?:[^.!?\n]|\.(?=\S)){3,160}?)[.:!]?$"
)
_NEEDLESS = re.compile(r"^(?:\0 *(?:&&|;|\n|$)\s*)+| ?(?:&&|;|\n) *\0(?= *(?:&&|[;\n)]|$))")
_ACT_DETAILS = ("url", "value", "values", "text", "key", "url_pattern")
_NOT_UP = re.compile(r"Failed to connect|Connection refused|EADDRINUSE|ddress already in use")
_Checks = Mapping[str, list[r.Check]]


@dataclass(frozen=True)
class Run:
    header: e.Header
    """With its latest label, which names no folder of this machine, and its repository's name."""
    steps: list[Step]
    """Those that worked."""
    calls: int
    tried: Sequence[Step] = ()
    changed: Sequence[r.ChangedFile] = ()
    agent: str | None = None
    request: str = ""
    """The user's first prompt, if the recording holds it."""
    warning: str = ""
    """Its verdict and the reason, unless it passed."""
    folder: str = ""
    """Where in its project it began, unless that is the top."""
    lacks_workdirs: bool = False
    """Only its transcript tells the folder that this agent ran a command in."""

    def dropped(self, kept: Sequence[Step]) -> int:
        return max(0, self.calls - len({step.id for step in kept}))


def read_run(timeline: Timeline) -> Run:
    """Blocks."""
    with timeline.journal.open("rb") as file:
        header = read_header(file)
        known = takewhile(lambda each: each[0] < timeline.journal_bytes, read_lines(file))
        lines = [line for _, line in known if isinstance(line, e.Line)]
    lines.sort(key=lambda line: line.at_ms)
    review, checks = compact_review(timeline, patch=True), defaultdict(list)
    for check in review.checks:
        checks[check.action_id].append(check)
    labels = [header.label, *(line.label for line in lines if isinstance(line, e.Relabelled))]
    agents = [line.name for line in lines if isinstance(line, e.AgentRecognised)]
    agents += [line.client for line in lines if isinstance(line, e.AgentEvent)]
    harness = harness_named(agent := next(iter(agents), None))
    is_imported = any(isinstance(line, e.Imported) for line in lines)
    folders = Folders(Folder(timeline.journal.parent), header, keeps_cd=harness.keeps_cd)
    began = [line for line in lines if isinstance(line, e.ActionBegan)]
    tried = _with_servers_judged(list(_tried(lines, began, checks, folders)))
    if began and all(line.source == "verify" for line in began):  # The work itself was not seen.
        tried = []
    warning = f"The recorded run is {review.verdict}, not passed. {review.reason}."
    return Run(
        header.model_copy(update={"label": folders.text(labels[-1]), "project": folders.project}),
        [step for step in tried if not step.failed],
        len(began),
        tried,
        review.changes.files,
        agent,
        request=folders.text(review.asked or ""),
        warning=folders.text(warning) * (review.verdict != "passed"),
        folder=folders.within,
        lacks_workdirs="workdirs" in harness.stream_lacks and not is_imported,
    )


def _tried(
    lines: Sequence[e.Line], begins: list[e.ActionBegan], checks: _Checks, folders: Folders
) -> Iterator[Step]:
    ends = {line.id: line for line in lines if isinstance(line, e.ActionEnded)}
    wrappers, said = _wrappers(begins, ends), ""
    next_ended = {a.id: ends[b.id].at_ms for a, b in pairwise(begins) if b.id in ends}
    for line in lines:
        if isinstance(line, e.AgentSaid | e.Asked):
            said = line.text.strip() * isinstance(line, e.AgentSaid)
        elif isinstance(line, e.Marked) and line.act and not line.act.error:
            yield _judged(_acted(line.id, line.note, Node(line.act.arguments), folders), checks)
        elif isinstance(line, e.ActionBegan) and line.id not in wrappers:
            end = ends.get(line.id) or e.ActionEnded(at_ms=2**53, id=line.id, status="unfinished")
            call = ToolCall.of_action(line, end)
            call = replace(call, workdir=posixpath.join(line.cwd or "", call.workdir))
            # Codex leaves a server running in the foreground of a shell, and goes on.
            if end.status != "ok" and end.at_ms > next_ended.get(line.id, end.at_ms):
                call = replace(call, in_background=line.id not in checks)
            intent = _INTENT.search(said)
            why = call.description or (intent[1] if intent else said * bool(call.changes))
            failed = end.status != "ok" and not call.in_background
            step = Step(line.id, "note", end.label or line.label, {}, why, end.output or "")
            step = replace(step.map(folders.text), role="look" * is_aside(call), failed=failed)
            yield from (_judged(each, checks) for each in _steps(step, call, end.act, folders))
            said = said if call.is_bookkeeping or step.role else ""


def _judged(step: Step, checks: _Checks) -> Step:
    found = checks.get(step.id, [])
    results = {check.result for check in found}
    role = role_of(step.subject) if step.kind == "shell" else ""
    if not found or (role == "serve" and results == {"unknown"}):
        is_down = role in ("serve", "ask") and bool(_NOT_UP.search(step.output[-300:]))
        return replace(step, role=step.role or role, failed=step.failed or is_down)
    if step.kind == "shell":
        role = min((check.kind for check in found), key=[*CHECKING_ROLES, "browser"].index)
        step = _up_to_its_checks(step) if step.failed and results == {"passed"} else step
        *filters, last = [*shell.parse(step.subject).pipelines(scripts=False)][-1].commands[::-1]
        is_cut = filters and all(each.program in ("head", "tail", "grep") for each in filters)
        if is_cut and not step.subject[filters[0].end :].strip():  # That hides its exit code.
            step = replace(step, subject=step.subject[: last.end].removesuffix(" 2>&1"))
    failed = step.failed or any(e.result == "failed" or e.summary in NEVER_RAN for e in found)
    if results != {"passed"} or (failed and step.kind == "shell"):
        return replace(step, role=role, failed=failed)
    count = sum(check.passed or 0 for check in found if check.kind == "test")
    proof = f"{count_of(count, 'test')} passed" if count else "It passed"
    when = "" if all(check.current for check in found) else ", but before the last change"
    return replace(step, role=role, failed=False, proof=f"{proof} in the recorded run{when}.")


def _up_to_its_checks(step: Step) -> Step:
    """Of `pytest && ./ship`, which failed though its tests passed, only `pytest` worked."""
    line, pipelines = step.subject, shell.parse(step.subject).pipelines(scripts=False)
    spans = ((each.commands[0].start, each.commands[-1].end) for each in pipelines)
    ends = [end for start, end in spans if names_check(line[start:end])]
    if ends and shell.parse(part := line[: ends[-1]]).is_whole:
        return replace(step, subject=part, failed=False)
    return step


def _with_servers_judged(steps: list[Step]) -> list[Step]:
    """Starting one in the background always succeeds. It failed if it never answered."""
    starts = [at for at, step in enumerate(steps) if step.role == "serve"]
    for start, end in pairwise([*starts, len(steps)]):
        if {e.failed for e in steps[start:end] if e.role == "ask" or e.kind == "browser"} == {True}:
            log = next((each.output for each in steps[start:end] if each.role == "look"), "")
            steps[start] = replace(steps[start], failed=True, output=log or steps[start].output)
    return steps


def _wrappers(begins: list[e.ActionBegan], ends: dict[str, e.ActionEnded]) -> set[str | None]:
    """Subagents whose own calls are known, and claims around other steps."""
    return {began.parent_id for began in begins} | {
        began.id
        for began, following in pairwise(begins)
        if began.source in _CLAIMED and began.id in ends and following.at_ms < ends[began.id].at_ms
    }


def _acted(step_id: str, label: str, given: Node, folders: Folders) -> Step:
    texts = {x: given[x].text or ", ".join(e.text for e in given[x].items) for x in _ACT_DETAILS}
    return Step(step_id, "browser", label, {x: y for x, y in texts.items() if y}).map(folders.text)


def _steps(
    step: Step, call: ToolCall, act: e.BrowserAct | None, folders: Folders
) -> Iterator[Step]:
    short, given = folders.text, call.arguments
    if call.is_own or call.is_bookkeeping:
        return
    if call.kind == "browser" or "__browser_" in call.tool:
        given = Node(act.arguments) if act else given
        if not (given["expression"] and only_reads(given["expression"].text)):
            label = f"{step.subject} {given['element'].text}".strip()
            yield replace(_acted(step.id, label, given, folders), failed=step.failed)
    elif call.command:
        line = _without_gapreel(call.command)
        ran = not step.failed or bool(call.result and call.result.exit_code == 0)
        output = call.result.output if call.result else ""
        command = folders.command(line, call.workdir, output, ran=ran and not call.in_background)
        if any(each.program != "cd" for each in commands(command)):
            suffix = " &" * (call.in_background and not command.endswith("&"))
            failed = step.failed or stopped_at_cd(line, output)
            yield replace(step, kind="shell", subject=command + suffix, failed=failed)
    elif call.paths:
        for change in call.changes or [FileChange(call.kind, path) for path in call.paths]:
            texts = {name: getattr(change, name) for name in ("content", "old", "new", "patch")}
            details = {name: short(text) for name, text in texts.items() if text is not None}
            details |= {"every": "yes"} if change.everywhere else {}
            path = folders.path(change.path)
            yield replace(step, kind=change.kind, subject=path, details=details)
            step = replace(step, why="")
    elif call.kind in ("search", "fetch") and call.subject:
        yield replace(step, kind=call.kind, subject=short(call.subject))
    elif call.tool and call.kind != "agent":
        text = short(json.dumps(given.value, ensure_ascii=False, indent=2))
        yield replace(step, kind="tool", subject=call.tool, details={"arguments": text})
    else:
        yield replace(step, subject=short(given["prompt"].text) or step.subject)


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
