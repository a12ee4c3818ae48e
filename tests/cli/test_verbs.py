import json
import subprocess
import sys
from pathlib import Path

import pytest

from gapreel.cli.commands import INDEX
from gapreel.cli.describing import describe_verbs, index_text
from gapreel.cli.door import PRESENTERS, PROGRAMS
from gapreel_sdk import __version__
from tests.support import ffmpeg


def test_help_and_version_start_nothing(fresh):
    assert fresh.cli("--version").out == f"gapreel {__version__}\n"
    for words in ([], ["--help"], ["run", "--help"], ["rec", "start", "--help"]):
        done = fresh.cli(*words)
        assert (done.returncode, "Usage" in done.out) == (0, True)
    assert not fresh.home.exists()


def loaded_by(script, install):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {script}"
    command = [sys.executable, "-c", script]
    return set(subprocess.check_output(command, env=install.env, text=True).split())


def test_no_verbs_module_imports_anything_heavy(fresh):
    modules = {each["module"] for each in describe_verbs().values()} - {None}
    loaded = loaded_by(f"import {', '.join(modules)}", fresh)
    assert "gapreel.features.tapes.verbs" in loaded
    assert not {"pydantic", "numpy", "av", "starlette", "websockets", "asyncio"} & loaded


def test_an_everyday_verb_loads_only_its_own_module_and_nothing_slow(shared, client):
    client.rec_start({"kind": "none"})
    script = "sys.argv[1:] = 'rec', 'list'; from gapreel.cli.entry import main; main()"
    loaded = loaded_by(script, shared)
    assert {name for name in loaded if name.endswith(".verbs")} == {
        "gapreel.features.recordings.verbs"
    }
    assert not {"gapreel.cli.run", "rich", "ssl", "email", "inspect", "logging", "zipfile"} & loaded


def test_the_stored_description_of_the_verbs_is_that_of_the_table():
    assert INDEX.read_text("utf-8") == index_text(), "python -m tests.reference"


def test_every_presenter_belongs_to_an_operation_with_a_plain_verb():
    plain = {each.get("operation") for w, each in describe_verbs().items() if w not in PROGRAMS}
    assert set(PRESENTERS) - plain == set()


def test_a_recording_made_by_hand_is_listed_shown_exported_and_deleted(fresh):
    recording_id = fresh.cli(
        "rec", "start", "--target", "terminal", "--label", "By hand"
    ).out.strip()
    assert fresh.cli("rec", "begin", "Build [bold]\x1b[2J").out == "evt-001\n"
    assert "open: evt-001" in fresh.cli("rec", "status").out
    fresh.data("rec", "end", "--status", "failed")
    fresh.data("call", "rec_mark", '{"note": "Looked"}')
    assert fresh.data("rec", "stop")["recording_id"] == recording_id

    assert recording_id in fresh.cli("rec", "list", "--query", "looked").out
    shown = fresh.cli("rec", "get", "last").out
    assert "claimed  ✗ Build [bold] [2J" in shown
    frames = fresh.cli("rec", "frames", "--action", "evt-001").out.split()
    assert [Path(path).name for path in frames] == ["evt-001.before.jpg", "evt-001.after.jpg"]
    export = fresh.data("rec", "export", "last", "--profile", "padded", "-o", "out/réel 1.mp4")
    assert ffmpeg.duration_ms(fresh.cwd / "out/réel 1.mp4") == export["artifact"]["duration_ms"]
    assert fresh.data("call", "rec_delete", '{"recording_id": "last"}') == {
        "recording_id": recording_id
    }
    assert fresh.envelope("rec", "get", "last")[1]["code"] == "not_found"


def test_the_session_comes_from_the_option_then_the_variable_then_the_agent(shared, client):
    client.rec_start({"kind": "none"})

    def state(*words, **env):
        return shared.data(*words, env=env)["state"]

    own = client.session
    assert state("rec", "status", CLAUDE_CODE_SESSION_ID=own) == "recording"
    assert state("rec", "status", CLAUDE_CODE_SESSION_ID=own, GAPREEL_SESSION="x") == "idle"
    assert state("rec", "status", "--session", own, GAPREEL_SESSION="x") == "recording"
    assert state("--session", own, "rec", "status") == "recording"


@pytest.mark.parametrize(
    ("words", "exit_code", "cause"),
    [
        (["nonsense"], 2, "nonsense"),
        (["rec", "mark"], 2, "Missing argument"),
        (["rec", "list", "--limit", "many"], 2, "--limit"),
        (["rec", "list", "--limit", "0"], 2, "limit"),
        (["rec", "start", "--target", "moon"], 2, "'terminal' or 'none'"),
        (["call", "rec_mark", "{note: 1}"], 2, "not a JSON object"),
        (["config", "set", "port", "high"], 2, "high"),
        (["rec", "mark", "Hello", "--session", "idle"], 1, "no open recording"),
        (["call", "nothing"], 1, "no operation"),
    ],
)
def test_a_mistake_gives_its_exit_code_and_one_line_of_json(shared, words, exit_code, cause):
    code, envelope = shared.envelope(*words)
    assert (code, envelope["ok"]) == (exit_code, False)
    assert cause in envelope["message"]
    plain = shared.cli(*words)
    assert (plain.returncode, plain.out) == (exit_code, "")
    assert envelope["next"] in plain.err


def test_setting_a_value_keeps_the_file_as_its_owner_saved_it(fresh):
    fresh.home.mkdir()
    path = fresh.home / "settings.toml"
    path.write_bytes(b'\xef\xbb\xbf# mine\r\nautostart = "no"  # for now\r\nautostrat = 1\r\n')
    assert fresh.data("config", "get", "autostart")["value"] is False
    assert "`autostrat`" in fresh.data("config", "list")["notices"][0]
    fresh.data("config", "set", "autostart", "on")
    assert path.read_bytes().startswith(
        b"# mine\r\nautostart = true  # for now\r\nautostrat = 1\r\n"
    )


def test_a_broken_settings_file_is_named_with_its_line_and_left_alone(fresh):
    fresh.home.mkdir()
    (path := fresh.home / "settings.toml").write_text("# mine\nautostart = = 1\n")
    code, envelope = fresh.envelope("config", "set", "autostart", "on")
    assert (code, "line 2" in envelope["message"]) == (2, True)
    assert path.read_text() == "# mine\nautostart = = 1\n"


@pytest.mark.long
def test_doctor_says_what_works_and_how_to_mend_the_rest(fresh):
    checks = {check["name"]: check for check in fresh.data("doctor")["checks"]}
    assert checks["terminal"]["state"] == checks["data folder"]["state"] == "ok"
    assert checks["screen"]["state"] == "unavailable"
    assert "DISPLAY" in checks["screen"]["detail"] + checks["screen"]["next"]
    assert not fresh.home.exists()

    fresh.home.write_text("a file in the way")
    done = fresh.cli("doctor", "--json")
    assert (done.returncode, json.loads(done.out)["data"]["healthy"]) == (1, False)
