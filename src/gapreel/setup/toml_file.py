"""A TOML file that can be edited in places while every other byte stays.

tomlkit reads it but does not write it. It takes a comment to be part of a table, and so deletes the
comments around a table along with it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gapreel.setup import files
from gapreel.setup.client import dig
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User

Keys = tuple[str, ...]

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_TOKEN = re.compile(
    rf"""{_STRING}|#[^\r\n]*|\r?\n|[][{{}}=,.]|[^][{{}}=,.#"' \t\r\n{files.BOM}]+""", re.DOTALL
)
_REST_OF_LINE = re.compile(r"[^\r\n]*")


@dataclass(frozen=True)
class _Item:
    """A table's header, or a key with its value, and where it stands in the text."""

    keys: Keys
    start: int
    last_key: int
    value: int | None
    """None for a header."""
    end: int
    is_inline: bool


class TomlFile:
    """A missing file counts as an empty one. Each edit is checked by reading the result."""

    def __init__(self, user: User, path: Path) -> None:
        self.path = path
        self._user = user
        self._text = files.read(path)
        try:
            self.data = self._parsed()
        except (TOMLKitError, RecursionError) as error:
            raise files.unusable(path, f"is not valid TOML ({error})") from None
        self._newline = "\r\n" if self._text.rpartition("\n")[0].endswith("\r") else "\n"

    def add_table(self, keys: Keys, values: Mapping[str, object]) -> None:
        """At the end of the file, unless the table around it is inline. A key may be dotted."""
        pairs = [f"{key} = {_spelt(value)}" for key, value in values.items()]
        self._receipt.start_afresh()
        text, newline, parent = self._text, self._newline, self._find(keys[:-1])
        if parent and parent.value is not None:
            comma = ", " if dig(self.data, *keys[:-1]) else ""
            self._splice(parent.value + 1, f"{keys[-1]} = {{ {', '.join(pairs)} }}{comma}")
        else:
            table = newline.join([f"[{'.'.join(keys)}]", *pairs])
            if not text.removeprefix(files.BOM):
                self._text += table + newline
                self._receipt.found.empties[".".join(keys)] = ""
            elif text.endswith("\n"):
                self._text += newline + table + newline
            else:
                self._text += newline + newline + table
        self._expect(keys, tomlkit.parse("\n".join(pairs)).unwrap())

    def assign(self, keys: Keys, value: object, *, beside: str) -> None:
        """A new key follows its sibling `beside`, in whichever way that is written."""
        if (item := self._find(keys)) and item.value is not None:
            self._splice(item.value, _spelt(value), item.end)
        else:
            self._add_beside((*keys[:-1], beside), keys, value)
        self._expect(keys, value)

    def add_nested(self, keys: Keys, value: object, *, beside: Keys) -> None:
        """Into the nearest written table that lies deeper than `beside`, or else beside that."""
        for depth in range(len(keys) - 1, len(beside) - 1, -1):
            if table := self._find(keys[:depth]):
                pair = f"{'.'.join(keys[depth:])} = {_spelt(value)}"
                if table.value is None:
                    self._splice(self._line_end(table.end), self._newline + pair)
                else:
                    comma = ", " if dig(self.data, *table.keys) else ""
                    self._splice(table.value + 1, pair + comma)
                break
        else:
            self._add_beside(beside, keys, value)
        self._expect(keys, value)

    def prepend(self, keys: Keys, values: list[str]) -> None:
        """To a list that is there."""
        old = dig(self.data, *keys)
        if (item := self._find(keys)) and item.value is not None:
            self._splice(item.value + 1, _spelt(values)[1:-1] + (", " if old else ""))
        self._expect(keys, [*values, *old])

    def spelling(self, keys: Keys) -> str | None:
        item = self._find(keys)
        return self._text[item.value : item.end] if item and item.value is not None else None

    def respell(self, keys: Keys, spelling: str | None) -> None:
        """Give a key an earlier `spelling`. With None, take back one that `assign` added."""
        if not (item := self._find(keys)) or item.value is None:
            return
        if spelling is not None:
            self._splice(item.value, spelling, item.end)
        elif item.is_inline and self._text.endswith(", ", 0, item.start):
            self._splice(item.start - 2, "", item.end)
        else:
            self.remove_table(keys)
        self._expect(keys, spelling and tomlkit.value(spelling).unwrap())

    def save(self) -> None:
        files.write(self.path, self._text)

    def remove_table(self, keys: Keys) -> None:
        """With its keys and the tables within it. Comments among them stay."""
        # From the end, so that the places of those still to go hold. One that is inside another's
        # value goes with that.
        items = [item for item in self._items() if item.keys[: len(keys)] == keys]
        for item in reversed(items):
            if not any(other.start < item.start < other.end for other in items):
                (self._remove_inline if item.is_inline else self._remove_lines)(item)
        self._expect(keys, None)

    def save_installed(self) -> None:
        with self._receipt.installing():
            files.write(self.path, self._text, mode=0o600)

    def save_uninstalled(self) -> None:
        self._receipt.leave(self._text, is_empty=not self._text)

    @cached_property
    def _receipt(self) -> Receipt:
        return Receipt(self._user, self.path)

    def _add_beside(self, beside: Keys, keys: Keys, value: object) -> None:
        if sibling := self._find(beside):
            start = sibling.start if sibling.is_inline else self._line_start(sibling.start)
            name = ".".join(keys[len(beside) - 1 :])
            pair = f"{self._text[start : sibling.last_key]}{name} = {_spelt(value)}"
            if sibling.is_inline:
                self._splice(sibling.end, f", {pair}")
            else:
                self._splice(self._line_end(sibling.end), self._newline + pair)

    def _remove_lines(self, item: _Item) -> None:
        text, start, end = self._text, self._line_start(item.start), self._line_end(item.end)
        if comments := self._comments(start, end):
            self._splice(start, self._newline.join(comments), end)
            return
        before, after = text[:start], text[end:]
        # A table that began an empty file came with no blank line, so one there is the user's.
        if item.value is None and ".".join(item.keys) not in self._receipt.found.empties:
            before = re.sub(r"(?<=\n)\r?\n\Z", "", before)  # The blank line that set it apart.
        if after:
            self._text = before + after.partition("\n")[2]
        else:
            self._text = re.sub(r"\r?\n\Z", "", before)

    def _remove_inline(self, item: _Item) -> None:
        before, after = self._text[: item.start], self._text[item.end :]
        comments = "".join(each + self._newline for each in self._comments(item.start, item.end))
        after, commas = re.subn(r"\A((?:\s*#.*\n)*\s*), ?", r"\1", after)
        self._text = (before if commas else re.sub(r", ?\Z", "", before)) + comments + after

    def _expect(self, keys: Keys, value: object) -> None:
        """Refuse an edit that has not come out as meant, or has changed anything else."""
        try:
            data = self._parsed()
        except TOMLKitError:
            data = None
        if data is None or dig(data, *keys) != value or _rest(data, keys) != _rest(self.data, keys):
            raise files.unusable(self.path, f"has {keys[0]} in a form that Gapreel cannot edit")
        self.data = data

    def _parsed(self) -> dict[str, Any]:
        return tomlkit.parse(self._text.removeprefix(files.BOM)).unwrap()

    def _splice(self, start: int, text: str, end: int | None = None) -> None:
        self._text = self._text[:start] + text + self._text[end or start :]

    def _line_start(self, at: int) -> int:
        return len(self._text[:at].rstrip(" \t"))

    def _line_end(self, at: int) -> int:
        rest = _REST_OF_LINE.match(self._text, at)
        return rest.end() if rest else at

    def _comments(self, start: int, end: int) -> list[str]:
        return [token for token in _TOKEN.findall(self._text, start, end) if token[0] == "#"]

    def _find(self, keys: Keys) -> _Item | None:
        return next((item for item in self._items() if item.keys == keys), None)

    def _items(self) -> list[_Item]:
        """In the file's order. Inline tables are looked into, and lists are not."""
        tokens = [token for token in _TOKEN.finditer(self._text) if token[0][0] != "#"]
        return list(_scan(tokens, (), is_inline=False))


def _scan(tokens: list[re.Match[str]], table: Keys, *, is_inline: bool) -> Iterator[_Item]:
    for parts in _statements(tokens):
        words, start, end = [part[0] for part in parts], parts[0].start(), parts[-1].end()
        if words[0] == "[":
            table = _keys(words)
            yield _Item(table, start, start, None, end, is_inline)
            continue
        sign = words.index("=")
        keys = table + _keys(words[:sign])
        yield _Item(keys, start, parts[sign - 1].start(), parts[sign + 1].start(), end, is_inline)
        if words[sign + 1] == "{":
            yield from _scan(parts[sign + 2 : -1], keys, is_inline=True)


def _statements(tokens: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    parts: list[re.Match[str]] = []
    depth = 0
    for token in tokens:
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth or token[0] not in (",", "\n", "\r\n"):
            parts.append(token)
        elif parts:
            yield parts
            parts = []
    if parts:
        yield parts


def _keys(words: list[str]) -> Keys:
    names = (word for word in words if word not in ("[", "]", "."))
    return tuple(str(tomlkit.value(name)) if name[0] in "\"'" else name for name in names)


def _spelt(value: object) -> str:
    """JSON's strings, booleans and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _rest(data: Any, keys: Keys) -> str:
    """All but what is at `keys`, as text, since a `nan` is not equal to itself."""
    if not isinstance(data, dict):
        return "" if data is None else repr(data)
    others = [repr(pair) for pair in data.items() if pair[0] != keys[0]]
    return "".join(sorted(others)) + (_rest(data.get(keys[0]), keys[1:]) if keys[1:] else "")
