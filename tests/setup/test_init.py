"""`init` connects whatever it finds, and its undo leaves HOME as it was before."""

import json
import os
import random
import shutil
import tomllib
from contextlib import suppress

import pytest

from gapreel.harnesses.claude_code.install import ClaudeCode
from gapreel.setup import clients, connect, files, hooks, init, launcher, skill
from gapreel.setup.hook_file import OwnFile
from gapreel_sdk.errors import GapreelError
from tests.setup.scratch import everything_in, having, put
from tests.support.install import BIN
from tests.support.refusals import refused

SETTINGS, STATE = ".claude/settings.json", ".claude.json"
CONFIG, HOOKS = ".codex/config.toml", ".codex/hooks.json"
LAUNCHER = ".local/bin/gapreel"
GONE = '#!/bin/sh\nGAPREEL_LAUNCHER=1\nexec /gone/gapreel-core "$@"\n'
JSON_TEXTS = [
    "",
    "{ }\n\n",
    '{\r\n\t"mcpServers" : { },\r\n\t"hooks": { "Stop": [ ], "Mine": [] }\r\n}',
    '{"hooks": {"Stop": [{ "hooks":[ ] }, {"hooks": [{"type": "command", "command": "mine"}]}]}}',
    '\ufeff{ "z": 1.50\n, "mcpServers": {"b": {"command": "\\u00e9"}}\n, "a": 1e3\n}\n',
    '{"mcpServers": {"gapreel": {"command": "\\/old\\/gapreel", "args": ["mcp", "--x"]}}}',
    '{"hooks": {"Stop": [{"hooks": [{"command": "\\/old\\/gapreel  hook codex"}]}]}}',
    '{"enabledPlugins": {"gapreel@gapreel": true}}',
    "{ not JSON",
]
TOML_TEXTS = [
    "",
    "# Mine\r\nmodel = 'a'",
    "mcp_servers = { b = { command = 'b' } }\n",
    "[mcp_servers.gapreel] # Mine\ncommand = '/old/gapreel'\nenabled=false\nargs = ['mcp']",
    "[mcp_servers]\ngapreel = {command='gapreel',args=['mcp'],env_vars=[ 'A' ]}\n",
    "mcp_servers.gapreel.args = ['mcp']\nmcp_servers.gapreel.command = 'gapreel' # Mine",
    "[mcp_servers.gapreel]\ncommand='gapreel'\nargs=['mcp']\n[mcp_servers.gapreel.tools.a]\n",
    "[mcp_servers.gapreel]\ncommand = 'theirs'\n",
    '[plugins."gapreel@gapreel"]\nenabled = true\n',
    "= not TOML",
]


@pytest.fixture
def user(user):
    true = shutil.which("true")
    user = having(user, GAPREEL_CONNECT_CLAUDE_BIN=true, GAPREEL_CONNECT_CODEX_BIN=true)
    return having(user, PATH="")


def run(user, *names):
    made = init.plan(user, names)
    init.carry_out(made)
    return made


def states(changes):
    return {change.state for change in changes}


def older_skill(folder):
    put(folder / "SKILL.md", "Old words.", 0o640)
    put(folder / skill.STAMP, skill.stamp("Old words."))


def some_home(user, chance):
    home, maybe = user.home, lambda odds=0.3: chance.random() < odds
    for name in (SETTINGS, STATE, HOOKS, CONFIG):
        if maybe(0.7):
            text = chance.choice(TOML_TEXTS if name == CONFIG else JSON_TEXTS)
            put(home / name, text, chance.choice([0o600, 0o644, 0o664]))
            if maybe(0.2):
                (home / name).rename(home / name.replace("/", "-").replace(".", "_"))
                (home / name).symlink_to(home / name.replace("/", "-").replace(".", "_"))
    for name in (".local/bin", ".local/state", ".claude/skills/gapreel", ".agents"):
        if maybe():
            (home / name).mkdir(0o750, parents=True, exist_ok=True)
    if maybe():
        older_skill(home / chance.choice([".claude", ".codex", ".agents"]) / "skills/gapreel")
    if maybe(0.2):
        (home / LAUNCHER).parent.mkdir(parents=True, exist_ok=True)
        (home / LAUNCHER).symlink_to(BIN / "gapreel")
    elif maybe(0.4):
        put(home / LAUNCHER, chance.choice([GONE, (BIN / "gapreel").read_text(), "Mine"]), 0o700)
    earlier = [
        lambda: launcher.install(user),
        lambda: connect.install(user),
        lambda: skill.install(user),
        lambda: hooks.install(user, "claude-code", "user"),
        lambda: hooks.install(user, "codex", "user", always=maybe()),
        lambda: (home / chance.choice([SETTINGS, HOOKS, LAUNCHER])).unlink(),
    ]
    for install in chance.sample(earlier, chance.randrange(5)):
        with suppress(OSError, GapreelError):
            install()


@pytest.mark.parametrize("seed", range(30))
def test_the_undo_leaves_any_home_as_it_was(user, tmp_path, seed):
    chance = random.Random(seed)
    some_home(user, chance)
    before = everything_in(tmp_path)
    init.plan(user)
    assert everything_in(tmp_path) == before

    if chance.random() < 0.3:
        run(user, chance.choice([*clients.CLIENTS][:2]))
    assert states(run(user).changes) <= {"written", "current", "failed"}
    connected = everything_in(tmp_path)
    assert "written" not in states(run(user).changes)
    assert everything_in(tmp_path) == connected

    if chance.random() < 0.3:
        init.undo(user, ["codex"])
    assert states(init.undo(user)) <= {"undone"}
    assert everything_in(tmp_path) == before


def test_every_piece_is_in_place_and_a_moved_install_is_mended(user, tmp_path, monkeypatch):
    before = everything_in(tmp_path)
    with monkeypatch.context() as earlier:
        earlier.setattr(launcher, "target", lambda: BIN / "python")
        assert states(run(user).changes) == {"written"}
    assert [c.piece for c in run(user).changes if c.state == "written"] == ["launcher"]
    assert str(BIN / "gapreel-core") in (user.home / LAUNCHER).read_text()
    for name in ("claude-code", "codex"):
        assert connect.status(user, name).clients[0].state == "connected"
        lines = {line for _, line in hooks.installed(clients.find(user, name), "user")}
        assert lines == {f"{user.home / LAUNCHER} hook {name} --always"}
    init.undo(user)
    assert everything_in(tmp_path) == before


def test_edits_made_in_between_stay(user):
    put(user.home / CONFIG, "[mcp_servers.gapreel]\ncommand = 'gapreel'\nargs = ['mcp']\n")
    run(user)
    settings = json.loads((user.home / SETTINGS).read_text())
    mine = {"hooks": [{"type": "command", "command": "mine"}]}
    settings["hooks"]["Stop"].append(mine)
    put(user.home / SETTINGS, json.dumps(settings | {"model": "opus"}))
    config = (user.home / CONFIG).read_text()
    put(user.home / CONFIG, config.replace("required = true", "required = false"))
    edited = put(user.home / ".claude/skills/gapreel/SKILL.md", "Mine now.")

    assert states(init.undo(user)) == {"undone"}
    left = json.loads((user.home / SETTINGS).read_text())
    assert left == {"hooks": {"Stop": [mine]}, "model": "opus"}
    entry = tomllib.loads((user.home / CONFIG).read_text())["mcp_servers"]["gapreel"]
    assert entry == {"command": "gapreel", "args": ["mcp"], "required": False}
    assert edited.read_text() == "Mine now."
    assert not (user.home / ".local").exists()


def test_the_trust_that_a_review_overwrote_comes_back(user, tmp_path):
    def trust(event, place, digest):
        name = json.dumps(f"{user.home / HOOKS}:{event}:{place}:0")
        return f'\n[hooks.state.{name}]\ntrusted_hash = "{digest}"\n'

    ours, theirs = ({"hooks": [{"command": line}]} for line in ("gapreel hook codex", "theirs"))
    put(user.home / HOOKS, json.dumps({"hooks": {"Stop": [ours], "PreToolUse": [theirs]}}))
    config = put(user.home / CONFIG, "[hooks.state]\n" + trust("stop", 0, "old"))
    expected = config.read_text() + trust("pre_tool_use", 0, "theirs")
    run(user)
    reviewed = config.read_text().replace('"old"', '"new"')
    put(config, reviewed + trust("pre_tool_use", 0, "theirs") + trust("pre_tool_use", 1, "new"))
    init.undo(user)
    assert config.read_text() == expected


def test_the_undo_finds_a_folder_whose_variable_is_gone(user, tmp_path):
    before = everything_in(tmp_path)
    run(having(user, CODEX_HOME="../a/b", CLAUDE_CONFIG_DIR=tmp_path / "c"))
    assert (tmp_path / "a/b/hooks.json").exists()
    init.undo(having(user, GAPREEL_CONNECT_CODEX_BIN="/none"))
    assert everything_in(tmp_path) == before


def test_a_launcher_that_later_hooks_run_stays_until_they_go(user, tmp_path):
    before = everything_in(tmp_path)
    run(user)
    hooks.install(user, "claude-code")
    [kept] = [change for change in init.undo(user) if change.state == "failed"]
    assert (kept.piece, kept.next) == (
        "launcher",
        "Run `gapreel hooks uninstall claude-code` first.",
    )
    hooks.uninstall(user, "claude-code")
    init.undo(user)
    assert everything_in(tmp_path) == before


def test_an_undo_that_meets_a_broken_file_keeps_the_launcher_and_can_be_repeated(user, tmp_path):
    before = everything_in(tmp_path)
    run(user)
    config = (user.home / CONFIG).read_bytes()
    put(user.home / CONFIG, b"= broken\n" + config)
    assert "failed" in states(init.undo(user))
    assert (user.home / LAUNCHER).exists()
    put(user.home / CONFIG, config)
    assert states(init.undo(user)) == {"undone"}
    assert everything_in(tmp_path) == before


def test_with_the_plugin_only_the_hooks_and_the_launcher_are_added(user):
    put(user.home / SETTINGS, '{"enabledPlugins": {"gapreel@gapreel": true}}')
    made = run(user, "claude-code")
    assert [(c.piece, c.state) for c in made.changes] == [
        ("launcher", "written"),
        ("hooks", "written"),
    ]


def test_a_read_only_file_fails_alone(user, monkeypatch):
    path, access = put(user.home / SETTINGS, "{}"), os.access
    monkeypatch.setattr(os, "access", lambda at, mode: at != path and access(at, mode))
    [failed] = [change for change in run(user).changes if change.state != "written"]
    assert (failed.problem, path.read_text()) == (f"{path} is read-only.", "{}")


@pytest.mark.parametrize("writes", range(0, 60, 7))
def test_an_interrupted_run_can_be_finished_or_undone(user, tmp_path, monkeypatch, writes):
    hooks.install(user, "codex", "user")
    before, left, write = everything_in(tmp_path), iter(range(writes, -999, -1)), files.replace

    def interrupted(*words, **options):
        write(*words, **options)
        if not next(left):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "replace", interrupted)
        run(user)
        raise KeyboardInterrupt  # It had fewer writes than that.
    if writes % 2:
        assert states(run(user).changes) <= {"written", "current"}
    init.undo(user)
    assert everything_in(tmp_path) == before


def test_a_named_agent_that_is_absent_is_refused(user):
    refused("not_installed", init.plan, having(user, GAPREEL_CONNECT_CODEX_BIN="/none"), ["codex"])


@pytest.mark.parametrize("earlier", [None, "// gapreel\nold", "Mine"])
def test_a_client_may_keep_its_hooks_in_a_file_of_their_own(user, tmp_path, monkeypatch, earlier):
    def own_file(client, scope):
        def command_in(text):
            return text.partition("// gapreel\n")[2] or None

        return OwnFile(client, path, "// gapreel\n{}".format, command_in)

    path = user.home / "plugins/gapreel.js"
    monkeypatch.setattr(ClaudeCode, "hooks", own_file)
    if earlier:
        put(path, earlier)
    before = everything_in(tmp_path)
    assert ("failed" in states(run(user).changes)) == (earlier == "Mine")
    assert path.read_text().endswith("Mine" if earlier == "Mine" else "claude-code --always")
    init.undo(user)
    assert everything_in(tmp_path) == before
