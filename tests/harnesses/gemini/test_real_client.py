"""The real Gemini CLI with every kind of tool, connected by `init` and wrapped by `run` at once."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.agents import OfflineAgent, gapreel_call, shell_call
from tests.support.install import stored_bytes

# tests/e2e/test_every_agent.py runs it in each way.
pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

SECRET = "walnut-harbour-7391"


def tool(name, **arguments):
    return {"name": name, "input": arguments}


def shell(command):
    return shell_call("gemini", command)


EDIT = {"file_path": "n.txt", "new_string": "two", "instruction": "Change it"}
TOUR = [
    (shell("printf 'x\\nExit Code: 7'"), "Shell: printf 'x\\nExit Code: 7'", "ok"),
    (shell("echo a; kill -9 $$"), "Shell: echo a; kill -9 $$", "failed"),
    (shell("seq 30000; exit 2"), "Shell: seq 30000; exit 2", "failed"),
    (tool("run_shell_command", command="sleep 2", is_background=True), "Shell: sleep 2", "ok"),
    (tool("write_file", file_path="n.txt", content="one\n"), "Write: n.txt", "ok"),
    (tool("replace", old_string="one", **EDIT), "Edit: n.txt", "ok"),
    (tool("replace", old_string="absent", **EDIT), "Edit: n.txt", "failed"),
    (tool("write_todos", todos=[]), "Plan", "ok"),
    (tool("read_file", file_path="conf/db.yml"), "Read: conf/db.yml", "ok"),
    (tool("grep_search", pattern="password"), "Search: password", "ok"),
    (tool("mcp_probe_boom"), "probe: boom", "failed"),
    (tool("invoke_agent", agent_name="generalist", prompt="INNER"), "Agent: INNER", "ok"),
]
INNER = [shell("exit 5"), tool("complete_task", result={"response": "Done"})]
STEPS = [*(each[1:] for each in TOUR), ("Shell: exit 5", "failed"), ("complete_task", "ok")]


def turns(calls):
    return [*({"text": "On it.", "calls": [call]} for call in calls), {"text": "Done."}]


def sh(agent, script):
    return agent.sh(f"{script}\ngapreel daemon stop", timeout=540)


def loaded(agent, name):
    return json.loads((agent.scratch / name).read_text())["data"]


def steps_of(recording):
    return [(e["label"], e["status"]) for e in recording["events"] if e["kind"] == "action"]


@pytest.mark.parametrize("way", ["stream", "hooks", "both"])
def test_every_kind_of_call_is_one_step_live_and_imported(way, tmp_path):
    script = [
        {"match": "INNER", "turns": turns(INNER)},
        {"match": "TOUR", "turns": turns(each[0] for each in TOUR)},
    ]
    agent = OfflineAgent("gemini", script, tmp_path)
    (agent.project / "conf").mkdir()
    (agent.project / "conf/db.yml").write_text(f"password: {SECRET}\n")
    path = agent.home / ".gemini/settings.json"
    probe = {
        "command": sys.executable,
        "args": [str(Path(__file__).parents[1] / "probe_server.py")],
    }
    path.write_text(json.dumps(json.loads(path.read_text()) | {"mcpServers": {"probe": probe}}))
    sh(
        agent,
        f"""
        gapreel daemon start
        {"" if way == "stream" else "gapreel hooks install gemini --user --always"}
        {"" if way == "hooks" else "gapreel run --"} {agent.command("TOUR")}
        gapreel rec get last --json >../live; gapreel review last --json >../live.review
        gapreel rec import --last
        gapreel rec get last --json >../past; gapreel review last --json >../past.review
        """,
    )
    for name in ("live", "past"):
        recording, review = loaded(agent, name), loaded(agent, f"{name}.review")
        assert (steps_of(recording), recording["health"]["complete"]) == (STEPS, True)
        requests = len(TOUR) + 1 + len(INNER)
        assert (review["answer"], review["usage"]["input_tokens"]) == ("Done.", 10 * requests)
    assert SECRET.encode() not in stored_bytes(tmp_path / "data")


def test_after_init_it_calls_gapreels_tools_and_its_hooks_feed_that_recording(tmp_path):
    calls = [
        gapreel_call("gemini", "rec_start", target={"kind": "terminal"}, label="own"),
        shell("exit 3"),
        gapreel_call("gemini", "rec_stop"),
    ]
    agent = OfflineAgent("gemini", [{"match": "GO", "turns": turns(calls)}], tmp_path)
    path = agent.home / ".gemini/settings.json"
    path.write_text(
        before := f"// Mine\n{path.read_text().removesuffix('}' + chr(10))} // End\n}}\n"
    )
    done = sh(
        agent,
        f"""
        gapreel init --yes --client gemini
        gapreel grants add gemini --scope 'rec:*'
        gemini skills list
        {agent.command("GO")}
        gapreel rec list -q own --json >../listed
        gapreel init --undo
        """,
    )
    [own] = loaded(agent, "listed")["items"]
    assert (own["actions"], own["verdict"]) == (1, "failed")
    assert b"gapreel/SKILL.md" in done.stdout + done.stderr
    assert b"Skill conflict" not in done.stdout + done.stderr
    assert path.read_text() == before
