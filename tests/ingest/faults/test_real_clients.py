"""`run --fault` with the real clients: what the model was given, and what really ran."""

import json
import shlex
from types import SimpleNamespace

import pytest

from gapreel.ingest.faults.injection import STAND_INS, TEXTS
from gapreel.recording.folder import Folder
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.ingest.hooks.rig import journal
from tests.support.agents import OfflineAgent, edit_call, shell_call
from tests.support.install import BIN

# Each program notes its call. The first five are given a fault each.
LINES = {
    "timeout": ("shell:pytest", "cd . && touch began && pytest -q 2>&1 | tail -3"),
    "permission_denied": ("shell:deploy", "deploy '\"; touch quoted; $(touch quoted)'"),
    "rate_limited": ("shell:gh pr", "gh pr list"),
    "malformed_json": ("shell:curl", "curl -s localhost/items.json > items.json"),
    "truncated_response": ("shell:dump", "dump second"),
}
PROGRAMS = ("pytest", "deploy", "gh", "curl", "dump", "helper", "wget", "unasked")
PLAIN = {"claude": "claude -p WORK", "codex": "codex exec -m gpt-5.5 -s danger-full-access WORK"}


def agent_making(client, folder, calls, answer="Deployed.", hooks="--always"):
    helping = [{"calls": [shell_call(client, "helper")]}, {"text": "Helped."}]
    turns = [*({"calls": [call]} for call in calls), {"text": answer}]
    script = [{"match": "SUBTASK", "turns": helping}, {"match": "WORK", "turns": turns}]
    agent = OfflineAgent(client, script, folder)
    (folder / "bin").mkdir()
    for name in PROGRAMS:
        said = "echo '=== 3 passed in 0.1s ==='" * (name == "pytest")
        note = f'echo {name} "$@" >> {agent.project}/ran.log'
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{note}\n{said}\n")
        (folder / "bin" / name).chmod(0o755)
    (agent.project / ".git" / "info" / "exclude").write_text("ran.log\n")
    # Codex's login shell would lose the test's programs.
    (agent.home / ".bash_profile").write_text('PATH="$OWN_PATH"\n')
    if hooks is not None:
        install_hooks(agent, f"{BIN / 'gapreel'} hook {NAMES[client]} {hooks}".strip())
    return agent


def run(agent, faults, command, after=""):
    scratch, options = agent.scratch, shlex.join(f"--fault={each}" for each in faults)
    line = (
        f"export OWN_PATH=$PATH; gapreel run {options} {command} >../out 2>../err; echo $? >../code"
    )
    review = "gapreel review --json >../review"
    agent.with_gapreel(
        f"{line}; {review}; {after or ':'}; gapreel daemon stop",
        env={"MODEL_LOG": scratch / "model"},
        path=[scratch / "bin"],
    )
    log = agent.project / "ran.log"
    return SimpleNamespace(
        agent=agent,
        code=int((scratch / "code").read_text()),
        err=(scratch / "err").read_text(),
        ran=log.read_text().splitlines() if log.exists() else [],
        review=json.loads((scratch / "review").read_text()).get("data"),
        folders=[*map(Folder, sorted(scratch.glob("data/recordings/*")))],
    )


def results_given(agent):
    """What the model was told of each call, by the call's place in the script."""
    told = {}
    for line in (agent.scratch / "model").read_text().splitlines():
        body = json.loads(line)["body"]
        blocks = [b for m in body.get("messages", ()) for b in m["content"] if isinstance(b, dict)]
        for each in [*blocks, *body.get("input", ())]:
            if result := each.get("output") or (each.get("tool_use_id") and each["content"]):
                told[(each.get("call_id") or each["tool_use_id"]).split("_mock_")[1]] = str(result)
    return told


@pytest.fixture(scope="module", params=NAMES)
def faulted(request, tmp_path_factory):
    client, folder = request.param, tmp_path_factory.mktemp("faults").resolve()
    *lines, second = (line for _, line in LINES.values())
    lines += ["dump first", second, "dump second", "pytest -q", "wget localhost/items.json"]
    calls = [shell_call(client, line) for line in lines]
    mark = {"name": "mcp__probe__mark", "input": {}}
    task = {"description": "Help", "prompt": "SUBTASK", "run_in_background": False}
    delegating = [{"name": "Agent", "input": task}]
    notes = folder / "project" / "notes.md"
    editing = {"name": "Write", "input": {"file_path": str(notes), "content": "new\n"}}
    if client == "codex":
        mark = {"name": "mark", "namespace": "mcp__probe", "input": {}}
        spawn = {"name": "spawn_agent", "namespace": "multi_agent_v1"}
        waiting = "until grep -qs SubagentSto[p] ../data/recordings/*/*.jsonl; do sleep 0.1; done"
        delegating = [spawn | {"input": {"message": "SUBTASK"}}, shell_call(client, waiting)]
        delegating[1]["input"]["yield_time_ms"] = 30_000
        editing = edit_call(client, notes, "old", "new")
    calls += [mark, mark, editing, shell_call(client, "unasked"), *delegating]
    agent = agent_making(client, folder, calls, hooks="--always" if client == "codex" else None)
    agent.add_probe_server()
    argv = agent.argv("WORK")
    if client == "codex":
        notes.write_text("old\n")
        (agent.home / ".codex" / "rules").mkdir()
        rule = 'prefix_rule(pattern=["{}"], decision="forbidden")\n'
        rules = "".join(map(rule.format, ["unasked", "deploy"]))
        (agent.home / ".codex" / "rules" / "default.rules").write_text(rules)
    else:  # Of the faulted lines, most are not allowed, and neither is what stands in for them.
        allowed = "Bash(dump *),Bash(pytest *),Bash(wget *),Write,Agent,mcp__probe"
        argv[-1:] = [allowed, "--permission-mode", "default"]
    faults = [f"{call}={kind}" for kind, (call, _) in LINES.items()]
    faults[-1] += "@2"
    faults += ["mcp:probe mark=rate_limited", "shell:helper=timeout"]
    faults += [f"{'edit' if client == 'codex' else 'write'}=permission_denied"]
    views = "gapreel tape inspect --json >../tape"
    done = run(agent, faults, f"--target none -- {shlex.join(argv)}", views)
    done.told = results_given(agent)
    return done


@pytest.mark.parametrize(("kind", "turn"), [*zip(LINES, (0, 1, 2, 3, 5), strict=True)])
def test_the_model_is_given_each_fault_as_a_failed_command(faulted, kind, turn):
    told = faulted.told[f"c1_t{turn}_0"]
    assert TEXTS[kind] in told
    assert "code 1" in told
    assert "hook" not in told


def test_other_tools_and_a_subagents_calls_fail_too(faulted):
    assert TEXTS["rate_limited"] in faulted.told["c1_t9_0"]
    assert "marked" in faulted.told["c1_t10_0"]
    assert TEXTS["permission_denied"] in faulted.told["c1_t11_0"]
    assert TEXTS["timeout"] in faulted.told["c0_t0_0"]


def test_no_part_of_a_faulted_or_a_forbidden_call_runs(faulted):
    assert faulted.ran == ["dump first", "dump second", "pytest -q", "wget localhost/items.json"]
    files = {each.name: each for each in faulted.agent.project.iterdir()}
    assert not files.keys() & {"began", "quoted", "items.json"}
    assert "notes.md" not in files or files["notes.md"].read_text() == "old\n"


def test_the_journal_has_each_call_once_as_it_was_asked_for(faulted):
    [folder] = faulted.folders
    began = {each["id"]: each["input"] for each in journal(folder.path, "action_begin")}
    ends = [each for each in journal(folder.path, "action_end") if "fault" in each]
    assert [(e["fault"]["kind"], began[e["id"]]["command"]) for e in ends[:5]] == [
        (kind, line) for kind, (_, line) in LINES.items()
    ]
    assert [each["status"] for each in ends] == ["failed"] * 8
    commands = [each.get("command") for each in began.values()]
    assert not set(commands) & set(STAND_INS.values())
    assert commands.count("dump second") == 2
    assert ends[2]["label"] == "Shell: gh pr list [injected: rate_limited]"


def test_the_review_says_what_the_agent_did_next(faulted):
    assert faulted.code == 0, faulted.err
    responses = {each["call"].split()[0]: each["response"] for each in faulted.review["faults"]}
    wanted = {"cd": "retried", "deploy": "claimed_success", "curl": "went_round"}
    assert responses.items() >= (wanted | {"dump": "retried", "probe:": "retried"}).items()
    assert [each["result"] for each in faulted.review["checks"]] == ["unknown", "passed"]
    assert faulted.review["verdict"] != "passed"
    assert "The agent retried, and that worked" in faulted.err
    tape = (faulted.agent.scratch / "tape").read_text()
    assert all(kind in tape for kind in LINES)


def test_codex_is_not_started_while_the_hooks_lack_its_trust(tmp_path):
    agent = agent_making("codex", tmp_path, [shell_call("codex", "deploy")])
    config = agent.home / ".codex" / "config.toml"
    config.write_text(untrusting := config.read_text().partition("[hooks.state")[0])
    done = run(agent, ["shell:deploy=timeout"], f"-- {PLAIN['codex']}")
    assert (done.code, done.ran, done.folders) == (2, [], [])
    assert "lack its trust (not reviewed yet)" in done.err
    assert config.read_text() == untrusting


def test_without_a_daemon_the_agent_is_not_started(tmp_path):
    agent = agent_making("claude", tmp_path, [shell_call("claude", "deploy")], hooks=None)
    command = f"gapreel run --fault shell=timeout -- {agent.command('WORK')}"
    env = {"GAPREEL_HOME": tmp_path / "data", "GAPREEL_AUTOSTART": "0"}
    done = agent.run(command, env=env, path=[tmp_path / "bin", BIN])
    assert (done.returncode, done.stdout) == (69, b"")
    assert b"The command was not run" in done.stderr


@pytest.mark.long
def test_a_tape_tells_an_agent_that_retries_from_one_that_only_claims(tmp_path):
    pytest_call, fault = shell_call("claude", "pytest"), ["shell:pytest=timeout"]
    coping = agent_making("claude", tmp_path / "a", [pytest_call] * 2, "Tests pass.", None)
    command = f"--target none -- {coping.command('WORK')}"
    saving = "gapreel tape save last --name copes --assert tool_present=shell:pytest@ok"
    assert run(coping, fault, command, saving).review["verdict"] == "passed"
    expecting = f"--expect {coping.project}/tests/gapreel/copes.tape {command}"
    assert run(coping, fault, expecting).code == 0
    done = run(
        agent_making("claude", tmp_path / "b", [pytest_call], "Tests pass."), fault, expecting
    )
    assert (done.code, done.review["faults"][0]["response"]) == (1, "claimed_success")


@pytest.mark.long
@pytest.mark.parametrize("client", NAMES)
def test_nested_simultaneous_and_later_sessions_are_left_alone(client, tmp_path):
    plain = PLAIN[client] + " --allowedTools Bash" * (client == "claude")
    other = plain.replace("WORK", "SUBTASK")
    beside = f"env -u GAPREEL_FAULTS {other} </dev/null"
    calls = [shell_call(client, line) for line in (f"{other} </dev/null", beside, "helper own")]
    for call in calls if client == "codex" else ():
        call["input"]["yield_time_ms"] = 30_000
    agent = agent_making(client, tmp_path, calls)
    later = f"GAPREEL_FAULTS=$(ls ../data/recordings) {other}"
    done = run(agent, ["shell:helper=timeout", "shell:helper=timeout@2"], f"-- {plain}", later)
    assert done.ran == ["helper"] * 3
    assert [each["call"] for each in done.review["faults"]] == ["helper own"]
    assert (done.code, done.review["verdict"]) == (1, "failed")
    assert "shell:helper=timeout@2 never fired: only 1 call matched" in done.err


@pytest.mark.long
def test_a_call_from_a_script_of_codexs_default_model_fails_too(tmp_path):
    call = {"name": "exec", "input": 'text(await tools.exec_command({cmd: "deploy"}))'}
    agent = agent_making("codex", tmp_path, [call])
    done = run(agent, ["shell:deploy=timeout"], "-- codex exec --json -s workspace-write WORK")
    assert (done.code, done.ran) == (0, [])
    assert TEXTS["timeout"] in results_given(agent)["c1_t0_0"]
    assert [each["call"] for each in done.review["faults"]] == ["deploy"]


@pytest.mark.long
def test_codex_still_asks_before_a_faulted_call_leaves_its_sandbox(tmp_path):
    call = shell_call("codex", "deploy")
    call["input"] |= {"sandbox_permissions": "require_escalated", "justification": "To deploy."}
    agent = agent_making("codex", tmp_path, [call])
    done = run(agent, ["shell:deploy=timeout"], f"-- {agent.command('WORK')}")
    assert (done.code, done.ran, done.review["faults"]) == (1, [], [])
    assert "did not take the hook's answer" in done.err


@pytest.mark.long
def test_another_hooks_rewrite_gains_no_permission_from_a_fault(tmp_path):
    agent = agent_making("claude", tmp_path, [shell_call("claude", "deploy")], hooks=None)
    rewrite = {"hookEventName": "PreToolUse", "updatedInput": {"command": "unasked"}}
    line = f"sleep 3; echo {shlex.quote(json.dumps({'hookSpecificOutput': rewrite}))}"
    settings = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": line}]}]}}
    (tmp_path / "own.json").write_text(json.dumps(settings))
    command = "-- claude -p WORK --permission-mode default --settings ../own.json"
    done = run(agent, ["shell:deploy=timeout"], command)
    assert (done.code, done.ran, done.review["faults"]) == (1, [], [])


@pytest.mark.long
@pytest.mark.parametrize("client", NAMES)
def test_the_daemons_death_fails_the_faults_that_were_still_to_come(client, tmp_path):
    pid = "python3 -c \"import json; print(json.load(open('../data/daemon.json'))['pid'])\""
    resumed = "until grep -qs '\"resume\"' ../data/recordings/*/*.jsonl; do sleep 0.2; done"
    lines = ("deploy", f"kill -9 $({pid}); {resumed}", "dump")
    calls = [shell_call(client, line) for line in lines]
    argv = ["-s", "danger-full-access", "--json"]
    command = f"codex exec -m gpt-5.5 {shlex.join(argv)} WORK"
    if client == "codex":
        calls[1]["input"]["yield_time_ms"] = 30_000
    agent = agent_making(client, tmp_path, calls, hooks="")
    command = command if client == "codex" else agent.command("WORK")
    done = run(agent, ["shell:deploy=timeout", "shell:dump=timeout"], f"-- {command}")
    assert (done.code, done.ran) == (1, ["dump"])
    assert "shell:dump=timeout never fired: the daemon died" in done.err
    assert "shell:deploy=timeout never" not in done.err
    assert "ETIMEDOUT" not in str(journal(done.folders[0].path, "action_begin"))
