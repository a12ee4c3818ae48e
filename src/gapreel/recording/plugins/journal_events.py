"""A journal's lines as the events that plug-ins know."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from gapreel.harnesses.base.events import StepBegan
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_header, read_lines
from gapreel_sdk.plugins import Event

PLAIN_COMMAND = "run"
"""The `tool` of a run's own command, and of what that prints."""


@dataclass(frozen=True, kw_only=True)
class ShapedCall(Event):
    """An agent's call or a command, with what only the deny lists are told of it."""

    shape: e.ToolShape
    alias: str = ""


def of_step(step: StepBegan, source: str) -> Event:
    return ShapedCall(
        "call",
        step.label,
        step.tool,
        step.input,
        cwd=step.cwd,
        source=source,
        shape=step.shape,
        alias=step.alias,
    )


def of_header(header: e.Header) -> Event:
    return Event("recording", header.label, cwd=header.cwd, source=header.target, at_ms=0)


def of_command(command: str, cwd: str | None = None) -> Event:
    given, shape = {"command": command}, e.ToolShape(kind="shell")
    return ShapedCall("call", command, PLAIN_COMMAND, given, cwd=cwd, source="stream", shape=shape)


def of_mark(note: str, severity: str, source: str, act: e.BrowserAct | None) -> Event:
    tool = act.operation if act else None
    return Event("mark", note, tool, of_act(act), source=source, status=severity)


def of_line(line: e.Line, open_actions: Mapping[str, e.ActionBegan]) -> Iterator[Event]:
    """Most lines are Gapreel's own bookkeeping, and are no event."""
    match line:
        case e.Relabelled():
            yield Event("recording", line.label)
        case e.Asked():
            yield Event("prompt", line.text)
        case e.ActionBegan():
            yield _of_call(line)
        case e.ActionEnded() if began := open_actions.get(line.id):
            call = _of_call(began)
            given = of_act(line.act) or call.input
            yield replace(
                call, kind="result", text=line.output or "", input=given, status=line.status
            )
        case e.CommandEnded():
            yield (call := replace(of_command(line.command), id=line.mark_id))
            status = "failed" if line.exit_code else "ok"
            yield replace(call, kind="result", text=line.output or "", status=status)
        case e.AgentSaid():
            yield Event("answer", line.text)
        case e.Marked():
            yield replace(of_mark(line.note, line.severity, line.source, line.act), id=line.id)
        case e.EditSeen():
            yield Event("change", line.patch, path=line.path, id=line.action_id)
        case e.FileDiffered():
            patches = (each.patch for each in (line.since_start, line.in_turn) if each)
            for patch in dict.fromkeys(patches) or [None]:
                yield Event("change", patch or "", path=line.path)
        case e.AgentEvent():
            yield Event("note", line.event, input=line.details, id=line.action_id)
        case e.Diagnosed():
            yield Event("note", line.message, input={"url": line.url}, source="browser")
        case e.Pointed(element=e.Element(name=str(name))):
            yield Event("note", name, source="browser")


def of_journal(path: Path) -> Iterator[Event]:
    open_actions: dict[str, e.ActionBegan] = {}
    with path.open("rb") as file:
        header = read_header(file)
        yield replace(of_header(header), recording_id=header.recording_id)
        for _, line in read_lines(file):
            if isinstance(line, e.Line):
                yield from (placed(each, header, line) for each in written(line, open_actions))
            if isinstance(line, e.ActionBegan):
                open_actions[line.id] = line
            elif isinstance(line, e.ActionEnded):
                open_actions.pop(line.id, None)


def written(line: e.Line, open_actions: Mapping[str, e.ActionBegan]) -> Iterator[Event]:
    """Sinks also hear of the end, which no gate can refuse."""
    if isinstance(line, e.Closed):
        yield Event("end", line.interrupted or "")
    yield from of_line(line, open_actions)


def placed(event: Event, header: e.Header, line: e.Line | None = None) -> Event:
    at_ms = line.at_ms if line else event.at_ms
    cwd = header.cwd if event.cwd is None else event.cwd
    return replace(event, recording_id=header.recording_id, cwd=cwd, at_ms=at_ms)


def _of_call(line: e.ActionBegan) -> Event:
    call = Event(
        "call", line.label, line.tool, line.input, cwd=line.cwd, source=line.source, id=line.id
    )
    return ShapedCall(**vars(call), shape=line.shape) if line.shape else call


def of_act(act: e.BrowserAct | None) -> JsonValue:
    return act.model_dump(mode="json", exclude_none=True) if act else None
