"""GAPREEL_OTLP_HEADERS, which go to the collector and nowhere else."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError

VARIABLE = "GAPREEL_OTLP_HEADERS"

_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_VALUE = re.compile(r"[\t -~]*")
_FRAMING = {"content-type", "content-length", "content-encoding", "transfer-encoding"}
_TELLING_RUN = 5
_LONGEST_QUOTE = 300


def parse_headers(text: str) -> dict[str, str]:
    """A fault is named by its place, since any part of a mistyped entry may be the key."""
    headers = {}
    for place, entry in enumerate(text.removeprefix("\ufeff").split(","), 1):
        if not entry.strip():
            continue
        name, equals, value = (part.strip() for part in entry.partition("="))
        if not (equals and _NAME.fullmatch(name)):
            raise _mistyped(place, "is not name=value")
        if not _VALUE.fullmatch(value):
            raise _mistyped(place, "has a line break or a character outside ASCII in its value")
        if name.lower() in _FRAMING:
            raise _mistyped(place, "describes the request's body, which Gapreel does itself")
        headers[name.lower()] = value
    return headers


def quotable(said: str, headers: Mapping[str, str]) -> str:
    """What a collector said, unless it repeats part of a value, as some do with a wrong key."""
    line = Scrubber().excerpt(" ".join(said.split()), _LONGEST_QUOTE)
    if any(_repeats(line.lower(), value.lower()) for value in headers.values() if value):
        return f"(left out, because it repeats part of {VARIABLE})"
    return line


def _repeats(line: str, value: str) -> bool:
    if len(value) < _TELLING_RUN:
        return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", line))
    starts = range(len(value) - _TELLING_RUN + 1)
    return any(value[start : start + _TELLING_RUN] in line for start in starts)


def _mistyped(place: int, fault: str) -> GapreelError:
    return GapreelError(
        "invalid_request",
        f"Entry {place} of {VARIABLE} {fault}.",
        "Write it as key=value,key2=value2, then run `gapreel daemon stop` and "
        "`gapreel daemon start` in that shell.",
    )
