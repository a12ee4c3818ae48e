"""A journal, read once into the little that a verdict rests on."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from gapreel.review import checks, writes
from gapreel.review.checks import Ran
from gapreel.review.flow import joined
from gapreel.review.runners import Invocation
from gapreel.review.writes import Write
from gapreel.timeline import events as e
from gapreel.timeline.activity import Span
from gapreel.timeline.journal import Damage, read_header, read_lines
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import ToolCall, ToolResult

_OBSERVED = ("stream", "hook", "browser", "import", "verify")
_LONGEST_SCRIPT = 20_000
_MOST_SCRIPTS = 200


@dataclass(slots=True, eq=False)
class Deed:
    """A step, or the command of a plain run. Its text stays on disk, at `offset`."""

    id: str
    label: str
    source: str
    start_ms: int
    offset: int = 0
    parent_id: str | None = None
    end_ms: int = 0
    free_ms: int = 0
    """When it can really have begun, since a stream announces calls that wait their turn."""
    status: str = "unfinished"
    overlaps: bool = False
    was_refused: bool = False
    command: str = ""
    folder: str = ""
    is_aside: bool = False
    is_edit: bool = False
    made_file: bool = True
    """False if the agent says that the file which it wrote was there before."""
    effects: list[Ran | Write] = field(default_factory=list)
    fault: e.Injected | None = None

    @property
    def run_by(self) -> str:
        return "gapreel" if self.source in ("verify", "command") else "agent"


@dataclass
class Look:
    seen: e.TreeSeen
    touched: list[e.FileTouched]
    differed: list[tuple[str, int]]
    """Each line's path and offset."""


@dataclass
class Turn:
    start_ms: int = 0
    asked: str | None = None
    answer: str | None = None
    """None again once more work follows the words."""
    deeds: list[Deed] = field(default_factory=list)
    critical: list[e.Marked] = field(default_factory=list)
    used: list[e.Used] = field(default_factory=list)
    offset: int = 0
    end_offset: int = sys.maxsize
    """Its lines lie between the two."""


@dataclass
class Facts:
    cwd: str
    turns: list[Turn]
    looks: list[Look] = field(default_factory=list)
    edits: dict[tuple[str, str], int] = field(default_factory=dict)
    """The offset of an `EditSeen`, by its action and its path."""
    is_from_file: bool = False
    proposed: e.Proposed | None = None
    proposed_diff: list[tuple[str, int]] = field(default_factory=list)


def read_facts(journal: Path, size: int, span: Span | None = None) -> Facts:
    """Of the first `size` bytes. With a `span`, only of the lines from that time."""
    with journal.open("rb") as file:
        header = read_header(file)
        reader = _Reader(joined("", header.cwd or ""))
        for offset, line in read_lines(file):
            if offset >= size:
                break
            if isinstance(line, Damage):
                continue
            if not span or span[0] <= line.at_ms < span[1] or isinstance(line, e.ChecksNamed):
                reader.add(offset, line)
    return replace(reader.finish(), is_from_file=bool(header.from_file))


class _Reader:
    def __init__(self, cwd: str) -> None:
        self._facts = Facts(cwd, [Turn()])
        self._open: dict[str, tuple[Deed, e.ActionBegan]] = {}
        self._parents: set[str | None] = set()
        self._scripts: dict[str, str] = {}
        self._own_checks: list[str] = []
        self._touched: list[e.FileTouched] = []
        self._differed: list[tuple[str, int]] = []
        self._last_ended: dict[str | None, Deed] = {}

    def add(self, offset: int, line: e.Line) -> None:
        turn = self._facts.turns[-1]
        match line:
            case e.ActionBegan():
                deed = Deed(line.id, line.label, line.source, line.at_ms, offset, line.parent_id)
                self._open[line.id] = deed, line
                self._parents.add(line.parent_id)
                turn.deeds.append(deed)
                if deed.run_by == "agent" and not line.parent_id and line.source != "agent":
                    is_note = line.shape and line.shape.bookkeeping
                    turn.answer = turn.answer if is_note else None
            case e.ActionEnded() if line.id in self._open:
                self._end(*self._open.pop(line.id), line)
            case e.Asked():
                self._ask(line.text, line.at_ms, offset)
            case e.AgentSaid(parent_id=None):
                turn.answer = line.text
            case e.AgentEvent(event="PermissionDenied", action_id=str(of)) if of in self._open:
                self._open[of][0].was_refused = True
            case e.AgentEvent(subagent=None):
                self._hear(line, offset)
            case e.Marked(act=e.BrowserAct(operation="browser_expect")):
                turn.deeds.append(_expectation(line))
            case e.Marked(severity="critical"):
                turn.critical.append(line)
            case e.CommandEnded():
                turn.deeds.append(self._command(line))
            case e.Used():
                turn.used.append(line)
            case e.ChecksNamed():
                self._own_checks = line.commands
            case e.FileTouched():
                self._touched.append(line)
            case e.FileDiffered():
                self._differed.append((line.path, offset))
            case e.TreeSeen():
                self._facts.looks.append(Look(line, self._touched, self._differed))
                self._touched, self._differed = [], []
            case e.Proposed():
                self._facts.proposed, self._facts.proposed_diff = line, self._differed
            case e.EditSeen():
                self._facts.edits[line.action_id, joined(self._facts.cwd, line.path)] = offset

    def finish(self) -> Facts:
        for deed, began in self._open.values():
            self._end(deed, began, None)
        return self._facts

    def _ask(self, text: str, at_ms: int, offset: int) -> None:
        if (turn := self._facts.turns[-1]).asked is None:
            turn.asked = text
        else:
            turn.end_offset = offset
            self._facts.turns.append(Turn(at_ms, text, offset=offset))

    def _hear(self, line: e.AgentEvent, offset: int) -> None:
        """Version 1 has prompts and closing words only in its hooks' events."""
        details, turn = Node(line.details), self._facts.turns[-1]
        if line.event == "UserPromptSubmit" and (prompt := details["prompt"].text):
            if not prompt.startswith("<task-notification>"):
                self._ask(prompt, line.at_ms, offset)
        elif line.event == "Stop":
            turn.answer = turn.answer or details["last_assistant_message"].text or None

    def _end(self, deed: Deed, began: e.ActionBegan, ended: e.ActionEnded | None) -> None:
        deed.end_ms = deed.free_ms = deed.start_ms
        if ended:
            deed.status, deed.end_ms = ended.status, ended.at_ms
            deed.fault = ended.fault
            deed.label = (not ended.fault and ended.label) or deed.label
            ahead = self._last_ended.get(deed.parent_id)
            deed.overlaps = bool(began.shape and began.shape.overlaps)
            may_wait = deed.source != "hook" and not deed.overlaps
            if ahead and ahead.offset < deed.offset and may_wait:
                deed.free_ms = max(deed.start_ms, ahead.end_ms)
            self._last_ended[deed.parent_id] = deed
        if began.shape and began.shape.kind in writes.LOOKING_KINDS:
            deed.is_aside = True
            return
        call = ToolCall.of_action(began, ended)
        deed.folder = joined(joined(self._facts.cwd, began.cwd or ""), call.workdir)
        deed.is_aside = deed.source != "verify" and writes.is_aside(call)
        if deed.is_aside or (call.kind == "agent" and deed.id in self._parents):
            return
        if call.kind == "shell":
            self._read_shell(deed, call, ended.findings if ended else None)
        elif not (call.changes and deed.status == "failed"):
            deed.is_edit = bool(call.changes)
            deed.made_file = "has been updated" not in (call.result.output if call.result else "")
            deed.effects = [write.under(deed.folder) for write in writes.of_tool(call)]
        if deed.fault:
            _leave_unmade(deed, deed.fault)
        for at, effect in enumerate(deed.effects):
            if isinstance(effect, Write) and effect.path:
                self._remember(effect.path, effect)
                if deed.is_edit:
                    deed.effects[at] = effect._replace(text=None)

    def _read_shell(self, deed: Deed, call: ToolCall, findings: str | None) -> None:
        is_verify = deed.source == "verify"
        deed.effects = checks.effects(
            call,
            findings,
            folder=deed.folder,
            scripts=self._scripts,
            own_checks=self._own_checks,
            is_named=is_verify,
        )
        ran = [each for each in deed.effects if isinstance(each, Ran)]
        has_failed = any(each.result == "failed" for each in ran)
        if is_verify and (not ran or (deed.status == "failed" and not has_failed)):
            ran = [Ran(Invocation("", "test"), call.command, deed.folder, _RESULTS[deed.status])]
            deed.effects = [*ran]
        deed.command = call.command.strip() if ran else ""
        deed.label = call.command.lstrip()[:200].partition("\n")[0] or deed.label
        for each in ran:
            each.words = each.words or deed.label
            if each.result == "passed" and deed.source not in (*_OBSERVED, "command"):
                each.result, each.doubt = "unknown", "Gapreel was told of it, and did not see it."
        if ran and ran[-1].result == "failed":
            deed.status = "failed"

    def _command(self, line: e.CommandEnded) -> Deed:
        result = ToolResult("failed" if line.exit_code else "ok", line.output or "", line.exit_code)
        deed = Deed(line.mark_id, line.command, "command", line.start_ms, status=result.status)
        deed.free_ms, deed.end_ms, deed.folder = line.start_ms, line.at_ms, self._facts.cwd
        call = ToolCall("shell", "", Node(), command=line.command, result=result)
        self._read_shell(deed, call, line.findings)
        return deed

    def _remember(self, path: str, write: Write) -> None:
        self._scripts.pop(path, None)
        text = "" if write.keeps_rest else write.text or ""
        if 0 < len(text) <= _LONGEST_SCRIPT and (path.endswith(".sh") or text.startswith("#!")):
            self._scripts[path] = text
        if len(self._scripts) > _MOST_SCRIPTS:
            del self._scripts[next(iter(self._scripts))]


_RESULTS: dict[str, checks.Result] = {"ok": "passed", "failed": "failed", "unfinished": "unknown"}


def _leave_unmade(deed: Deed, fault: e.Injected) -> None:
    """The call wrote nothing. Its checks are still owed in full, like any that had started."""
    unmade = [each for each in deed.effects if isinstance(each, Ran)]
    for each in unmade:
        each.result, each.report, each.has_started = "unknown", None, True
        each.doubt = f"It never ran, since a fault was injected ({fault.kind})."
    deed.effects = [*unmade]


def _expectation(mark: e.Marked) -> Deed:
    assert mark.act
    status = "failed" if mark.severity == "critical" else "ok"
    wanted = {k: v for k, v in mark.act.arguments.items() if k not in ("timeout_ms", "intent")}
    task = f"{mark.act.operation} {sorted(wanted.items())}"
    deed = Deed(mark.id, mark.note, mark.source, mark.at_ms, status=status, command=mark.note)
    deed.free_ms = deed.end_ms = mark.at_ms
    deed.effects = [Ran(Invocation("", "browser"), task, "", _RESULTS[status], words=mark.note)]
    return deed
