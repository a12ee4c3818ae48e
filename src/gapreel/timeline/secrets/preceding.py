"""For a text that comes line by line: the few earlier lines that can bear on the next one."""

from __future__ import annotations

import re
from collections import deque

from gapreel.timeline.secrets.mentions import STEM_WORDS
from gapreel.timeline.secrets.passage import HEADING, REACH

_LINES_AWAY = 4
_MANIFEST = re.compile(r"kind: (?P<kind>\w+)|^[-+ ]?---$|(?P<data>(?:stringD|\bd)ata:\s*$)")


class Preceding:
    """`text` goes before the next line when that is scrubbed."""

    def __init__(self) -> None:
        self.text = ""
        self._heading = self._kind = ""
        self._recent: deque[str] = deque(maxlen=_LINES_AWAY + 1)
        self._patience = 0

    def add(self, line: str, *, held_a_secret: bool) -> None:
        line = line[: 2 * REACH]
        manifest = _MANIFEST.search(line)
        if HEADING.match(f"\n{line}"):
            self._heading, self._kind, self._patience = line, "", 0
        elif manifest and not manifest["data"]:
            self._kind, self._patience = line if manifest["kind"] == "Secret" else "", 0
        elif held_a_secret or line.isspace():
            return  # So a table's heading stays in reach for as long as its rows go on.
        elif manifest or STEM_WORDS.search(line.lower().encode("ascii", "replace")):
            self._patience = _LINES_AWAY + 1
        else:
            self._patience = max(0, self._patience - 1)
        if self._patience:
            self._recent.append(line)
        else:
            self._recent.clear()
        self.text = "".join(
            f"{each}\n" for each in (self._heading, self._kind, *self._recent) if each
        )
