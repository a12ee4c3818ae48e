"""What a session of Copilot's has used, its subagents included. Only its transcript tells."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.harnesses.base.meter import Meter, tokens
from gapreel.harnesses.base.transcript import stamp_of
from gapreel.harnesses.copilot.session import last_lines
from gapreel.timeline.json_node import Node


class CopilotMeter(Meter):
    """Its `cost` counts premium requests, not money."""

    clues = (b'"session.usage_record"', b'"session.shutdown"')

    def read(self, line: Node, subagent: str = "") -> Iterator[UsedSoFar]:
        data, kind = line["data"], line["type"].text
        if kind == "session.usage_record":
            self._total += self._used(data["usage"])
            yield self._total
        elif kind == "session.shutdown" and isinstance(models := data["modelMetrics"].raw, dict):
            used = (self._used(Node(each)["usage"]) for each in models.values())
            self._total = self._total.at_least(sum(used, UsedSoFar(self.session)))
            yield self._total

    def _used(self, usage: Node) -> UsedSoFar:
        return UsedSoFar(self.session, tokens(usage, "inputTokens"), tokens(usage, "outputTokens"))


def used_since(epoch_ms: int, session: str, transcript: str) -> Iterator[UsedSoFar]:
    """A session that is resumed has used some before."""
    meter = CopilotMeter(session)
    earlier = total = UsedSoFar(session)
    for line in last_lines(transcript, 16 << 20, meter.clues):
        for total in meter.read(line):
            earlier = total if (stamp_of(line) or 0) < epoch_ms else earlier
    yield from filter(None, (replace(earlier, is_earlier=True), total))
