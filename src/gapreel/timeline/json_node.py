"""Reading JSON whose shape belongs to another program and changes between its releases."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import JsonValue

_DEEPEST = 32
_SURROGATE = re.compile("[\ud800-\udfff]")
# Python refuses to read an integer of thousands of digits, which would lose the whole line.
_DECODER = json.JSONDecoder(
    strict=False, parse_int=lambda digits: int(digits) if len(digits) < 100 else None
)


# It is never changed. `frozen` would say so, but doubles the cost of each look at a field.
@dataclass(slots=True, unsafe_hash=True)
class Node:
    """A place in a JSON value. What is missing or of another type reads as empty.

    A validating model would refuse a whole line for one odd field, and a step would be lost.
    """

    raw: JsonValue = None

    @classmethod
    def parse(cls, text: str | bytes) -> Node:
        """The value with which `text` starts; an empty node if there is none."""
        if isinstance(text, bytes):
            text = text.decode(errors="replace")
        try:
            return cls(_DECODER.raw_decode(text)[0])
        except (ValueError, RecursionError):
            return cls()

    def __getitem__(self, name: str) -> Node:
        found = self.raw.get(name) if isinstance(self.raw, dict) else None
        return _MISSING if found is None else Node(found)

    def __bool__(self) -> bool:
        return bool(self.raw)

    @property
    def text(self) -> str:
        if not isinstance(raw := self.raw, str):
            return ""
        return raw if raw.isascii() else encodable(raw)

    @property
    def integer(self) -> int | None:
        return self.raw if type(self.raw) is int and abs(self.raw) < 1 << 53 else None

    @property
    def items(self) -> list[Node]:
        return [Node(item) for item in self.raw] if isinstance(self.raw, list) else []

    @property
    def members(self) -> dict[str, JsonValue]:
        return self.raw if isinstance(self.raw, dict) else {}

    @property
    def value(self) -> JsonValue:
        """A copy that any JSON writer accepts."""
        return _writable(self.raw, _DEEPEST)


_MISSING = Node()


def encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def with_texts(value: JsonValue, change: Callable[[str], str]) -> JsonValue:
    """A copy in which every string has been changed, the names too."""
    if isinstance(value, dict):
        return {change(name): with_texts(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _writable(value: JsonValue, depth: int) -> JsonValue:
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict) and depth:
        return {encodable(name): _writable(item, depth - 1) for name, item in value.items()}
    if isinstance(value, list) and depth:
        return [_writable(item, depth - 1) for item in value]
    if isinstance(value, dict | list) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
