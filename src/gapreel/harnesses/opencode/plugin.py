"""The plugin that stands in for hooks, which OpenCode does not have."""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path

from gapreel.timeline.json_node import Node

NAME = "gapreel.js"

# Before it loads any plugin, OpenCode has npm fetch a library that ours does not use. Without a
# network, npm's retries would hold up every start for 70 s.
NPM_SETTINGS = {"fetch-retries": "0", "fetch-timeout": "5000"}
NPM_VARIABLES = {f"Npm_Config_{name.replace('-', '_')}": to for name, to in NPM_SETTINGS.items()}
"""npm reads them in any case. By this one, the plugin knows which to keep from the agent."""

_COMMAND = re.compile(r"^const GAPREEL_HOOK = (.*);$", re.MULTILINE)


def text(command: str) -> str:
    """`command` is a shell line, and is run without a shell."""
    source = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    line = f"const GAPREEL_HOOK = {json.dumps(shlex.split(command))};"
    return _COMMAND.sub(lambda _: line, source)


def command_in(source: str) -> str | None:
    found = _COMMAND.search(source.replace("\r\n", "\n"))
    words = Node.parse(found[1]).items if found else []
    return shlex.join(word.text for word in words) or None
