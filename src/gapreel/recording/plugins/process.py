"""A plug-in's process. There it can hang, spin or crash, and the daemon goes on."""

from __future__ import annotations

import json
import queue
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import fields
from typing import IO

from gapreel.processes.starting import PYTHON_MODULE, plain_environment
from gapreel_sdk.plugins import Event

LOADING_S = 20
REST_S = 10
"""How long after it hung or crashed a plug-in is started again."""
_LEAVING_S = 0.5
_STOPPED = "was stopped"


class PluginProcess:
    """Any thread may use it. A trouble is the rest of a sentence that begins with its name."""

    def __init__(self, group: str, name: str) -> None:
        self.group, self.name = group, name
        self.trouble: str | None = "is still loading"
        """Why it cannot be called now."""
        self.has_failed = False
        self.took_s = 0.0
        """For its latest answer."""
        self._lock, self._calling = threading.Lock(), threading.Lock()
        self._loaded = threading.Event()
        self._start_at = self._started_at = 0.0
        self._is_closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self._asked = queue.SimpleQueue[bytes]()
        self._answers = queue.SimpleQueue[bool | str]()

    @property
    def rest_s(self) -> float:
        """How long from now it may be started again, once it has failed."""
        return min(REST_S, self._start_at - time.monotonic())

    def start(self) -> bool:
        """Returns at once. False while it runs or rests."""
        with self._lock:
            if self._is_closed or time.monotonic() < self._start_at:
                return False
            self._start_at, self._started_at = float("inf"), time.monotonic()
            self._loaded.clear()
            threading.Thread(target=self._load, name="plug-in", daemon=True).start()
            return True

    def wait_until_loaded(self, patience_s: float = LOADING_S + 1) -> None:
        """The patience counts from when it began to load, however many wait in turn."""
        self.start()
        self._loaded.wait(self._started_at + patience_s - time.monotonic())

    def call(self, event: Event, patience_s: float) -> bool | str:
        """Its answer, or a trouble."""
        if self.start():
            self._loaded.wait(patience_s)
        with self._calling:
            if self.trouble:
                return self.trouble
            told = {field.name: getattr(event, field.name) for field in fields(Event)}
            self._asked.put(json.dumps(told).encode() + b"\n")
            began, answer = time.monotonic(), self._answer(patience_s)
            self.took_s = time.monotonic() - began
            return answer

    def close(self) -> None:
        """Blocks for a moment, in which an idle plug-in closes its files."""
        with self._lock:
            self._is_closed = True
        self._asked.put(b"")
        if process := self._process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LEAVING_S)
        self._end(_STOPPED)
        self._loaded.set()

    def _load(self) -> None:
        self._asked, self._answers = queue.SimpleQueue(), queue.SimpleQueue()
        try:
            with self._lock:
                if self._is_closed:
                    return
                self._process = process = subprocess.Popen(
                    [*PYTHON_MODULE, "gapreel_sdk.plugins", self.group, self.name],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,  # What a gate prints has not been scrubbed.
                    env=plain_environment(),
                )
            talk = process, self._asked, self._answers
            threading.Thread(target=_converse, args=talk, name="plug-in", daemon=True).start()
            if isinstance(answer := self._answer(LOADING_S), str):
                self._end(answer)
            else:
                self.trouble = None
        except OSError as error:
            self._end(f"could not be started: {error.strerror}")
        finally:
            self._loaded.set()

    def _answer(self, patience_s: float) -> bool | str:
        try:
            answer = self._answers.get(timeout=patience_s)
        except queue.Empty:
            return self._end(f"gave no answer in {patience_s:g} s")
        return self._end(_STOPPED if self._is_closed else "crashed") if answer == "" else answer

    def _end(self, trouble: str) -> str:
        self.trouble, self._start_at = trouble, time.monotonic() + REST_S
        self.has_failed = True
        self._asked.put(b"")
        if self._process:
            self._process.kill()
        return trouble


def _converse(
    process: subprocess.Popen[bytes],
    asked: queue.SimpleQueue[bytes],
    answers: queue.SimpleQueue[bool | str],
) -> None:
    """On a thread of its own, since even a write waits for a process that does not read."""

    def talk(to: IO[bytes], back: IO[bytes]) -> None:
        answers.put(json.loads(back.readline()))
        for line in iter(asked.get, b""):
            to.write(line)
            to.flush()
            answers.put(json.loads(back.readline()))

    assert process.stdin and process.stdout
    with suppress(OSError), process:
        with suppress(OSError, ValueError):
            talk(process.stdin, process.stdout)
        answers.put("")
