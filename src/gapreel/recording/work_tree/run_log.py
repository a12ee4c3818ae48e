"""Telling a saved copy of the run's own output, as `> run.json` or `| tee` makes, from its work."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

_LOG_NAME = re.compile(r"\.(?:json|jsonl|ndjson|txt|out|log)$|(?:^|/)(?:out|output|log)$")
_SHORTEST, _LONGEST = 16, 400
_REACH = 8192
"""What was printed to stderr may stand before it."""


class RunLog:
    def __init__(self) -> None:
        self._opening = b""

    def printed(self, data: bytes) -> None:
        self._opening += data[: _LONGEST - len(self._opening)]

    def is_at(self, root: str, name: str) -> bool:
        if len(self._opening) >= _SHORTEST and _LOG_NAME.search(name):
            path = Path(root, name)
            with suppress(OSError):
                if path.is_file():
                    with path.open("rb") as file:
                        return self._opening in file.read(_REACH)
        return False
