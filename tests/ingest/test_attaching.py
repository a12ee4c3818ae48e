"""Hooks for one run, and what is said where none can be attached."""

import json
import shlex
import stat
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from gapreel.cli.running.attaching import attached
from gapreel.ingest.agent_command import AgentCommand
from tests.ingest.hooks.clients import install_hooks
from tests.ingest.hooks.rig import journal
from tests.ingest.test_real_turns import ANSWER, agent_with, recordings
from tests.ingest.test_turns import asked, said
from tests.support.agents import shell_call
from tests.support.install import BIN

TYPIST = """
import subprocess, sys
from tests.cli.child.rig import Screen
from tests.support.install import eventually
screen = Screen()
screen.start(sys.argv[1:])
screen.expect("Really")
# The answer is drawn before its hook has run, and leaving cancels that hook.
eventually(lambda: "Really" in subprocess.getoutput("gapreel review last --json"))
screen.type("/exit")
screen.expect("exit")
screen.type("\\r")
sys.exit(screen.wait())
"""


@pytest.mark.parametrize(
    "line",
    [
        "claude ^",
        "/opt/bin/claude ^ --resume",
        "claude ^ -p --settings s.json --plugin-dir mine -- 'fix claude'",
        "claude ^ -p claude --output-format json",
        "env A=claude timeout 5 claude ^ -p hi",
        "npx -y @anthropic-ai/claude-code@latest ^ hi",
        "claude mcp list",
        "claude --version",
        "claude --bare -p hi",
        "sh -c claude",
        "env sh -c 'claude -p hi'",
        "sudo -u other claude",
        "env sudo claude",
        "echo claude",
        "codex exec hi",
    ],
)
def test_hooks_are_attached_only_at_the_caret(line):
    words = shlex.split(line)
    attachment = AgentCommand([word for word in words if word != "^"]).attach(["hook"])
    assert (attachment and attachment.at) == (words.index("^") if "^" in words else None)


def test_the_attached_files_are_private_and_go_with_the_run():
    attachment = AgentCommand(["claude"]).attach(["/a b/gapreel", "hook"]).model_dump()
    with ExitStack() as during:
        folder = Path(attached(["claude"], {}, attachment, during)[1].partition("=")[2])
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert "'/a b/gapreel' hook claude-code" in (folder / "hooks/hooks.json").read_text()
    assert not folder.exists()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("codex exec hi", "Add `--json`"),
        ("codex", "Run `gapreel init`"),
        ("sh -c claude", "straight after"),
        ("claude --bare", "--bare switches hooks off"),
        ("codex exec --json hi", None),
        ("codex login", None),
        ("claude mcp list", None),
    ],
)
def test_only_a_session_without_a_stream_is_told_how_to_get_steps(line, advice):
    told = AgentCommand(shlex.split(line)).how_to_get_steps()
    assert [advice in each for each in told] == [True] * bool(advice)


def test_a_plain_claude_has_steps_beside_the_users_own_settings_and_plugin(tmp_path):
    agent = agent_with("claude", tmp_path, shell_call("claude", "echo hi"))

    def touching(name):
        handler = {"type": "command", "command": f"touch {tmp_path / name}"}
        return json.dumps({"hooks": {"PreToolUse": [{"hooks": [handler]}]}})

    (tmp_path / "mine" / "hooks").mkdir(parents=True)
    (tmp_path / "mine" / "hooks" / "hooks.json").write_text(touching("by-plugin"))
    (tmp_path / "own.json").write_text(touching("by-settings"))
    own = "--settings ../own.json --plugin-dir ../mine --setting-sources project"
    run = "gapreel run -- env A=1 timeout 100 claude -p --allowedTools Bash"
    first, resumed = recordings(agent, f"{run} {own} -- WORK 2>../err; {run} --continue again")

    assert [each["source"] for each in journal(first.path, "action_begin")] == ["hook"]
    assert (asked(first), said(first), asked(resumed)) == (["WORK"], [ANSWER], ["again"])
    assert sorted(path.name for path in tmp_path.glob("by-*")) == ["by-plugin", "by-settings"]
    assert "not recorded" not in (tmp_path / "err").read_text()
    assert "gapreel-run" not in (first.path / "journal.jsonl").read_text()
    assert not [*tmp_path.glob("tmp/gapreel-run-*"), *agent.home.glob(".claude/settings*")]


@pytest.mark.parametrize("is_installed", [False, True])
def test_the_tui_has_each_step_once_in_one_recording(tmp_path, is_installed):
    agent = agent_with("claude", tmp_path, shell_call("claude", "echo hi"))
    if is_installed:
        install_hooks(agent, f"{BIN / 'gapreel'} hook claude-code --always")
    known = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(agent.project): {"hasTrustDialogAccepted": True}},
    }
    (agent.home / ".claude.json").write_text(json.dumps(known))
    root = f"PYTHONPATH={Path(__file__).parents[2]}"
    typist = shlex.join(["env", root, sys.executable, "-c", TYPIST])

    [folder] = recordings(agent, f"{typist} gapreel run -- claude WORK --allowedTools Bash")
    assert [each["status"] for each in journal(folder.path, "action_end")] == ["ok"]
    assert (asked(folder), said(folder)) == (["WORK"], [ANSWER])
