"""The agent's process, as far as it can be told: one that is killed sends no SessionEnd."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

import psutil

from gapreel.ingest.hooks.payload import Payload

_MOST_WRAPPERS = 4


@dataclass(frozen=True)
class Process:
    found: psutil.Process
    """It tells the agent from a later process with the same id."""
    server_variable: str
    """Holds its MCP server's session, if that may be older than the agent's."""
    tells_no_session: bool = False
    """Its MCP server then names the session after the agent's process."""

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
                    is_agent = _name_of(found).startswith(harness.program)
                if is_agent:
                    return cls(found, variable, not harness.session_variable)
                pid = found.ppid()
        return None

    @property
    def lives(self) -> bool:
        with suppress(psutil.Error, OSError):
            return self.found.is_running() and self.found.status() != psutil.STATUS_ZOMBIE
        return False

    def server_keys(self) -> set[str]:
        """The session ids that the agent's MCP servers were started with. Blocks."""
        keys = {f"mcp-{self.found.pid}"} if self.tells_no_session else set()
        with suppress(psutil.Error):
            for child in self.found.children():
                with suppress(psutil.Error, KeyError):
                    if "mcp" in child.cmdline():
                        keys.add(child.environ()[self.server_variable])
        return keys


def _name_of(process: psutil.Process) -> str:
    """That of the script, if the process is Node."""
    program, *words = process.cmdline() or [""]
    if PurePath(program).stem != "node":
        # A program with Node built in is named after its thread.
        return PurePath(program).stem if process.name() == "MainThread" else process.name()
    return next((PurePath(word).stem for word in words if not word.startswith("-")), "")
