"""Finding what looks like a tool call in JSON of a shape that no reader knows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.timeline.json_node import Node

_CALL_TYPE = re.compile(r"(?:tool.?use|tool.?result|call|call.output)\Z", re.IGNORECASE)
_NAMES = frozenset({"name", "tool", "tool_name", "toolName"})
_INPUTS = frozenset({"input", "arguments", "tool_input", "toolInput"})
_IDS = ("tool_use_id", "toolUseID", "toolUseId", "call_id", "id")


def call_ids_in(value: Node) -> Iterator[str]:
    """One for each call or result, at any depth. It is empty for one that gives no id."""
    waiting = [value.raw]
    while waiting:
        raw = waiting.pop()
        if isinstance(raw, list):
            waiting += raw
        elif isinstance(raw, dict):
            node = Node(raw)
            is_shaped_so = not (_NAMES.isdisjoint(raw) or _INPUTS.isdisjoint(raw))
            if is_shaped_so or _CALL_TYPE.search(node["type"].text[-20:]):
                yield next(filter(None, (node[name].text for name in _IDS)), "")
            else:
                waiting += raw.values()
