"""The real Claude Code and Codex under `gapreel run`, offline, against a scripted model."""

import json

import pytest

from tests.support import ffmpeg
from tests.support.agents import OfflineAgent, shell_call
from tests.support.install import stored_bytes

SECRET = "walnut-harbour-7391"
WRITE = {
    "claude": {"name": "Write", "input": {"file_path": "notes.txt", "content": "one\n"}},
    "codex": {
        "name": "apply_patch",
        "input": "*** Begin Patch\n*** Add File: notes.txt\n+one\n*** End Patch\n",
    },
}


def record(client, turns, scratch, beside=""):
    agent = OfflineAgent(client, [{"match": "GO", "turns": turns}], scratch)
    command = (
        f"{beside} gapreel run --profile clips_only -o reel.mp4 -- {agent.command('GO')}; code=$?; "
        "gapreel rec get last --json >../recording.json; gapreel daemon stop >/dev/null; exit $code"
    )
    done = agent.with_gapreel(command, env={"DEPLOY_PASSWORD": SECRET})
    recording = json.loads((scratch / "recording.json").read_text())["data"]
    return done, recording, agent.project / "reel.mp4"


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_real_agent_gives_its_actions_and_a_reel_with_the_wait_cut(client, tmp_path):
    turns = [
        {"text": "Looking around first.", "calls": [shell_call(client, f"echo hello {SECRET}")]},
        {"calls": [shell_call(client, "echo broken >&2; exit 3")]},
        {"delay_s": 6, "calls": [WRITE[client]]},
        {"text": "Everything is finished."},
    ]
    done, recording, reel = record(client, turns, tmp_path)

    assert done.returncode == 0, done.stderr
    assert all(json.loads(line) for line in done.stdout.splitlines())
    last = f"recorded {recording['recording_id']} (3 actions from a {client} stream)"
    assert done.stderr.decode().splitlines()[-1] == last
    actions = [event for event in recording["events"] if event["kind"] == "action"]
    assert [(a["label"], a["status"], a["source"]) for a in actions] == [
        ("Shell: echo hello [redacted]", "ok", "stream"),
        ("Shell: echo broken >&2; exit 3", "failed", "stream"),
        ("Write: notes.txt", "ok", "stream"),
    ]
    assert "broken" in actions[1]["output"]
    assert actions[2]["start_ms"] - actions[1]["end_ms"] >= 5000
    marks = [event for event in recording["events"] if event["kind"] == "mark"]
    assert marks[-1]["note"] == f"{client} exited with code 0"
    assert (recording["project"], recording["health"]["complete"]) == ("project", True)
    assert recording["agent"] == {"claude": "claude-code", "codex": "codex"}[client]

    chapters = ffmpeg.probe(reel)["chapters"]
    assert [
        c["tags"]["title"] for c in chapters if c["tags"]["title"].startswith(("Sh", "Wr"))
    ] == [
        actions[0]["label"],
        actions[1]["label"] + " (failed)",
        actions[2]["label"],
    ]
    failed = next(c for c in chapters if "(failed)" in c["tags"]["title"])
    busy_s = (actions[1]["end_ms"] - actions[1]["start_ms"]) / 1000
    assert float(failed["end_time"]) - float(failed["start_time"]) < busy_s + 3
    assert ffmpeg.decodes_cleanly(reel)
    text = ffmpeg.read_text(ffmpeg.seek(reel, ffmpeg.duration_ms(reel) - 200), tmp_path)
    for shown in ("Looking around first", "hello", "broken", "notes.txt", "Everything is finished"):
        assert shown in text
    assert '"type"' not in text
    assert "harbour" not in text
    assert SECRET.encode() not in stored_bytes(tmp_path / "data")


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_refused_model_request_is_a_critical_mark_and_the_agents_exit_code(client, tmp_path):
    done, recording, reel = record(client, [{"status": 400, "text": "scripted failure"}], tmp_path)
    critical = [e["note"] for e in recording["events"] if e.get("severity") == "critical"]
    assert done.returncode == 1
    assert "scripted failure" in critical[0]
    assert critical[-1] == f"{client} exited with code 1"
    assert ffmpeg.decodes_cleanly(reel)


@pytest.mark.long
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_real_agents_steps_outlast_the_daemon(client, tmp_path):
    pid = "$(grep -o '\"pid\": [0-9]*' ../data/daemon.json | cut -c8-)"
    kills = f"(until [ -e now ]; do sleep 0.05; done; kill -9 {pid}; touch killed) &"
    waits = "touch now; until [ -e killed ]; do sleep 0.05; done; exit 4"
    commands = ["echo before", waits, f"sleep 3; echo after {SECRET}"]
    turns = [*({"calls": [shell_call(client, each)]} for each in commands), {"text": "Finished."}]
    done, recording, reel = record(client, turns, tmp_path, beside=kills)
    assert done.returncode == 0, done.stderr
    actions = [event for event in recording["events"] if event["kind"] == "action"]
    assert [each["status"] for each in actions] == ["ok", "failed", "ok"]
    assert actions[2]["label"] == "Shell: sleep 3; echo after [redacted]"
    (hole,) = recording["health"]["missing"]
    assert (recording["state"], "the daemon died" in hole["reason"]) == ("stopped", True)
    assert ffmpeg.decodes_cleanly(reel)
