"""The files whose content the `capture.*` settings keep out of a recording."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable

from gapreel.recording.denied_folders import may_be_inside
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import DENY_CWD_PREFIXES


class Denial:
    """Calls are told of on the event loop, and a look asks from its own thread."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folders: list[str] | None = None
        self._paths: set[str] = set()
        self._calls: dict[object, tuple[int, float]] = {}

    def read_settings(self) -> None:
        """For each look, so that a change needs no restart. If nobody knows, all is denied."""
        try:
            self._folders = list(DENY_CWD_PREFIXES.read(self._home))
        except (GapreelError, OSError):
            self._folders = None

    def add_files(self, paths: Iterable[str]) -> None:
        self._paths = self._paths | set(map(os.path.realpath, paths))

    def call_began(self, call: object, at_ms: int) -> None:
        """One that does not say which files it writes."""
        self._calls[call] = at_ms, math.inf

    def call_ended(self, call: object, at_ms: int) -> bool:
        if span := self._calls.get(call):
            self._calls[call] = span[0], at_ms
        return bool(span)

    def forget_calls(self, before_ms: int) -> None:
        """A look has seen what they wrote."""
        for call, (_, end_ms) in self._calls.copy().items():
            if end_ms <= before_ms:
                del self._calls[call]

    def may_have_written(self, changed_ms: int) -> bool:
        """A ctime shows only a file's last write, so a call's own may lie hidden before it."""
        return any(start_ms <= changed_ms for start_ms, _ in self._calls.copy().values())

    def covers(self, path: str) -> bool:
        if self._folders is None or path in self._paths:
            return True
        return any(may_be_inside(path, folder) for folder in self._folders)
