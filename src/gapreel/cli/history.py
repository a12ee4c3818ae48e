"""What a run has sent, kept to be sent again to a daemon that takes over from a dead one."""

from __future__ import annotations

from collections import deque

from gapreel.cli.outbox import DROPPED
from gapreel_sdk.feed import MOST_REPLAYED, replay_cost

_MOST_OF_START = MOST_REPLAYED // 16
"""The start names an agent's session and folder, so it outlasts the middle."""


class History:
    """The caller does the locking."""

    def __init__(self) -> None:
        self._start: list[bytes | str] = []
        self._latest: deque[bytes | str] = deque()
        self._cost = replay_cost(DROPPED)
        self._has_gap = False

    def add(self, message: bytes | str) -> None:
        is_start = self._cost < _MOST_OF_START and not (self._latest or self._has_gap)
        (self._start if is_start else self._latest).append(message)
        self._cost += replay_cost(message)
        while self._cost > MOST_REPLAYED and self._latest:
            self._cost -= replay_cost(self._latest.popleft())
            self._has_gap = True

    def messages(self) -> list[bytes | str]:
        return [*self._start, *[DROPPED] * self._has_gap, *self._latest]
