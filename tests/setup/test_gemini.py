"""Gemini CLI's one settings file, which may hold comments."""

import sys

import pytest

from gapreel.setup import clients, hooks, hooks_doctor, init, skill_links
from tests.setup.scratch import everything_in, having, put

SETTINGS = [
    None,
    '// Mine\n{\n  "theme": "dark" // For now\n}\n',
    '{\r\n\t"hooks": { /* None */ },\r\n\t"mcpServers": {"x": {"command": "y"} // Theirs\r\n}}',
]


@pytest.fixture
def user(user):
    return having(user, GAPREEL_CONNECT_GEMINI_BIN=sys.executable)


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("text", SETTINGS)
def test_init_connects_it_and_undo_puts_every_byte_back(user, text, is_moved):
    home = user.home / "moved" if is_moved else user.home
    user = having(user, GEMINI_CLI_HOME=home) if is_moved else user
    if text:
        put(home / ".gemini/settings.json", text)
    before = everything_in(user.home)
    plan = init.plan(user, ["gemini"])
    init.carry_out(plan)
    assert {change.state for change in plan.changes} == {"written"}
    client = clients.find(user, "gemini")
    assert (client.server_file, client.server().is_ours) == (home / ".gemini/settings.json", True)
    assert hooks_doctor.examine(user, "gemini").problems == []
    # It would warn at every start of a skill that it finds twice.
    assert {link.state for link in skill_links.link(user)} == {"linked"}
    assert not (home / ".gemini/skills").exists()
    init.undo(user)
    assert everything_in(user.home) == before


@pytest.mark.parametrize("setting", ['"enabled": false', '"disabled": ["gapreel"]'])
def test_the_doctor_names_the_setting_that_switches_the_hooks_off(user, setting):
    hooks.install(user, "gemini", "user")
    path = put(user.project / ".gemini/settings.json", f'{{"hooksConfig": {{{setting}}}}}')
    [problem] = hooks_doctor.examine(user, "gemini").problems
    assert "hooksConfig" in problem.message
    assert str(path) in problem.message
