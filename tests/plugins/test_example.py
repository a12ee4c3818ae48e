"""The manual's own package, built and installed, under a real daemon."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import DENY_TOOLS, GATES, SINKS
from tests.harnesses.reading import jsonl, tool_result, tool_use
from tests.ingest.hooks.rig import call
from tests.ingest.importing import making as m
from tests.support.install import CACHE, Install, eventually

MANUAL = Path(__file__).parents[2] / "docs" / "privacy.md"
HOLE = "part of the run was left out by the setting plugins.gates (no-payroll)"


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    root = tmp_path_factory.mktemp("example")
    files = re.findall(r"```(?:toml|python)\n(# (\S+)\n.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(files) == 2 and sum(text.count("\n") for text, _ in files) < 30
    (package := root / "package").mkdir()
    for text, name in files:
        (package / name).write_text(text)
    install = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "-q",
        "--cache-dir",
        CACHE / "uv",
        "--python",
        sys.executable,
    ]
    subprocess.run([*install, "--target", root / "site", package], check=True)
    with Install(root) as user:
        user.env["PYTHONPATH"] = str(root / "site")
        for setting in (GATES, SINKS):
            (name,) = re.findall(rf"config set {setting.name} (\S+)", MANUAL.read_text())
            setting.write(Home(user.home), name)
        yield user.start()


def summed_up(user, recording_id):
    """What was stored and what the sink saw, neither of which may hold the word."""
    diary = Path(user.env["HOME"], "diary.jsonl")

    def seen():
        lines = diary.read_text().split("\n")[:-1] if diary.exists() else []
        own = [each for each in map(json.loads, lines) if each["recording_id"] == recording_id]
        return any(each["kind"] == "end" for each in own) and own

    observed = [each["text"] for each in eventually(seen) if each["kind"] in ("call", "result")]
    assert b"payroll" not in (user.stored_bytes() + diary.read_bytes()).replace(b"no-payroll", b"")
    got = user.client().rec_get(recording_id=recording_id)
    assert ({hole.reason for hole in got.health.missing}, got.verdict) == ({HOLE}, "incomplete")
    return observed


def ran(user, *words, **options):
    done = user.cli("run", *words, **options)
    assert done.returncode == 0 and "payroll" in done.out
    return re.search(r"rec_[0-9a-f]{16}", done.err)[0]


def test_it_gates_and_observes_a_stream_a_plain_command_hooks_and_an_import(user):
    lines = [tool_use("a", command="cat payroll.csv"), tool_result("a", "Ann 7")]
    lines += [tool_use("b", command="ls"), tool_result("b", "cart.js")]
    streamed = ran(user, "--prompt", "Sum the payroll", "--", "cat", input=jsonl(*lines))
    printed = ran(user, "--verify", "echo pay''roll", "--", "echo", "payroll")
    (user.cwd / "list").write_text("the payroll\n")
    shown = ran(user, "--", "cat", "list")

    client = user.client("s")
    hooked = client.rec_start(target={"kind": "none"}).recording_id
    for name, command in (("a", "cat payroll.csv"), ("b", "ls")):
        given = {"tool_input": {"command": command}, "tool_response": {"stdout": "cart.js"}}
        payload = json.dumps(call("PostToolUse", name, **given)).encode()
        assert user.cli("hook", "claude-code", input=payload).returncode == 0
    client.rec_stop(export=False)

    lines = [m.prompt(0, "Sum the payroll"), m.call(1, "a", "cat payroll.csv"), m.result(2, "a")]
    lines += [m.call(3, "b", "ls"), m.result(4, "b", "cart.js"), m.said(5, "The payroll is 7")]
    path = m.write(user.root / "session.jsonl", lines)
    imported = client.rec_import(path=str(path)).recording_id

    for recording_id in (streamed, hooked, imported):
        assert summed_up(user, recording_id) == ["Shell: ls", "cart.js"]
    assert summed_up(user, printed) == ["Verify: echo pay''roll", ""]
    assert summed_up(user, shown) == ["cat list", ""]


def test_a_pack_enters_only_if_the_gate_admits_all_of_it(user):
    client, packs = user.client("packing"), {}
    GATES.write(Home(user.home), "")
    for note in ("The payroll", "The cart"):
        recording_id = client.rec_start(target={"kind": "none"}).recording_id
        client.rec_mark(note=note)
        client.rec_stop(export=False)
        packs[note] = user.root / f"{note}.gapreel"
        Path(client.rec_pack(recording_id=recording_id).path).rename(packs[note])
        client.rec_delete(recording_id=recording_id)
    GATES.write(Home(user.home), "no-payroll")
    assert client.rec_import(path=str(packs["The cart"])).change == "created"
    with pytest.raises(GapreelError, match=r"holds a mark event that was refused .*no-payroll"):
        client.rec_import(path=str(packs["The payroll"]))


def test_the_deny_lists_are_a_gate_for_packs_too(user):
    client, lines = user.client("denying"), [m.prompt(60), m.call(61, "a", "ls"), m.result(62, "a")]
    imported = client.rec_import(path=str(m.write(user.root / "other.jsonl", lines)))
    packed = client.rec_pack(recording_id=imported.recording_id).path
    DENY_TOOLS.write(Home(user.home), "Bash")
    with pytest.raises(GapreelError, match=r"refused by the setting capture\.deny_tools"):
        client.rec_import(path=packed)
    DENY_TOOLS.write(Home(user.home), "")
    assert client.rec_import(path=packed).change == "created"


def test_the_doctor_lists_plug_ins_and_names_one_that_is_missing(user, monkeypatch):
    from gapreel.daemon.checkup import _plugins

    monkeypatch.syspath_prepend(user.env["PYTHONPATH"])
    monkeypatch.setenv("PYTHONPATH", user.env["PYTHONPATH"])
    monkeypatch.setenv("GAPREEL_HOME", str(user.root / "other"))
    GATES.write(Home(), "no-payroll,absent")
    assert [(each["state"], each["detail"]) for each in _plugins()] == [
        ("ok", "no-payroll is on"),
        ("broken", "absent is not installed"),
        ("ok", "diary is installed, and not in plugins.sinks"),
    ]
