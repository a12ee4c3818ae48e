"""When an agent took down its own display to quit, which leaves a nearly empty screen."""

from __future__ import annotations

import re

from gapreel.capture.terminal.sequences import without_sequences

_SWITCH = re.compile(rb"\x1b\[\?(?:1049|1047|47)([hl])")
_LONGEST_SWITCH = 8


class ExitScreen:
    def __init__(self) -> None:
        self._left_ms: int | None = None
        self._printed_ms = 0
        self._tail = b""

    def printed(self, data: bytes, at_ms: int) -> None:
        joined = self._tail + data
        self._tail = joined[1 - _LONGEST_SWITCH :]
        if switches := _SWITCH.findall(joined):
            self._left_ms, self._tail = at_ms if switches[-1] == b"l" else None, self._tail[-1:]
        if self._left_ms is not None and (
            len(data) > 4096 or without_sequences(data.decode(errors="replace")).strip()
        ):
            self._printed_ms = at_ms

    def shown_ms(self, *, is_alone: bool, session_end_ms: int | None) -> int | None:
        """None if something other than the agent may have printed since.

        `is_alone` says that the command is the agent and nothing else. An agent waits for the
        hook that tells of its session's end, so whatever a script runs next prints after that.
        """
        is_last = session_end_ms is not None and self._printed_ms <= session_end_ms
        return self._left_ms if is_alone or is_last else None
