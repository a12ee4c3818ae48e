"""The settings that a patch changes, in TOML, INI, JSON, YAML, XML or a script's object."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gapreel.review.flags.patch import Diff, Passage, surplus, tokens

_SECTION = re.compile(r"\[+([\w.:*, \"'/-]+)\]+\s*$")
_KEY = re.compile(r"""\s*(?:- )?(?:["']([^"']+)["']|([\w.@/*-]+)) *[:=](?!//) *(.*)""")
_ELEMENT = re.compile(r"\s*<([\w.-]+)(.*)")
_NEXT_KEY = re.compile(r"""("(?:[^"\\]|\\.)*+"|'[^']*+')|([{,]) *(?=(?:"[^"]+"|'[^']+'|\w+) *:)""")


@dataclass(frozen=True, slots=True)
class Setting:
    """A line with a key, or one item of a key's list."""

    section: str
    """Empty if it lies above the hunk."""
    keys: tuple[str, ...]
    """Its own key, after those around it as far as the hunk shows them."""
    value: str
    text: str
    is_changed: bool

    @property
    def key(self) -> str:
        return self.keys[-1] if self.keys else ""

    @property
    def items(self) -> list[str]:
        return re.findall(r"""[^\s"'`,\[\]{}()]+""", self.value)

    def is_under(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, key) for key in (*self.keys, self.section.split(".")[-1]))


class Settings:
    def __init__(self, diff: Diff) -> None:
        self.before, self.after = list(_read(diff.before)), list(_read(diff.after))
        self.added = _lacking(self.after, self.before)
        self.removed = _lacking(self.before, self.after)

    def new_items(self, setting: Setting) -> list[str]:
        old = {item for each in self.before if each.key == setting.key for item in each.items}
        return [item for item in setting.items if item not in old]

    def lost_items(self, setting: Setting) -> list[str]:
        new = {item for each in self.after if each.key == setting.key for item in each.items}
        return [item for item in setting.items if item not in new]

    def had(self, setting: Setting) -> bool:
        return any(each.key == setting.key for each in self.before)


def _lacking(side: Sequence[Setting], other: Sequence[Setting]) -> list[Setting]:
    ours, theirs = ([each for each in some if each.is_changed] for some in (side, other))
    found = surplus(ours, theirs, lambda each: (each.key, tokens(each.value)))
    return [each for each in found if tokens(each.value) not in ((), ("]",))]


def _read(side: Sequence[Passage]) -> Iterator[Setting]:
    for passage in side:
        section = ""
        around: list[tuple[int, str]] = []
        if (heading := _KEY.match(passage.heading)) and heading[3] in ("", "[", "{"):
            around = [(0, heading[1] or heading[2])]
        for line in (line for line in passage.lines if line.text.strip()):
            if header := _SECTION.match(line.text):
                section, around = header[1], []
                continue
            depth = line.indent
            for text in _one_key_each(line.text):
                indent, depth = depth, depth + text.count("{") - text.count("}")
                found, element = _KEY.match(text), _ELEMENT.match(text)
                is_item = not found and text.lstrip().startswith("- ")
                around = [each for each in around if each[0] < indent + is_item]
                value = text
                if found or element:
                    key = (found[1] or found[2]) if found else element[1] if element else ""
                    value = found[3] if found else element[2] if element else ""
                    around.append((indent, key))
                keys = tuple(key for _, key in around)
                yield Setting(section, keys, value.strip(), text.strip(), line.is_changed)


def _one_key_each(text: str) -> list[str]:
    """An object that is written on one line, as if each of its keys had a line."""
    return _NEXT_KEY.sub(lambda found: found[1] or f"{found[2]}\n", text).split("\n")
