"""What features may know of the daemon that they run in."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import HOST


@dataclass
class DaemonState:
    port: int
    notices: list[str]
    """For `status`."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def url(self, path: str) -> str:
        return f"http://{HOST}:{self.port}{path}"

    def require_running(self, work: str) -> None:
        if self.stopping.is_set():
            raise stopped_during(work)


def stopped_during(work: str) -> GapreelError:
    message = f"The daemon was stopped during the {work}."
    return GapreelError("daemon_unreachable", message, "Try again.")
