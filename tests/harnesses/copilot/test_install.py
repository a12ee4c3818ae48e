import json
import shutil
import subprocess
from pathlib import Path

import pytest

from gapreel.harnesses.copilot.install import hooks_text
from gapreel.setup import connect, hooks, hooks_doctor, init
from gapreel.setup.user import User
from tests.setup.scratch import everything_in, put


@pytest.fixture
def user(tmp_path):
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    variables = {
        "HOME": str(tmp_path / "home"),
        "GAPREEL_CONNECT_COPILOT_BIN": shutil.which("true"),
    }
    return User(variables, tmp_path / "project", tmp_path / "system")


@pytest.mark.parametrize(
    "servers", [None, '\ufeff{\r\n\t"mcpServers": {"mine": {"command": "a"}} // Mine\r\n}']
)
def test_init_connects_it_and_the_undo_leaves_every_byte_as_it_was(user, servers):
    if servers:
        put(user.home / ".copilot/mcp-config.json", servers, 0o640)
        put(user.home / ".copilot/hooks/mine.json", "{}")
    before = everything_in(user.home)
    init.carry_out(init.plan(user, ["copilot"]))
    assert connect.status(user, "copilot").clients[0].state == "connected"
    assert not hooks_doctor.examine(user, "copilot").problems
    init.undo(user)
    assert everything_in(user.home) == before


def test_the_doctor_names_a_setting_that_switches_hooks_off(user):
    init.carry_out(init.plan(user, ["copilot"]))
    put(user.home / ".copilot/settings.json", '// Mine\n{"disableAllHooks": true}')
    [problem] = hooks_doctor.examine(user, "copilot").problems
    assert "disableAllHooks" in problem.message


@pytest.mark.parametrize("start", ["\ufeff", "// Mine\n"])
def test_a_file_of_hooks_that_it_would_skip_is_reported_and_mended(user, start):
    path = Path(hooks.install(user, "copilot").path)
    put(path, start + path.read_text())
    [problem] = hooks_doctor.examine(user, "copilot").problems
    assert "not plain JSON" in problem.message
    hooks.install(user, "copilot")
    assert not hooks_doctor.examine(user, "copilot").problems


def test_a_hook_whose_program_has_gone_denies_no_call():
    [handler] = json.loads(hooks_text("/gone/gapreel hook copilot"))["hooks"]["PreToolUse"]
    assert subprocess.run(["bash", "-c", handler["bash"]], capture_output=True).returncode == 0
