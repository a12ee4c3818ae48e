"""Gapreel on Windows' own Python and libraries, with Wine in the place of Windows."""

import json
import re
from pathlib import Path

import pytest

from gapreel.recording.folder import Folder
from tests.support import ffmpeg
from tests.support.texts import shown
from tests.support.wine import PREFIX, windows_path, wine
from tests.support.xserver import x_server
from tests.windows.npm import write_shim

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

STAND_INS = windows_path(Path(__file__).with_name("stand_ins.py"))
PROMPT = 'Mend "the cart" & say %OS% > *.txt, ~ ^ café\\'


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with x_server(800, 600) as server, wine(tmp_path_factory.mktemp("wine") / "Zoë B") as user:
        user.env["DISPLAY"] = server.display
        user.env["CLAUDE_CONFIG_DIR"] = windows_path(user.root / "home" / ".claude")
        user.must("gapreel", "daemon", "start")
        yield user


def data(user, *words):
    return json.loads(user.must("gapreel", *words, "--json").out)["data"]


def last(user):
    return Folder(user.home / "recordings" / data(user, "rec", "get", "last")["recording_id"])


def test_the_demo_is_reviewed_and_packed_and_its_open_reel_is_not_half_deleted(user):
    user.must("gapreel", "demo", "-o", "demo.mp4")
    assert len(ffmpeg.all_frames(user.cwd / "demo.mp4")) > 10
    assert data(user, "review")["verdict"] == "passed"
    assert user.must("gapreel", "review").out.startswith("PASSED: 3 tests passed")

    user.must("gapreel", "rec", "export", "last", "--package", "-o", "démo")
    user.must("gapreel", "verify", "démo")
    with (user.cwd / "démo" / "summary.md").open("ab") as summary:
        summary.write(b"!")
    assert user.run("gapreel", "verify", "démo").returncode == 1

    folder = last(user)
    files = sorted(folder.path.rglob("*"))
    delete = ("gapreel", "rec", "delete", folder.id)
    reel = next(folder.path.rglob("*.mp4"))
    refused = user.run("python", STAND_INS, "player", windows_path(reel), *delete)
    assert refused.returncode == 1
    assert f"a program has {reel.name} open" in refused.err
    assert sorted(folder.path.rglob("*")) == files
    user.must(*delete)
    assert not list(folder.path.parent.glob(f"{folder.id}*"))


def test_accents_are_recorded_and_any_bytes_are_passed_on_as_they_came(user):
    (user.cwd / "say.py").write_text(
        "import os, time\n"
        "os.system('echo h\\xe9llo from cmd')\n"
        "os.write(1, 'tr\\xe8s OEM\\n'.encode('oem'))\n"
        "print('voil\\xe0 Python', flush=True)\n"
        "for byte in 'd\\xe9j\\xe0 na\\xefve \\u2713'.encode():\n"
        "    os.write(1, bytes([byte]))\n"
        "    time.sleep(0.02)\n"
    )
    done = user.must("gapreel", "run", "--label", "Olé ✓", "--", "python", "say.py")
    assert "Olé ✓" in user.must("gapreel", "rec", "list").out
    assert done.stdout == user.must("python", "say.py").stdout
    assert b"tr\x8as OEM" in done.stdout
    picture = shown(last(user))
    for line in ("héllo from cmd", "très OEM", "voilà Python", "déjà naïve ✓"):
        assert line in picture


def test_a_console_shows_accents_when_no_pseudoconsole_can_be_made(user):
    say = "import os, time\n"
    say += "for b in 'd\\xe9j\\xe0\\u2713'.encode(): os.write(1, bytes([b])); time.sleep(0.05)"
    printed = user.on_console("gapreel", "run", "--", "python", "-c", say)
    assert "déjà✓" in re.sub(r"\x1b\[\?25[hl]", "", printed)


def test_keys_and_sizes_reach_the_pseudoconsole_and_the_consoles_modes_come_back(user):
    user.on_console("python", STAND_INS, "pseudoconsole", cue="prêt".encode(), keys="aé".encode())
    seen = json.loads((user.cwd / "seen.json").read_text())
    assert (seen["line"], seen["env"]) == ([True, '"a b"'], "A=é\0")
    assert (seen["typed"], seen["recorded"]) == ("aé\x03", "prêt ✓\r\n")
    assert seen["ending"] == [1, True]
    assert seen["sizes"] == [[100, 24], [70, 20], [70, 20]]
    assert seen["before"] == seen["after"] != seen["during"]


def test_a_crash_keeps_its_exit_code(user):
    crash = "import os; os._exit(0xC0000005 - 2**32)"
    caller = "import subprocess, sys; print(hex(subprocess.call(sys.argv[1:])))"
    done = user.must("python", "-c", caller, "gapreel", "run", "--", "python", "-c", crash)
    assert done.out.strip() == "0xc0000005"


def test_a_prompt_reaches_the_program_behind_npms_shim_unchanged(user):
    agent = user.cwd / "agent.py"
    agent.write_text("#!/usr/bin/env python\nimport json, sys; print(json.dumps(sys.argv[1:]))")
    write_shim(agent, user.cwd / "bin" / "agent")
    words = [f"{PROMPT}\nand a second line", "", "*.py", "%OS%"]
    done = user.must("gapreel", "run", "--label", "shim", "--", r"bin\agent", *words)
    assert json.loads(done.out) == words


def hook_events(user, line, session):
    """Runs the line as Node's `shell: true` does."""
    call = {"tool_name": "Bash", "tool_input": {"command": "echo café"}, "tool_use_id": "t1"}
    caller = "import os, subprocess, sys; sys.exit(subprocess.call(os.environ['LINE'], shell=True))"
    for event in ("PreToolUse", "PostToolUse"):
        payload = {"session_id": session, "cwd": windows_path(user.cwd), "hook_event_name": event}
        sent = json.dumps(payload | call | {"tool_response": {"stdout": "café"}}).encode()
        user.must("python", "-c", caller, input=sent, env={"LINE": f"{line} --patient"})


def test_cmd_runs_an_installed_hook_and_its_step_is_recorded(user):
    data(user, "hooks", "install", "claude-code", "--always")
    settings = user.cwd / ".claude" / "settings.local.json"
    line = json.loads(settings.read_bytes())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    hook_events(user, line, "by-hook")
    assert "echo café" in user.must("gapreel", "rec", "get", "last").out
    assert not data(user, "hooks", "install", "claude-code", "--always")["changed"]
    assert data(user, "hooks", "uninstall", "claude-code")["changed"]


def test_run_attaches_hooks_to_an_agent_that_npm_installed(user):
    agent = user.cwd / "claude.py"
    agent.write_text(
        "#!/usr/bin/env python\n"
        "import json, os, subprocess, sys\n"
        "hooks = json.load(open(sys.argv[1].partition('=')[2] + '/hooks/hooks.json'))['hooks']\n"
        "del os.environ['GAPREEL_HOME'], os.environ['GAPREEL_SESSION']\n"
        "for event in ('PreToolUse', 'PostToolUse'):\n"
        "    call = dict(session_id='s', hook_event_name=event, tool_name='Bash', cwd='C:/w',\n"
        "        tool_use_id='t', tool_input={'command': 'echo attached'}, tool_response={})\n"
        "    line = hooks[event][0]['hooks'][0]['command'] + ' --patient'\n"
        "    subprocess.run(line, shell=True, input=json.dumps(call).encode(), check=True)\n"
    )
    write_shim(agent, user.cwd / "bin" / "claude")
    user.must("gapreel", "run", "--", "bin/claude.cmd", "-p", "Say it")
    assert "echo attached" in user.must("gapreel", "rec", "get", "last").out


def test_a_batch_file_is_given_its_words_as_text(user):
    (user.cwd / "words.cmd").write_text('@python -c "import sys; print(ascii(sys.argv[1:]))" %*\n')
    words = ["a & b > c", "", "(x) ^ y"]
    assert user.must("gapreel", "run", "--", "words", *words).out.strip() == ascii(words)


def test_edge_is_found_and_a_browser_is_driven_over_two_handles(user):
    edge = PREFIX / "drive_c/Program Files (x86)/Microsoft/Edge/Application/msedge.exe"
    edge.parent.mkdir(parents=True, exist_ok=True)
    edge.touch()
    done = user.must("python", STAND_INS, "driver")
    assert done.out.splitlines() == [windows_path(edge), "200000 False"]


def test_the_tests_can_be_collected(user):
    tests = windows_path(Path(__file__).parents[1])
    collected = user.must("python", "-m", "pytest", "--co", "-qq", "-p", "no:cacheprovider", tests)
    assert "test_verdicts.py" in collected.out


def test_a_store_app_is_not_named_after_the_program_that_frames_them_all(user):
    assert json.loads(user.must("python", STAND_INS, "store_app").out) == ["", "python"]


def test_a_window_is_filmed_as_it_changes_and_its_end_is_named(user):
    done = user.must("python", STAND_INS, "window")
    assert done.out, done.err
    app, of_app, grey, seen = json.loads(done.out)
    assert (app, of_app) == ("python", [200, 120, 255])
    assert seen == [
        *([200, 120, 255], [200, 120, grey], [300, 100, grey]),
        *("the window was minimised or left on another desktop", "the window was closed"),
    ]
