"""Starting the daemon for an `--always` hook, which cannot wait as long as other clients do."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

WAIT_S = 4.0
LONG_WAIT_S = 8.0
"""For a session's start and its prompt, which no later event repeats. A hook is given 10 s."""
_RETRY_S = 60.0
_UNDER_WAY = b"slow"
_OPENING = b"SessionStart"
_STARTER = "from gapreel_sdk import home, wire; wire.Wire(home.Home()).connect(start=True)"


def start_daemon(home: str, event: bytes) -> None:
    """However many hooks come, a start that is slow or fails costs two waits a minute at most."""
    is_prompt = event in (b"UserPromptSubmit", b"BeforeAgent")
    attempt = Path(home, "hook-start")
    try:
        age_s = abs(time.time() - attempt.stat().st_mtime)
        is_under_way = attempt.read_bytes() == _UNDER_WAY
    except OSError:
        age_s, is_under_way = _RETRY_S, False
    if age_s >= _RETRY_S:
        age_s = 0
    waits_long = (is_prompt and is_under_way) or (not age_s and (is_prompt or event == _OPENING))
    if (wait_s := LONG_WAIT_S if waits_long else WAIT_S - age_s) <= 0:
        return
    detached = 0
    if sys.platform == "win32":
        detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # It outlives the hook, and must not hold the pipes whose end the agent waits for.
    starter = subprocess.Popen(
        [sys.executable, "-P", "-c", _STARTER],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=detached,
    )
    began = time.time()
    with suppress(subprocess.TimeoutExpired):
        starter.wait(wait_s)
    with suppress(OSError):
        if starter.returncode == 0:
            attempt.unlink()
        elif waits_long or not age_s:
            attempt.touch(0o600)
            is_under_way = starter.returncode is None and not is_prompt
            attempt.write_bytes(_UNDER_WAY if is_under_way else b"")
            os.utime(attempt, (began, began))
