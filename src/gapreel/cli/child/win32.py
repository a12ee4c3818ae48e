"""Plain pipes, with no pty and no signals to pass on. This has never been run on Windows."""

import errno
import os
import shutil
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import IO, Any

from gapreel.cli.child.ending import Ending
from gapreel.cli.child.watcher import Display, Stream, Watcher, complain

# A background process may hold a pipe open for good, and Windows cannot poll one.
_DRAIN_S = 2.0


def terminal_size() -> tuple[int, int] | None:
    return None


def run_child(
    argv: Sequence[str],
    env: Mapping[str, str],
    watcher: Watcher,
    stdin: int = 0,
    display: Display | None = None,
) -> Ending:
    # Popen alone would miss the .cmd files that npm installs.
    program = shutil.which(argv[0], path=env.get("PATH")) or argv[0]
    start = partial(Popen, [program, *argv[1:]], env=env, stdin=stdin or None, stderr=PIPE)
    return _run(argv[0], start, watcher, 1)


def run_aside(line: str, env: Mapping[str, str], watcher: Watcher) -> Ending:
    start = partial(Popen, line, shell=True, env=env, stdin=DEVNULL, stderr=STDOUT)
    nowhere = os.open(os.devnull, os.O_WRONLY)  # A background process may go on writing to it.
    return _run(line, start, watcher, nowhere)


def _run(name: str, start: Callable[..., Popen[Any]], watcher: Watcher, stdout: int) -> Ending:
    # The console sends Ctrl-C to the command as well, and we must outlive it.
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        try:
            child = start(stdout=PIPE, bufsize=0)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            reason = "command not found" if missing else error.strerror
            complain(watcher, f"{name}: {reason}")
            return Ending(127 if missing else 126)
        assert child.stdout
        copiers = [_Copier(child.stdout, stdout, "stdout", watcher)]
        if child.stderr:
            copiers.append(_Copier(child.stderr, 2, "stderr", watcher))
        ending = Ending(child.wait(), was_interrupted=bool(received))
        for copier in copiers:
            copier.drain()
        return ending.with_lost_output() if any(each.failed for each in copiers) else ending
    finally:
        signal.signal(signal.SIGINT, handler)


class _Copier:
    def __init__(self, source: IO[bytes], fd: int, stream: Stream, watcher: Watcher) -> None:
        self.failed = False
        self._writing = threading.Lock()
        self._thread = threading.Thread(
            target=self._copy, args=(source, fd, stream, watcher), daemon=True
        )
        self._thread.start()

    def drain(self) -> None:
        with self._writing:  # Time spent on a slow reader does not count.
            pass
        self._thread.join(_DRAIN_S)
        with self._writing:
            pass

    def _copy(self, source: IO[bytes], fd: int, stream: Stream, watcher: Watcher) -> None:
        with source, suppress(OSError):
            while data := source.read(1 << 16):
                with self._writing:
                    with suppress(Exception):  # A fault in recording must not cost any output.
                        watcher.output(stream, data)
                    try:
                        while data:
                            data = data[os.write(fd, data) :]
                    except OSError as error:
                        # Windows says EINVAL of a pipe whose reader has gone.
                        if error.errno not in (errno.EPIPE, errno.EINVAL):
                            self.failed = True
                            complain(watcher, f"cannot write {stream}: {error.strerror}")
                        return
