"""A transcript's lines, in a few megabytes of memory however long they are."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple, TextIO

from gapreel.harnesses.base.json_shortener import Shortener
from gapreel.timeline.json_node import Node

_LONGEST_WHOLE_LINE = 1024 * 1024


class JsonLine(NamedTuple):
    number: int
    json: Node | None
    """None if it is no JSON object."""
    ended: bool
    """Whether a line break follows it."""


def json_lines(path: Path) -> Generator[JsonLine]:
    """All but the blank ones."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, start in enumerate(iter(lambda: file.readline(_LONGEST_WHOLE_LINE), ""), 1):
            text, ended = _whole(start, file)
            if not start.isspace():
                json = Node.parse(text.lstrip())
                yield JsonLine(number, json if isinstance(json.raw, dict) else None, ended)


def _whole(piece: str, file: TextIO) -> tuple[str, bool]:
    if len(piece) < _LONGEST_WHOLE_LINE or piece.endswith("\n"):
        return piece, piece.endswith("\n")
    shortener, is_object = Shortener(), piece.lstrip().startswith("{")
    while piece:
        if is_object:
            shortener.add(piece.encode())
        if piece.endswith("\n"):
            break
        piece = file.readline(_LONGEST_WHOLE_LINE)
    return shortener.finish().decode(errors="replace"), bool(piece)
