"""A shell line as the simple commands in it. Nothing is expanded, and no text is refused."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gapreel.features.wrappers import WRAPPERS

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\."""
_TOKEN = re.compile(
    r"(?P<comment>\#[^\n]*+)"
    r"|<<-?[ \t]*+['\"\\]?(?P<document>[A-Za-z_]\w*+)['\"]?"
    r"|(?P<joint>&&|\|\||\|&?|[;\n()`]|&(?!>))"
    rf"|(?P<word>(?:{_QUOTED}|[<>]&|&>|<<<|[^\s;&|()`<]|<(?!<))++)",
    re.DOTALL,
)
_QUOTING = re.compile(_QUOTED, re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
KEYWORDS = ("!", "{", "if", "then", "else", "elif", "do", "while", "until")
_WRAPPERS_VALUES = ("-u", "-g", "-n", "-I", "-P", "-k", "-s", "-C")


class Command(NamedTuple):
    words: list[str]
    """Without their quotes."""
    spans: list[tuple[int, int]]
    """Where each word stands in the line."""
    joint: str
    """What follows it, such as `&&` or `|`."""

    @property
    def program_at(self) -> int:
        """The index of the program, behind variables and wrappers such as `sudo`."""
        words, at, wrapped = self.words, 0, False
        while at < len(words):
            word, ahead = words[at].rpartition("/")[2], words[at + 1 : at + 2]
            if word in WRAPPERS or word in KEYWORDS or _ASSIGNMENT.match(words[at]):
                wrapped |= word in WRAPPERS
            elif wrapped and (words[at].startswith("-") or word[:1].isdigit()):
                at += word in _WRAPPERS_VALUES and words[at - 1 : at + 1] != ["sudo", "-n"]
            elif " ".join([word, *ahead]) in WRAPPERS or (
                word.startswith("python") and ahead == ["-m"]
            ):
                at += 1
            else:
                break
            at += 1
        return at

    @property
    def call(self) -> list[str]:
        """The program's bare name and its arguments; `[""]` if it only sets variables."""
        program, *arguments = self.words[self.program_at :] or [""]
        return [program.rpartition("/")[2], *arguments]


def commands(line: str) -> Iterator[Command]:
    """Comments and here-documents are passed over."""
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    documents: list[str] = []
    at = 0
    while token := _TOKEN.search(line, at):
        at = token.end()
        if token["word"]:
            words.append(_QUOTING.sub(_unquoted, token[0]))
            spans.append(token.span())
        elif token["document"]:
            documents.append(token["document"])
        elif token["joint"]:
            if words:
                yield Command(words, spans, token[0])
            words, spans = [], []
            while token[0] == "\n" and documents:
                end = re.compile(rf"^[ \t]*+{documents.pop(0)}$", re.MULTILINE).search(line, at)
                at = end.end() if end else len(line)
    if words:
        yield Command(words, spans, "")


def _unquoted(match: re.Match[str]) -> str:
    return match[0][1:].strip("\n") if match[0][0] == "\\" else match[0][1:-1]
