"""Running a function in a process of its own, which ends when its parent does.

That suits work that would hold the interpreter's lock against a live recording, keep much memory,
or crash. The parent keeps the worker's input open, so the end of it is the parent's death.
"""

from __future__ import annotations

import os
import pickle
import pkgutil
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from gapreel.processes.starting import PYTHON_MODULE, plain_environment
from gapreel_sdk.errors import GapreelError

_REPORT_EVERY_S = 0.1


class WorkerFailed(Exception):
    """`error` is what its function raised, and None if the process ended without a word."""

    def __init__(self, cause: str, error: GapreelError | None = None) -> None:
        super().__init__(cause, error)
        self.cause = cause
        self.error = error


class Worker:
    """Calls `module:function` with the arguments and, last, a function that sends a value back.

    What it returns is the last value sent.
    """

    def __init__(
        self,
        function: str,
        *arguments: object,
        nice: int = 0,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._process = subprocess.Popen(
            [*PYTHON_MODULE, __name__, function, str(nice)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**plain_environment(), **(environment or {})},
        )
        self._received: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._talk = threading.Thread(target=self._converse, args=arguments, name="worker")
        self._talk.start()

    def receive(self, timeout_s: float) -> Any:
        """The next value. It blocks, and raises TimeoutError or WorkerFailed."""
        try:
            value = self._received.get(timeout=timeout_s)
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(value, WorkerFailed):
            raise value
        return value

    def close(self) -> None:
        """Blocks until the process is gone."""
        self._process.kill()
        self._talk.join()

    def _converse(self, *arguments: object) -> None:
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:
            pickle.dump(arguments, process.stdin)
            process.stdin.flush()
            while True:
                self._received.put(pickle.load(process.stdout))
        self._received.put(WorkerFailed(f"ended early, with code {process.wait()}"))


def result_of(
    function: str, *arguments: object, doing: str, code: str,
    progress: Callable[[float], None] = lambda _: None,
) -> Any:  # fmt: skip
    """What a `Worker` of low priority returns, which is no float. It blocks.

    The floats that it sends are its progress. `progress` is told often, and may raise to end it.
    If it dies, the error has this `code`, and says what it was `doing`.
    """
    worker, told = Worker(function, *arguments, nice=5), 0.0
    try:
        while isinstance(told, float):
            progress(told)
            with suppress(TimeoutError):
                told = worker.receive(_REPORT_EVERY_S)
    except WorkerFailed as failure:
        raise failure.error or GapreelError(
            code,
            f"The process that {doing} {failure.cause}.",
            "Try again; daemon.log in the data folder may say why.",
        ) from None
    finally:
        worker.close()
    return told


def _end_with_parent() -> None:
    """At once: the next daemon may already be writing to the same path."""
    os.read(0, 1)
    os._exit(1)


def _work(function: str, nice: str) -> None:
    if hasattr(os, "nice"):
        os.nice(int(nice))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.

    def send(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    arguments = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":  # There a read that waits can block the loading of a library.
        threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        send(pkgutil.resolve_name(function)(*arguments, send))
    except Exception as error:
        traceback.print_exc()
        send(WorkerFailed(f"failed: {error}", GapreelError.from_exception(error)))


if __name__ == "__main__":
    # Under its own name, which is the one that the parent knows `WorkerFailed` by.
    from gapreel.processes import worker

    worker._work(*sys.argv[1:])
