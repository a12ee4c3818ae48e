"""The agent's process, as far as it can be told: one that is killed sends no SessionEnd."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import psutil

from gapreel.ingest.hooks.payload import Payload

_MOST_WRAPPERS = 4


@dataclass(frozen=True)
class Process:
    found: psutil.Process
    """It tells the agent from a later process with the same id."""
    server_variable: str
    """Holds its MCP server's session, if that may be older than the agent's."""

    @classmethod
    def of_agent(cls, payload: Payload) -> Process | None:
        """Call it while the hook is waiting, so that the hook's ancestors are still there."""
        dialect, harness, pid = payload.dialect, payload.dialect.harness, payload.parent_pid
        variable = harness.session_variable if dialect.server_keeps_session else ""
        with suppress(psutil.Error, OSError):
            for _ in range(_MOST_WRAPPERS):
                found = psutil.Process(pid)
                if dialect.pid_variable:
                    is_agent = str(pid) == payload.environment.get(dialect.pid_variable)
                else:
                    is_agent = found.name().startswith(harness.program)
                if is_agent:
                    return cls(found, variable)
                pid = found.ppid()
        return None

    @property
    def lives(self) -> bool:
        with suppress(psutil.Error, OSError):
            return self.found.is_running() and self.found.status() != psutil.STATUS_ZOMBIE
        return False

    def server_keys(self) -> set[str]:
        """The session ids that the agent's MCP servers were started with. Blocks."""
        keys = set()
        with suppress(psutil.Error):
            for child in self.found.children():
                with suppress(psutil.Error, KeyError):
                    if "mcp" in child.cmdline():
                        keys.add(child.environ()[self.server_variable])
        return keys
