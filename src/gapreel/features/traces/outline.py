"""Which spans a recording has, where each hangs, and which of them each mark is an event of."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from gapreel.recording.folder import Folder
from gapreel.recording.live import derived_id
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Action, Mark, Step, Timeline
from gapreel_sdk.errors import GapreelError


@dataclass(slots=True)
class Node:
    trace_id: str
    span_id: str
    parent_span_id: str | None
    action: Action | None = None
    """With none, the span stands for the recording."""
    marks: Sequence[Mark] = ()
    has_remote_parent: bool = False
    """The parent is a span of the caller's, made in another process."""

    @property
    def weight(self) -> int:
        """What it counts for in a page."""
        return max(1, len(self.marks))


def outline(folder: Folder, timeline: Timeline) -> list[Node]:
    """The recording's own spans, then the actions' by start time."""
    steps = timeline.steps
    tree = _Tree(timeline.header)
    with folder.journal.open("rb") as journal:
        # Journal order tells what was open at a mark, even within one millisecond.
        for step in sorted(steps, key=lambda step: step.begin_offset):
            line = first_line(journal, step)
            if isinstance(step, Action) and isinstance(line, e.ActionBegan):
                tree.add_action(step, line)
            elif isinstance(step, Mark):
                tree.add_mark(step, line.trace_id, line.parent_span_id)
    if timeline.header.span_id or not steps:
        tree.recording_span()
    return tree.nodes()


def first_line(journal: BinaryIO, step: Step) -> e.ActionBegan | e.Marked:
    line = read_line_at(journal, step.begin_offset)
    if isinstance(line, e.ActionBegan | e.Marked):
        return line
    raise GapreelError("unreadable", f"{journal.name} changed while it was read.", "Try again.")


def page(nodes: Sequence[Node], offset: int, limit: int | None) -> tuple[list[Node], int | None]:
    """A span with many marks goes on over several pages, so that no page can be large."""
    total = sum(node.weight for node in nodes)
    end = total if limit is None else offset + limit
    found, first = [], 0
    for node in nodes:
        if first < end and offset < first + node.weight:
            found.append(replace(node, marks=node.marks[max(0, offset - first) : end - first]))
        first += node.weight
    return found, end if end < total else None


def trace_ids(nodes: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(node.trace_id for node in nodes))


class _Tree:
    def __init__(self, header: e.Header) -> None:
        self._header = header
        self._own: dict[tuple[str, str | None], Node] = {}
        self._actions: list[Node] = []
        self._spans: dict[str, dict[str | None, Node]] = defaultdict(dict)
        """By their trace, and then by their own id."""
        self._begun: dict[str | None, list[Node]] = {}
        """For each trace, and under None for all, the actions that may still be open."""

    def nodes(self) -> list[Node]:
        self._actions.sort(key=lambda node: node.action.start_ms if node.action else 0)
        return [*self._own.values(), *self._actions]

    def recording_span(self, trace_id: str | None = None, parent: str | None = None) -> Node:
        """Made when first needed. A mark in a caller's trace may need one there as well."""
        header = self._header
        main = (header.trace_id, header.parent_span_id)
        place = (trace_id, parent) if trace_id else main
        if place not in self._own:
            seed = ":".join([header.recording_id, *map(str, place)])
            span_id = (place == main and header.span_id) or derived_id(seed, 16)
            self._own[place] = Node(place[0], span_id, place[1], has_remote_parent=bool(place[1]))
        return self._own[place]

    def add_action(self, action: Action, line: e.ActionBegan) -> None:
        # Most actions have the same trace and parent, and a long recording has very many.
        trace = sys.intern(line.trace_id)
        parent, spans = line.parent_span_id and sys.intern(line.parent_span_id), self._spans[trace]
        is_ours = parent in spans or parent in (None, self._header.span_id)
        if not parent and trace == self._header.trace_id:
            parent = self.recording_span().span_id
        span_id = line.span_id
        if span_id in spans:
            # An agent that uses a call's id twice must not make a collector drop the second.
            span_id = derived_id(f"{span_id}:{action.id}", 16)
        node = Node(trace, span_id, parent, action)
        # A range may have left out the action that this one is in.
        node.has_remote_parent = not (is_ours or line.parent_id)
        spans[span_id] = node
        self._actions.append(node)
        for trace_id in (None, trace):
            self._begun.setdefault(trace_id, []).append(node)

    def add_mark(self, mark: Mark, trace_id: str | None, span_id: str | None) -> None:
        trace = trace_id or self._header.trace_id
        host = self._spans[trace].get(span_id) or self._open_at(mark, trace_id)
        if not host:
            ours = trace == self._header.trace_id and span_id in (None, self._header.span_id)
            host = self.recording_span() if ours else self.recording_span(trace, span_id)
        if isinstance(host.marks, list):
            host.marks.append(mark)
        else:
            host.marks = [mark]

    def _open_at(self, mark: Mark, trace_id: str | None) -> Node | None:
        """The action that began last and had not ended."""
        begun = self._begun.get(trace_id, [])
        while begun and (action := begun[-1].action):
            if action.end_offset is None or action.end_offset > mark.begin_offset:
                return begun[-1]
            begun.pop()
        return None
