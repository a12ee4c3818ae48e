"""`gapreel hook` as a process."""

import hmac
import json
import os
import signal
import socket
import subprocess
import threading
import uuid
from pathlib import Path

import pytest

from gapreel.cli import hook as program
from gapreel.ingest.hooks import misses
from gapreel.processes.hook_command import lean_gapreel
from gapreel_sdk.home import Home
from gapreel_sdk.wire import MAX_BODY_BYTES
from tests.ingest.hooks.rig import Played, call, event
from tests.support import ffmpeg
from tests.support.consent import agent, script
from tests.support.install import PATIENCE_S, eventually
from tests.support.refusals import refused

SECRET = "walnut-harbour-7391"


def hook(install, payload, *words, **options):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [*lean_gapreel(), "hook", *(words or ["claude-code"])]  # As the launcher runs it.
    options |= {"env": install.env | options.get("env", {}), "cwd": install.cwd}
    done = subprocess.run(command, input=data, capture_output=True, timeout=PATIENCE_S, **options)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def actions(client):
    return [each for each in client.rec_get(details=True).events if each.kind == "action"]


@pytest.fixture
def recording(shared):
    """A session that is recording, and its client."""
    session = str(uuid.uuid4())
    client = shared.client(session)
    client.rec_start(target={"kind": "none"})
    yield session, client
    client.rec_stop()


@pytest.mark.parametrize(
    ("words", "stdin"),
    [
        (["--nonsense"], b"{}"),
        (["vim"], b"{}"),
        (["codex", "--json", "more"], b""),
        (["codex"], b"\xff\x00not json"),
        (["claude-code"], b"[" * 2_000_000),
        (["claude-code", "--always"], b'"text"'),
    ],
    ids=lambda value: str(value)[:24],
)
def test_any_arguments_and_any_input_give_zero_and_silence(shared, words, stdin):
    hook(shared, stdin, *words)


def test_a_closed_or_endless_stdin_gives_zero_and_silence(shared):
    hook(shared, b"", preexec_fn=lambda: os.close(0))
    with shared.popen("hook", "codex", stdin=subprocess.PIPE) as process:
        assert (process.wait(PATIENCE_S), process.stdout.read(), process.stderr.read()) == (
            0,
            b"",
            b"",
        )


@pytest.mark.parametrize(
    "address", [b"", b"{", b'{"port": 99999, "key": "k"}', "a pipe", "no folder"]
)
def test_a_damaged_data_folder_gives_zero_and_silence(fresh, address):
    if address == "no folder":
        fresh.home.write_text("a file")
    else:
        fresh.home.mkdir()
        path = fresh.home / "daemon.json"
        os.mkfifo(path) if address == "a pipe" else path.write_bytes(address)
    hook(fresh, event("Stop"), "codex", "--always", env={"GAPREEL_AUTOSTART": "0"})
    if address != "no folder":
        path.unlink()


def test_with_no_daemon_it_starts_none_and_leaves_nothing(fresh):
    hook(fresh, call("PostToolUse", tool_response="x" * 2_000_000))
    hook(fresh, event("SessionStart"), "codex", "--always", env={"GAPREEL_AUTOSTART": "0"})
    hook(fresh, event("SessionEnd"), "codex", "--always")
    assert not fresh.home.exists()


def test_it_imports_nothing_heavy(shared, recording):
    session, client = recording
    payload = json.dumps(call("PreToolUse", session=session)).encode()
    python, *words = lean_gapreel()
    command = [python, "-X", "importtime", *words, "hook", "codex"]
    done = subprocess.run(command, input=payload, env=shared.env, capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert len(actions(client)) == 1
    assert "gapreel.cli.hook" in imported
    heavy = {"site", "gapreel_sdk", "json", "re", "socket", "typing", "pathlib", "_hashlib"}
    assert not imported & heavy


@pytest.mark.parametrize("length", [0, 36, 64, 65, 200])
def test_it_signs_as_the_daemon_does(length):
    key = bytes(range(length))
    assert program._signature(key, b"nonce") == hmac.digest(key, b"nonce", "sha256").hex().encode()


def test_a_program_on_the_daemons_old_port_gets_no_token_and_no_payload(fresh):
    heard = []

    def pretend(listener):
        with listener.accept()[0] as connection:
            heard.append(connection.recv(65_536))
            body = json.dumps({"ok": True, "data": {"proof": "0" * 64}}).encode()
            connection.sendall(
                b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
            )
            heard.append(connection.recv(65_536))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        fresh.home.mkdir()
        address = {"pid": os.getpid(), "port": listener.getsockname()[1], "key": "k"}
        (fresh.home / "daemon.json").write_text(json.dumps(address))
        (fresh.home / "token").write_text("gpo_token")
        stranger = threading.Thread(target=pretend, args=[listener], daemon=True)
        stranger.start()
        hook(fresh, call("PreToolUse"))
        stranger.join(PATIENCE_S)
    assert heard[0].startswith(b"GET /hello?nonce=")
    assert (b"Authorization" in heard[0], heard[1]) == (False, b"")


def test_a_payload_of_many_megabytes_is_recorded_with_both_of_its_ends(shared, recording):
    session, client = recording
    text = f"first {SECRET}\n" + "é and more\n" * 1_000_000 + "last"
    write = {"content": text, "edits": [{"old": "x" * 500}] * 5000, "file_path": "/project/big.txt"}
    payload = call(
        "PostToolUse", "a", "Write", session=session, tool_input=write, tool_response=text
    )
    hook(shared, payload, env={"DEPLOY_PASSWORD": SECRET})
    patch = f"*** Begin Patch\n*** Add File: a\n{text}\n*** Add File: b\n{text}\n*** End Patch"
    payload = call("PreToolUse", "b", "apply_patch", session=session, tool_input={"command": patch})
    hook(shared, payload, "codex")

    written, patched = actions(client)
    assert (written.label, written.status, patched.label) == ("Write: big.txt", "ok", "Write: a, b")
    assert written.output.startswith("first [redacted]") and written.output.endswith("last")


@pytest.mark.long
def test_what_a_hung_daemon_missed_is_in_the_health_of_that_recording_alone(fresh):
    ours, theirs = fresh.start().client("s"), fresh.client("other")
    for client in (ours, theirs):
        client.rec_start(target={"kind": "none"})
    hook(fresh, call("PreToolUse"))
    os.kill(fresh.address["pid"], signal.SIGSTOP)
    hook(fresh, call("PostToolUse", tool_response=SECRET))
    hook(fresh, call("PreToolUse", "b", tool_input={"command": SECRET}))
    assert SECRET.encode() not in fresh.stored_bytes()
    os.kill(fresh.address["pid"], signal.SIGCONT)
    hook(fresh, event("PostToolBatch", tool_calls=[call("")]))

    (hole,) = ours.rec_stop().health.missing
    assert "did not answer the agent's hooks" in hole.reason
    assert hole.end_ms - hole.start_ms >= 1000
    assert [each.status for each in actions(ours)] == ["unfinished"]
    assert theirs.rec_stop().health.complete


def test_the_notes_of_misses_stop_growing_and_a_full_file_still_counts(fresh, rig):
    recording, notes = rig.start(), rig.home.path / misses.MISSES_FILE
    rig.hear(call("PreToolUse"))
    rig.home.address.write_text("{}")
    notes.write_bytes(b"1000 2000 0123456789abcdef\n" * (misses.MOST_MISSES_BYTES // 27 + 1))
    os.utime(notes, (2, 2))
    size = notes.stat().st_size
    hook(fresh, call("PostToolUse"), env={"GAPREEL_HOME": str(rig.home.path)})
    assert notes.stat().st_size == size
    assert ["did not answer" in reason for reason in rig.holes(recording)] == [True]
    assert not notes.exists()


def test_a_session_that_missed_only_its_start_has_no_hole(fresh):
    fresh.home.mkdir()
    missed = {"start": ["SessionStart"], "more": ["SessionStart", "UserPromptSubmit"], "old": []}
    for session, names in missed.items():
        for name in names:
            hook(fresh, event(name, session), "codex", "--always", env={"GAPREEL_AUTOSTART": "0"})
    fresh.start()
    for session in missed:
        hook(fresh, event("UserPromptSubmit", session, prompt="Go"), "codex", "--always")
    reasons = {session: fresh.client(session).rec_review().reason for session in missed}
    assert [each for each in missed if "began before" in reasons[each]] == ["more", "old"]


def test_always_starts_the_daemon_and_records_the_session(fresh):
    hook(fresh, event("SessionStart"), "codex", "--always")
    eventually(lambda: (fresh.home / "daemon.json").exists())
    hook(fresh, call("PreToolUse"), "codex", "--always")
    client = fresh.client("s")
    assert client.rec_status().state == "idle"
    hook(fresh, event("SessionEnd"), "codex", "--always")
    got = eventually(lambda: (got := client.rec_get()).state == "stopped" and got)
    assert (got.label, got.actions) == ("Codex session", 1)


@pytest.mark.long
def test_a_terminal_recording_draws_the_hooks_as_a_transcript(shared, tmp_path):
    played = Played("claude", "FULL", tmp_path)
    client = shared.client(played.session)
    client.rec_start(target={"kind": "terminal"}, label="A test run", profile="clips_only")
    for payload in played.payloads():
        hook(shared, payload)
    reel = Path(client.rec_stop(export=True).artifact.path)
    text = ffmpeg.read_text(ffmpeg.seek(reel, ffmpeg.duration_ms(reel) - 200), tmp_path)
    for shown in ("Say hello", "from-subagent", "Greeted", "12 steps", "2 failed"):
        assert shown in text


@pytest.mark.parametrize(
    "variables",
    [{}, {"XDG_DATA_HOME": "/data"}, {"XDG_DATA_HOME": "data"}, {"GAPREEL_HOME": "~/g"}],
)
def test_it_finds_the_data_folder_that_the_sdk_finds(monkeypatch, variables):
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Path(program.data_folder()) == Home().path


def test_it_keeps_the_daemons_limits():
    assert program.MOST_BODY_BYTES == MAX_BODY_BYTES
    assert program.MOST_MISSES_BYTES == misses.MOST_MISSES_BYTES


def test_the_verb_has_help_and_records_as_the_short_cut_does(shared, recording):
    session, client = recording
    assert "--always" in shared.cli("hook", "--help").out
    payload = json.dumps(call("PreToolUse", session=session)).encode()
    assert shared.cli("--json", "hook", "codex", input=payload).out == ""
    assert len(actions(client)) == 1


def test_a_job_that_runs_under_a_script_token_has_its_calls_recorded(shared):
    job = script(shared, "rec:*")
    job.rec_start(target={"kind": "none"})
    hook(shared, call("PostToolUse", session=job.name), env={"GAPREEL_CORE_TOKEN": job.token})
    assert (job.rec_stop().health.complete, len(actions(job))) == (True, 1)


def test_no_agent_can_touch_an_always_timeline_and_stopping_control_leaves_it(shared):
    session, owner = str(uuid.uuid4()), shared.client()
    hook(shared, event("UserPromptSubmit", session, prompt="Hello"), "claude-code", "--always")
    log = shared.client(session).rec_get().recording_id
    claude = agent(shared, "claude-code", "rec:*", session=session)
    refused("forbidden", claude.rec_mark, "All went well", recording_id=log)
    refused("forbidden", claude.rec_stop, recording_id=log)
    owner.grant_revoke("claude-code")
    owner.control_stop()
    for payload in (call("PostToolUse", session=session), event("SessionEnd", session)):
        hook(shared, payload, "claude-code", "--always")
    owner.control_resume()
    kept = owner.rec_get(log)
    assert (kept.state, kept.actions, kept.agent) == ("stopped", 1, "claude-code")


@pytest.mark.parametrize(
    ("tool", "given", "verdict"),
    [
        ("mcp__gapreel__rec_stop", {}, "unchecked"),
        ("Bash", {"command": "cd . && gapreel rec stop --json | tail -1"}, "unchecked"),
        ("Bash", {"command": "gapreel rec stop; ./deploy.sh"}, "incomplete"),
    ],
)
def test_an_agents_own_stop_is_no_step_that_was_cut_short(shared, tool, given, verdict):
    client = shared.client(session := str(uuid.uuid4()))
    client.rec_start(target={"kind": "none"})
    hook(shared, call("PreToolUse", "a", tool, tool_input=given, session=session))
    client.rec_stop()
    assert client.rec_review().verdict == verdict
