"""What each span says.

The SDK's spans are made finished, with no provider or tracer. Those would draw random ids, cap
attributes and events at 128, and obey OTEL_* variables that are meant for other programs.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode

from gapreel.features.review import as_checked
from gapreel.features.traces.encoding import to_json
from gapreel.features.traces.frames import frame_paths
from gapreel.features.traces.outline import Node, first_line, outline
from gapreel.recording.account import outcome
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder
from gapreel.review import checks_of, review_of, standing
from gapreel.timeline import events as e
from gapreel.timeline.cut import Plan
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Action, Mark, Step, Timeline, source_shown, witness
from gapreel_sdk.results import Export, LiveFault, Review

Attributes = dict[str, str | int | bool | None]

_FAILURE = "gapreel.error.output"
_NS_PER_MS = 1_000_000
_AT_ONCE = 20
"""More would live long enough to set off full garbage collections, which pause the daemon."""


class Spans:
    def __init__(
        self,
        folder: Folder,
        timeline: Timeline,
        exports: Sequence[Export],
        plan: Plan | None = None,
        details: bool = False,
        review: Review | None = None,
    ) -> None:
        # The verdict and the checks are kept with the timeline, so no page needs a review.
        checks = review.checks if review else checks_of(timeline)
        self._failed_checks = {check.action_id for check in checks if check.result == "failed"}
        self._verdict = review.verdict if review else standing(timeline)[0]
        self._faults = cache(partial(_faults_of, timeline, review))
        timeline = with_video_holes(folder, timeline)
        header = timeline.header
        self._folder = folder
        self._details = details
        self._start_ms, self._end_ms = 0, timeline.duration_ms
        self._packages: list[Path] | None = None
        if plan:
            self._start_ms, self._end_ms = plan.window[0], min(plan.window[1], self._end_ms)
            self._packages = [Path(each.package_path) for each in exports if each.package_path]
            timeline = replace(timeline, steps=[self._clipped(step) for step in timeline.steps])
        self._timeline = timeline
        self._outcome = outcome(timeline)
        self._epoch_ms = round(header.started_at.timestamp() * 1000)
        self._placements = {
            export.export_id: {placement.id: placement for placement in export.placements}
            for export in exports
            if export.status == "ready"
        }
        version = header.gapreel_version
        self._resource = Resource({"service.name": "gapreel", "service.version": version})
        self._scope = InstrumentationScope("gapreel", version)

    def of(self, nodes: Iterable[Node]) -> list[ReadableSpan]:
        with self._folder.journal.open("rb") as journal:
            return [self._span(node, journal) for node in nodes]

    def _span(self, node: Node, journal: BinaryIO) -> ReadableSpan:
        if node.action:
            action = self._clipped(as_checked(node.action, self._failed_checks))
            assert isinstance(action, Action)
            name, start_ms, end_ms = action.label, action.start_ms, action.end_ms
            own = self._of_step(action) | self._of_action(action, journal)
        else:
            name, start_ms, end_ms = self._timeline.header.label, self._start_ms, self._end_ms
            own = self._of_recording()
        shared: Attributes = {
            "gapreel.recording_id": self._folder.id,
            "gapreel.timeline_id": self._folder.id,
            "gapreel.wall.start_ms": start_ms,
            "gapreel.wall.end_ms": end_ms,
        }
        parent = node.parent_span_id
        return ReadableSpan(
            name,
            _context(node.trace_id, node.span_id),
            _context(node.trace_id, parent, node.has_remote_parent) if parent else None,
            self._resource,
            _present(shared | own),
            [self._event(mark, journal) for mark in node.marks],
            status=_status(own),
            start_time=self._ns(start_ms),
            end_time=self._ns(end_ms),
            instrumentation_scope=self._scope,
        )

    def _of_recording(self) -> Attributes:
        timeline = self._timeline
        return {
            "gapreel.kind": "recording",
            "gapreel.status": self._outcome,
            "gapreel.verdict": self._verdict,
            "gapreel.source": "file" if timeline.header.from_file else None,
            "gapreel.project": timeline.header.project,
            "gapreel.holes": sum(
                hole.start_ms <= self._end_ms and self._start_ms <= hole.end_ms
                for hole in timeline.holes
            ),
            "gen_ai.operation.name": "invoke_agent" if timeline.agent else None,
            "gen_ai.agent.name": timeline.agent,
            "error.type": "_OTHER" if "failed" in (self._outcome, self._verdict) else None,
        }

    def _of_action(self, action: Action, journal: BinaryIO) -> Attributes:
        line = read_line_at(journal, action.end_offset) if action.end_offset else None
        ended = line if isinstance(line, e.ActionEnded) else None
        act = ended.act if ended else None
        found: Attributes = {
            "gapreel.kind": "action",
            "gapreel.status": action.status,
            "process.exit.code": ended.exit_code if ended else None,
        }
        if action.status == "failed":
            found["error.type"] = (act and act.error) or ("tool_error" if action.tool else "_OTHER")
        if ended and ended.fault and (fault := self._faults().get(action.id)):
            found["error.type"] = found["gapreel.fault.injected"] = fault.kind
            found["gapreel.fault.response"] = fault.response
        began = first_line(journal, action)
        assert isinstance(began, e.ActionBegan)
        if action.tool:
            found |= {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": action.tool,
                "gen_ai.tool.call.id": began.call_id,
                "gen_ai.agent.name": self._timeline.agent,
            }
        if self._details:
            found["gen_ai.tool.call.arguments"] = _json(act.arguments if act else began.input)
            # The conventions keep a result for a call that succeeded.
            name = _FAILURE if action.status == "failed" else "gen_ai.tool.call.result"
            found[name] = ended.output if ended else None
        return found

    def _event(self, mark: Mark, journal: BinaryIO) -> Event:
        own: Attributes = {"gapreel.severity": mark.severity, "gapreel.wall.at_ms": mark.start_ms}
        if self._details:
            line = first_line(journal, mark)
            if isinstance(line, e.Marked) and line.act:
                own["gapreel.arguments"] = _json(line.act.arguments)
        return Event(mark.label, _present(self._of_step(mark) | own), self._ns(mark.start_ms))

    def _of_step(self, step: Step) -> Attributes:
        found: Attributes = {
            "gapreel.event_id": step.id,
            "gapreel.source": source_shown(step),
            "gapreel.observed": witness(step) == "observed",
        }
        for side, path in frame_paths(step.id).items():
            if self._timeline.has_pictures and self._leads_somewhere(path):
                found[f"gapreel.frame.{side}"] = path
        for export_id, placements in self._placements.items():
            placed, prefix = placements.get(step.id), f"gapreel.export.{export_id}"
            found[f"{prefix}.included"] = bool(placed and placed.included)
            if placed:
                found |= {f"{prefix}.at_ms": placed.at_ms, f"{prefix}.end_at_ms": placed.end_at_ms}
        return found

    def _leads_somewhere(self, path: str) -> bool:
        """A recording's frames can be made when asked for. A package has only what it holds."""
        return self._packages is None or any((each / path).is_file() for each in self._packages)

    def _clipped(self, step: Step) -> Step:
        """How an action ended is not told if that lies beyond the window."""
        if isinstance(step, Action) and step.end_ms > self._end_ms:
            return replace(step, end_ms=self._end_ms, status="unfinished", end_offset=None)
        return step

    def _ns(self, at_ms: int) -> int:
        return (self._epoch_ms + at_ms) * _NS_PER_MS


def _faults_of(timeline: Timeline, review: Review | None) -> dict[str, LiveFault]:
    return {fault.action_id: fault for fault in (review or review_of(timeline)).faults}


def _status(attributes: Attributes) -> Status:
    """The conventions leave a success unset, and do not repeat `error.type` in a description."""
    if not attributes.get("error.type"):
        return Status(StatusCode.UNSET)
    code = attributes.get("process.exit.code")
    return Status(StatusCode.ERROR, f"Exited with code {code}" if code else None)


def _context(trace_id: str, span_id: str, is_remote: bool = False) -> SpanContext:
    return SpanContext(int(trace_id, 16), int(span_id, 16), is_remote)


def _present(attributes: Attributes) -> dict[str, str | int | bool]:
    return {name: value for name, value in attributes.items() if value is not None}


def _json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def otlp_text(
    folder: Folder,
    timeline: Timeline,
    exports: Sequence[Export],
    plan: Plan | None = None,
    details: bool = False,
    review: Review | None = None,
    hide: Callable[[Any], Any] = lambda document: document,
) -> Iterator[str]:
    """One document, in pieces, since a span or a mark takes some 20 KB while it is made.

    With a `plan` it is a package's, of its excerpt: its window, and the frames that it holds.
    """
    spans = Spans(folder, timeline, exports, plan, details, review)
    nodes, closing = outline(folder, timeline), "}"

    def parts(some: Sequence[Node]) -> tuple[str, list[Any], str]:
        """The spans, and the document's text on either side of them."""
        document = hide(to_json(spans.of(some)))
        scope = document["resourceSpans"][0]["scopeSpans"][0]
        listed, scope["spans"] = scope["spans"], []
        opening, _, closing = json.dumps(document).partition('"spans": [')
        return f'{opening}"spans": [', listed, closing

    def text_of(node: Node, span: dict[str, Any]) -> Iterator[str]:
        """`span` has only its first mark."""
        if len(node.marks) < 2:
            yield json.dumps(span)
            return
        opening, _, closing = json.dumps(span | {"events": []}).partition('"events": [')
        yield f'{opening}"events": ['
        for at in range(0, len(node.marks), _AT_ONCE):
            (part,) = parts([replace(node, marks=node.marks[at : at + _AT_ONCE])])[1]
            yield ", " * bool(at) + json.dumps(part["events"])[1:-1]
        yield closing

    if not nodes:
        yield '{"resourceSpans": []'
    for start in range(0, len(nodes), _AT_ONCE):
        some = nodes[start : start + _AT_ONCE]
        opening, listed, closing = parts([replace(node, marks=node.marks[:1]) for node in some])
        for at, (node, span) in enumerate(zip(some, listed, strict=True), start):
            yield ", " if at else opening
            yield from text_of(node, span)
    yield f"{closing}\n"
