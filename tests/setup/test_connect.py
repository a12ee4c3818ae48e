"""Against the real clients' command lines, which need no model for this."""

import json
import os
import subprocess
import threading
import tomllib

import pytest

from gapreel.setup import connect
from tests.setup.scratch import everything_in, having, put
from tests.support.agents import offline_clients
from tests.support.install import BIN

OWN = str(BIN / "gapreel")


@pytest.fixture
def user(user, tmp_path):
    return having(user, **offline_clients(tmp_path / "clients"))


def outcome(step, user, client):
    [found] = step(user, client).clients
    return found.state, found.changed


def test_claude_code_goes_through_each_state_and_keeps_the_users_additions(user):
    user = having(user, CLAUDE_CONFIG_DIR=user.home / "elsewhere")
    path = user.home / "elsewhere/.claude.json"
    other = {"type": "stdio", "command": "/bin/true", "args": ["größer"], "env": {}}
    old = {**other, "command": "/old/gapreel", "args": ["mcp", "--profile", "evidence"]}
    old["env"] = {"MINE": "1"}
    put(path, json.dumps({"mcpServers": {"other": other, "gapreel": old}}))

    def servers():
        return json.loads(path.read_bytes())["mcpServers"]

    assert outcome(connect.status, user, "claude-code") == ("stale", False)
    assert outcome(connect.install, user, "claude-code") == ("connected", True)
    assert servers() == {"other": other, "gapreel": old | {"command": OWN}}
    assert outcome(connect.install, user, "claude-code") == ("connected", False)
    assert outcome(connect.uninstall, user, "claude-code") == ("missing", True)
    assert outcome(connect.uninstall, user, "claude-code") == ("missing", False)
    assert servers() == {"other": other}


def test_codex_is_given_the_names_of_variables_and_never_their_values(user):
    folder = user.home / "not made yet"
    user = having(user, CODEX_HOME=folder, GAPREEL_HOME="/my/data", GAPREEL_CORE_TOKEN="hush")
    assert outcome(connect.status, user, "codex") == ("missing", False)
    assert outcome(connect.install, user, "codex") == ("connected", True)
    entry = tomllib.loads((folder / "config.toml").read_text())["mcp_servers"]["gapreel"]
    names = set(entry.pop("env_vars"))
    assert entry.pop("tools")["browser_click"] == {"approval_mode": "approve"}
    assert entry == {"command": OWN, "args": ["mcp"], "required": True}
    assert {"GAPREEL_HOME", "XDG_DATA_HOME", "GAPREEL_SESSION", "DISPLAY"} <= names
    assert outcome(connect.uninstall, user, "codex") == ("missing", True)


def test_codexs_file_keeps_its_form(user):
    text = '\ufeff# Größe\r\nmodel = "mine"  # why\r\n'
    path = put(user.home / ".codex/config.toml", text, 0o640)
    assert outcome(connect.install, user, "codex") == ("connected", True)
    assert outcome(connect.uninstall, user, "codex") == ("missing", True)
    assert (path.read_bytes().decode(), path.stat().st_mode & 0o777) == (text, 0o640)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_stale_codex_entry_is_mended_in_place(user, newline):
    text = """\
# Größe
[mcp_servers.gapreel]
command = "/old/gapreel"  # mine
args = ["mcp"]
required = false
default_tools_approval_mode = "approve"

[mcp_servers.gapreel.env]
MINE = "1"
""".replace("\n", newline)
    real = put(user.home / "dotfiles.toml", text, 0o640)
    (user.home / ".codex").mkdir()
    (user.home / ".codex/config.toml").symlink_to(real)
    assert outcome(connect.install, user, "codex") == ("connected", True)
    lines = real.read_bytes().decode().split(newline)
    kept = [line for line in lines if not line.startswith(("env_vars", "tools.browser_snap"))]
    assert kept == text.replace("/old/gapreel", OWN).split(newline)
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("state", "for_claude", "for_codex"),
    [
        (
            "foreign",
            '{"mcpServers": {"gapreel": {"type": "http", "url": "https://example.test"}}}',
            '[mcp_servers.gapreel]\ncommand = "/bin/echo"\nargs = ["mcp"]\n',
        ),
        ("failed", '{"mcpServers": ', "[mcp_servers\n"),
    ],
    ids=["foreign", "failed"],
)
def test_a_foreign_entry_or_a_broken_file_is_never_touched(user, state, for_claude, for_codex):
    texts = {user.home / ".claude.json": for_claude, user.home / ".codex/config.toml": for_codex}
    for path, text in texts.items():
        put(path, text)
    for step in (connect.install, connect.uninstall):
        assert [client.state for client in step(user).clients[:2]] == [state, state]
    assert {path: path.read_text() for path in texts} == texts


def ask(user, *words):
    options = {"env": user.environment, "cwd": user.project, "stdin": subprocess.DEVNULL}
    return subprocess.check_output(words, **options, stderr=subprocess.DEVNULL, text=True)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff[mcp_servers.db]\r\ncommand = "db"\r\n# args = ["--off"]\r\n\r\n# The end',
        "mcp_servers = {\n  # First\n  db = { command = 'db' }, # Last\n}\n",
        "mcp_servers.db.command = 'db'\n",
    ],
    ids=["comments", "inline", "dotted"],
)
def test_codex_reads_the_entry_and_the_file_comes_back_whole(user, text):
    path = put(user.home / ".codex/config.toml", text)
    assert outcome(connect.install, user, "codex") == ("connected", True)
    listed = json.loads(ask(user, "codex", "mcp", "list", "--json"))
    commands = {each["name"]: each["transport"]["command"] for each in listed}
    assert commands == {"db": "db", "gapreel": OWN}
    assert outcome(connect.uninstall, user, "codex") == ("missing", True)
    assert path.read_bytes().decode() == text


def test_asking_codex_leaves_nothing_in_its_folder(user, tmp_path):
    user = having(user, TMPDIR=user.project)
    put(user.home / ".codex/config.toml", 'model = "mine"\n')
    before = everything_in(tmp_path)
    assert outcome(connect.install, user, "codex") == ("connected", True)
    assert outcome(connect.status, user, "codex") == ("connected", False)
    assert outcome(connect.uninstall, user, "codex") == ("missing", True)
    assert everything_in(tmp_path) == before


def test_a_config_that_codex_refuses_is_never_called_connected(user):
    path = put(user.home / ".codex/config.toml", 'approval_policy = "never"\n')
    connect.install(user, "codex")
    put(path, path.read_text().replace("never", "Sometimes"))
    for step in (connect.status, connect.install):
        [found] = step(user, "codex").clients
        assert (found.state, "Sometimes" in found.detail) == ("failed", True)
    assert outcome(connect.uninstall, user, "codex") == ("missing", True)
    assert path.read_text() == 'approval_policy = "Sometimes"\n'


def test_what_the_clients_write_in_between_stays(user):
    config = put(user.home / ".codex/config.toml", 'model = "mine"\n# A note\n')
    connect.install(user)
    assert OWN in ask(user, "claude", "mcp", "get", "gapreel")
    ask(user, "claude", "mcp", "add", "--scope", "user", "db", "--", "db")
    ask(user, "codex", "mcp", "add", "db", "--", "db")
    state = json.loads((user.home / ".claude.json").read_bytes())
    assert [each.state for each in connect.uninstall(user).clients[:2]] == ["missing"] * 2
    del state["mcpServers"]["gapreel"]
    assert json.loads((user.home / ".claude.json").read_bytes()) == state
    assert "# A note\n" in config.read_text()
    servers = {"db": {"command": "db"}}
    assert tomllib.loads(config.read_text()) == {"model": "mine", "mcp_servers": servers}


def test_claude_codes_lock_is_waited_for_unless_it_has_lapsed(user):
    path, lock = user.home / ".claude.json", user.home / ".claude.json.lock"
    lock.mkdir()
    os.utime(lock, (2**32, 2**32))
    installing = threading.Thread(target=connect.install, args=(user, "claude-code"))
    installing.start()
    installing.join(0.3)
    put(path, '{"written": "under the lock"}')
    os.utime(lock, (0, 0))
    installing.join()
    assert json.loads(path.read_bytes()).keys() == {"written", "mcpServers"}
    assert not lock.exists()
