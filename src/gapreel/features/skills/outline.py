"""A skill's Markdown as blocks under headings, so that a `#` in a command is no heading."""

from __future__ import annotations

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

_BLOCKS_ONLY = MarkdownIt("commonmark").disable("inline")
_CODE_SPAN = re.compile(r"`[^`]+`")
_NUMBERED = re.compile(r"(?i)(step )?\d+\b")


@dataclass(frozen=True)
class Block:
    text: str
    headings: tuple[str, ...]
    """Those that it stands under."""
    is_code: bool
    numbered: bool
    """In a numbered list, or under a heading such as `Step 2`."""

    @property
    def prose(self) -> str:
        return "" if self.is_code else _CODE_SPAN.sub("", self.text)

    @property
    def has_code(self) -> bool:
        return self.prose != self.text


class Outline:
    def __init__(self, markdown: str) -> None:
        self.blocks: list[Block] = []
        headings: dict[str, str] = {}
        heading_tag, lists = None, 0
        for token in _BLOCKS_ONLY.parse(markdown):
            if token.type.startswith("ordered_list"):
                lists += token.nesting
            elif token.type.startswith("heading"):
                heading_tag = token.tag if token.nesting > 0 else None
            elif heading_tag:
                headings = {tag: text for tag, text in headings.items() if tag < heading_tag}
                headings[heading_tag] = token.content[:200]
            elif token.content.strip() and token.type != "html_block":
                above = tuple(headings.values())
                numbered = lists > 0 or any(map(_NUMBERED.match, above))
                self.blocks.append(Block(token.content, above, token.type != "inline", numbered))

    def under(self, title: str) -> list[Block]:
        """The blocks of the sections whose title is this pattern, in any case and decoration."""
        pattern = re.compile(rf"[\W\d_]*({title})( (it|this|this skill|steps))?[\W_]*", re.I)
        titles = {each for block in self.blocks for each in block.headings}
        wanted = set(filter(pattern.fullmatch, titles))
        return [block for block in self.blocks if not wanted.isdisjoint(block.headings)]
