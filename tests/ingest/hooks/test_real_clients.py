"""Claude Code and Codex themselves, with hooks installed, under `gapreel run`."""

import json

import pytest

from tests.harnesses.scripts import HOOKED_STEPS, SCRIPTS
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.ingest.hooks.rig import journal
from tests.support.agents import OfflineAgent
from tests.support.install import BIN


@pytest.mark.parametrize(("client", "prompt"), [("claude", "FULL"), ("codex", "DELEGATED")])
def test_a_run_with_two_sets_of_hooks_shows_each_call_once(client, prompt, tmp_path):
    agent = OfflineAgent(client, SCRIPTS[client], tmp_path)
    agent.add_probe_server()
    hook = f"{BIN / 'gapreel'} hook {NAMES[client]}"
    install_hooks(agent, hook, f"{hook} --always")
    command = (
        f"gapreel run --target none -- {agent.command(prompt)}; code=$?; "
        "gapreel rec get last --json >../recording.json; gapreel daemon stop >/dev/null; exit $code"
    )
    env = {"GAPREEL_HOME": tmp_path / "data", "GAPREEL_PORT": "0"}
    done = agent.run(command, env=env, path=[BIN])
    assert done.returncode == 0, done.stderr

    recording = json.loads((tmp_path / "recording.json").read_text())["data"]
    actions = [event for event in recording["events"] if event["kind"] == "action"]
    assert sorted((a["label"], a["status"]) for a in actions) == sorted(
        HOOKED_STEPS[client, prompt]
    )
    (child,) = [action for action in actions if "parent_id" in action]
    assert "from-subagent" in child["label"]
    events = [line["event"] for line in journal(recording["path"], "agent_event")]
    assert [events.count(name) for name in ("SessionStart", "SubagentStop", "Stop")] == [1, 1, 1]
    assert len(list((tmp_path / "data" / "recordings").iterdir())) == 1
