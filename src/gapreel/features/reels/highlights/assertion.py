"""Finding, in a runner's output, the few words that say why a test failed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from gapreel.features.reels.highlights.words import cut, prose, width

_MOST_LINES = 30
_MOST_MENTIONS = 6
_EXPECTED = re.compile(r"^(?:expected|right)(?: \w+)?: (?![|>]-?$)(.+)", re.I | re.M)
_GOT = re.compile(r"^(?:actual|received|got|left)(?: \w+)?: (?![|>]-?$)(.+)", re.I | re.M)
_MESSAGES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"\A(?:FAILED|ERROR) .+? - (.+)(?<!\.\.\.)$",  # pytest's summary
        r"^E (.+)",
        r"^[\w.]*Assertion\w*(?: \[\w+\])?: (.+:\n.+|.+)",
        r"^([\w.]*(?:Error|Exception)(?: \[\w+\])?: .+)",
        r"^error: (?:\|-\n)?'?(.+?)'?$",  # TAP
        r"^\w+_test\.go:\d+: (.+)",
        r" panicked at .+\n(.+)",
    )
]


def why_failed(output: str, failing: Sequence[str]) -> str:
    """Of the first of these tests. It is empty rather than another test's message."""
    if not failing:
        return ""
    name, *others = (prose(re.split(r"::| > | › ", each)[-1]) for each in failing)
    named = _mention([name])
    other = _mention([each for each in others if each != name and not named.search(each)])
    lines = [line for line in map(prose, output.split("\n")) if line]
    # Runners list their tests first, and tell of the failures afterwards.
    for at in [at for at, line in enumerate(lines) if named.search(line)][::-1][:_MOST_MENTIONS]:
        following = takewhile(lambda line: not other.search(line), lines[at + 1 : at + _MOST_LINES])
        text = "\n".join([lines[at], *following])
        if (expected := _EXPECTED.search(text)) and (got := _GOT.search(text)):
            if expected[0].startswith("right"):
                return f"{got[1]} is not {expected[1]}"
            return f"expected {expected[1]}, got {got[1]}"
        if found := next(filter(None, (each.search(text) for each in _MESSAGES)), None):
            return prose(found[1])
    return ""


def _mention(names: Sequence[str]) -> re.Pattern[str]:
    either = "|".join(re.escape(name) for name in names if name) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{either})(?!_?[^\W_])")


def last_words(output: str, columns: int) -> str:
    """As many of its last lines as fit, and at least one. A program says why as it gives up."""
    lines = [line for line in map(prose, output.split("\n")) if line][-_MOST_LINES:]
    endings = (" · ".join(lines[at:]) for at in range(len(lines)))
    return cut(
        next((each for each in endings if width(each) <= columns), "".join(lines[-1:])), columns
    )
