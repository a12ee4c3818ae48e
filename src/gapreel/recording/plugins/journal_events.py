"""A journal's lines as the events that plug-ins know."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from gapreel.timeline import events as e
from gapreel.timeline.journal import read_header, read_lines
from gapreel_sdk.plugins import Event

PLAIN_COMMAND = "run"
"""The `tool` of a run's own command, and of what that prints."""


def of_header(header: e.Header) -> Event:
    return Event("recording", header.label, cwd=header.cwd, source=header.target, at_ms=0)


def of_command(command: str, cwd: str | None = None) -> Event:
    return Event("call", command, PLAIN_COMMAND, {"command": command}, cwd=cwd, source="stream")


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
            given = line.act.model_dump(mode="json", exclude_none=True) if line.act else call.input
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
            given = line.act and line.act.model_dump(mode="json", exclude_none=True)
            mark = Event("mark", line.note, input=given, source=line.source, status=line.severity)
            yield replace(mark, id=line.id)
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
    return replace(
        event, recording_id=header.recording_id, cwd=event.cwd or header.cwd, at_ms=at_ms
    )


def _of_call(line: e.ActionBegan) -> Event:
    return Event(
        "call", line.label, line.tool, line.input, cwd=line.cwd, source=line.source, id=line.id
    )
