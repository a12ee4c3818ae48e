"""Prompts, closing words and tokens from the real clients. Each request costs 10 and 5 tokens."""

import shlex
import sys

import pytest

from gapreel.recording.folder import Folder
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.ingest.hooks.rig import journal
from tests.ingest.test_turns import asked, said, used
from tests.support.agents import OfflineAgent, shell_call
from tests.support.install import BIN

ANSWER = "Done.\n\nReally."
SUMMARY = "=== 1 failed, 40000 passed in 2.0s ==="
PLAIN = {
    "claude": "claude -p WORK --allowedTools Bash,Agent",
    "codex": "codex exec -m gpt-5.5 WORK",
}
JOINED = {"claude": "WORK\npiped", "codex": "WORK\n\n<stdin>\npiped\n</stdin>"}
ON_A_PTY = shlex.join([sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"])


def agent_with(client, tmp_path, *calls):
    turns = [*({"text": "Working.", "calls": [call]} for call in calls), {"text": ANSWER}]
    task = [{"calls": [shell_call(client, "true")]}, {"text": "All tests pass."}]
    script = [{"match": "SUBTASK", "turns": task}, {"match": "WORK", "turns": turns}]
    return OfflineAgent(client, script, tmp_path)


def recordings(agent, command):
    """The oldest first."""
    done = agent.with_gapreel(f"{command}; gapreel daemon stop", env={"TERM": "xterm-256color"})
    found = sorted((agent.scratch / "data" / "recordings").iterdir())
    assert found, done.stderr
    return list(map(Folder, found))


@pytest.mark.long
@pytest.mark.parametrize("client", NAMES)
def test_hooks_and_an_import_agree_with_what_the_model_was_asked(client, tmp_path):
    task = {"description": "Check", "prompt": "SUBTASK", "run_in_background": False}
    delegating = [{"name": "Agent", "input": task}]
    if client == "codex":
        spawn = {"name": "spawn_agent", "namespace": "multi_agent_v1"}
        waiting = (
            "until grep -qs SubagentSto[p] ../data/recordings/*/journal.jsonl; do sleep 0.1; done"
        )
        delegating = [spawn | {"input": {"message": "SUBTASK"}}, shell_call(client, waiting)]
        delegating[1]["input"]["yield_time_ms"] = 30_000
    long = shell_call(client, f"seq -f 'tests/test_cart.py::test_%g PASSED' 40000; echo {SUMMARY}")
    agent = agent_with(client, tmp_path, long, *delegating)
    install_hooks(agent, f"{BIN / 'gapreel'} hook {NAMES[client]}")
    own = "$(ls ~/.claude/projects/*/*.jsonl ~/.codex/sessions/*/*/*/*.jsonl | head -1)"
    command = f"echo piped | gapreel run --target none -- {PLAIN[client]}; gapreel rec import {own}"

    folders, requests = recordings(agent, command), len(delegating) + 4
    assert len(folders) == 2
    for folder in folders:
        assert asked(folder) == [JOINED[client]]
        assert [text for text in said(folder) if text != "Working."] == [ANSWER]
        assert used(folder)[:2] == (10 * requests, 5 * requests)
        assert journal(folder.path, "action_end")[0]["output"].rstrip().endswith(SUMMARY)


@pytest.mark.long
@pytest.mark.parametrize("client", NAMES)
@pytest.mark.parametrize("way", ["piped", "merged", "terminal", "stream", "stream with hooks"])
def test_every_way_of_running_an_agent_gives_its_prompt_and_its_answer(client, way, tmp_path):
    agent = agent_with(client, tmp_path, shell_call(client, "echo hi"))
    if "hooks" in way:
        install_hooks(agent, f"{BIN / 'gapreel'} hook {NAMES[client]}")
    line = agent.command("WORK") if "stream" in way else PLAIN[client]
    command = f"gapreel run --target none -- timeout --foreground 100 {line}"
    ways = {
        "piped": f"echo piped | {command}",
        "merged": f"{command} 2>&1",
        "terminal": f"{ON_A_PTY} {command}",
    }
    [folder] = recordings(agent, ways.get(way, command))
    assert asked(folder) == [JOINED[client] if way == "piped" else "WORK"]
    assert [text for text in said(folder) if text != "Working."] == [ANSWER]
    if "stream" in way:
        assert used(folder)[:2] == (20, 10)
