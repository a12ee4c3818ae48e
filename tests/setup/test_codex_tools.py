"""What Codex's entry says about single tools."""

import shutil
import tomllib

import pytest

from gapreel.harnesses.codex.install import APPROVED
from gapreel.setup import connect, init
from gapreel.setup.clients import find
from gapreel_sdk.operations import OPERATIONS
from tests.setup.scratch import having, put

CONFIG = ".codex/config.toml"
ENTRY = "[mcp_servers.gapreel]\ncommand = 'gapreel'\nargs = ['mcp']\n"


@pytest.fixture
def user(user):
    """This Codex takes any settings. In `tests/mcp` the real one acts on them."""
    return having(user, GAPREEL_CONNECT_CODEX_BIN=shutil.which("true"))


def test_codex_stops_asking_only_about_tools_that_need_a_browser_scope():
    cancelled = {
        name: each.scope
        for name, each in OPERATIONS.items()
        if each.is_tool
        and (each.effect == "destroys" or (each.effect == "writes" and each.open_world))
    }
    assert set(APPROVED) == {name for name, scope in cancelled.items() if "browser:" in scope}


@pytest.mark.parametrize(
    "mine",
    [
        "tools.browser_fill.approval_mode = 'prompt'\n",
        "tools = {browser_fill = {approval_mode = 'prompt'}, browser_click = {}}\n",
        "[mcp_servers.gapreel.tools] # Mine\nbrowser_fill = { approval_mode = 'prompt' }",
        "\n[mcp_servers.gapreel.tools.browser_fill]\napproval_mode = 'prompt'\n\n"
        "[mcp_servers.gapreel.tools.browser_click]\noutput_token_limit = 9\n",
    ],
    ids=["dotted", "inline", "one table", "tables"],
)
def test_a_mode_that_the_user_chose_stays_and_the_undo_removes_the_rest(user, mine):
    path = put(user.home / CONFIG, ENTRY + mine)
    plan = init.plan(user, ["codex"])
    assert any("without asking" in change.content for change in plan.changes)
    init.carry_out(plan)
    assert [change.problem for change in plan.changes if change.problem] == []
    tools = tomllib.loads(path.read_text())["mcp_servers"]["gapreel"]["tools"]
    modes = {name: tools[name]["approval_mode"] for name in APPROVED}
    assert modes == dict.fromkeys(APPROVED, "approve") | {"browser_fill": "prompt"}
    init.undo(user)
    assert path.read_text() == ENTRY + mine


def test_a_default_mode_is_not_overridden(user):
    path = put(user.home / CONFIG, ENTRY + "default_tools_approval_mode = 'prompt'\n")
    assert connect.install(user, "codex").clients[0].state == "connected"
    assert '"approve"' not in path.read_text()


def test_a_table_for_another_tool_can_follow_the_entry(user):
    connect.install(user, "codex")
    with (user.home / CONFIG).open("a") as config:
        config.write("\n[mcp_servers.gapreel.tools.rec_delete]\napproval_mode = 'approve'\n")
    assert connect.status(user, "codex").clients[0].state == "connected"
    assert connect.uninstall(user, "codex").clients[0].state == "missing"


def test_the_plugins_setting_is_named_until_it_is_chosen(user):
    table = '[plugins."gapreel@mine".mcp_servers.gapreel]'
    put(user.home / CONFIG, '[plugins."gapreel@mine"]\nenabled = true\n')
    assert table in find(user, "codex").plugin_lack()
    put(user.home / CONFIG, f"{table}\ndefault_tools_approval_mode = 'approve'\n")
    assert find(user, "codex").plugin_lack() is None
