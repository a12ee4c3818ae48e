"""Text that a terminal is told not to show (SGR 8), in output that is kept as text."""

from __future__ import annotations

import re

from gapreel.capture.terminal.rendition import PLAIN, restyled
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.feed import conceals

_SEQUENCE = re.compile(r"\x1b\[([0-9;:]{0,255})m|\x1bc")
# Other sequences stay whole, so that their readers still know them.
_PRINTED = re.compile(r"\x1b\[[ -?]*+[@-~]|\x1b[ -/]*+[0-~]|([^\x00-\x20]++)")


def without_concealed(text: str, scrubber: Scrubber) -> str:
    """The text with a space for each concealed character. Call it before any of it is cut."""
    if "\x1b" not in text or not conceals(text.encode(errors="replace")):
        return text
    stretches: list[tuple[int, int]] = []
    attributes, start = PLAIN, 0
    for sequence in _SEQUENCE.finditer(text):
        if attributes.concealed:
            stretches.append((start, sequence.start()))
        attributes, start = restyled(attributes, sequence[1] or ""), sequence.end()
    if attributes.concealed:
        stretches.append((start, len(text)))
    # A secret that had lost its concealed part would no longer be recognised.
    letters = list(text)
    for start, end in (*stretches, *scrubber.spans(text)):
        for word in _PRINTED.finditer(text, start, end):
            if word[1]:
                letters[word.start() : word.end()] = " " * len(word[1])
    return "".join(letters)
