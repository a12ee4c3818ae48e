"""`gapreel mcp`: the operations as tools, over stdio."""

from __future__ import annotations

import gc
import os
import signal
from typing import Annotated, Literal

from gapreel.cli.door import Door, verb
from gapreel.cli.options import Option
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
    from gapreel.mcp.stdio import Stdio
    from gapreel.mcp.tools import Toolset

    home, tools = door.home, Toolset(profile)
    stdio = Stdio(tools)  # It answers from here on.
    from gapreel.mcp.server import serve

    gc.freeze()
    gc.enable()
    serve(home, door.session, tools, stdio)
    # An ordinary exit would wait for a call that is still starting the daemon.
    os._exit(0)
