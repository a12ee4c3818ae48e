"""YAML as a tree whose leaves are the text that was typed, and which knows where each part stands.

It is built from the parser's events. YAML's own types never apply, so `no` and `007` stay as they
are, and a limit is met before the rest of the file is looked at.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

DEEPEST = 12
MOST_NODES = 100_000
MOST_CHARACTERS = 4_000_000
"""These two count an alias as all that it stands for."""

QUOTE = "Put the value in single quotes."
_TAB_INDENT = re.compile(r" *(- +)*-?\t\s*[^\s#]")
_IDLE_BLANKS = re.compile(r"(?<![ \t])[ \t]++(?=[\r\n#]|\Z)")
_HASH_IN_BRACKETS = re.compile(r"[^#{\[]*+[{\[][^#]*+(?<= )#[^\s#]")
_ODD_SPACE = re.compile(r"[ -]*+(\w++:)?[^\S \t]")
_NO_BREAK = ("A no-break space stands where a plain one should.", "Replace it.")


class Mistake(Exception):
    def __init__(self, line: int, message: str, step: str) -> None:
        super().__init__(line, message, step)
        self.line, self.message, self.next = line, message, step


@dataclass(slots=True, eq=False)
class Node:
    value: str | list[Node] | dict[str, Node]
    line: int
    start: int
    end: int
    """Offsets in the text. A block ends with its last value, before any comment."""
    bare: bool
    """A text without quotes, or a collection without brackets."""
    keys: dict[str, Node] = field(default_factory=dict)
    anchor: str | None = None
    target: Node | None = None
    """What it stands for, if it is an alias."""
    weight: tuple[int, int] = (1, 0)
    depth: int = 0

    @property
    def is_blank(self) -> bool:
        return self.bare and self.value == ""

    @property
    def fields(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> list[Node]:
        return self.value if isinstance(self.value, list) else []


def parse(text: str) -> Node:
    try:
        return _Builder(_events(text)).document()
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f"The character U+{error.character:04X} is not allowed in YAML."
        raise Mistake(line, message, "Remove it, and save the file as UTF-8.") from None
    except MarkedYAMLError as error:
        raise _explained(error, text) from None
    except (AssertionError, ValueError, OverflowError):
        # The library checks neither a directive's version nor an escape's range.
        message = "A %YAML directive or a \\U escape is out of range."
        raise Mistake(1, message, "Remove it.") from None


def _events(text: str) -> Iterator[Any]:
    """YAML allows a tab at the end of a line or before a comment, but the library does not."""
    spaced = _IDLE_BLANKS.sub(lambda blanks: " " * len(blanks[0]), text)
    for event in YAML(typ="base", pure=True).parse(spaced):
        span = slice(event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.ScalarEvent) and event.style and text[span] != spaced[span]:
            # Here the tab belongs to the value.
            alone = YAML(typ="base", pure=True).parse(f"- {text[span]}")
            event.value = next(each for each in alone if isinstance(each, events.ScalarEvent)).value
        yield event


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, Node] = {}
        self._nodes = self._characters = 0

    def document(self) -> Node:
        root = None
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, 0)
                if root and not node.is_blank:
                    raise Mistake(node.line, "A second document begins.", "Give it its own file.")
                root = root or node
        if not root or root.is_blank:
            raise Mistake(1, "The file is empty.", "Make a spec with `gapreel transpile`.")
        return root

    def _node(self, event: Any, depth: int) -> Node:
        line, start, end = event.start_mark.line + 1, event.start_mark.index, event.end_mark.index
        before = self._nodes, self._characters
        if isinstance(event, events.AliasEvent):
            if not (target := self._anchors.get(event.anchor)):
                raise Mistake(line, "A value that begins with * refers to no anchor.", QUOTE)
            self._spend(line, depth + target.depth, *target.weight)
            return Node(
                target.value, line, start, end, False, target.keys, None, target, depth=target.depth
            )
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise Mistake(line, "A value that begins with ! is a tag, and specs have none.", QUOTE)
        if isinstance(event, events.ScalarEvent):
            node = Node(event.value, line, start, end, not event.style)
            self._spend(line, depth, 1, len(event.value))
        else:
            self._spend(line, depth, 1, 0)
            empty: Any = {} if isinstance(event, events.MappingStartEvent) else []
            node = Node(empty, line, start, end, not event.flow_style)
            self._fill(node, depth + 1)
        if event.anchor:
            node.weight = self._nodes - before[0], self._characters - before[1]
            node.anchor, self._anchors[event.anchor] = event.anchor, node
        return node

    def _fill(self, node: Node, depth: int) -> None:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            child = self._node(event, depth)
            if isinstance(node.value, dict):
                key, name = child, child.value
                if not isinstance(name, str):
                    raise Mistake(key.line, "Brackets stand where a key should.", QUOTE)
                if key.bare and name[:1].isspace():
                    raise Mistake(key.line, *_NO_BREAK)
                if name in node.keys:
                    raise Mistake(
                        key.line,
                        f"`{name[:60]}` is given twice, first on line {node.keys[name].line}.",
                        "Remove one. If a new step begins here, put `- ` before it.",
                    )
                child = self._node(next(self._stream), depth)
                if child.is_blank:
                    child.line, child.start, child.end = key.line, key.end + 1, key.end + 1
                node.keys[name], node.value[name] = key, child
            else:
                node.items.append(child)
            node.end, node.depth = child.end, max(node.depth, child.depth + 1)
        if not node.bare:
            node.end = event.end_mark.index

    def _spend(self, line: int, depth: int, nodes: int, characters: int) -> None:
        self._nodes += nodes
        self._characters += characters
        if depth > DEEPEST:
            raise Mistake(line, f"It is nested over {DEEPEST} deep.", "Check the brackets.")
        if self._nodes > MOST_NODES or self._characters > MOST_CHARACTERS:
            raise Mistake(
                line,
                f"With its aliases written out, it has over {MOST_NODES:,} values "
                f"or {MOST_CHARACTERS:,} characters.",
                "Split the spec, or use fewer aliases.",
            )


def _explained(error: MarkedYAMLError, text: str) -> Mistake:
    problem, context = str(error.problem), str(error.context)
    unclosed = "quoted scalar" in context or "flow" in context or "simple key" in context
    mark = (unclosed and error.context_mark) or error.problem_mark
    line, lines = mark.line + 1, re.split(r"\r\n?|\n", text)
    written = lines[min(mark.line, len(lines) - 1)]
    if _TAB_INDENT.match(written):
        return Mistake(line, "It is indented with a tab.", "Indent with spaces.")
    if "'\\t'" in problem:
        return Mistake(line, "A tab stands outside quotes.", "Use a space.")
    if written.startswith("```"):
        return Mistake(line, "It is a Markdown fence.", "Remove the lines with ```.")
    for near in range(max(line - 3, 0), min(line, len(lines))):
        if _ODD_SPACE.match(lines[near]):
            return Mistake(near + 1, *_NO_BREAK)
        if "flow" in context and _HASH_IN_BRACKETS.match(lines[near]):
            return Mistake(near + 1, "YAML takes the # for the start of a comment.", QUOTE)
    if "escape" in problem:
        return Mistake(line, "A backslash in double quotes begins no escape.", QUOTE)
    if "quoted scalar" in context:
        return Mistake(line, "A quote is never closed.", "Close it.")
    if "flow" in context:
        step = "Close it, and quote any value in it that holds a comma, a colon or a bracket."
        return Mistake(line, "A bracket is not closed where it should be.", step)
    step = "Check its indentation, and quote a value that holds `: ` or begins with punctuation."
    return Mistake(line, f"It is not YAML: {problem[:200]}.", step)
