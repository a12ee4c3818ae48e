"""Journalling which commit a recording was made on, and whether the work tree was dirty."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gapreel.timeline.events import GitSeen, Line

LONGEST_LOOK_S = 10.0
HEAD_START_S = 0.1
"""How long a start waits for git, lest the work's first edit count as made before it."""
GRACE_S = 0.25
"""How long after a stop git may take, most of which passes while the video is closed."""
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_GUARDS = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch what it lacks, with a program of its config's choosing.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
# A status inside a submodule would obey that repository's config.
_STATUS = ("--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")


class WorkTree:
    """An agent may write its repository's config, so no program that is named there is run."""

    def __init__(self, cwd: str, note: Callable[[Line], None], *, resumed: bool = False) -> None:
        self._cwd, self._note = cwd, note
        self._looks = [] if resumed else [_Look(cwd, GitSeen(at_ms=0, moment="start"), note)]

    def settle(self) -> None:
        first = self._looks[0]
        first.join(max(0, first.began + HEAD_START_S - time.monotonic()))

    def look_again(self, at_ms: int) -> None:
        self._looks.append(_Look(self._cwd, GitSeen(at_ms=at_ms, moment="stop"), self._note))

    def close(self) -> None:
        """Journal what is known by the end of the grace. Nothing is noted afterwards."""
        deadline = self._looks[-1].began + GRACE_S
        for look in self._looks:
            look.join(max(0, deadline - time.monotonic()))
            look.conclude()


class _Look(threading.Thread):
    def __init__(self, cwd: str, seen: GitSeen, note: Callable[[Line], None]) -> None:
        super().__init__(name="git", daemon=True)
        self.began = time.monotonic()
        self._cwd, self._seen, self._note = cwd, seen, note
        self._lock = threading.Lock()
        self._in_tree = self._concluded = False
        self._process: subprocess.Popen[bytes] | None = None
        self.start()

    def run(self) -> None:
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            place = Path(self._cwd)
            if any((each / ".git").exists() for each in (place, *place.parents)):
                self._ask()
        self.conclude()

    def conclude(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
            if self._in_tree and not self._concluded:
                self._note(self._seen)
            self._concluded = True

    def _ask(self) -> None:
        answer = self._git("rev-parse", "--is-inside-work-tree", "--verify", "-q", "HEAD", ok=1)
        inside, _, commit = answer.strip().partition("\n")
        if inside != "true":
            return
        self._seen.commit = commit if _COMMIT.fullmatch(commit) else None
        self._in_tree = True
        keys = self._git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=1)
        if "=" in keys:  # `-c` cannot name such a filter.
            return
        unset = ["core.fsmonitor", *filter(None, keys.split("\0"))]
        options = (word for key in unset for word in ("-c", f"{key}="))
        self._seen.dirty = bool(self._git(*options, "status", *_STATUS))

    def _git(self, *words: str, ok: int = 0) -> str:
        """`ok` is an exit code that is as good as 0."""
        # The daemon may have been started by a git hook, with another repository's variables.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | _GUARDS
        with self._lock:
            if self._concluded or not (git := shutil.which("git")):
                raise subprocess.SubprocessError
            process = self._process = subprocess.Popen(
                [git, "-C", self._cwd, *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        with process:
            try:
                left_s = self.began + LONGEST_LOOK_S - time.monotonic()
                output, _ = process.communicate(timeout=left_s)
            finally:
                process.kill()
        if process.returncode not in (0, ok):
            raise subprocess.SubprocessError
        return os.fsdecode(output)
