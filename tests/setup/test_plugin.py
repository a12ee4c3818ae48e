"""The plugin's files. tests/e2e/test_connected_agents.py has the real clients run them."""

import json
import subprocess
from pathlib import Path

import pytest

from gapreel.harnesses.codex.install import FORWARDED, SNAPSHOT_TOKENS
from gapreel.setup import hooks
from gapreel_sdk.version import __version__
from tests.setup.scratch import put

PLUGIN = Path(__file__).parents[2] / "skill"
LAUNCH = (PLUGIN / "launch").read_text()


def manifest(name):
    return json.loads((PLUGIN / name).read_text())


@pytest.mark.parametrize(
    ("client", "folder"), [("claude-code", ".claude-plugin"), ("codex", ".codex-plugin")]
)
def test_the_plugin_has_this_version_and_the_installers_hooks(user, client, folder):
    assert manifest(f"{folder}/plugin.json")["version"] == __version__
    made = hooks.install(user, client)
    command = json.dumps(f'"${{CLAUDE_PLUGIN_ROOT}}/launch" hook {client}')
    expected = Path(made.path).read_text().replace(json.dumps(made.command), command)
    assert manifest(f"{folder}/hooks.json") == json.loads(expected)


def test_codex_starts_the_server_with_the_same_script_and_variables():
    server = manifest(".codex-plugin/mcp.json")["mcpServers"]["gapreel"]
    script = "\n".join(line for line in LAUNCH.splitlines() if not line.startswith("#"))
    assert server["args"] == ["-c", script, "gapreel", "mcp"]
    assert server["env_vars"] == list(FORWARDED)
    assert server["tools"] == {"browser_snapshot": {"output_token_limit": SNAPSHOT_TOKENS}}


def test_only_a_marked_launcher_in_its_two_places_is_run(user):
    script = put(
        user.home / "launch", LAUNCH.replace("/usr/local/bin", str(user.system_bin)), 0o755
    )

    def place(folder, mark="GAPREEL_LAUNCHER=1"):
        text = f'#!/bin/sh\n{mark}\nread -r input\necho "{folder.name}:$1:$input"\n'
        put(folder / "gapreel", text, 0o755)

    def launch():
        environment = user.environment | {"PATH": str(user.project)}
        done = subprocess.run(
            [script, "a b"], env=environment, input="sent\n", capture_output=True, text=True
        )
        return done.returncode, done.stdout, len(done.stderr.splitlines())

    place(user.project)
    place(user.home / ".local/bin", mark="")
    assert launch() == (127, "", 1)
    place(user.system_bin)
    assert launch() == (0, "system:a b:sent\n", 0)
    place(user.home / ".local/bin")
    assert launch() == (0, "bin:a b:sent\n", 0)
