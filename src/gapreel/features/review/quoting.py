"""Recorded text in Markdown, where it must stay text.

Escapes are not enough, since GitHub finds @names, #refs and links after them. So it is set as code.
"""

from __future__ import annotations

import re

from gapreel.timeline.shortening import shortened

_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_MANY_BACKTICKS = re.compile("`{8}(?=`)")
_WORD = re.compile(r"(\(?)(?:`([^`]+)`|“([^”]+)”|(\S+?))([.,;:)]*)(?!\S)")
# Seven hexadecimal digits may be taken for a commit.
_HARMLESS = re.compile(r"(?![0-9a-fA-F]{7})(?:[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9]+(?:,[0-9]{3})*)")


def plain(text: str) -> str:
    """Without colours, other controls, or what would reorder it. Lines and tabs stay."""
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def code(text: str, most: int = 120, *, in_cell: bool = False) -> str:
    line, fence = _with_fence(_one_line(text, most) or "…", 1)
    if in_cell:
        # Parsers disagree on whether `\\|` ends a cell, so a backslash never touches a bar.
        line = line.replace("\\|", "\\\u200b|").replace("|", "\\|")
    pad = " " if "`" in line or line.endswith("\\") else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def sentence(text: str, most: int) -> str:
    """Words of ours that quote recorded ones. It cannot begin a line, as `1.` would be a list."""

    def word(found: re.Match[str]) -> str:
        before, command, quoted, bare, after = found.groups()
        if bare and _HARMLESS.fullmatch(bare):
            return found[0]
        return f"{before}{code(command or quoted or bare, most)}{after}"

    return _WORD.sub(word, _one_line(text, most))


def fenced(text: str, language: str = "text") -> str:
    """A control leaves a sign, since it may be just what a change is hiding."""
    lines, fence = _with_fence(_CONTROLS.sub("\ufffd", text.replace("\r\n", "\n")).strip("\n"), 3)
    return f"{fence}{language}\n{lines}\n{fence}"


def folded(title: str, body: str) -> str:
    """The title is HTML, so it must hold nothing that was recorded."""
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _one_line(text: str, most: int) -> str:
    return shortened(" ".join(plain(re.sub(r"[\x00-\x1f]", " ", text)).split()), most)


def _with_fence(text: str, shortest: int) -> tuple[str, str]:
    """Parsers count backticks only so far, so a long run of them is broken up."""
    text = _MANY_BACKTICKS.sub("\\g<0>\u200b", text)
    return text, "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
