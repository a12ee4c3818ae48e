"""What a session of Claude Code's has used, its subagents included."""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.harnesses.base.meter import Meter, dollars, tokens
from gapreel.timeline.json_node import Node

_INPUT = "input_tokens cache_creation_input_tokens cache_read_input_tokens"
_MODEL_INPUT = "inputTokens cacheCreationInputTokens cacheReadInputTokens"
_MOST_MESSAGES = 4096


def totals_in(line: Node, session: str) -> UsedSoFar:
    """Of a stream's `result` or a transcript's `cost-state`. Each repeats the ones before it."""
    models = [Node(each) for each in line["modelUsage"].members.values()]
    return UsedSoFar(
        session,
        sum(tokens(each, _MODEL_INPUT) for each in models) or tokens(line["usage"], _INPUT),
        sum(tokens(each, "outputTokens") for each in models)
        or tokens(line["usage"], "output_tokens"),
        dollars(line["total_cost_usd"] or line["totalCostUSD"]),
    )


class ClaudeMeter(Meter):
    clues = (b'"usage"', b'"cost-state"')

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._counted: dict[int, UsedSoFar] = {}

    def read(self, line: Node, subagent: str = "") -> Iterator[UsedSoFar]:
        message, usage = line["message"], line["message"]["usage"]
        if line["type"].text == "cost-state":  # It also counts requests that leave no message.
            self._total = self._total.at_least(totals_in(line, self.session))
        elif line["type"].text == "assistant" and usage:
            # Each block of a message is a line, with the usage of the whole as far as it had come.
            request = (line["requestId"] or line["requestRef"]).text
            key = hash((message["id"].text or line["uuid"].text, request))
            before = self._counted.get(key, UsedSoFar(self.session))
            told = UsedSoFar(self.session, tokens(usage, _INPUT), tokens(usage, "output_tokens"))
            if told == before:
                return
            now = self._counted[key] = before.at_least(told)
            self._total += now - before
            if len(self._counted) > _MOST_MESSAGES:
                del self._counted[next(iter(self._counted))]
        else:
            return
        yield self._total
