"""`agent_run`, with the real clients and with a stand-in that runs its prompt as a shell script."""

import json
import shlex
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from gapreel.features.agent_runs.started_agents import MOST_AT_ONCE
from gapreel.ingest.headless import client_command
from gapreel.recording.open_recordings import MOST_OPEN_RECORDINGS
from gapreel_sdk.home import Home
from tests.ingest.hooks.rig import journal
from tests.setup.scratch import put
from tests.support.agents import OfflineAgent, shell_call
from tests.support.consent import agent
from tests.support.install import Install, eventually, has_ended
from tests.support.refusals import refused

STAND_IN = '#!/bin/sh\necho "$@" >words\ncat >prompt\n. ./prompt\n'
SESSION = {
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ID": "starter",
    "CLAUDE_CODE_MESSAGING_TOKEN": "starter",
    "CODEX_THREAD_ID": "starter",
    "GAPREEL_SESSION": "starter",
}
# The second has a session of its own and no parent left; the third ignores a polite signal.
SPRAWL = """
echo $$ >pids
(setsid sleep 600 & echo $! >>pids)
(trap '' TERM; exec sleep 600) & echo $! >>pids
touch sprawled
"""


def start(install):
    program = install.root / "stand-in"
    program.write_text(STAND_IN)
    program.chmod(0o755)
    clients = {f"GAPREEL_CONNECT_{name}_BIN": str(program) for name in ("CLAUDE", "CODEX")}
    own = {"CLAUDE_CODE_USE_BEDROCK": "1", "DEPLOY_PASSWORD": "walnut-harbour"}
    return install.start(env=clients | SESSION | own)


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("agent-runs")) as install:
        yield start(install)


def to_the_end(user, prompt, folder, client="codex"):
    return user.client().agent_run(client, prompt, str(folder), wait_ms=60_000)


def sprawl(client, folder, script=SPRAWL + "wait"):
    """A run's recording, and the ids of the processes that it has started."""
    folder.mkdir(exist_ok=True)
    run = client.agent_run("codex", script, str(folder), wait_ms=0)
    assert run.state == "running"
    eventually((folder / "sprawled").exists)
    return run.recording_id, [int(pid) for pid in (folder / "pids").read_text().split()]


def idle(client, folder):
    return sprawl(client, folder, "echo $$ >pids; touch sprawled; exec sleep 600")


def test_the_client_gets_fixed_words_the_whole_prompt_and_no_session_of_another(user, tmp_path):
    tmp_path.chmod(0o755)
    prompt = "env >environment # walnut-harbour ü\n#" + "界" * 99_000
    run = to_the_end(user, prompt, tmp_path, "claude-code")

    assert (run.state, run.exit_code, run.notices) == ("finished", 0, [])
    review = user.client().rec_review(run.recording_id)
    assert (run.verdict, run.reason) == ("unchecked", review.reason)
    assert [turn.asked for turn in review.turns] == [prompt.replace("walnut-harbour", "[redacted]")]
    assert (tmp_path / "words").read_text() == "-p --output-format stream-json --verbose\n"
    assert (tmp_path / "prompt").read_text() == prompt
    assert stat.S_IMODE((tmp_path / "prompt").stat().st_mode) == 0o644
    environment = (tmp_path / "environment").read_text().splitlines()
    assert [line for line in environment if line.endswith(("=starter", "CLAUDECODE=1"))] == []
    assert "CLAUDE_CODE_USE_BEDROCK=1" in environment
    recording = user.client().rec_get(run.recording_id)
    assert recording.label.startswith("claude-code: env >environment # [redacted] ü #界")
    assert (recording.target, recording.state) == ("terminal", "stopped")


def test_a_client_that_exits_at_once_is_a_failure_with_its_scrubbed_words(user, tmp_path):
    run = to_the_end(user, "echo Not signed in with $DEPLOY_PASSWORD >&2; exit 3", tmp_path)
    assert (run.state, run.exit_code) == ("failed", 3)
    assert run.notices[0].startswith("codex exited with code 3. Not signed in with [redacted]")


def test_bad_arguments_start_nothing(user, tmp_path):
    (tmp_path / "file").touch()
    run = user.client().agent_run
    for cwd in (tmp_path / "absent", tmp_path / "file", "a\0b", "x" * 4000):
        assert "cwd" in refused("invalid_request", run, "codex", "true", str(cwd)).message
    refused("invalid_request", run, "codex", " \n", str(tmp_path))
    refused("invalid_request", run, "sh", "true", str(tmp_path))
    assert not (tmp_path / "words").exists()


def test_a_missing_client_is_named_with_its_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("HOME")
    home = Home(tmp_path)
    assert "@openai/codex" in refused("not_installed", client_command, "codex", home).next
    monkeypatch.setenv("GAPREEL_CONNECT_CODEX_BIN", str(tmp_path / "absent"))
    assert "absent" in refused("not_installed", client_command, "codex", home).message


def test_a_client_is_found_where_the_installers_find_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setenv("HOME", str(tmp_path))
    program = put(tmp_path / ".local/bin/claude", STAND_IN, 0o755)
    assert client_command("claude-code", Home(tmp_path / "data"))[0] == str(program)
    monkeypatch.setenv("GAPREEL_CONNECT_CODEX_BIN", "~/.local/bin/claude")
    assert client_command("codex", Home(tmp_path / "data"))[0] == str(program)


@pytest.mark.long
def test_a_run_that_cannot_be_recorded_gets_no_prompt_and_says_why(fresh, tmp_path):
    run = start(fresh).client().agent_run
    recordings = fresh.home / "recordings"
    shutil.rmtree(recordings, ignore_errors=True)
    recordings.touch()
    error = refused("capture_unavailable", run, "codex", "touch ran", str(tmp_path))
    assert (str(recordings) in error.message, "Running the" in error.message) == (True, False)

    recordings.unlink()
    recordings.mkdir()
    for number in range(MOST_OPEN_RECORDINGS):
        fresh.client(str(number)).rec_start({"kind": "none"})
    refused("too_large", run, "codex", "touch ran", str(tmp_path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.long
def test_stopping_control_leaves_no_process_of_an_agents_run(user, tmp_path):
    recording_id, pids = sprawl(agent(user, None, "agent:run"), tmp_path)
    assert not any(map(has_ended, pids))
    assert recording_id in user.client().control_stop().recording_ids
    assert [pid for pid in pids if not has_ended(pid)] == []
    recording = user.client().rec_get(recording_id)
    assert recording.state != "recording"
    assert "told to end this run" in recording.model_dump_json()


def test_runs_are_limited_and_revoking_or_stopping_ends_only_those_concerned(user, tmp_path):
    owner, revoked = user.client(), agent(user, None, "agent:run")
    callers = [revoked] + [owner] * (MOST_AT_ONCE - 1)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(idle, callers, [tmp_path / str(n) for n in range(MOST_AT_ONCE)]))
    refused("rate_limited", owner.agent_run, "codex", "true", str(tmp_path))

    owner.grant_revoke(revoked.name)
    assert [has_ended(pid) for _, (pid,) in runs] == [True] + [False] * (MOST_AT_ONCE - 1)
    for recording_id, (pid,) in runs[1:]:
        assert not has_ended(pid)
        owner.rec_stop(recording_id=recording_id)
        eventually(lambda pid=pid: has_ended(pid))


def test_what_a_finished_run_left_behind_ends_with_it(user, tmp_path):
    script = "(setsid sleep 600 & echo $! >pids); touch sprawled"
    _, (pid,) = sprawl(user.client(), tmp_path, script)
    eventually(lambda: has_ended(pid))


@pytest.mark.parametrize("end", ["stopped", "killed"])
def test_a_run_ends_with_the_daemon(fresh, tmp_path, end):
    script = "echo $$ >pids; (setsid sleep 600 & echo $! >>pids); touch sprawled; exec sleep 600"
    _, pids = sprawl(start(fresh).client(), tmp_path / "project", script)
    if end == "killed":
        fresh.kill()
        eventually(lambda: all(map(has_ended, pids)))
    else:
        fresh.data("daemon", "stop")
        assert all(map(has_ended, pids))
    assert fresh.cli("status").returncode == 69


@pytest.mark.long
@pytest.mark.parametrize(
    ("client", "name", "prompt"),
    [("claude", "claude-code", "--version"), ("codex", "codex", "resume")],
)
def test_a_real_client_takes_an_option_or_a_subcommand_as_its_prompt(
    client, name, prompt, tmp_path
):
    turns = [{"calls": [shell_call(client, "echo hello")]}, {"text": "Done."}]
    offline = OfflineAgent(client, [{"match": prompt, "turns": turns}], tmp_path)
    config = offline.home / ".codex" / "config.toml"
    config.write_text(f'model = "gpt-5.5"\n{config.read_text()}')
    asked = json.dumps({"client": name, "prompt": prompt, "cwd": ".", "wait_ms": 120_000})
    done = offline.with_gapreel(
        f"gapreel call agent_run {shlex.quote(asked)} --json; gapreel rec get last --json; "
        "gapreel daemon stop >/dev/null",
    )
    run, recording = (json.loads(line)["data"] for line in done.stdout.splitlines())
    assert (run["state"], run["recording_id"]) == ("finished", recording["recording_id"]), run
    actions = [event for event in recording["events"] if event["kind"] == "action"]
    assert [(each["label"], each["status"]) for each in actions] == [("Shell: echo hello", "ok")]
    assert [line["text"] for line in journal(recording["path"], "asked")] == [prompt]
