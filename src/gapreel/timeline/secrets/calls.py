"""Secrets that only their use gives away: in a call that signs in, or through a variable."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.timeline.secrets import Finding
from gapreel.timeline.secrets.literals import (
    HASH,
    is_dummy,
    is_generated,
    is_password_like,
    is_template,
)
from gapreel.timeline.secrets.passage import Keywords, Passage
from gapreel.timeline.secrets.reading import value_at

_CALLEES = Keywords(["connect(", "user(", "client(", "client.new(", "begin(", "hmac", "signer("])
_ARGUMENTS = re.compile(r"(?:(?<=\()|[\w:.]{0,40}+\()([^()\n]{1,300}+)")
_LATER_STRING = re.compile(r"""(?:, ?|^(?=b))b?["']([^"'\s]{6,200}+)(?=["'])""")

# `$T` where a secret goes.
_USED_AS_SECRET = re.compile(
    r"(?i:bearer |token[=: ]{1,2}|password[=: ]{1,2}|key[=: ]{1,2}| -p ?)[\"']?\Z"
)
_REFERENCE = re.compile(r"\$[({]?([A-Za-z_]\w{0,30}+)")
_MOST_VARIABLES = 20

_SHORT_FLAG = re.compile(r" -[tkpaPw] (?=[^\s-])")
_PLACEHOLDER_REPLACED = re.compile(
    r"s([|/#])(?i:[^|/#\n]{0,40}(?:key|token|secret|password)[^|/#=\n]{0,20}+)\1([^|/#\s]{8,200}+)\1"
)


def by_use(passage: Passage) -> Iterator[Finding]:
    text = passage.text
    for _, _, end in passage.find(_CALLEES):
        if arguments := _ARGUMENTS.match(text, end):
            for string in _LATER_STRING.finditer(arguments[1]):
                if _is_secret(string[1]):
                    start = arguments.start(1) + string.start(1)
                    yield Finding(start, start + len(string[1]))
    yield from _variables(text)
    for flag in _SHORT_FLAG.finditer(text):
        value = value_at(text, flag.end())
        is_digest = HASH.fullmatch(value.text) and len(value.text) not in (32, 36)
        is_word = len(value.text) >= 10 and re.fullmatch(r"[\w-]+", value.text)
        if is_word and not is_digest and is_generated(value.text) and _is_secret(value.text):
            yield Finding(value.start, value.end)
    for replaced in _PLACEHOLDER_REPLACED.finditer(text) if "sed " in text else ():
        if _is_secret(replaced[2]):
            yield Finding(*replaced.span(2))


def _variables(text: str) -> Iterator[Finding]:
    names = {
        reference[1]: None
        for reference in _REFERENCE.finditer(text)
        if _USED_AS_SECRET.search(text, max(0, reference.start() - 12), reference.start())
    }
    for name in list(names)[:_MOST_VARIABLES]:
        for assignment in re.finditer(rf"{name}(?<!\w{name}) ?[?:]?= ?", text):
            value = value_at(text, assignment.end())
            if _is_secret(value.text):
                yield Finding(value.start, value.end)


def _is_secret(value: str) -> bool:
    is_like_one = is_password_like(value, announced=not value.islower())
    return is_like_one and not (is_dummy(value) or is_template(value))
