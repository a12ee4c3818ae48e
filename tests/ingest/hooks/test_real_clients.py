"""Claude Code and Codex themselves, with hooks installed, under `gapreel run`."""

import json
from pathlib import Path

import pytest

from tests.harnesses.scripts import HOOKED_STEPS, SCRIPTS
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.ingest.hooks.rig import journal
from tests.support.agents import OfflineAgent, gapreel_call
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
    done = agent.with_gapreel(command)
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


@pytest.mark.long
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_browser_call_that_the_client_refuses_is_one_failed_action(client, tmp_path):
    # There is no tab, so Gapreel itself answers the snapshot with an error.
    calls = [gapreel_call(client, "browser_snapshot")]
    calls += [gapreel_call(client, "browser_fill", selector="#pin", value="walnut")]
    turns = [*({"calls": [call]} for call in calls), {"text": "Done."}]
    agent = OfflineAgent(client, [{"match": "BROWSE", "turns": turns}], tmp_path)
    env = {"GAPREEL_HOME": str(tmp_path / "data"), "GAPREEL_PORT": "0"}
    server = {"command": str(BIN / "gapreel"), "args": ["mcp"], "env": env}
    (agent.home / ".claude.json").write_text(json.dumps({"mcpServers": {"gapreel": server}}))
    with (agent.home / ".codex" / "config.toml").open("a") as config:
        config.write(f'\n[mcp_servers.gapreel]\ncommand = "{BIN / "gapreel"}"\nargs = ["mcp"]\n')
        config.write("required = true\nstartup_timeout_sec = 60\n")
        config.write(f'env_vars = {list(env)}\ntools.browser_fill.approval_mode = "prompt"\n')
    install_hooks(agent, f"{BIN / 'gapreel'} hook {NAMES[client]}")
    only_looking = agent.command("BROWSE").replace("__gapreel,", "__gapreel__browser_snapshot,")
    command = (
        f"gapreel run --target none -- {only_looking}; "
        "gapreel rec get last --json >../recording.json; gapreel daemon stop >/dev/null"
    )
    done = agent.run(command, env=env, path=[BIN])
    assert b"retry" in done.stdout, done.stderr

    recording = json.loads((tmp_path / "recording.json").read_text())["data"]
    actions = [event for event in recording["events"] if event["kind"] == "action"]
    assert [(a["label"], a["status"]) for a in actions] == [("gapreel: browser_fill", "failed")]
    assert "walnut" not in Path(recording["path"], "journal.jsonl").read_text()
