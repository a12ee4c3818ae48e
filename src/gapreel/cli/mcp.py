"""`gapreel mcp`: the operations as tools, over stdio."""

from __future__ import annotations

import gc
import os
import signal
from typing import Annotated, Literal

from gapreel.cli.door import Door, verb
from gapreel.cli.options import Option
from gapreel.mcp.manifest import stored_offer
from gapreel.mcp.stdio import Stdio
from gapreel.setup.otel_variables import drop_otel_variables


@verb("mcp")
def mcp(
    door: Door,
    profile: Annotated[
        Literal["evidence", "browser", "reuse"] | None,
        Option(help="List only these tools; default: all."),
    ] = None,
) -> None:
    """Serve Gapreel's tools to an MCP client, over stdio."""
    # Recordings live in the daemon, so there is nothing to tidy, and Python's own handler
    # would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    drop_otel_variables()
    # The imports make only objects that stay, and collecting among them slows every start.
    gc.disable()
    stdio = Stdio(stored_offer(profile))  # It answers from here on.
    from gapreel.mcp.server import serve

    gc.freeze()
    gc.enable()
    serve(door.home, door.session, profile, stdio)
    # An ordinary exit would wait for a call that is still starting the daemon.
    os._exit(0)
