"""Playwright's accessibility tree, and its compact form as text."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_STATES = {
    *("checked", "disabled", "expanded", "active", "invalid", "pressed", "required"),
    *("selected", "level"),
}
_AS_GIVEN = {"name", "text", "url", "placeholder", "ref"}
_WRAPPERS = {"generic", "rowgroup"}
_PLAINLY_CLICKABLE = {"link", "button", "checkbox", "radio", "tab", "menuitem", "option"}
_quoted = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(slots=True)
class Node:
    role: str
    name: str = ""
    text: str = ""
    url: str = ""
    placeholder: str = ""
    ref: str = ""
    states: list[str] = field(default_factory=list)
    children: list[Node] = field(default_factory=list)
    box: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom, in its frame's viewport."""

    @classmethod
    def read(cls, given: dict[str, Any] | str) -> Node:
        if isinstance(given, str):
            return cls("text", text=given)
        node = cls(given["role"])
        for key, value in given.items():
            if key in _AS_GIVEN:
                setattr(node, key, value)
            elif key == "children":
                node.children = [cls.read(each) for each in value]
            elif key == "box":
                x, y = value["x"], value["y"]
                node.box = x, y, x + value["width"], y + value["height"]
            elif key in _STATES:
                node.states.append(key if value is True else f"{key}={value}")
            elif key == "cursor" and node.role not in _PLAINLY_CLICKABLE:
                node.states.append("clickable")
        return node

    @property
    def wording(self) -> tuple[str, ...]:
        """All that the page chose."""
        return self.name, self.text, self.url, self.placeholder

    @wording.setter
    def wording(self, texts: tuple[str, ...]) -> None:
        self.name, self.text, self.url, self.placeholder = texts

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def written(self) -> str:
        """What is below it. A wrapper that says nothing gives its place to its children."""
        lines = []
        waiting = [(child, "") for child in reversed(self.children)]
        while waiting:
            node, indent = waiting.pop()
            if not (node.children and node.role in _WRAPPERS and node._is_silent()):
                lines.append(f"{indent}- {node._line()}")
                indent += " "
            if node.children:
                waiting += [(child, indent) for child in reversed(node.children)]
        return "\n".join(lines)

    def _is_silent(self) -> bool:
        return not any(self.wording) and self.states in ([], ["active"])

    def _line(self) -> str:
        line = f"{self.role} {_quoted(self.name)}" if self.name else self.role
        for state in self.states:
            line += f" [{state}]"
        if self.ref:
            line += f" [ref={self.ref}]"
        if self.url:
            line += f" [url={' '.join(self.url.split())}]"
        if self.placeholder:
            line += f" [placeholder={_quoted(' '.join(self.placeholder.split()))}]"
        return f"{line}: {self.text}" if self.text else line
