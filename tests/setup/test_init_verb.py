"""`gapreel init` at the command line, and what the real clients make of it."""

import json
import os
import pty
import shlex
import shutil
from pathlib import Path

import pytest

from tests.ingest.hooks.clients import REVIEW
from tests.setup.scratch import everything_in, put
from tests.support.agents import OfflineAgent, shell_call

ONLY_CLAUDE = {"GAPREEL_CONNECT_CLAUDE_BIN": shutil.which("true")}


def answered(install, keys):
    ours, theirs = pty.openpty()
    os.write(ours, keys)
    with install.popen("init", stdin=theirs, env=ONLY_CLAUDE) as process:
        out, _ = process.communicate()
    os.close(ours)
    os.close(theirs)
    return process.returncode, out.decode()


def test_it_writes_only_with_consent_and_says_what_is_left(fresh):
    home = fresh.root / "home"
    code, nothing = fresh.envelope("init", "--yes")
    assert (code, nothing["code"]) == (1, "not_installed")
    unasked = fresh.cli("init", env=ONLY_CLAUDE, input=b"y\n")
    assert (unasked.returncode, "--yes" in unasked.err) == (2, True)
    shown = fresh.cli("init", "--dry-run", env=ONLY_CLAUDE).out
    assert all(str(each) in shown for each in (home / ".claude/settings.json", fresh.home))
    assert answered(fresh, b"\x04")[0] == 1
    assert everything_in(home) == {}

    code, said = answered(fresh, b"Y\n")
    assert code == 0
    assert all(each in said for each in ("Restart Claude Code", "PATH", "gapreel pr comment"))
    assert "Nothing was changed" in fresh.cli("init", env=ONLY_CLAUDE).out
    assert "recordings stay" in fresh.cli("init", "--undo").out
    assert (everything_in(home), fresh.home.exists()) == ({}, False)

    put(home / ".claude.json", "{,}")
    code, partly = fresh.envelope("init", "--yes", env=ONLY_CLAUDE)
    assert (code, partly["next"].endswith("Then run `gapreel init`.")) == (1, True)
    assert [c["piece"] for c in partly["changes"] if c["state"] != "written"] == ["server"]


def sh(agent, script):
    return agent.sh(script, timeout=500).stdout.decode()


def agent_that_echoes(client, scratch):
    turns = [{"calls": [shell_call(client, "echo walnut")]}, {"text": "Done."}]
    return OfflineAgent(client, [{"match": "Say walnut", "turns": turns}], scratch)


def assert_it_is_on_record_once(agent):
    review, got = (
        json.loads((agent.scratch / name).read_text())["data"] for name in ("review", "got")
    )
    assert (review["asked"], [turn["turn"] for turn in review["turns"]]) == ("Say walnut", [1])
    steps = [each["label"] for each in got["events"] if each["kind"] == "action"]
    assert (steps, got["health"]["complete"]) == (["Shell: echo walnut"], True)


LOOK = "gapreel review --turn last --json >../review; gapreel rec get last --json >../got"


@pytest.mark.timeout(600)
def test_the_real_clients_see_the_server_and_a_first_session_is_recorded(tmp_path):
    agent = agent_that_echoes("claude", tmp_path)
    config = (agent.home / ".codex/config.toml").read_bytes()
    listed = sh(
        agent,
        f"""gapreel init --yes >/dev/null
        {agent.command("Say walnut")} >/dev/null
        {LOOK}
        claude mcp list; codex mcp list; gapreel daemon stop""",
    )
    assert_it_is_on_record_once(agent)
    assert f"gapreel: {agent.home}/.local/bin/gapreel mcp" in listed
    assert listed.count(f"{agent.home}/.local/bin/gapreel") == 2
    assert "gapreel" not in sh(
        agent, "gapreel init --undo >/dev/null; claude mcp list; codex mcp list"
    )
    assert (agent.home / ".codex/config.toml").read_bytes() == config


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_beside_the_plugin_a_session_is_recorded_once_and_the_review_is_undone(tmp_path, client):
    agent = agent_that_echoes(client, tmp_path)
    add = "install" if client == "claude" else "add"
    sh(
        agent,
        f"""{client} plugin marketplace add {shlex.quote(str(Path(__file__).parents[2]))}
        {client} plugin {add} gapreel@gapreel
        gapreel init --yes
        {REVIEW if client == "codex" else ""}
        {agent.command("Say walnut")}
        {LOOK}
        gapreel daemon stop; gapreel init --undo""",
    )
    assert_it_is_on_record_once(agent)
    assert ".codex/hooks.json" not in (agent.home / ".codex/config.toml").read_text()
