"""Connecting OpenCode, and taking that back."""

import json
import re

import pytest

from gapreel.harnesses.opencode import plugin
from gapreel.setup import clients, connect, hooks, hooks_doctor, init
from gapreel_sdk.errors import GapreelError
from tests.setup.scratch import everything_in, having, put

STALE = (
    '{"type": "local", "command": ["/gone/gapreel", "mcp", "--profile", "all"], "enabled": false}'
)
SETTINGS = {
    "none": {},
    "plain": {"opencode.json": '{"model": "a/b"}'},
    "comments": {"opencode.jsonc": '// Mine\r\n{\r\n\t"mcp": {/* none */},\r\n}\r\n'},
    "comments in .json": {"opencode.json": '\ufeff{"model": "a/b", // Mine\n}'},
    "stale in the other file": {
        "opencode.jsonc": "{}",
        "opencode.json": f'{{"mcp": {{"gapreel": {STALE}}}}}',
    },
    "own npmrc": {".npmrc": "registry=https://example.com\n"},
}


@pytest.fixture
def user(user, tmp_path):
    return having(user, PATH=put(tmp_path / "bin/opencode", "#!/bin/sh\n", 0o755).parent)


def state(user):
    return connect.status(user, "opencode").clients[0].state


@pytest.mark.parametrize("files", SETTINGS.values(), ids=SETTINGS)
def test_init_connects_it_and_the_undo_leaves_every_byte_as_it_was(user, files):
    for name, text in files.items():
        put(user.home / ".config/opencode" / name, text)
    before = everything_in(user.home)
    init.carry_out(made := init.plan(user))
    assert {change.state for change in made.changes} == {"written"}
    assert state(user) == "connected"
    assert not hooks_doctor.examine(user, "opencode").problems
    assert {change.state for change in init.plan(user).changes} == {"current"}
    init.undo(user)
    assert everything_in(user.home) == before


def test_its_folder_follows_xdg_config_home(user, tmp_path):
    init.carry_out(init.plan(having(user, XDG_CONFIG_HOME=tmp_path / "xdg")))
    settings = json.loads((tmp_path / "xdg/opencode/opencode.json").read_text())
    assert settings["mcp"]["gapreel"]["command"][1:] == ["mcp"]
    init.undo(user)
    assert not (tmp_path / "xdg").exists()


@pytest.mark.parametrize("entry", ['{"type": "remote", "url": "x"}', '{"command": "a"}', "[]"])
def test_someone_elses_entry_is_left(user, entry):
    put(user.home / ".config/opencode/config.json", f'{{"mcp": {{"gapreel": {entry}}}}}')
    assert connect.install(user, "opencode").clients[0].state == "foreign"


def test_a_projects_plugin_comes_and_goes_whole(user):
    hooks.install(user, "opencode")
    assert not hooks_doctor.examine(user, "opencode").problems
    [problem] = hooks_doctor.examine(having(user, OPENCODE_PURE=1), "opencode").problems
    assert "OPENCODE_PURE" in problem.message
    hooks.uninstall(user, "opencode")
    assert not everything_in(user.project)


def test_someone_elses_plugin_of_that_name_is_left(user):
    put(clients.find(user, "opencode").hooks_file("user"), "export const Mine = () => ({});")
    with pytest.raises(GapreelError, match="is not Gapreel's"):
        hooks.install(user, "opencode", "user")


def test_any_path_stays_text_in_the_plugin():
    line = hooks.line("/a b/\\1\"'\n`${x}`/gapreel", "opencode", always=True)
    assert plugin.command_in(plugin.text(line)) == line


def test_the_plugin_sends_just_the_events_that_the_doctor_lists(user):
    sent = set(re.findall(r'send\(\w+, "(\w+)"', plugin.text("gapreel")))
    assert sent == set(clients.find(user, "opencode").events)
