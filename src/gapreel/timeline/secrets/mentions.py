"""The names in a text that could announce a secret, each found once for all the rules."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from gapreel.timeline.secrets.names import LONGEST_NAME, STEMS, Claim, claim
from gapreel.timeline.secrets.passage import Keywords, Passage

# A longer word that holds a stem is listed so that it is passed over.
_COMMON = (
    *("path", "patch", "pattern", "dispat", "compat", "passed", "passing", "author", "encode"),
    *("decode", "unicode", "ping", "spin", "design", "assign", "signal", "keyword", "keyboard"),
)
STEM_WORDS = Keywords([*_COMMON, *STEMS, "authoriz"])
# An agent's status line counts the model's tokens, and is redrawn many times a second.
TOKEN_COUNT = re.compile(r"tokens(?:(?<=\d tokens)|(?<=\d[kKM] tokens))(?= ·|\)(?! ?[:=]))")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_REST_OF_NAME = re.compile(r"[A-Za-z0-9_-]*+")
_LONGEST_REST = 60
_ESCAPED = re.compile("[0-9A-F]{2}")
# In prose and on forms a name has spaces: "Secret key", "API Key (live)".
_WORD_BEFORE = re.compile(r"\b[A-Za-z]{2,15}+ \Z")


class Mention(NamedTuple):
    start: int
    end: int
    name: str
    claim: Claim
    before: str
    """What precedes it on its line."""


def mentions(passage: Passage) -> Iterator[Mention]:
    text, end = passage.text, 0
    for index, stem, stem_end in passage.find(STEM_WORDS):
        if stem < end or index < len(_COMMON) or text[stem] == "\n":
            continue
        if TOKEN_COUNT.match(text, stem):
            continue
        rest = _REST_OF_NAME.match(text, stem_end)
        end = rest.end() if rest else stem_end
        if rest and len(rest[0]) > _LONGEST_REST:
            continue
        line = passage.line_before(stem)
        before = line.rstrip(_NAME_CHARACTERS)
        start = max(stem - len(line) + len(before), end - LONGEST_NAME)
        if before.endswith("\\") and text[start] in "nrt":
            before, start = "", start + 1
        elif before.endswith("%") and _ESCAPED.match(text, start):
            before, start = before + text[start : start + 2], start + 2
        name = text[start:end].rstrip("-")
        end = start + len(name)
        # In `api.key` the whole is the name; in `token.start` it is not.
        claimed = claim(name.rpartition(".")[2]) and claim(name)
        if claimed is not Claim.SECRET and name.isalpha() and before.endswith(" "):
            spaced = _WORD_BEFORE.search(before[-32:])
            claimed = claim(spaced[0] + name) if spaced else claimed
        if claimed or (name == "code" and text.startswith("=", end)):
            yield Mention(start, end, name, claimed, before)
