"""How long a client waits for the tools, beside @playwright/mcp, and each profile's bytes."""

import json
import time
from statistics import median

from gapreel.mcp.tools import Toolset
from gapreel_sdk.operations import PROFILES
from tests.benchmarks.browser import PlaywrightMcp
from tests.benchmarks.measure import Figure, cpu_s
from tests.support.install import Install
from tests.support.mcp import McpClient

MOST_EVIDENCE_BYTES = 14_000


def run(scratch, rounds=15):
    with Install(scratch) as install:
        peer = PlaywrightMcp(scratch / "peer")
        install.start().client().grant_add("claude-code", ["rec:read"])
        # The first round compiles what the others would otherwise pay for.
        every = [(*_opening(install), *_opening(peer)) for _ in range(rounds + 1)][1:]
        ours, ours_cpu, called, theirs, theirs_cpu, _ = map(median, zip(*every, strict=True))
        for name, mine, peers in (("", ours, theirs), (", CPU", ours_cpu, theirs_cpu)):
            value = f"{mine:.2f} s against {peers:.2f}: {mine / peers:.2f} times"
            yield Figure(f"MCP: spawn to tools/list{name}", value, "at most 1", mine <= peers)
        yield Figure("MCP: spawn to a first call's result", f"{called:.2f} s")
        for profile in (*PROFILES, None):
            tools = Toolset(profile).described
            size = len(json.dumps(tools, separators=(",", ":")))
            limit = (f"under {MOST_EVIDENCE_BYTES:,}", size < MOST_EVIDENCE_BYTES)
            yield Figure(
                f"MCP: tool list, {profile or 'no profile'}",
                f"{size:,} bytes for {len(tools)} tools",
                *(limit if profile == "evidence" else ()),
            )


def _opening(server):
    """Seconds and CPU-seconds until it has listed its tools, and seconds until one has answered."""
    began = time.perf_counter()
    with McpClient(server, version="2025-06-18") as client:
        client.request("tools/list")
        listed = time.perf_counter() - began, cpu_s(client.process.pid)
        if isinstance(server, Install):
            client.data("rec_list")
        return *listed, time.perf_counter() - began
