"""The agent's process, as far as it can be told: one that is killed sends no SessionEnd."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gapreel.ingest.hooks.payload import Payload

_MOST_WRAPPERS = 4
_HAS_PROC = sys.platform == "linux"


@dataclass(frozen=True)
class Process:
    pid: int
    born: str = ""
    """Tells it from a later process with the same id."""
    server_variable: str = ""
    """Holds its MCP server's session, if that may be older than the agent's."""

    @classmethod
    def of_agent(cls, payload: Payload) -> Process | None:
        """Call it while the hook is waiting, so that the hook's ancestors are still there."""
        dialect, harness = payload.dialect, payload.dialect.harness
        told = payload.environment.get(dialect.pid_variable, "") if dialect.pid_variable else ""
        variable = harness.session_variable if dialect.server_keeps_session else ""
        if not _HAS_PROC:
            known = told.isdecimal() and len(told) < 10 and os.name == "posix"
            return cls(int(told), "", variable) if known and cls(int(told)).lives else None
        pid = payload.parent_pid
        for _ in range(_MOST_WRAPPERS):
            name, fields = _stat(pid)
            if not fields:
                break
            if str(pid) == told if dialect.pid_variable else name.startswith(harness.program):
                return cls(pid, fields[19], variable)
            pid = int(fields[1])
        return None

    @property
    def lives(self) -> bool:
        if _HAS_PROC:
            _, fields = _stat(self.pid)
            return bool(fields) and fields[0] != "Z" and fields[19] == self.born
        try:
            os.kill(self.pid, 0)
        except OSError:
            return False
        return True

    def server_keys(self) -> set[str]:
        """The session ids that the agent's MCP servers were started with. Blocks."""
        keys = set()
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children():
                with suppress(psutil.Error, KeyError):
                    if "mcp" in child.cmdline():
                        keys.add(child.environ()[self.server_variable])
        return keys


def _stat(pid: int) -> tuple[str, list[str]]:
    """A process's name, and the fields that follow it in proc_pid_stat(5)."""
    try:
        head, _, rest = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
    except OSError:
        return "", []
    return head.partition("(")[2], rest.split()
