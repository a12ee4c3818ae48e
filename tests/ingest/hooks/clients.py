"""Hooks in the scratch HOME of a real client."""

import hashlib
import json
import re
import shlex
import sys
from pathlib import Path

_SHARED = """SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse PermissionRequest Stop
    SubagentStart SubagentStop PreCompact PostCompact"""
_CLAUDES_OWN = " PostToolUseFailure PostToolBatch PermissionDenied Notification StopFailure"
EVENTS = {"claude": (_SHARED + _CLAUDES_OWN).split(), "codex": [*_SHARED.split(), "Interrupt"]}
NAMES = {"claude": "claude-code", "codex": "codex"}
REVIEW = shlex.join([sys.executable, str(Path(__file__).parents[2] / "setup" / "codex_review.py")])
"""A command that trusts Codex's hooks, as its user would."""


def install_hooks(agent, *commands):
    """Run each command at every event. For Codex, as a user who has reviewed them."""
    groups = [{"hooks": [{"type": "command", "command": command}]} for command in commands]
    hooks = json.dumps({"hooks": dict.fromkeys(EVENTS[agent.client], groups)})
    if agent.client == "claude":
        (agent.home / ".claude").mkdir(exist_ok=True)
        (agent.home / ".claude" / "settings.json").write_text(hooks)
        return
    path = agent.home / ".codex" / "hooks.json"
    path.write_text(hooks)
    with path.with_name("config.toml").open("a") as config:
        for event in EVENTS["codex"]:
            name = re.sub("(?<=.)([A-Z])", r"_\1", event).lower()
            for index, command in enumerate(commands):
                config.write(f'\n[hooks.state."{path}:{name}:{index}:0"]\n')
                config.write(f'trusted_hash = "sha256:{_digest(name, command)}"\n')


def _digest(event, command):
    timeout = 1 if event in ("session_end", "interrupt") else 600
    hook = {"type": "command", "command": command, "timeout": timeout, "async": False}
    text = json.dumps({"event_name": event, "hooks": [hook]}, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
