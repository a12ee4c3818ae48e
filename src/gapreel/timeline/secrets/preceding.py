"""For a text that comes line by line: the few earlier lines that can bear on the next one."""

from __future__ import annotations

import math
import re
from collections import deque

from gapreel.timeline.secrets.mentions import STEM_WORDS, TOKEN_COUNT
from gapreel.timeline.secrets.nearby import LINES_AWAY
from gapreel.timeline.secrets.passage import HEADING, REACH
from gapreel.timeline.secrets.printed import of_command
from gapreel.timeline.secrets.provenance import Provenance

_MANIFEST = re.compile(r"kind: (?P<kind>\w+)|^[-+ ]?---$|(?P<data>(?:stringD|\bd)ata:\s*$)")


class Preceding:
    """`text` goes before the next line when that is scrubbed."""

    def __init__(self) -> None:
        self.text = ""
        self._heading = self._kind = ""
        self._recent: deque[str] = deque(maxlen=LINES_AWAY + 1)
        self._patience = 0
        self._heading_matters_for = 0.0

    @property
    def says_nothing(self) -> bool:
        """Whether `text` is at most an everyday command, which was printed some lines ago."""
        return self._heading_matters_for <= 0 and not (self._kind or self._recent)

    def add(self, line: str, *, held_a_secret: bool) -> None:
        line = line[: 2 * REACH]
        manifest = _MANIFEST.search(line)
        if heading := HEADING.match(f"\n{line}"):
            is_everyday = heading["command"] and _is_everyday(heading["command"])
            self._heading_matters_for = LINES_AWAY + 2 if is_everyday else math.inf
            self._heading, self._kind, self._patience = line, "", 0
        elif manifest and not manifest["data"]:
            self._kind, self._patience = line if manifest["kind"] == "Secret" else "", 0
        elif held_a_secret or line.isspace():
            return  # So a table's heading stays in reach for as long as its rows go on.
        elif manifest or _has_a_stem(line):
            self._patience = LINES_AWAY + 1
        else:
            self._patience = max(0, self._patience - 1)
        self._heading_matters_for -= 1
        if self._patience:
            self._recent.append(line)
        else:
            self._recent.clear()
        lines = filter(None, (self._heading, self._kind, *self._recent))
        self.text = "".join([f"{each}\n" for each in lines])


def _has_a_stem(line: str) -> bool:
    if " tokens" in line:
        line = TOKEN_COUNT.sub("", line)
    return bool(STEM_WORDS.search(line.lower().encode("ascii", "replace")))


def _is_everyday(command: str) -> bool:
    prints = of_command(command.removesuffix(")"))
    return prints is Provenance.UNKNOWN and "<<" not in command and not _has_a_stem(command)
