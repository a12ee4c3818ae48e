"""Where a value ends, in the many ways in which shells, code and data files write one."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

QUOTE = r"""\\{0,7}+["'`]"""
OPENING_QUOTE = re.compile(rf"""[bfru$@]?("{{3}}|'{{3}}|{QUOTE})""")

_BRACKETS = r"(?:\[[^\]\n]{0,500}+\]|\{[^}\n]{0,500}+\})?"
# A word ends at a closing quote or before the next `name=`, since passwords hold punctuation.
WORD = re.compile(
    rf"{_BRACKETS}(?:(?!{QUOTE}(?!\w)|(?:[,;&]|\\n)[\w-]{{1,40}}+=|&&|\\[nr](?:\\|[\s\"']|$)|</)"
    r"(?:\\ |\S))*+"
)
PARAMETER = re.compile(r"""[^\s&#"'<>\\]*+""")
REST_OF_LINE = re.compile(rf"{_BRACKETS}(?:(?! #| //)[^\r\n])*+")


_GLANCE = 600
"""A value is judged by this much of it. Reading each to its end would take quadratic time."""


class Value(NamedTuple):
    start: int
    end: int
    text: str
    is_quoted: bool
    goes_on: re.Pattern[str] | None = None
    """How to read the rest, if only a glance was taken."""

    def true_end(self, text: str) -> int:
        whole = self.goes_on and self.goes_on.match(text, self.start)
        return whole.end() if whole and whole.end() > self.end + 3 else self.end


def value_at(text: str, start: int, unquoted: re.Pattern[str] = WORD) -> Value:
    if opening := OPENING_QUOTE.match(text, start):
        return quoted(text, opening.end(), opening[1])
    read = _glance(text, start, unquoted)
    value = read.text.rstrip().rstrip(",;")
    if value[-1:] in (")", "}") and not any(bracket in value for bracket in "({"):
        value = value.rstrip(")}")
    return Value(start, start + len(value), value, False, read.goes_on)


def quoted(text: str, start: int, quote: str) -> Value:
    """The value that begins at `start`, inside `quote`."""
    return _glance(text, start, _until(quote))


def _glance(text: str, start: int, pattern: re.Pattern[str]) -> Value:
    match = pattern.match(text, start, start + _GLANCE)
    value = match[0] if match else ""
    # The glance may also have ended inside an escape, or before a closing quote on a later line.
    may_go_on = len(value) > _GLANCE // 10 and len(text) > start + _GLANCE
    return Value(start, start + len(value), value, True, pattern if may_go_on else None)


@lru_cache
def _until(quote: str) -> re.Pattern[str]:
    """Up to the closing quote; if there is none nearby, to the end of the line."""
    closing = re.escape(quote)
    # One level of escaping further in, as JSON inside JSON has it.
    escaped = re.escape("\\" * (quote.count("\\") * 2 + 1)) + "."
    # The ways in which shells, YAML and SQL put an apostrophe between apostrophes.
    apostrophe = r"""'\\''|'"'"'|''|""" if quote == "'" else ""
    part = rf"(?:{apostrophe}{escaped}|(?!{closing})[^\r\n])"
    return re.compile(rf"{part}*+(?:(?:{part}|[\r\n]){{1,512}}+(?={closing}(?!\w)))?")
