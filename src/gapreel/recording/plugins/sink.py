"""The queue between the recordings and one sink. Nothing that adds to it ever waits."""

from __future__ import annotations

import json
import logging
import threading
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from gapreel.recording.plugins.process import PluginProcess
from gapreel.timeline.json_node import with_texts
from gapreel.timeline.scrub import Scrubber, redact
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.plugins import Event
from gapreel_sdk.review_wording import count_of

log = logging.getLogger(__name__)

MOST_EVENTS = 10_000
MOST_CHARACTERS = 16 << 20
PATIENCE_S = 30
HOLD_S = 2.0
"""A secret is often named just after its first use, and a sink cannot give an event back."""


class _Waiting(NamedTuple):
    events: Iterable[Event]
    """One, or all of an import's, which are read only as they are sent."""
    size: int
    due: float
    scrubber: Scrubber | None
    known_count: int


class Sink:
    def __init__(self, name: str) -> None:
        self.process = PluginProcess("gapreel.sinks", name)
        self.dropped = 0
        self._why = ""
        self._queue = deque[_Waiting]()
        self._size = 0
        self._news = threading.Condition()
        self._is_closing = False
        self._thread = threading.Thread(target=self._deliver, name="sink", daemon=True)
        self._thread.start()

    @property
    def notice(self) -> str | None:
        count = count_of(self.dropped, "event")
        told = f"The sink {self.process.name} has missed {count}: it {self._why}."
        return told if self.dropped else None

    def add(self, event: Event, scrubber: Scrubber | None) -> None:
        size = len(event.text) + len(json.dumps(event.input))
        known_count = scrubber.known_count if scrubber else 0
        self._add(_Waiting([event], size, time.monotonic() + HOLD_S, scrubber, known_count))

    def add_stored(self, events: Iterable[Event]) -> None:
        self._add(_Waiting(events, 0, 0, None, 0))

    def finish(self) -> None:
        """Send what waits without holding it, and take no more."""
        with self._news:
            self._is_closing = True
            self._news.notify()

    def close(self, deadline: float) -> None:
        self.finish()
        self._thread.join(max(0, deadline - time.monotonic()))
        self.process.close()
        self._thread.join(1)
        if notice := self.notice:
            log.warning("%s", notice)

    def _add(self, waiting: _Waiting) -> None:
        with self._news:
            if len(self._queue) >= MOST_EVENTS or self._size + waiting.size > MOST_CHARACTERS:
                self._drop("fell too far behind")
            else:
                self._queue.append(waiting)
                self._size += waiting.size
                if len(self._queue) == 1:
                    self._news.notify()

    def _drop(self, why: str) -> None:
        with self._news:
            self.dropped, self._why = self.dropped + 1, why

    def _next(self) -> _Waiting | None:
        with self._news:
            self._news.wait_for(lambda: self._queue or self._is_closing)
            if not self._queue:
                return None
            self._news.wait_for(lambda: self._is_closing, self._queue[0].due - time.monotonic())
            self._size -= self._queue[0].size
            return self._queue.popleft()

    def _deliver(self) -> None:
        self.process.start()
        while waiting := self._next():
            try:
                for event in waiting.events:
                    self._send(_scrubbed_again(event, waiting))
            except (OSError, GapreelError):
                self._drop("had not been sent an import before that was deleted")

    def _send(self, event: Event) -> None:
        self.process.wait_until_loaded()
        was_running = not self.process.trouble
        if isinstance(answer := self.process.call(event, PATIENCE_S), str):
            self._drop(answer)
            if was_running and self.process.trouble:  # The events behind it wait while it rests.
                with self._news:
                    self._news.wait_for(lambda: self._is_closing, self.process.rest_s)


def _scrubbed_again(event: Event, waiting: _Waiting) -> Event:
    scrubber = waiting.scrubber
    if not scrubber or scrubber.known_count == waiting.known_count:
        return event

    def scrub(text: str) -> str:
        text = redact(text, scrubber.known_spans(text))
        return redact(text, scrubber.spans(text))

    texts = ("text", "tool", "input", "path", "cwd")
    changes: dict[str, Any] = {name: with_texts(getattr(event, name), scrub) for name in texts}
    return replace(event, **changes)
