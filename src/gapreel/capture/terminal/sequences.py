"""Splits terminal output into text and control sequences."""

from __future__ import annotations

import re
from collections.abc import Iterator

_LONGEST_SEQUENCE = 256
_TEXT = r"[^\x00-\x1f\x7f-\x9f]"
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
_CSI = rf"[ -?]{{0,{_LONGEST_SEQUENCE - 1}}}+[@-~]"
_ESCAPE = r"[ -/]*+[0-~]"
# A line feed ends a string too, so that a stray introducer cannot swallow the rest of a run.
_STRING = r"[\]PX^_][^\x00\x07\n\x18\x1a\x1b]*+"
_ANY_CSI_OR_STRING = rf"\x1b(?:\[[ -?]*+[@-~]?|{_STRING})"
_PARTIAL = re.compile(rf"\x1b(?:\[[ -?]*+|{_STRING}|[ -/]*+)")
_TOKEN = re.compile(
    rf"(?P<text>{_TEXT}++)|\x1b\[(?P<csi>{_CSI})|{_ANY_CSI_OR_STRING}"
    rf"|\x1b(?P<escape>{_ESCAPE})|(?P<control>{_CONTROL})"
)
# Stretches are bounded because they are remembered.
_STRETCH_OR_COMMAND = re.compile(
    rf"(?:{_TEXT}{{1,256}}+|\x1b\[[0-9;:]{{0,{_LONGEST_SEQUENCE - 1}}}+m){{1,64}}+"
    rf"|{_ANY_CSI_OR_STRING}|\x1b{_ESCAPE}|{_CONTROL}"
)
_OVERSTRUCK = re.compile(r"[^\n\x08]\x08")
_KEPT_CONTROLS = {"\n": "\n", "\r": "\r", "\t": "\t", "\x08": "\x08"}


class Splitter:
    """Takes output in pieces that may end anywhere."""

    def __init__(self) -> None:
        self._partial = ""

    def split(self, text: str) -> Iterator[tuple[str, str]]:
        """Pairs of a kind (text, csi, escape or control) and what it holds."""
        for token in _TOKEN.finditer(self.finished(text)):
            if kind := token.lastgroup:
                yield kind, token[kind]

    def finished(self, text: str) -> str:
        """The text up to any sequence that has not ended, which is put before the next text."""
        text, self._partial = self._partial + text, ""
        start = text.rfind("\x1b")
        if start < 0 or not _PARTIAL.fullmatch(text, start):
            return text
        # One over the limit is ignored when it ends, so only its start matters.
        self._partial = text[start : start + _LONGEST_SEQUENCE + 3]
        return text[:start]


def stretches_and_commands(finished: str) -> list[str]:
    """Output in few parts, each as it was written. A stretch is text with its colour codes."""
    return _STRETCH_OR_COMMAND.findall(finished)


def without_sequences(text: str) -> str:
    """The printable text with its line breaks and tabs."""
    kept = "".join(
        content if kind == "text" else _KEPT_CONTROLS.get(content, "")
        for kind, content in Splitter().split(text)
    )
    return _OVERSTRUCK.sub("", kept).replace("\x08", "")
