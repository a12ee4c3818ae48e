"""What features may know of the daemon that they run in."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field


@dataclass
class DaemonState:
    port: int
    notices: list[str]
    """For `status`."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
