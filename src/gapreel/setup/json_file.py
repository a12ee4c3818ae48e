"""A JSON file that can be edited in places while every other byte stays.

Loading and dumping would respell the user's numbers, escapes and one-line lists.
"""

from __future__ import annotations

import json
import re
from codecs import BOM_UTF16_LE
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from gapreel.setup import files
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User

_SPACE = " \t\r\n"
_GAP = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{,][ \t\r\n]*+,)|,(?=[ \t\r\n]*+[\]}}])", re.DOTALL)
_REMARK = re.compile(r"[ \t]*//[^\r\n]*")
_DECODER = json.JSONDecoder()


class JsonFile:
    """Its top level is an object. A missing or blank file counts as an empty one.

    It is UTF-8, unless its client reads `any_text`: also stray bytes, and PowerShell's UTF-16.
    With `comments`, those and a comma after a last member are passed over, and kept.
    """

    def __init__(
        self, user: User, path: Path, *, any_text: bool = False, comments: bool = False
    ) -> None:
        self.path = path
        self._has_comments = comments
        self._user = user
        content = files.read_bytes(path) if any_text else b""
        self._encoding = "utf-16-le" if content.startswith(BOM_UTF16_LE) else "utf-8"
        try:
            text = content.decode(self._encoding, "surrogateescape") or files.read(path)
        except UnicodeDecodeError as error:
            raise files.unusable(path, f"is not UTF-16 text (byte {error.start})") from None
        self._was_blank = not text.removeprefix(files.BOM).strip(_SPACE)
        if self._was_blank:
            text += "{}\r\n" if "\r\n" in text else "{}\n"
        plain = self.plain(text)
        body = plain.removeprefix(files.BOM)
        try:
            self.data = json.loads(body, parse_constant=_no_constant)
        except (ValueError, RecursionError) as error:
            raise files.unusable(path, f"is not valid JSON ({error})") from None
        if not isinstance(self.data, dict):
            raise files.unusable(path, "does not hold a JSON object")
        start, end = plain.index("{"), plain.rindex("}") + 1
        self._margins = text[:start], text[end:]
        self._saved = text[start:end]
        line = re.search(r"(\r\n|\r|\n)([ \t]*)\"", plain[start:end])
        self.newline = line[1] if line else "\r\n" if "\r\n" in text else "\n"
        self.step = line[2] if line else "  "
        self.root = Value(self, self._saved, "")

    def plain(self, text: str) -> str:
        """As strict JSON, with every value at the same offset."""
        for pattern in (_COMMENT, _LAST_COMMA) if self._has_comments else ():
            text = pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)
        return text

    @cached_property
    def receipt(self) -> Receipt:
        return Receipt(self._user, self.path)

    def find(self, *keys: str, is_list: bool = False) -> Value | None:
        """The object or list at `keys`, if it is there. Anything else there is refused."""
        if not keys:
            return self.root
        value = (parent := self.find(*keys[:-1])) and parent.get(keys[-1])
        if value and not (value.is_list if is_list else value.is_object):
            kind = "a list" if is_list else "an object"
            raise files.unusable(self.path, f'has a "{".".join(keys)}" that is not {kind}')
        return value

    def container(self, *keys: str, is_list: bool = False) -> Value:
        """The same, to add to. It is made if it is not there."""
        if not (value := self.find(*keys, is_list=is_list)):
            return self.container(*keys[:-1]).add([] if is_list else {}, keys[-1])
        if not value.children():
            spelling = "" if self._was_blank else value.render()
            self.receipt.found.empties[".".join(keys)] = spelling
        return value

    def tidy(self, *keys: str) -> None:
        """If what is at `keys` is empty now, make it what it was before `container` filled it."""
        chain = [self.root]
        for key in keys:
            if not (inner := chain[-1].get(key)):
                return
            chain.append(inner)
        if chain[-1].children():
            return
        spelling = self.receipt.found.empties.get(".".join(keys))
        if chain[-1].render()[1:-1].split() not in ([], (spelling or "")[1:-1].split()):
            return  # The user has written a comment in it.
        if spelling is not None:
            chain[-1].respell(spelling)
        elif keys:
            chain[-2].remove(chain[-1])
        if keys:
            self.tidy(*keys[:-1])

    def save_installed(self, mode: int = 0o666) -> bool:
        """Whether there was anything to write. `mode` is for a file that is not there yet."""
        if (text := self.root.render()) == self._saved:
            return False
        with self.receipt.installing():
            files.write(self.path, text.join(self._margins), mode=mode, encoding=self._encoding)
        return True

    def save_uninstalled(self) -> bool:
        """Whether there was anything to write."""
        if (text := self.root.render()) == self._saved:
            return False
        whole = text.join(self._margins) if text else self._margins[0]
        self.receipt.leave(whole, is_empty=not text, encoding=self._encoding)
        return True


@dataclass
class _Member:
    before: str
    key: str | None
    label: str
    """The key as it is spelt, with its colon."""
    value: Value
    after: str = ""


class Value:
    """Taken apart only when it is looked into. `indent` is None inside a one-line container."""

    def __init__(self, file: JsonFile, text: str, indent: str | None) -> None:
        self._file = file
        self._text = text
        self._indent = indent
        self._closing = ""

    @property
    def is_object(self) -> bool:
        return self._text.startswith("{")

    @property
    def is_list(self) -> bool:
        return self._text.startswith("[")

    @property
    def data(self) -> Any:
        return json.loads(self._file.plain(self.render()))

    def names(self) -> list[str]:
        return [member.key for member in self._members if member.key is not None]

    def children(self) -> list[Value]:
        return [member.value for member in self._members]

    def get(self, key: str) -> Value | None:
        found = [member.value for member in self._members if member.key == key]
        if len(found) > 1:
            raise files.unusable(self._file.path, f'has the key "{key}" twice in one object')
        return found[0] if found else None

    def assign(self, data: object) -> None:
        step = None if self._indent is None else self._file.step
        text = json.dumps(data, indent=step, ensure_ascii=False)
        self.respell(text.replace("\n", self._file.newline + (self._indent or "")))

    def respell(self, text: str) -> None:
        self._text = text
        vars(self).pop("_members", None)

    def add(self, data: object, key: str | None = None) -> Value:
        """Append to a list or, with a key, to an object, laid out like its neighbours."""
        remark = ""
        if self._members:
            before = _layout_of(self._members[-1].before) or " "
            # A comment on the last member's line stays there.
            remark = _match(_REMARK, self._closing, 0)
            self._closing = self._closing.removeprefix(remark)
        elif self._indent is None:
            before = ""
        else:
            remark = self._closing.rstrip(_SPACE)
            self._closing = self._file.newline + self._indent
            before = self._closing + self._file.step
        if remark and _indent_after(before) is None:
            before = self._file.newline + before
        elif remark:
            before = before.lstrip(" \t")
        value = Value(self._file, "", _indent_after(before))
        value.assign(data)
        label = "" if key is None else f"{json.dumps(key)}: "
        self._members.append(_Member(remark + before, key, label, value))
        return value

    def remove(self, *values: Value) -> None:
        if not values:
            return
        opening, gone = _layout_of(self._members[0].before), set(values)
        kept, remarks = list[_Member](), ""
        for member in self._members:
            if member.value in gone:  # The comments around it stay.
                for gap in (member.before, member.after):
                    if remark := gap.rstrip(_SPACE):
                        spaces = re.match(r"[ \t]*(?=[\r\n])", gap[len(remark) :])
                        remarks = _joined(remarks, remark + (spaces[0] if spaces else ""))
                continue
            is_bare = not (kept or remarks or member.before.strip(_SPACE))
            member.before = opening if is_bare else _joined(remarks, member.before)
            kept.append(member)
            remarks = ""
        self._members[:] = kept
        has_comma = self._closing.startswith(",")
        closing = _joined(remarks, self._closing[has_comma:])
        if kept:
            self._closing = "," * has_comma + closing
        else:
            self._closing = closing if closing.strip(_SPACE) else ""

    def render(self) -> str:
        if "_members" not in vars(self) or not (self.is_object or self.is_list):
            return self._text
        parts = (m.before + m.label + m.value.render() + m.after for m in self._members)
        return self._text[0] + ",".join(parts) + self._closing + self._text[-1]

    @cached_property
    def _members(self) -> list[_Member]:
        text, members = self._text, list[_Member]()
        if not (self.is_object or self.is_list):
            return members
        inner = self._file.plain(text)[:-1].rstrip(_SPACE)
        self._closing = text[len(inner) : -1]
        at = 1
        while at < len(inner):
            before = text[at : at + len(_match(_GAP, inner, at))]
            at = begins = at + len(before)
            key = None
            if self.is_object:
                key, at = _DECODER.raw_decode(inner, at)
                at += len(_match(_COLON, inner, at))
            _, end = _DECODER.raw_decode(inner, at)
            value = Value(self._file, text[at:end], _indent_after(before))
            after = text[end : end + len(_match(_GAP, inner, end))]
            members.append(_Member(before, key, text[begins:at], value, after))
            at = end + len(after) + 1
        return members


def _match(pattern: re.Pattern[str], text: str, at: int) -> str:
    found = pattern.match(text, at)
    return found[0] if found else ""


def _layout_of(gap: str) -> str:
    """The space between members, without any comment."""
    if not gap.strip(_SPACE):
        return gap
    breaks = re.findall(r"(?:\r\n|\r|\n)[ \t]*", gap)
    return breaks[-1] if breaks else " "


def _joined(remarks: str, gap: str) -> str:
    """What follows a `//` comment must begin on another line."""
    is_open = "//" in re.split(r"[\r\n]", remarks)[-1]
    return remarks + "\n" * (is_open and gap.lstrip(" \t")[:1] not in ("\r", "\n")) + gap


def _indent_after(space: str) -> str | None:
    lines = re.split(r"[\r\n]", _layout_of(space))
    return lines[-1] if len(lines) > 1 else None


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
