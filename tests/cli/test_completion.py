"""Tab, pressed in the real shells."""

import os
import pty
import select
import shutil
import subprocess

import pytest

from tests.support.install import BIN, PATIENCE_S, Install

LABEL = "$(touch ran) `touch ran` a:b \x1b[2J Fix"
SHELLS = {
    "bash": (["bash", "--norc"], 'eval "$(gapreel completion bash)"'),
    "zsh": (["zsh", "-f"], 'autoload compinit; compinit -uD; eval "$(gapreel completion zsh)"'),
}


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("completion")) as install:
        client = install.start().client()
        client.rec_start({"kind": "none"}, label=LABEL)
        install.short_id = client.rec_stop().recording_id[-8:]
        (install.cwd / "past session.jsonl").touch()
        install.env |= {"PATH": f"{BIN}:{install.env['PATH']}", "TERM": "dumb"}
        yield install


def offered(install, line):
    lines = install.cli("__complete", "zsh", line).out.splitlines()
    return [each.partition("\t")[0] for each in lines]


def test_it_offers_what_fits_and_starts_no_daemon(fresh):
    (fresh.cwd / "tests/gapreel").mkdir(parents=True)
    (fresh.cwd / "tests/gapreel/cart.tape").touch()
    skill = fresh.cwd / fresh.env["HOME"] / ".agents/skills/release"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").touch()
    expected = {
        "gapreel --session x rec sh": ["show"],
        "gapreel rec list --verdict=p": ["--verdict=passed"],
        "gapreel review --turn 2 ": ["last"],
        "gapreel run pytest --": [":files"],
        "gapreel tape test ": ["tests/gapreel/cart.tape"],
        "gapreel skill bench 're": ["release"],
    }
    assert {line: offered(fresh, line) for line in expected} == expected
    assert not fresh.home.exists()


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_and_labels_stay_text(user, shell):
    command, setup = SHELLS[shell]
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = user.env | {"TERM": "vt100", "COLUMNS": "120", "LINES": "40"}
    process = subprocess.Popen(["setsid", "-c", *command], env=env, cwd=user.cwd, **streams)

    def press(keys, awaited):
        os.write(ours, keys.encode())
        shown = b""
        while awaited.encode() not in shown:
            assert select.select([ours], [], [], PATIENCE_S)[0], shown
            shown += os.read(ours, 65536)
        return shown

    try:
        press(f"{setup}; echo rea''dy\n", "ready")
        press("gapreel rev\t--mark\t", "markdown")
        press("\x15gapreel rec list --verdict=dou\t", "btful")
        press("\x15gapreel rec import past\t", "session.jsonl")
        press(f"\x15gapreel play {user.short_id[:3]}\t", user.short_id[3:])
        listed = press("\x15gapreel play \t\t", "Fix")
        assert b"$(touch ran) `touch ran` a:b" in listed and b"\x1b[2J" not in listed
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    assert not (user.cwd / "ran").exists()


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
def test_fish_completes_and_labels_stay_text(user):
    lines = ("gapreel play ", "gapreel rec import past", "gapreel rec list --verdict=dou")
    script = "gapreel completion fish | source" + "".join(f"; complete -C '{x}'" for x in lines)
    shown = subprocess.check_output(["fish", "-Nc", script], env=user.env, cwd=user.cwd, text=True)
    assert f"{user.short_id}\tunchecked: $(touch ran) `touch ran` a:b" in shown
    assert "past session.jsonl" in shown and "--verdict=doubtful" in shown
    assert not (user.cwd / "ran").exists()
