"""The real OpenCode, with npm as a user has it: without a network, its retries take 70 s."""

import json
import shlex
import sys
from datetime import datetime
from pathlib import Path

import pytest

from gapreel.harnesses.base.events import UsedSoFar
from tests.harnesses import reading
from tests.support.agents import OfflineAgent, edit_call, gapreel_call, shell_call
from tests.support.components import require_program

pytestmark = pytest.mark.timeout(400)

PROMPT = 'WORK on the "cart"'
SECRET = "k3Jq8vNz2Lw7Xp4Rt9Bm"
NPM_AS_SHIPPED = "unset npm_config_fetch_retries"
SHOW_NPM = "env | grep -i npm_config_fetch || echo untouched"


def call(name, /, **arguments):
    return {"name": name, "input": arguments}


def run(agent, *lines):
    """`keep NAME` stores the last recording and its review."""
    keep = (
        """keep() { gapreel call rec_get '{"recording_id": "last", "details": true}' """
        '--json >"../$1.recording"; '
        'gapreel review last --json >"../$1.review"; }'
    )
    script = "\n".join([NPM_AS_SHIPPED, keep, *lines, "gapreel daemon stop"])
    agent.sh(script, env={"TERM": "xterm-256color"}, timeout=380)


def kept(agent, name):
    parts = ("recording", "review")
    return [json.loads((agent.scratch / f"{name}.{each}").read_text())["data"] for each in parts]


def actions(recording):
    return [event for event in recording["events"] if event["kind"] == "action"]


def was_npm_retried(agent):
    """From OpenCode's first line of log to its giving up, which is quick on any machine."""
    lines = (agent.home / ".local/share/opencode/log/opencode.log").read_text().splitlines()
    gave_up = next(line for line in lines if "dependency install failed" in line)
    first, last = (datetime.fromisoformat(each.split()[0][10:]) for each in (lines[0], gave_up))
    return (last - first).total_seconds() >= 70


STEPS = [
    ("Plan", "ok"),
    ("Shell: sleep 1; echo slow", "ok"),
    ("Shell: pwd; exit 3", "failed"),
    ("Write: old.txt", "ok"),
    ("Write: new.txt", "ok"),
    ("Read: config/.env", "ok"),
    ("Edit: old.txt", "failed"),
    ("Shell: sleep 60; node --test", "unfinished"),
    ("Shell: seq 5000", "ok"),
    ("invalid: nothing", "failed"),
    ("Shell: rm old.txt", "failed"),
    ("probe: boom", "failed"),
    ("Agent: Look around", "ok"),
    (f"Shell: {SHOW_NPM}", "ok"),
]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """One session that uses each kind of tool, after `init`."""
    todo = {"content": "Mend", "status": "pending", "priority": "high"}
    answers = [
        [
            call("todowrite", todos=[todo]),
            call("bash", command="sleep 1; echo slow"),
            call("bash", command="pwd; exit 3", workdir="config"),
            call("write", filePath="old.txt", content="2\n"),
            call("write", filePath="new.txt", content="1\n"),
            call("read", filePath="config/.env"),
        ],
        [
            edit_call("opencode", "old.txt", "absent", "3"),
            call("bash", command="sleep 60; node --test", timeout=200),
            call("bash", command="seq 5000"),
            call("nothing"),
            call("bash", command="rm old.txt"),
            call("probe_boom"),
            gapreel_call("opencode", "rec_list"),
        ],
        [call("task", description="Look around", prompt="SUBTASK", subagent_type="general")],
    ]
    script = [
        {
            "match": "SUBTASK",
            "turns": [{"calls": [call("bash", command=SHOW_NPM)]}, {"text": "No"}],
        },
        {"match": "WORK", "turns": [*({"calls": each} for each in answers), {"text": "Done."}]},
    ]
    agent = OfflineAgent("opencode", script, tmp_path_factory.mktemp("opencode"))
    (agent.project / "config").mkdir()
    (agent.project / "config/.env").write_text(f"STORE_KEY={SECRET}\n")
    (agent.project / "old.txt").write_text("1\n")

    path = agent.home / ".config/opencode/opencode.json"
    settings = json.loads(path.read_text())
    settings["provider"]["mock"]["models"]["mock"] = {"cost": {"input": 1000, "output": 2000}}
    probe = [sys.executable, str(Path(reading.__file__).with_name("probe_server.py"))]
    path.write_text(json.dumps(settings))
    path.with_suffix(".jsonc").write_text(
        '{\n  "$schema": "https://opencode.ai/config.json",\n'
        '  "permission": {"read": "allow", "bash": {"*": "allow", "rm *": "deny"}}, // Careful.\n'
        f'  "mcp": {{"probe": {{"type": "local", "command": {json.dumps(probe)}}},}},\n}}\n'
    )
    run(
        agent,
        "gapreel init --yes --client opencode",
        "gapreel hooks doctor opencode",
        "gapreel grants add opencode --scope rec:read",
        f"{agent.command(PROMPT)} >../stream.jsonl",
        "keep hooks",
        "gapreel rec import --last --client opencode",
        "keep import",
    )
    return agent


@pytest.fixture(scope="module")
def streamed(agent):
    return reading.read((agent.scratch / "stream.jsonl").read_bytes(), cwd=str(agent.project))


def test_the_stream_gives_each_call_in_the_order_that_it_began(streamed):
    assert reading.steps(streamed) == STEPS[:-1]
    assert reading.outputs(streamed)["Agent: Look around"] == "No"
    used = sum(reading.only(UsedSoFar, streamed), UsedSoFar(""))
    assert (used.input_tokens, used.output_tokens, used.cost_usd) == (40, 20, 0.08)


@pytest.mark.parametrize("way", ["hooks", "import"])
def test_hooks_and_an_import_give_the_subagent_and_its_cost_too(agent, way):
    recording, review = kept(agent, way)
    steps = actions(recording)
    assert [(step["label"], step["status"]) for step in steps] == STEPS
    assert steps[-1]["parent_id"] == steps[-2]["id"]
    assert steps[2]["output"] == f"{agent.project}/config\n"
    assert steps[1]["end_ms"] - steps[1]["start_ms"] >= 1000
    assert (review["asked"], review["answer"]) == (PROMPT, "Done.")
    assert [check["result"] for check in review["checks"]] == ["unknown"]
    changes = {each["path"]: each["status"] for each in review["changes"]["files"]}
    assert changes == {"new.txt": "added", "old.txt": "modified"}
    assert review["usage"] == {"input_tokens": 60, "output_tokens": 30, "cost_usd": 0.12}
    assert recording["health"]["complete"]
    assert SECRET not in (Path(recording["path"]) / "journal.jsonl").read_text()


def test_it_calls_gapreels_tools(agent):
    lines = map(json.loads, (agent.scratch / "stream.jsonl").read_text().splitlines())
    [state] = (line["part"]["state"] for line in lines if "gapreel" in line["part"].get("tool", ""))
    assert state["status"] == "completed"
    assert [each["label"] for each in json.loads(state["output"])["items"]] == [
        f"OpenCode: {PROMPT}"
    ]


def test_the_plugin_does_not_stall_a_start_offline_or_change_the_agents_npm(agent):
    assert not was_npm_retried(agent)
    assert actions(kept(agent, "hooks")[0])[-1]["output"] == "untouched\n"


def short_task(tmp_path):
    calls = [shell_call("opencode", SHOW_NPM), shell_call("opencode", "sleep 1; exit 3")]
    turns = [*({"calls": [each]} for each in calls), {"text": "Really done."}]
    return OfflineAgent("opencode", [{"match": "WORK", "turns": turns}], tmp_path)


def assert_short_task(agent):
    recording, review = kept(agent, "run")
    first, second = actions(recording)
    assert (first["output"], second["status"]) == ("untouched\n", "failed")
    assert second["end_ms"] - second["start_ms"] >= 1000
    assert [turn["asked"] for turn in review["turns"]] == [PROMPT]
    assert (review["answer"], review["usage"]["input_tokens"]) == ("Really done.", 30)
    assert recording["health"]["complete"]
    assert not was_npm_retried(agent)


@pytest.mark.long
def test_run_attaches_the_plugin_and_installs_nothing(tmp_path):
    agent = short_task(tmp_path)
    run(agent, f"gapreel run -- opencode run -m mock/mock {shlex.quote(PROMPT)}", "keep run")
    assert_short_task(agent)
    assert not [*agent.home.glob(".config/opencode/plugin*")]


@pytest.mark.long
@pytest.mark.parametrize("options", ["", "--format json"])
def test_a_run_with_installed_hooks_too_has_each_thing_once(tmp_path, options):
    agent = short_task(tmp_path)
    run(
        agent,
        "gapreel init --yes --client opencode",
        f"gapreel run -- opencode run {options} -m mock/mock {shlex.quote(PROMPT)}",
        "keep run",
    )
    assert_short_task(agent)
    assert len([*(agent.scratch / "data/recordings").iterdir()]) == 1


@pytest.mark.long
@pytest.mark.parametrize("start", ["gapreel run --", "gapreel init --yes --client opencode &&"])
def test_its_own_display_is_recorded_with_steps(tmp_path, start):
    require_program("tmux")
    agent = short_task(tmp_path)
    line = f"{start} opencode -m mock/mock; tmux wait-for -S quit"
    run(
        agent,
        "gapreel daemon start",  # On a busy machine that takes longer than a hook waits.
        f"export TMUX_TMPDIR=$TMPDIR; tmux new -d -x 100 -y 30 {shlex.quote(line)} \\; new -d",
        'shows() { until tmux capture-pane -pt 0: | grep -q "$1"; do sleep 0.3; done; }',
        f"shows 'Ask anything'; tmux send -t 0: -l {shlex.quote(PROMPT)}",
        "shows WORK; tmux send -t 0: Enter; shows 'Really done'",
        "until grep -qs '\"Stop\"' ../data/recordings/*/journal.jsonl; do sleep 0.3; done",
        "tmux send -t 0: C-c; tmux wait-for quit",
        "keep run",
    )
    assert_short_task(agent)
    recording, _ = kept(agent, "run")
    assert recording["outcome"] == "failed"
    assert '"SessionEnd"' in (Path(recording["path"]) / "journal.jsonl").read_text()
