"""Taking a value out of stored lines. Each keeps its length, so readers' offsets stay true."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from gapreel.timeline.journal import has_seal, seal, unseal
from gapreel.timeline.scrub import REDACTED, redact
from gapreel.timeline.secrets.unwanted import Unwanted

_MARKERS = (REDACTED, "***", "*")
"""The first that fits is taken."""
_OWN = frozenset(
    {"format", "recording_id", "started_at", "target", "profile", "gapreel_version", "kind"}
    | {"id", "parent_id", "action_id", "mark_id", "source", "status", "severity", "still"}
    | {"shape", "operation", "withheld", "error", "problem", "action", "masking", "moment"}
    | {"stored", "view", "when", "judged", "from_file"}
)
"""Gapreel chose these words and reads them back. Every other field is taken for the user's."""
_HEX_IDS = frozenset({"trace_id", "span_id", "parent_span_id"})
_FREE = frozenset({"input", "details", "arguments"})
"""In these, names and numbers are the user's too."""


class Redaction:
    def __init__(self, unwanted: Unwanted) -> None:
        self.unwanted = unwanted
        self.lines = 0
        """How many of a journal's lines it has changed."""

    def of_line(self, stored: bytes) -> bytes:
        """A journal's line of any version. One that was damaged stays so."""
        if line := unseal(stored):
            content = self._fitted(line.content, self._fields)
            cleaned = stored if content == line.content else seal(content, line.position)
            cleaned = cleaned[: len(stored)]  # A last line may lack its end.
        elif has_seal(stored):
            cleaned = self.starred(stored)
        else:
            content = stored.rstrip(b"\r\n")
            cleaned = self._fitted(content, self._fields) + stored[len(content) :]
        self.lines += cleaned != stored
        return cleaned

    def of_json(self, content: bytes) -> bytes:
        return self._fitted(content, self.value)

    def starred(self, data: bytes) -> bytes:
        """For text of no known form."""
        text, parts, place = data.decode(errors="surrogateescape"), list[str](), 0
        for start, end in self.unwanted.spans(text):
            parts += text[place:start], "*" * len(text[start:end].encode(errors="surrogateescape"))
            place = end
        return "".join([*parts, text[place:]]).encode(errors="surrogateescape")

    def text(self, text: str, marker: str = REDACTED) -> str:
        return redact(text, self.unwanted.spans(text), marker=marker)

    def value(self, value: JsonValue, marker: str = REDACTED) -> JsonValue:
        if isinstance(value, dict):
            return {self.text(k, marker): self.value(v, marker) for k, v in value.items()}
        if isinstance(value, list):
            return [self.value(each, marker) for each in value]
        if isinstance(value, str):
            return self.text(value, marker)
        is_number = value is not None and not isinstance(value, bool)
        return marker if is_number and self.unwanted.spans(str(value)) else value

    def _fitted(self, content: bytes, clean: Callable[[JsonValue, str], JsonValue]) -> bytes:
        with suppress(ValueError):
            value = from_json(content)
            for cleaned in map(partial(clean, value), _MARKERS):
                if cleaned == value:
                    return content
                if len(written := to_json(cleaned)) <= len(content):
                    return written.ljust(len(content))
        return self.starred(content)

    def _fields(self, value: JsonValue, marker: str, name: str = "") -> JsonValue:
        if name in _OWN or (name, value) == ("creator", "owner"):
            return value
        if name in _FREE:
            return self.value(value, marker)
        if isinstance(value, dict):
            return {key: self._fields(each, marker, key) for key, each in value.items()}
        if isinstance(value, list):
            return [self._fields(each, marker) for each in value]
        if not isinstance(value, str):
            return value
        if name in _HEX_IDS:
            # Only a long value is there by more than chance. The id must stay a valid one.
            is_given = len(self.text(value, "")) <= len(value) // 2
            return "f" * len(value) if is_given else value
        return self.text(value, marker)
