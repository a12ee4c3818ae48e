"""What each profile tells a client as a session begins, kept so that no model must load first.

`python -m tests.reference` writes manifest.json from the operations table.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

MANIFEST = Path(__file__).with_name("manifest.json")
_EVERYTHING = "all"


class Offer(NamedTuple):
    instructions: str
    tools: list[dict[str, Any]]


def stored_offer(profile: str | None) -> Offer:
    stored = json.loads(MANIFEST.read_bytes())
    chosen = stored["profiles"][profile or _EVERYTHING]
    tools = [tool for tool in stored["tools"] if tool["name"] in chosen["tools"]]
    return Offer(chosen["instructions"], tools)


def manifest_text() -> str:
    """A tool to a line, so that changes to different tools merge."""
    from gapreel.mcp.instructions import instructions
    from gapreel.mcp.tools import Toolset
    from gapreel_sdk.operations import PROFILES

    toolsets = {profile or _EVERYTHING: Toolset(profile) for profile in (*PROFILES, None)}
    profiles = {
        name: {"instructions": instructions(each), "tools": [t["name"] for t in each.described]}
        for name, each in toolsets.items()
    }
    tools = ",\n".join(map(json.dumps, toolsets[_EVERYTHING].described))
    return f'{{"profiles": {json.dumps(profiles, indent=1)},\n"tools": [\n{tools}\n]}}\n'
