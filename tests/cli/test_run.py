import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.cli.child.rig import Screen
from tests.cli.runs import began, ended, recorded, steps
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.texts import all_pictures


def waiting(install, *words, **options):
    """A run whose command has printed `ready` and goes on when it reads a line."""
    script = "echo ready; read line; echo finished; exit 5"
    run = install.popen("run", *words, "--", "sh", "-c", script, stdin=subprocess.PIPE, **options)
    assert run.stdout.readline() == b"ready\n"
    return run


def test_output_input_and_exit_code_pass_through_and_the_reel_shows_the_output(shared, tmp_path):
    script = r"printf 'plain \033[32mgreen\033[0m words\n\377\n'; cat; printf unended >&2; exit 3"
    done = shared.cli(
        "run", "-o", tmp_path / "reel.mp4", "--", "sh", "-c", script, input=b"typed\n"
    )
    assert (done.returncode, done.stdout) == (3, b"plain \x1b[32mgreen\x1b[0m words\n\xff\ntyped\n")
    assert done.err.startswith("unended\n")
    recording_id, actions, stream = recorded(done)
    assert (actions, stream) == (0, "plain")
    (mark,) = steps(shared, recording_id)
    assert (mark.note, mark.severity, mark.source) == (
        "sh exited with code 3",
        "critical",
        "stream",
    )
    _, last = ffmpeg.all_frames(tmp_path / "reel.mp4")[-1]
    assert "typed" in ffmpeg.read_text(last, tmp_path)


def test_a_reel_is_made_only_when_asked_for_and_the_offered_command_makes_it(shared):
    done = shared.cli("run", "--", "echo", "hello")
    recording_id = recorded(done)[0]
    assert shared.client().rec_get(recording_id).exports == []
    offer = done.err.splitlines()[-2].partition("To make the reel: gapreel ")[2]
    made = shared.cli(*offer.split())
    assert (recording_id in offer, ffmpeg.decodes_cleanly(made.out.strip())) == (True, True)

    done = shared.cli("run", "--json", "--", "true")
    assert ffmpeg.decodes_cleanly(json.loads(done.out)["data"]["artifact"]["path"])
    assert "To make the reel" not in done.err


def test_a_run_that_films_nothing_has_a_reel_of_its_steps(shared, tmp_path):
    (tmp_path / "stream").write_bytes(began("a", "count walnuts") + ended("a", "many"))
    options = ("--target", "none", "--profile", "clips_only", "-o", tmp_path / "reel.mp4")
    assert shared.cli("run", *options, "--", "cat", tmp_path / "stream").returncode == 0
    _, last = ffmpeg.all_frames(tmp_path / "reel.mp4")[-1]
    assert "walnuts" in ffmpeg.read_text(last, tmp_path)


def test_words_after_the_command_are_the_commands_own(shared):
    done = shared.cli("run", "--target", "none", "echo", "--json", "-o", "--", "--help")
    assert (done.returncode, done.out) == (0, "--json -o -- --help\n")
    assert steps(shared, recorded(done)[0])[0].severity == "info"


def test_run_finishes_its_work_and_dies_of_the_commands_signal(shared, tmp_path):
    with waiting(shared, "-o", tmp_path / "reel.mp4") as run:
        run.send_signal(signal.SIGTERM)
        assert run.wait(60) == -signal.SIGTERM
        recording_id = re.search(r"rec_\w+", run.stderr.read().decode())[0]
    assert steps(shared, recording_id)[-1].note == "sh exited with code 143"
    assert ffmpeg.decodes_cleanly(tmp_path / "reel.mp4")


@pytest.mark.parametrize("redirect", ["", ">/dev/null"])
def test_ctrl_c_ends_a_loop_of_runs(shared, redirect):
    command = "sh -c 'echo round $0 >&2; exec sleep 600' $n"
    loop = f"for n in 1 2; do gapreel run --target none -- {command} {redirect}; done"
    settings = [f"{name}={value}" for name, value in shared.env.items()]
    with closing(Screen()) as screen:
        screen.start(["env", "-i", *settings, "bash", "-c", loop])
        screen.expect("round 1")
        screen.type("\x03")
        assert screen.wait() == -signal.SIGINT
        assert b"recorded rec_" in screen.shown


def test_ctrl_c_after_the_command_has_ended_still_ends_a_loop(fresh):
    with waiting(fresh.start()) as run:
        psutil.Process(fresh.address["pid"]).suspend()
        run.stdin.close()
        eventually(lambda: not psutil.Process(run.pid).children())
        eventually(lambda: run.send_signal(signal.SIGINT) or run.poll() is not None)
        assert (run.returncode, b"Traceback" in run.stderr.read()) == (-signal.SIGINT, False)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_that_cannot_be_written_fails_the_run_and_its_recording(shared, client, options):
    with Path("/dev/full").open("wb") as full:
        run = shared.popen("run", "--session", client.session, *options, "echo", "hi", stdout=full)
    err = run.communicate()[1]
    assert (b"No space left" in err, b"Traceback" in err, run.returncode) == (True, False, 1)
    assert client.rec_get().outcome == "failed"


@pytest.mark.parametrize("code", [0, 9])
@pytest.mark.parametrize("fault", ["no daemon", "no data folder", "bad setting", "folder removed"])
def test_a_run_that_was_to_write_a_reel_and_did_not_fails(shared, fresh, fault, code):
    (fresh.cwd / "plain").touch()
    fresh.home.mkdir()
    (fresh.home / "settings.toml").write_text("port = [" if fault == "bad setting" else "")
    env = {
        "no daemon": {"GAPREEL_AUTOSTART": "0"},
        "no data folder": {"GAPREEL_HOME": str(fresh.cwd / "plain" / "data")},
        "folder removed": {"GAPREEL_HOME": str(shared.home)},
    }.get(fault)
    script = f"echo ran; rmdir reels; exit {code}"
    done = fresh.cli("run", "-o", "reels/a.mp4", "--", "sh", "-c", script, env=env)
    assert (done.out, "No reel was written to reels/a.mp4" in done.err) == ("ran\n", True)
    assert done.returncode == 9 if code else done.returncode > 0


@pytest.mark.parametrize(
    "locale",
    [
        {"LANG": "C"},
        {"LANG": "xx_XX.UTF-8"},
        {"LANG": "C.UTF-8", "LC_CTYPE": "POSIX"},
        {"LANG": "C", "LC_CTYPE": ""},
        {"LANG": "C", "LC_CTYPE": "C.UTF-8"},
        {"LANG": "C", "GAPREEL_HOME": "/dev/null/unrecorded"},
    ],
    ids=str,
)
def test_the_command_has_the_callers_environment(shared, locale):
    given = locale | {"odd-name": "two\r\nlines \udcff"}
    done = shared.cli("run", "--target", "none", "--", "env", "-0", env=given)
    seen = dict(each.split("=", 1) for each in os.fsdecode(done.stdout).split("\0")[:-1])
    theirs = {name: seen[name] for name in seen.keys() - {"GAPREEL_SESSION", "TRACEPARENT"}}
    assert theirs == shared.env | given


def test_a_command_that_does_not_exist_exits_127(shared):
    done = shared.cli("run", "--", "no-such-program")
    assert done.returncode == 127
    assert steps(shared, recorded(done)[0])[-1].note == "no-such-program exited with code 127"


def test_the_command_can_add_steps_to_the_runs_recording(shared):
    done = shared.cli("run", "--", "sh", "-c", "gapreel rec begin Inner && gapreel rec end")
    action, _ = steps(shared, recorded(done)[0])
    assert (action.label, action.status, action.source) == ("Inner", "ok", "sdk")
    assert recorded(done)[1] == 1


def test_a_command_that_stops_the_runs_recording_has_interrupted_it(shared):
    done = shared.cli("run", "--", "sh", "-c", "gapreel rec stop >/dev/null; echo after; exit 2")
    assert (done.returncode, done.out) == (2, "after\n")
    recording = shared.client().rec_get(recorded(done)[0])
    assert (recording.outcome, recording.verdict) == ("interrupted", "incomplete")
    assert "stopped before the command ended" in done.err


@pytest.mark.parametrize(
    ("words", "env", "code"),
    [
        (["--target", "screen"], {}, "capture_unavailable"),
        (["--target", "screen"], {"WAYLAND_DISPLAY": "wayland-0"}, "capture_unavailable"),
        (["--target", "moon"], {}, "invalid_request"),
        (["-o", "."], {}, "invalid_request"),
        (["-o", "todo.md"], {}, "invalid_request"),
    ],
)
def test_a_mistake_is_refused_before_the_command_runs(shared, words, env, code):
    done = shared.cli("run", *words, "--", "echo", "ran", env=env)
    assert (done.returncode, done.out) == (2 if code == "invalid_request" else 1, "")
    assert f"[{code}]" in done.err
    assert ("Wayland" in done.err) == bool(env)


def test_without_a_daemon_the_command_still_runs(fresh):
    done = fresh.cli("run", "--", "sh", "-c", "echo ran; exit 7", env={"GAPREEL_AUTOSTART": "0"})
    assert (done.returncode, done.out) == (7, "ran\n")
    assert "without recording" in done.err


def test_if_run_is_killed_its_recording_closes(shared, client):
    with waiting(shared, "--session", client.session) as run:
        run.kill()
        eventually(lambda: client.rec_get().state == "interrupted")
    assert "went away" in client.rec_get().health.missing[0].reason


def test_a_stream_with_rubbish_and_a_50_mb_line_gives_its_actions_and_is_unchanged(
    shared, tmp_path
):
    stream = b"".join(
        [
            began("a", "npm test"),
            b'not json\n\xff\xfe\n{"type": "from the future"}\n{"torn": \n',
            began("b", "cat big.log"),
            ended("b", "first\n" + "x" * 50_000_000 + "\nlast", is_error=True),
            ended("a", "3 passed"),
            began("c", "sleep 99"),
        ]
    )
    (tmp_path / "stream").write_bytes(stream)
    done = shared.cli("run", "--", "cat", tmp_path / "stream")
    assert done.stdout == stream
    recording_id, *tally = recorded(done)
    assert tally == [3, "claude"]
    test, big, left, mark = steps(shared, recording_id)
    assert [(a.label, a.status, a.tool, a.source) for a in (test, big, left)] == [
        ("Shell: npm test", "ok", "Bash", "stream"),
        ("Shell: cat big.log", "failed", "Bash", "stream"),
        ("Shell: sleep 99", "unfinished", "Bash", "stream"),
    ]
    assert (test.input, test.output) == ({"command": "npm test"}, "3 passed")
    assert (big.output[:5], big.output[-4:], len(big.output) <= 4000) == ("first", "last", True)
    assert len({a.trace_id for a in (test, big, left)}) == 1
    assert len({a.span_id for a in (test, big, left)}) == 3
    assert mark.note == "claude exited with code 0"


def test_the_agents_own_session_key_writes_to_the_run_but_cannot_end_an_observed_action(fresh):
    (fresh.cwd / "stream").write_bytes(began("a", "npm test"))
    with fresh.popen("run", "--", "cat", "stream", "-", stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        agent = fresh.client("s-1")
        eventually(lambda: agent.rec_status().open_actions)
        agent.rec_mark("From the agent")
        assert fresh.envelope("rec", "end", "--session", "s-1")[1]["code"] == "not_found"
        run.communicate()
    assert next(e.note for e in agent.rec_get().events if e.kind == "mark") == "From the agent"


@pytest.mark.parametrize("agent", [False, True])
def test_secrets_from_the_environment_reach_neither_the_disk_nor_the_picture(fresh, agent):
    secret, harmless = "walnut'harbour-7391", "quince-meadow-2846"
    said = f"using {secret} and {harmless}"
    stream = began("a", f"deploy {said}") + ended("a", said)
    (fresh.cwd / "output").write_bytes(stream if agent else said.encode())
    command = [sys.executable, "-c", "print(open('output').read())", secret]
    env = {"DEPLOY_TOKEN": secret, "REGION": harmless}
    done = fresh.cli("run", "-o", "reel.mp4", "--", *command, env=env)
    assert secret in done.out
    fresh.data("daemon", "stop")
    assert b"harbour" not in fresh.stored_bytes()
    (folder,) = fresh.home.glob("recordings/*")
    text = " ".join(ffmpeg.read_text(pixels, fresh.root) for pixels in all_pictures(folder))
    assert "meadow" in text
    assert "harbour" not in text


@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
def test_a_stderr_that_cannot_be_written_changes_neither_output_nor_exit_code(shared, redirect):
    command = f"gapreel run -- sh -c 'echo ran; exit 4' {redirect}"
    done = subprocess.run(command, shell=True, env=shared.env, capture_output=True)
    assert (done.returncode, done.stdout) == (4, b"ran\n")


def test_a_bad_port_setting_does_not_keep_the_command_from_running(fresh):
    done = fresh.cli("run", "--", "echo", "ran", env={"GAPREEL_PORT": "high"})
    assert (done.returncode, done.out) == (0, "ran\n")
    assert "GAPREEL_PORT" in done.err


def test_attach_does_not_guess_at_a_live_run(fresh):
    with waiting(fresh, "--target", "none") as run:
        assert fresh.envelope("rec", "attach", "--session", "other")[1]["code"] == "not_recording"
        run.communicate(b"go\n")


@pytest.mark.parametrize("form", [b"%b\n", b'{"message": "%b"}\n'], ids=["text", "JSON"])
def test_a_flood_passes_whole_and_costs_an_agent_neither_a_step_nor_its_health(
    shared, tmp_path, form
):
    flood = form % (b"still building " * 30) * 10_000
    stream = flood + began("a", "make") + flood + ended("a", "built") + flood
    (tmp_path / "stream").write_bytes(stream)
    done = shared.cli("run", "--target", "none", "--", "cat", tmp_path / "stream")
    assert done.stdout == stream
    recording = shared.client().rec_get(recorded(done)[0])
    actions = [(e.label, e.status) for e in recording.events if e.kind == "action"]
    assert (actions, recording.health.complete) == ([("Shell: make", "ok")], True)
