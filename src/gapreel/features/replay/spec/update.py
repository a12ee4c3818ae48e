"""Writing healed locators back. The text is spliced, since dumping a tree would lay it out anew."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gapreel.features.replay.spec.model import Element, Step
from gapreel.features.replay.spec.nodes import Node, parse
from gapreel.features.replay.spec.reader import SpecFile, parse_spec
from gapreel.features.replay.spec.writer import inline, written
from gapreel.setup import files
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import write_atomically

_REST_OF_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n|)")
_COMMA = re.compile(r"(?:\s|#[^\r\n]*+)*+(, *)")
_replacing = threading.Lock()


class _Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def write_back(file: SpecFile, elements: Mapping[int, Element]) -> None:
    """Give these steps, counted from 0, these elements. Blocks. A refusal changes nothing."""
    steps = [
        step.model_copy(update={"element": elements[index]}) if index in elements else step
        for index, step in enumerate(file.spec.steps)
    ]
    if steps == file.spec.steps:
        return
    whole = file.content.decode()
    text = whole.removeprefix(files.BOM)
    nodes = parse(text).fields["steps"].items
    splices: list[_Splice] = []
    healed: dict[Node, Element] = {}
    for node, old, new in zip(nodes, file.spec.steps, steps, strict=True):
        was, now = getattr(old, "element", None), getattr(new, "element", None)
        if node.target or not was or not now:
            continue
        place = node.fields["element"]
        if not place.target:
            healed[place] = now
            splices += _changes(text, place, written(was), written(now))
        elif healed.get(place.target, was) != now:
            splices.append(_Splice(place.start, place.end, inline(written(now))))
    spliced = whole[: len(whole) - len(text)] + _spliced(text, splices)
    if not _says(spliced, file, steps):
        raise GapreelError(
            "invalid_request",
            f"{file.path} was not updated: the new locators do not fit in without other changes.",
            "Write out the aliases that these steps share, or put the new selectors in by hand.",
        )
    _replace(file, spliced)


def _says(text: str, file: SpecFile, steps: list[Step]) -> bool:
    try:
        reread = parse_spec(text.encode(), file.path).spec
    except GapreelError:
        return False
    return written(reread) == written(file.spec.model_copy(update={"steps": steps}))


def _changes(text: str, node: Node, was: dict[str, Any], now: dict[str, Any]) -> Iterator[_Splice]:
    gone = [name for name in node.fields if name in was and name not in now]
    kept = [value.end for name, value in node.fields.items() if name not in gone]
    tail = max(kept, default=node.end)
    for name, value in node.fields.items():
        if name in gone and not node.bare and value.start > tail and _is_one_line(text, node):
            yield _Splice(tail, value.end)
            tail = value.end
        elif name in gone:
            yield from _removal(text, node, name)
        elif was.get(name) != now.get(name):
            yield from _replacement(text, node.keys[name], value, was.get(name), now[name])
    added = [f"{name}: {inline(value)}" for name, value in now.items() if name not in node.fields]
    first = next(iter(node.keys.values())).start
    if added and node.bare:
        indent = " " * (first - _line_start(text, first))
        at = first - len(indent)
        ending = "\r\n" if text.endswith("\r\n", 0, at) else text[at - 1]
        yield _Splice(at, at, "".join(f"{indent}{each}{ending}" for each in added))
    elif added:
        yield _Splice(first, first, "".join(f"{each}, " for each in added))


def _replacement(text: str, key: Node, value: Node, was: Any, now: Any) -> Iterator[_Splice]:
    if value.items and not value.target and len(value.items) == len(now):
        for item, old, new in zip(value.items, was, now, strict=True):
            if old != new:
                yield _Splice(item.start, _end(text, item), inline(new))
    elif value.items and value.bare:
        yield _Splice(key.end, _end(text, value), f": {inline(now)}")
    else:
        yield _Splice(value.start, _end(text, value), inline(now))


def _removal(text: str, node: Node, name: str) -> Iterator[_Splice]:
    start, end = node.keys[name].start, _end(text, node.fields[name])
    if not node.bare:
        # A comma that is left before the bracket is good YAML.
        yield _Splice(start, end)
        if comma := _COMMA.match(text, end):
            yield _Splice(*comma.span(1))
    elif (rest := _REST_OF_LINE.match(text, end)) and not rest[1].strip():
        yield _Splice(_line_start(text, start), rest.end())
    else:
        yield _Splice(start, text.index("#", end))


def _is_one_line(text: str, node: Node) -> bool:
    return _line_start(text, node.end) <= node.start


def _end(text: str, node: Node) -> int:
    """A text of several lines takes the line ends after it with it."""
    return node.start + len(text[node.start : node.end].rstrip("\r\n "))


def _line_start(text: str, at: int) -> int:
    start = text.rfind("\n", 0, at) + 1
    return max(start, text.rfind("\r", start, at) + 1)


def _spliced(text: str, splices: list[_Splice]) -> str:
    parts, at = [], 0
    for splice in sorted(splices):
        parts += [text[at : splice.start], splice.text]
        at = splice.end
    return "".join([*parts, text[at:]])


def _replace(file: SpecFile, text: str) -> None:
    target = file.path.resolve()
    try:
        with _replacing:
            like = target.stat()
            if like.st_size != len(file.content) or target.read_bytes() != file.content:
                raise GapreelError(
                    "invalid_request",
                    f"{file.path} was not updated: it changed during the replay.",
                    "Replay it again with --update.",
                    "safe",
                )
            if not os.access(target, os.W_OK):
                message = f"{file.path} was not updated: it is read-only."
                raise GapreelError("storage_failed", message, "Make it writable.")
            write_atomically(target, text.encode(), like=like)
    except OSError as error:
        raise GapreelError.from_os_error(error) from None
