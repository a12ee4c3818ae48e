"""`gapreel run --verify`, and the review with which `run` ends."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from tests.cli.child.rig import Screen
from tests.cli.runs import began, ended, project, recorded, steps
from tests.support import ffmpeg
from tests.support.install import eventually

PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider -q"
UNRECORDED = {"GAPREEL_AUTOSTART": "0"}
QUIET = ("run", "--target", "none")


def verifying(*commands):
    return [word for command in commands for word in ("--verify", command)]


def checks(install, recording_id):
    return [
        (e.input["command"], e.status) for e in steps(install, recording_id) if e.source == "verify"
    ]


def test_a_check_has_the_callers_folder_and_environment_no_input_and_only_stderr(shared, tmp_path):
    check = 'echo "$FLAVOUR in $PWD for $GAPREEL_SESSION."; cat; echo grumble >&2'
    words = ("run", "-o", tmp_path / "reel.mp4", *verifying(check), "echo", "own")
    done = shared.cli(*words, input=b"not for the check\n", env={"FLAVOUR": "quince"}, cwd=tmp_path)
    output = f"quince in {tmp_path} for .\ngrumble\n"
    assert (done.returncode, done.out, output in done.err) == (0, "own\n", True)
    mark, action = steps(shared, recorded(done)[0])
    assert (mark.note, mark.at_ms <= action.start_ms) == ("echo exited with code 0", True)
    assert (action.source, action.input, action.output) == ("verify", {"command": check}, output)
    _, last = ffmpeg.all_frames(tmp_path / "reel.mp4")[-1]
    assert "quince" in ffmpeg.read_text(last, tmp_path)


@pytest.mark.parametrize(("own", "expected"), [(0, 4), (9, 9)])
def test_every_check_runs_and_the_commands_own_code_wins(shared, own, expected):
    done = shared.cli(*QUIET, *verifying("true", "exit 4", "exit 5"), "sh", "-c", f"exit {own}")
    assert done.returncode == expected
    assert checks(shared, recorded(done)[0]) == [
        ("true", "ok"),
        ("exit 4", "failed"),
        ("exit 5", "failed"),
    ]


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize(
    ("filter", "works", "code"),
    [("", True, 0), ("| tail -3", True, 0), ("| tail -3", False, 1), ("| grep -c .", True, 1)],
)
def test_a_check_counts_by_what_its_runner_says(
    shared, fresh, tmp_path, is_recorded, filter, works, code
):
    options = project(tmp_path, works=works)
    options["env"] |= {} if is_recorded else UNRECORDED
    user = shared if is_recorded else fresh
    done = user.cli(*QUIET, *verifying(f"{PYTEST} {filter}"), "true", **options)
    assert (done.returncode, "recorded rec_" in done.err) == (code, is_recorded), done.err


def test_the_last_lines_and_the_json_have_the_review(shared, tmp_path):
    noise = "yes rustle | head -200000"
    check = f"{noise}; {PYTEST}; {noise}"
    words = (*QUIET, "--json", "--prompt", "Mend the sum", *verifying(check), "true")
    done = shared.cli(*words, **project(tmp_path, works=False))
    review = json.loads(done.out)["data"]["review"]
    assert (done.returncode, review["verdict"], review["asked"]) == (1, "failed", "Mend the sum")
    assert [(c["run_by"], c["failed"]) for c in review["checks"]] == [("gapreel", 1)]
    last = done.err.rpartition("rustle\n")[2].splitlines()
    assert last[0] == f"FAILED: {review['reason']}"
    assert "Asked    Mend the sum" in last and recorded(done)


def test_a_checks_output_is_never_an_agents_stream(shared, tmp_path):
    (tmp_path / "stream").write_bytes(began("a", "npm test") + ended("a", "3 passed"))
    done = shared.cli(*QUIET, *verifying("cat stream"), "true", cwd=tmp_path)
    assert recorded(done)[1:] == (1, "plain")


def test_a_check_counts_after_the_command_has_stopped_the_recording(shared, tmp_path):
    words = (*QUIET, *verifying(f"{PYTEST} | tail -3"), "gapreel", "rec", "stop")
    assert shared.cli(*words, **project(tmp_path, works=False)).returncode == 1


def test_an_empty_check_is_refused_before_the_command_runs(shared):
    done = shared.cli(*QUIET, *verifying(" "), "echo", "ran")
    assert (done.returncode != 0, done.out, "always pass" in done.err) == (True, "", True)


@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
def test_a_stderr_that_cannot_be_written_fails_no_check(shared, redirect):
    command = f"gapreel run --target none --verify 'seq 100000' -- echo ran {redirect}"
    done = subprocess.run(command, shell=True, env=shared.env, cwd=shared.cwd, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"ran\n")


@pytest.mark.parametrize(("trap", "code"), [("", -signal.SIGTERM), ("trap 'exit 0' TERM;", 1)])
def test_no_check_runs_after_a_signal_and_the_run_fails(shared, client, tmp_path, trap, code):
    script = f"{trap} echo ready; while :; do sleep 0.05; done"
    words = (*QUIET, "--session", client.session, *verifying("touch ran"), "sh", "-c", script)
    with shared.popen(*words, cwd=tmp_path) as run:
        run.stdout.readline()
        run.terminate()
        assert run.wait(60) == code
    assert not (tmp_path / "ran").exists()
    assert client.rec_get().verdict == ("incomplete" if trap else "failed")


def test_ctrl_c_during_a_check_ends_it_and_a_loop_of_runs(shared, client, tmp_path):
    check = "echo round $((1 + 1)); exec sleep 600"
    run = f"gapreel run --session {client.session} --verify '{check}' --verify 'touch ran' true"
    settings = [f"{name}={value}" for name, value in shared.env.items()]
    loop = f"cd {tmp_path}; for n in 1 2; do {run}; done"
    with closing(Screen()) as screen:
        screen.start(["env", "-i", *settings, "bash", "-c", loop])
        screen.expect("round 2")
        screen.type("\x03")
        assert screen.wait() == -signal.SIGINT
    recording = client.rec_get()
    assert checks(shared, recording.recording_id) == [(check, "unfinished")]
    assert (recording.verdict, (tmp_path / "ran").exists()) == ("incomplete", False)


@pytest.mark.long
def test_a_check_outlives_the_daemon_and_nothing_is_journalled_twice(fresh):
    check = "echo before; until [ -e go ]; do sleep 0.05; done; echo after; exit 3"
    words = (*QUIET, "--prompt", "Mend it", *verifying("true", check), "echo", "own")
    with fresh.start().popen(*words) as run:
        (journal,) = eventually(lambda: list(fresh.home.glob("recordings/*/journal.jsonl")))
        eventually(lambda: "echo before" in journal.read_text())
        psutil.Process(fresh.address["pid"]).kill()
        eventually(lambda: '"resume"' in journal.read_text())
        (fresh.cwd / "go").touch()
        run.communicate()
    kinds = [json.loads(line).get("kind") for line in journal.read_text().splitlines()]
    assert [kinds.count(kind) for kind in ("asked", "mark", "command")] == [1, 1, 1]
    assert checks(fresh, journal.parent.name) == [("true", "ok"), (check, "failed")]
    assert (run.returncode, steps(fresh, journal.parent.name)[-1].output) == (3, "before\nafter\n")


@pytest.mark.parametrize("saving", ["> run.txt", "2>&1 | tee run.json > /dev/null"])
def test_a_saved_copy_of_the_runs_output_is_no_change(shared, tmp_path, saving):
    where = project(tmp_path, works=True)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    line = f"{sys.executable} -m gapreel run --target none --session saved -- {PYTEST} {saving}"
    subprocess.run(line, shell=True, cwd=tmp_path, env=shared.env | where["env"], check=True)
    review = shared.data("review", "last", "--session", "saved")
    assert (review["verdict"], review["changes"]["basis"]) == ("passed", "git")
    assert review["changes"]["files"] == []
