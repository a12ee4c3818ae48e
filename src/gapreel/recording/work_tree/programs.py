"""Running the programs of a look, so that all of them end when its time is up."""

from __future__ import annotations

import os
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path

LONGEST_LOOK_S = 30.0
TOO_SLOW = "the look at the work tree took too long"
_GUARDS = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch what it lacks, with a program of its config's choosing.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}


class LookFailed(Exception):
    """Its message says why."""


class Programs:
    """Those of one look. Any thread."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + LONGEST_LOOK_S
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()

    def require_time(self) -> None:
        if time.monotonic() >= self._deadline:
            raise LookFailed(TOO_SLOW)

    def give_up(self) -> None:
        with self._lock:
            self._deadline = 0
            for process in self._running:
                process.kill()

    def run(
        self, words: Sequence[str], fed: bytes = b"", *, ok: int = 0, **variables: str
    ) -> bytes:
        """Its output. `ok` is an exit code that is as good as 0."""
        # The daemon may have been started by a git hook, with another repository's variables.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | _GUARDS
        with self._lock:
            self.require_time()
            process = subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment | variables,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._running.add(process)
        with process:
            try:
                output, errors = process.communicate(fed, self._deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                raise LookFailed(TOO_SLOW) from None
            finally:
                process.kill()
                with self._lock:
                    self._running.remove(process)
        if process.returncode not in (0, ok):
            self.require_time()
            said = errors.decode(errors="replace").strip().partition("\n")[0]
            raise LookFailed(f"{Path(words[0]).stem} ended with {process.returncode}: {said}")
        return output
