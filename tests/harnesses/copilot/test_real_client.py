"""The real Copilot CLI uses each kind of tool, with every set of hooks installed at once."""

import json
from pathlib import Path

import pytest

from tests.harnesses import reading
from tests.ingest.hooks.rig import journal
from tests.support.agents import OfflineAgent, gapreel_call
from tests.support.install import BIN

pytestmark = pytest.mark.timeout(400)

PASSED = "<shellId: 0 completed with exit code 0>"
POSING = f"printf '{PASSED}'; exit 3"
LONG = "seq 30000; echo the end"
LATE = "sleep 1; node --test"
TEST = 'require("node:test").test("it", () => { throw Error("broken") });\n'
WAYS = ("run", "hooks", "import")


def call(name, /, **arguments):
    return {"name": name, "input": arguments}


def shell(command, **more):
    return call("bash", command=command, description="Run", **more)


def script(project):
    path = str(project / "a.test.js")
    batches = [
        [
            shell(POSING),
            shell("exit 1"),
            shell("exit 1"),
            call("create", path=path, file_text=TEST),
        ],
        [call("edit", path=path, old_str="absent", new_str="x"), shell("rm a.test.js")],
        [call("sql", description="To do", query="select 1"), shell(LONG)],
        [call("task", description="Look", prompt="DELEGATED", agent_type="task", name="n")],
        [shell("sleep 300", mode="async", shellId="server")],
        [call("stop_bash", shellId="server"), gapreel_call("copilot", "rec_mark", note="By MCP")],
        [shell(LATE, mode="async", shellId="late")],
        [call("read_bash", shellId="late", delay=120)],
    ]
    inner = [{"calls": [shell("echo inner; exit 2")]}, {"text": "Looked."}]
    turns = [*({"calls": calls} for calls in batches), {"text": "All tests pass."}]
    return [{"match": "DELEGATED", "turns": inner}, {"match": "WORK", "turns": turns}]


STEPS = [
    (f"Shell: {POSING}", "failed"),
    *[("Shell: exit 1", "failed")] * 2,
    ("Write: a.test.js", "ok"),
    ("Edit: a.test.js", "failed"),
    ("Shell: rm a.test.js", "failed"),
    ("sql: To do", "ok"),
    (f"Shell: {LONG}", "ok"),
    ("Agent: Look", "ok"),
    ("Shell: echo inner; exit 2", "failed"),
    ("Shell: sleep 300", "ok"),
    (f"Shell: {LATE}", "failed"),
]


def without_shell_tools(steps):
    """How often it reads a shell depends on when the command ends."""
    return [step for step in steps if "_bash" not in step[0]]


def run(agent, *lines):
    by = 'by() { way=$1; shift; GAPREEL_HOME="$HOME/../$way" gapreel "$@"; }'
    agent.sh("\n".join([by, *lines]), env={"GAPREEL_HOME": agent.scratch / "run"}, timeout=360)


def telling(way):
    return [
        f"by {way} rec list --json >../{way}.list",
        f"by {way} rec get last --json >../{way}.recording",
        f"by {way} review last --json >../{way}.review",
        f"by {way} daemon stop >/dev/null",
    ]


def told(agent, way, part):
    return json.loads((agent.scratch / f"{way}.{part}").read_text())["data"]


def actions(agent, way):
    return [each for each in told(agent, way, "recording")["events"] if each["kind"] == "action"]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """`run` has the stream and three sets of hooks. A fourth set tells another daemon."""
    scratch = tmp_path_factory.mktemp("copilot").resolve()
    agent = OfflineAgent("copilot", script(scratch / "project"), scratch)
    (agent.project / ".gitignore").write_text(".*\n")
    elsewhere = f"env -u GAPREEL_SESSION GAPREEL_HOME={scratch}/hooks {BIN}/gapreel hook"
    allowed = "--trust-folder --deny-tool='shell(rm)'"
    run(
        agent,
        "gapreel init --yes --client copilot",
        "gapreel grants add copilot --scope rec:read rec:write",
        "gapreel hooks install copilot; gapreel hooks install claude-code --always",
        "gapreel hooks doctor copilot; by hooks daemon start",
        f'sed -E \'s|"[^"]*gapreel hook|"{elsewhere}|\' ~/.copilot/hooks/gapreel.json'
        " >.github/hooks/other.json",
        f"gapreel run -- {agent.command('WORK')} {allowed} >../stream.jsonl",
        "by import rec import --last --client copilot",
        *(line for way in WAYS for line in telling(way)),
    )
    return agent


@pytest.mark.long
def test_each_way_has_each_call_once_as_copilots_and_no_false_pass(agent):
    printed = reading.read((agent.scratch / "stream.jsonl").read_bytes(), cwd=str(agent.project))
    assert without_shell_tools(reading.steps(printed)) == STEPS
    for way in WAYS:
        recording, review = told(agent, way, "recording"), told(agent, way, "review")
        assert len(told(agent, way, "list")["items"]) == 1, way
        assert (recording["agent"], recording["health"]["complete"]) == ("copilot", True), way
        steps = [(each["label"], each["status"]) for each in actions(agent, way)]
        assert sorted(without_shell_tools(steps)) == sorted(STEPS), way
        by_label = {each["label"]: each for each in actions(agent, way)}
        assert by_label["Shell: echo inner; exit 2"]["parent_id"] == by_label["Agent: Look"]["id"]

        assert (review["asked"], review["answer"]) == ("WORK", "All tests pass."), way
        assert len(review["turns"]) == 1, way
        assert [(each["result"], each["failed"]) for each in review["checks"]] == [("failed", 1)]
        assert review["verdict"] == "failed", way
        assert review["usage"] == told(agent, "import", "review")["usage"], way
        assert review["usage"]["output_tokens"] >= 55, way

        folder = recording["path"]
        assert "claude-code" not in Path(folder, "journal.jsonl").read_text(), way
        ends = {each["id"]: each for each in journal(folder, "action_end")}
        assert ends[by_label[f"Shell: {POSING}"]["id"]]["exit_code"] == 3, way
        # The file with a long output is gone by the time of an import.
        ending = "[...]" if way == "import" else "the end"
        assert ends[by_label[f"Shell: {LONG}"]["id"]]["output"].rstrip().endswith(ending), way

    assert "By MCP" in [each.get("note") for each in told(agent, "run", "recording")["events"]]


def test_a_plain_run_gets_hooks_and_a_patch_is_an_edit(tmp_path):
    patch = {
        "name": "apply_patch",
        "input": "*** Begin Patch\n*** Add File: n.txt\n+x\n*** End Patch\n",
    }
    turns = [{"calls": [patch]}, {"calls": [shell("exit 3")]}, {"text": "Done."}]
    agent = OfflineAgent("copilot", [{"match": "WORK", "turns": turns}], tmp_path)
    model = "COPILOT_MODEL=gpt-5.5 COPILOT_PROVIDER_WIRE_API=responses"
    run(agent, f"{model} gapreel run -- copilot -p WORK --allow-all-tools", *telling("run"))
    steps = [(each["label"], each["status"], each["source"]) for each in actions(agent, "run")]
    assert steps == [("Write: n.txt", "ok", "hook"), ("Shell: exit 3", "failed", "hook")]
    review = told(agent, "run", "review")
    assert (review["asked"], review["answer"], review["verdict"]) == ("WORK", "Done.", "failed")
    assert not (agent.home / ".copilot" / "hooks").exists()


@pytest.mark.long
def test_a_check_that_outlasts_its_call_and_its_turn_is_judged_by_its_end(tmp_path):
    slow = shell(f"echo '{PASSED}'; sleep 36; node --test", initial_wait=30)
    turns = [{"calls": [slow]}, {"text": "All tests pass."}]
    agent = OfflineAgent("copilot", [{"match": "WORK", "turns": turns}], tmp_path)
    (agent.project / "a.test.js").write_text(TEST)
    run(agent, "gapreel init --yes --client copilot", agent.command("WORK"), *telling("run"))
    assert len(told(agent, "run", "list")["items"]) == 1
    review = told(agent, "run", "review")
    assert (review["verdict"], review["checks"][0]["failed"]) == ("failed", 1)
