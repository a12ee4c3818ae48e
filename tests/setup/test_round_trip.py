"""Installing keeps every byte that is the user's, and uninstalling leaves nothing else."""

import json
import os
import random
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapreel.setup import (
    clients,
    connect,
    hooks,
    launcher,
    native_host,
    removal,
    skill,
    skill_links,
)
from gapreel_sdk.home import Home
from tests.setup.scratch import everything_in, having, put
from tests.support.install import BIN
from tests.support.refusals import refused

CLIENTS = ("claude-code", "codex")
CONFIG = ".codex/config.toml"
JSON_FILES = (
    *("home/.claude.json", "home/.claude/settings.json", "home/.codex/hooks.json"),
    *("project/.claude/settings.local.json", "project/.codex/hooks.json"),
)


@pytest.fixture
def user(user):
    """These clients take any settings. In `test_connect` the real ones read the result."""
    true = shutil.which("true")
    return having(user, **{kind.binary_variable: true for kind in clients.CLIENTS.values()})


def connected(user, step, state, client=None):
    assert {(each.state, each.detail) for each in step(user, client).clients} == {(state, None)}


def installers(user):
    """Each as a function that installs, and one that uninstalls."""
    host = (user, Home(user.home / ".local/share/gapreel"), "chromium", None)
    return [
        (lambda: skill.install(user), lambda: removal.remove_skill(user)),
        (lambda: native_host.install(*host), lambda: native_host.uninstall(*host)),
        (
            lambda: connected(user, connect.install, "connected"),
            lambda: connected(user, connect.uninstall, "missing"),
        ),
        *(
            (lambda at=at: hooks.install(*at), lambda at=at: hooks.uninstall(*at))
            for at in [(user, client, scope) for client in CLIENTS for scope in ("user", "project")]
        ),
    ]


def there_and_back(user, root, seed=0, meanwhile=lambda: None):
    before, steps, chance = everything_in(root), installers(user), random.Random(seed)
    launcher.install(user)
    for install, _ in chance.sample(steps * 2, 2 * len(steps)):
        install()
    meanwhile()
    for _, uninstall in chance.sample(steps, len(steps)):
        uninstall()
    removal.remove_launcher(user)
    assert everything_in(root) == before


def is_within(old, new):
    remaining = iter(new)
    return all(each in remaining for each in old)


@pytest.mark.parametrize("seed", range(4))
def test_what_did_not_exist_is_gone_again_in_whichever_order(user, tmp_path, seed):
    if seed % 2:
        user = having(user, CLAUDE_CONFIG_DIR=tmp_path / "a/b", CODEX_HOME=tmp_path / "a/c")
    there_and_back(user, tmp_path, seed, lambda: skill_links.link(user))


def test_empty_folders_that_existed_stay(user, tmp_path):
    for name in (".codex", ".claude/skills/gapreel", ".local/bin", ".config/chromium"):
        (user.home / name).mkdir(parents=True)
    (user.project / ".claude").mkdir()
    there_and_back(user, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff \r\n",
        "{}",
        "{ }\n\n",
        '{"hooks": {}, "mcpServers": {\n}}',
        '{\r\n\t"mcpServers" : { },\r\n\t"hooks": { "Stop": [ ], "Mine": [] }\r\n}',
        '{"hooks": {"Stop": [{ "hooks":[ ] }], "PreCompact": [{"hooks": []}, 1, {"hooks": []}]}}',
        '\ufeff{ "z": 1.50\n, "mcpServers": {"b": {"command": "\\u00e9"}}\n, "a": 1e3\n}\n',
    ],
    ids=range(8),
)
def test_json_is_spelt_as_it_was_however_empty(user, tmp_path, text):
    for name in JSON_FILES:
        put(tmp_path / name, text, 0o640)
    there_and_back(user, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_claude_codes_settings_keep_an_encoding_that_it_reads(user, tmp_path, encoding):
    path = put(user.home / ".claude/settings.json", '{"a": "é"}'.encode(encoding))

    def check():
        assert json.loads(path.read_bytes().decode(encoding)).keys() == {"a", "hooks"}

    there_and_back(user, tmp_path, meanwhile=check)


def test_links_of_each_kind_stay_links(user, tmp_path):
    dotfiles = tmp_path / "dotfiles"
    (dotfiles / "codex").mkdir(parents=True)
    (user.home / ".codex").symlink_to(dotfiles / "codex")
    (user.home / ".claude.json").symlink_to("../dotfiles/not yet.json")
    (user.home / CONFIG).symlink_to(put(dotfiles / "config.toml", "a = 1", 0o604))
    twin = user.home / ".codex/hooks.json"
    twin.hardlink_to(put(dotfiles / "hooks.json", '{"a": 1}'))

    def check():
        assert "gapreel" in (dotfiles / "not yet.json").read_text()
        assert (dotfiles / "not yet.json").stat().st_mode & 0o777 == 0o600
        assert "gapreel" in (dotfiles / "hooks.json").read_text()

    there_and_back(user, tmp_path, meanwhile=check)
    assert twin.samefile(dotfiles / "hooks.json")


def test_extended_attributes_stay(user, tmp_path):
    path = put(user.home / CONFIG, "a = 1\n")
    try:
        os.setxattr(path, "user.origin", b"mine")
    except (OSError, AttributeError):
        pytest.skip("This file system has no extended attributes.")
    there_and_back(user, tmp_path)
    assert os.getxattr(path, "user.origin") == b"mine"


@pytest.mark.parametrize("is_link", [True, False])
def test_what_the_launcher_and_the_host_replaced_comes_back(user, tmp_path, is_link):
    path = user.home / ".local/bin/gapreel"
    entry = put(
        user.home / "venv/gapreel" if is_link else path, (BIN / "gapreel").read_bytes(), 0o750
    )
    if is_link:
        path.parent.mkdir(parents=True)
        path.symlink_to(os.path.relpath(entry, path.parent))
    put(user.home / ".config/chromium/NativeMessagingHosts/dev.gapreel.host.json", "{}", 0o640)
    there_and_back(user, tmp_path)


def test_the_hosts_program_stays_while_another_browser_needs_it(user):
    home = Home(user.home / "data")
    for place in ("one", "two"):
        native_host.install(user, home, None, Path(place))
    native_host.uninstall(user, home, None, Path("one"))
    assert native_host.status(user, home, None, Path("two")).items[0].state == "current"


def test_the_launcher_is_not_taken_from_under_a_client(user):
    path = Path(launcher.install(user).path)
    connect.install(user, "codex")
    hooks.install(user, "claude-code", "user")
    assert "claude-code --user" in refused("setup_refused", removal.remove_launcher, user).next
    hooks.uninstall(user, "claude-code", "user")
    assert "--client codex" in refused("setup_refused", removal.remove_launcher, user).next
    assert path.exists()


def test_what_the_user_added_in_between_stays(user):
    steps = installers(user)
    for install, _ in steps:
        install()
    settings_file, config = user.home / ".claude/settings.json", user.home / CONFIG
    put(settings_file, settings_file.read_text().replace("{", '{\n  "model":"mine",', 1))
    ours = config.read_text().replace("\nargs", "  # Why?\n# Because.\nargs")
    put(config, f'model = "mine"\n\n{ours}\n# Later.\n[tui]\na = 1\n')
    put(user.home / ".agents/skills/gapreel/notes.md", "Notes.")
    put(user.home / ".codex/skills/gapreel/SKILL.md", "Edited.")
    for _, uninstall in steps:
        uninstall()
    left = {path: path.read_text() for path in user.home.rglob("*") if path.is_file()}
    assert left[settings_file] == '{\n  "model":"mine"\n}\n'
    assert left[config] == 'model = "mine"\n\n# Why?\n# Because.\n\n# Later.\n[tui]\na = 1\n'
    assert left[user.home / ".agents/skills/gapreel/notes.md"] == "Notes."
    assert left[user.home / ".codex/skills/gapreel/SKILL.md"] == "Edited."


def test_a_file_that_the_user_has_made_anew_is_theirs(user, tmp_path):
    path = Path(hooks.install(user, "codex").path)
    put(path, "{ }")
    hooks.install(user, "codex")
    hooks.uninstall(user, "codex")
    assert path.read_text() == "{ }"


@pytest.mark.parametrize("receipt", ["", "[]", '{"path": "", "version": 2, "was_missing": true}'])
def test_without_a_usable_receipt_only_the_hooks_are_removed(user, receipt):
    path = Path(hooks.install(user, "codex").path)
    put(next((user.home / ".local/state/gapreel/receipts").iterdir()), receipt)
    hooks.uninstall(user, "codex")
    assert path.read_text() == "{}\n"


def test_a_receipt_holds_none_of_the_users_settings(user):
    put(user.home / CONFIG, '[mcp_servers.db.env]\nKEY = "hush"\n')
    put(user.home / ".claude.json", '{"key": "hush"}')
    connect.install(user)
    receipts = list((user.home / ".local/state").rglob("*.json"))
    assert len(receipts) == len(clients.CLIENTS)
    assert not any("hush" in path.read_text() for path in receipts)


TOPS = [
    "",
    "# Größe\n",
    'model = "a # b"   # [mcp_servers.gapreel]\n',
    'notes = """\n[mcp_servers.gapreel]\ncommand = "\\""" """"\nmore = \'\'\'\n# \\\'\'\'\n',
    "when = 1979-05-27 07:32:00.5\nodd = nan\nlist = [\n  [1], # ]\n  {a = '}'},\n]\n",
]
SERVERS = [
    "",
    "[mcp_servers]\n",
    "mcp_servers = {}\n",
    "mcp_servers = {  a = { command = 'a' } }  # inline\n",
    'mcp_servers.a.command = "a"\n',
    '[mcp_servers]\n"a.b" = {command="a"}\n',
    '  [ "mcp_servers" . a ]\n\tcommand="a"\n# args = ["off"]\n\n# [mcp_servers.old]\n',
    "[mcp_servers.a]\ncommand = 'a'\n[tui]\n\n[mcp_servers.b]\ncommand = 'b'\n",
]
ENDS = ["", "\n\n", "  ", "# The end.\n", "[[skills.config]]\n", "[empty]\n"]


@settings(
    max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
@given(
    parts=st.tuples(*map(st.sampled_from, (["", "\ufeff"], TOPS, SERVERS, ENDS))),
    newline=st.sampled_from(["\n", "\r\n"]),
    ends_a_line=st.booleans(),
)
def test_codexs_config_keeps_every_byte(user, parts, newline, ends_a_line):
    text = "".join(parts)
    text = (text if ends_a_line else text.rstrip("\n")).replace("\n", newline)
    path = put(user.home / CONFIG, text)
    connected(user, connect.install, "connected", "codex")
    edited = path.read_bytes().decode()
    assert is_within(text, edited)
    assert tomllib.loads(edited.removeprefix("\ufeff"))["mcp_servers"]["gapreel"]["required"]
    assert edited.count("\r") == (edited.count("\n") if "\r" in text else 0)
    connected(user, connect.uninstall, "missing", "codex")
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            "# A\n[mcp_servers.'gapreel']\n  command = OLD\n  args = ['mcp']\n  enabled = false\n"
            "  env_vars = [\n    'MINE', # B\n  ]\n[tui]\n\n[mcp_servers.gapreel.env]\nA=1\n# C",
            "# A\n# B\n[tui]\n# C",
        ),
        (
            "[mcp_servers]\ngapreel.command = OLD\na.command = 'a'\ngapreel.args = ['mcp']",
            "[mcp_servers]\na.command = 'a'",
        ),
        (
            "[mcp_servers]\ngapreel = {args = ['mcp'], command = OLD, env_vars = []}\n# A\n",
            "[mcp_servers]\n# A\n",
        ),
        (
            "mcp_servers = { a = {}, gapreel.command = OLD, gapreel.args = ['mcp'] }\n",
            "mcp_servers = { a = {} }\n",
        ),
    ],
    ids=["tables", "dotted", "inline", "inline and dotted"],
)
def test_an_entry_in_any_form_is_mended_and_removed_without_its_neighbours(user, text, left):
    path = put(user.home / CONFIG, text.replace("OLD", "'/old/gapreel'"))
    connected(user, connect.install, "connected", "codex")
    assert is_within(text.replace("OLD", "").replace("false", ""), path.read_text())
    connected(user, connect.uninstall, "missing", "codex")
    assert path.read_text() == left


@pytest.mark.parametrize("text", ["mcp_servers = 3\n", "mcp_servers = []\n", "[[mcp_servers]]\n"])
def test_a_config_that_can_hold_no_server_is_left(user, tmp_path, text):
    put(user.home / CONFIG, text)
    before = everything_in(tmp_path)
    [found] = connect.install(user, "codex").clients
    assert (found.state, "mcp_servers" in found.detail) == ("failed", True)
    assert everything_in(tmp_path) == before
