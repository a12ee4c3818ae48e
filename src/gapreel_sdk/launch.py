"""Starting a data folder's daemon in the background, once however many clients ask."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable

from filelock import FileLock, Timeout

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.sandbox import refuse_if_sandbox_caused, refuse_if_sandboxed

START_TIMEOUT_S = 60.0
# -P: a `gapreel` folder where the caller happens to stand must not be imported.
DAEMON_COMMAND = (sys.executable, "-P", "-m", "gapreel.daemon")


def start_daemon(home: Home, answers: Callable[[], bool]) -> None:
    """Return once `answers()`, which may be another client's doing."""
    refuse_if_sandboxed()
    try:
        home.create()
        with FileLock(home.path / "start.lock", timeout=2 * START_TIMEOUT_S):
            if not _settles(home, answers):
                _spawn(home, answers)
    except Timeout:
        raise _stuck(home) from None
    except OSError as error:
        refuse_if_sandbox_caused(error)
        raise GapreelError.from_os_error(error) from None


def daemon_lives(home: Home) -> bool:
    """Whether a process holds the folder's lock, answering or not."""
    if not home.lock.exists():
        return False
    try:
        with FileLock(home.lock, timeout=0):
            return False
    except Timeout:
        return True


def _settles(home: Home, answers: Callable[[], bool]) -> bool:
    """Wait out a daemon that is starting or stopping. True if one answers."""
    deadline = time.monotonic() + 10
    while daemon_lives(home):
        if answers():
            return True
        if time.monotonic() > deadline:
            raise _stuck(home)
        time.sleep(0.05)
    return False


def _spawn(home: Home, answers: Callable[[], bool]) -> None:
    said = home.path / "daemon.out"
    detached = 0
    if sys.platform == "win32":
        # A console with no window. With none at all, each child of the daemon would open one.
        detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with said.open("wb") as output:
        process = subprocess.Popen(
            [*DAEMON_COMMAND, "--detached", "--json"],
            cwd=home.path,
            env={**os.environ, "GAPREEL_HOME": str(home.path)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=detached,
        )
    # Reap it, in case this client outlives it.
    threading.Thread(target=process.wait, daemon=True).start()
    deadline = time.monotonic() + START_TIMEOUT_S
    while not answers():
        if process.returncode is not None:
            raise _refusal(home, said.read_text(encoding="utf-8", errors="replace"))
        if time.monotonic() > deadline:
            raise _stuck(home)
        time.sleep(0.02)


def _refusal(home: Home, output: str) -> GapreelError:
    last = output.strip().rpartition("\n")[2]
    if not last and not shutil.disk_usage(home.path).free:
        return GapreelError(
            "disk_full",
            f"The daemon cannot start: the disk that holds {home.path} is full.",
            f"Free some space, for instance by removing a folder from {home.recordings}.",
        )
    try:
        return GapreelError.from_envelope(json.loads(last))
    except (ValueError, KeyError, AttributeError):
        return GapreelError(
            "daemon_unreachable",
            f"The daemon exited as it started: {last or 'it gave no reason'}.",
            f"Run `gapreel doctor`, and see {home.log}.",
        )


def _stuck(home: Home) -> GapreelError:
    return GapreelError(
        "daemon_unreachable",
        f"A daemon holds {home.path} but does not answer.",
        "Run `gapreel daemon stop`, which ends it, then try again.",
    )
