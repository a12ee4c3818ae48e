"""A recording's tape, from its journal."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from pydantic import JsonValue

from gapreel.features.tapes.calls import failure
from gapreel.features.tapes.coverage import Coverage
from gapreel.features.tapes.reviewing import kept_of
from gapreel.recording.account import outcome
from gapreel.review import Proof, checks_of, proof_of, vouched_for
from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, read_header, read_lines
from gapreel.timeline.model import Timeline
from gapreel.timeline.naming import naming
from gapreel.timeline.programs import names_of
from gapreel.timeline.scrub import REDACTED
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.tapes import model as m
from gapreel_sdk.tapes.assertions import RunStatus
from gapreel_sdk.tapes.tools import NAME
from gapreel_sdk.version import __version__

_LEFT_OUT = ["prompts", "prose", "labels", "inputs", "outputs", "paths", "ids", "times"]
_LIFECYCLE = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "SubagentStart": "subagent_start",
    "SubagentStop": "subagent_stop",
    "PreCompact": "compaction",
    "Stop": "turn_end",
    "StopFailure": "turn_failed",
    "SessionEnd": "session_end",
}
_PERMISSIONS = {"PermissionRequest": "requested", "PermissionDenied": "denied"}
_EXIT = re.compile(r".* exited with code (-?\d{1,10})")
_FAILING = ("error", "turn_failed", "verify_failed", "interrupted")


class Origin(NamedTuple):
    """The step that an event stands for."""

    id: str
    label: str


class Made(NamedTuple):
    tape: m.Tape
    """It has no assertions yet."""
    origins: dict[int, Origin]
    """By seq."""
    proof: Proof


def make_tape(timeline: Timeline, journal: Path) -> Made:
    """Blocks."""
    proof = proof_of(timeline)
    tape, origins = structure_of(timeline, journal)
    tape.review = kept_of(proof)
    return Made(tape, origins, proof)


def structure_of(timeline: Timeline, journal: Path) -> tuple[m.Tape, dict[int, Origin]]:
    """The tape without its review. Blocks."""
    fold = _Fold(timeline)
    with journal.open("rb") as file:
        read_header(file)
        for offset, line in read_lines(file):
            if offset >= timeline.journal_bytes:
                break
            fold.add(line)
    return fold.finish()


def summarised(events: list[m.Event], **run: Any) -> m.Run:
    calls = [event for event in events if event.type == "tool"]
    shape = json.dumps([[call.tool, call.names, call.status, call.failure] for call in calls])
    digest = hashlib.sha256(f"{run['status']} {shape}".encode()).hexdigest()[:12]
    failures = sum(call.status == "failed" for call in calls)
    return m.Run(**run | {"fingerprint": digest, "tool_calls": len(calls), "failures": failures})


def first_failure(events: list[m.Event]) -> m.Event | None:
    return next((each for each in events if each.failure), None)


def in_words(event: m.Event) -> str:
    """Such as `shell:npm test, exit code 1`."""
    what = (event.event or "").replace("_", " ")
    if event.tool:
        what = f"{event.tool}:{' + '.join(event.names)}".removesuffix(":")
    how = [event.failure.replace("_", " ")] if event.failure not in (None, "error") else []
    return ", ".join([what, *how, *[f"exit code {event.exit_code}"] * bool(event.exit_code)])


@dataclass(slots=True)
class _Entry:
    at_ms: int
    event: m.Event
    origin: Origin | None = None
    parent_id: str | None = None
    secrets: dict[str, int] = field(default_factory=dict)

    def count_secrets(self, **fields: JsonValue) -> None:
        for name, value in fields.items():
            if count := str(value).count(REDACTED):
                self.secrets[name] = count


class _Fold:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._coverage = Coverage({"run"} if timeline.header.span_id else set())
        if timeline.header.from_file:
            self._coverage.seen_by.add("file")
        self._entries: list[_Entry] = []
        self._calls: dict[str, _Entry] = {}
        self._verifying: dict[str, str] = {}
        latest = {(each.action_id, each.runner): each.result for each in checks_of(timeline)}
        self._failed_checks = {step for (step, _), result in latest.items() if result == "failed"}
        self._exit_code: int | None = None
        self._note(-1, "run_start").count_secrets(label=timeline.header.label)

    def add(self, line: e.Line | Damage) -> None:
        match line:
            case e.ActionBegan(source="verify"):
                self._verifying[line.id] = line.label
            case e.ActionBegan():
                self._begin(line)
            case e.ActionEnded() if line.id in self._verifying and self._has_failed(line):
                # It is no call of the agent's, but the run failed there.
                entry = self._note(line.at_ms, "verify_failed")
                entry.event.exit_code = line.exit_code or None
                entry.origin = Origin(line.id, self._verifying[line.id])
            case e.ActionEnded() if line.id in self._calls:
                self._end(self._calls[line.id], line)
            case e.Marked():
                self._mark(line)
            case e.AgentEvent():
                self._hear(line)
            case e.Asked() if self._entries[-1].event.event == "prompt":
                self._entries[-1].count_secrets(details=line.text)
            case e.AgentSaid() if self._entries[-1].event.event == "turn_end":
                self._entries[-1].count_secrets(details=line.text)
            case e.AgentRecognised() if self._timeline.header.span_id:
                self._coverage.seen_by.add("stream")
            case e.Missed():
                self._coverage.misses.add(line.reason)

    def finish(self) -> tuple[m.Tape, dict[int, Origin]]:
        timeline, header = self._timeline, self._timeline.header
        if timeline.state != "recording":
            ending = "run_end" if timeline.state == "stopped" else "interrupted"
            self._note(timeline.duration_ms, ending)
        self._entries.sort(key=lambda entry: entry.at_ms)
        for seq, entry in enumerate(self._entries, 1):
            entry.event.seq = seq
        for entry in self._entries:
            parent = self._calls.get(entry.parent_id or "")
            entry.event.parent = parent.event.seq if parent else None
        events = [entry.event for entry in self._entries]
        agent = timeline.agent or (header.creator if header.creator != "owner" else "")
        agent = agent.lower() if NAME.fullmatch(agent) and "+" not in agent else ""
        git = timeline.git.get("start")
        secrets = [
            m.Secret(seq=entry.event.seq, field=name, count=count)
            for entry in self._entries
            for name, count in entry.secrets.items()
        ]
        calls = [entry.event for entry in self._calls.values()]
        tape = m.Tape(
            format="gapreel-tape",
            version=2,
            assertions=[],
            run=summarised(
                events,
                agent=agent or None,
                # A tape has no word for damage, and must not say that such a run went well.
                status=cast(RunStatus, outcome(timeline).replace("damaged", "interrupted")),
                exit_code=self._exit_code,
                date=header.started_at.date().isoformat(),
                commit=git and git.commit,
                gapreel_version=__version__,
            ),
            first_failure=first_failure(events),
            confidence=self._coverage.confidence(timeline, calls),
            sources=self._coverage.sources(timeline.agent),
            events=events,
            redactions=m.Redactions(left_out=_LEFT_OUT, secrets=secrets),
        )
        return tape, {each.event.seq: each.origin for each in self._entries if each.origin}

    def _begin(self, line: e.ActionBegan) -> None:
        tool, names, is_cut = naming(call := ToolCall.of_action(line))
        self._coverage.cut_commands += is_cut
        event = m.Event(seq=0, type="tool", tool=tool, names=names, status="unfinished")
        if tool == "shell":
            shown = {name for each in vouched_for(call.command) for name in names_of(each)}
            event.hidden = [name for name in dict.fromkeys(names) if is_cut or name not in shown]
        event.source = self._source(line.source)
        entry = _Entry(line.at_ms, event, Origin(line.id, line.label), line.parent_id)
        entry.count_secrets(label=line.label, input=line.input)
        self._entries.append(entry)
        self._calls[line.id] = entry

    def _end(self, entry: _Entry, line: e.ActionEnded) -> None:
        event = entry.event
        entry.count_secrets(label=line.label, output=line.output)
        entry.origin = Origin(line.id, line.label) if line.label else entry.origin
        if self._has_failed(line):
            # A 0 here is that of a pipe's last command, and not the check's own.
            event.status, event.exit_code = "failed", line.exit_code or None
            event.failure = event.failure or failure(line)
        elif line.status == "ok":
            # Claude Code gives the code only of a command that failed.
            event.status, event.exit_code = "ok", 0 if event.tool == "shell" else None

    def _has_failed(self, line: e.ActionEnded) -> bool:
        return line.status == "failed" or line.id in self._failed_checks

    def _mark(self, line: e.Marked) -> None:
        exited = _EXIT.fullmatch(line.note) if line.source == "stream" else None
        if line.act and line.source == "browser":  # A check of the page.
            status = "failed" if line.severity == "critical" else "ok"
            step = {"id": line.id, "at_ms": line.at_ms, "trace_id": "", "span_id": ""}
            step |= {"label": line.note, "source": "browser", "tool": line.act.operation}
            self._begin(e.ActionBegan.model_validate(step))
            ended = e.ActionEnded(id=line.id, at_ms=line.at_ms, status=status, act=line.act)
            return self._end(self._calls[line.id], ended)
        if exited:
            entry = self._note(line.at_ms, "exit")
            self._exit_code = entry.event.exit_code = int(exited[1])
            entry.event.failure = (
                "error" if self._exit_code or line.id in self._failed_checks else None
            )
            self._coverage.exited = True
        elif line.severity == "critical":
            entry = self._note(line.at_ms, "error")
            said = e.ActionEnded(id=line.id, at_ms=line.at_ms, status="failed", output=line.note)
            entry.event.failure, entry.event.source = failure(said), self._source(line.source)
        else:
            return None
        entry.origin = Origin(line.id, line.note)
        return entry.count_secrets(label=line.note)

    def _hear(self, line: e.AgentEvent) -> None:
        self._coverage.seen_by.add("hook" if self._is_live else "import")
        if line.event in _LIFECYCLE:
            entry = self._note(line.at_ms, _LIFECYCLE[line.event])
        elif line.event in _PERMISSIONS:
            entry = self._note(line.at_ms, _PERMISSIONS[line.event])
            entry.event.type = "permission"
            call = self._calls.get(line.action_id or "")
            if call and entry.event.event == "denied" and call.event.status != "ok":
                call.event.failure = "permission_denied"
        else:
            return
        entry.parent_id = line.action_id
        entry.count_secrets(details=line.details)

    @property
    def _is_live(self) -> bool:
        return not any(step.source == "import" for step in self._timeline.steps[:1])

    def _source(self, name: str) -> str | None:
        self._coverage.seen_by.add(name)
        return name if NAME.fullmatch(name) else None

    def _note(self, at_ms: int, name: str) -> _Entry:
        event = m.Event(seq=0, type="lifecycle", event=name)
        event.failure = "error" if name in _FAILING else None
        self._entries.append(entry := _Entry(at_ms, event))
        return entry
