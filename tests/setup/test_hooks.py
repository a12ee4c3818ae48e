import json
import os
import shlex
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapreel.harnesses.codex.install import Codex
from gapreel.setup import hooks, hooks_doctor, launcher
from tests.setup.scratch import having, put
from tests.support.install import BIN
from tests.support.refusals import refused

SHARED_EVENTS = {
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    *("PermissionRequest", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
}
CODEX_EVENTS = SHARED_EVENTS | {"Interrupt"}
CLAUDE_EVENTS = SHARED_EVENTS | {
    *("PostToolUseFailure", "PostToolBatch", "PermissionDenied", "Notification", "StopFailure"),
}
CLAUDE_FILE, CODEX_FILE = ".claude/settings.local.json", ".codex/hooks.json"

HAND_WRITTEN = """\
{
    "model" : "größer 😀 \\u00e9\\/",
    "ratio": 1.50, "big": 1e400,
    "permissions": {"allow": ["Bash(ls)", "Read"]},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "say 'gapreel hook claude-code"}]}
        ],
        "FromTheFuture": 7
    },
    "after": null
}
"""


def group(*commands):
    return {"hooks": [{"type": "command", "command": command} for command in commands]}


def commands(path):
    table = json.loads(path.read_bytes()).get("hooks", {})
    return {
        event: [[handler["command"] for handler in each["hooks"]] for each in groups]
        for event, groups in table.items()
        if isinstance(groups, list)
    }


@pytest.mark.parametrize(
    ("client", "scope", "variables", "place", "events"),
    [
        ("claude-code", "project", {}, f"project/{CLAUDE_FILE}", CLAUDE_EVENTS),
        ("claude-code", "user", {}, "home/.claude/settings.json", CLAUDE_EVENTS),
        ("claude-code", "user", {"CLAUDE_CONFIG_DIR": "c"}, "c/settings.json", CLAUDE_EVENTS),
        ("codex", "project", {}, f"project/{CODEX_FILE}", CODEX_EVENTS),
        ("codex", "user", {}, "home/.codex/hooks.json", CODEX_EVENTS),
        ("codex", "user", {"CODEX_HOME": "c"}, "c/hooks.json", CODEX_EVENTS),
    ],
)
def test_each_event_gets_one_hook_in_the_clients_file(
    user, tmp_path, client, scope, variables, place, events
):
    user = having(user, **{name: tmp_path / folder for name, folder in variables.items()})
    path = tmp_path / place
    assert hooks.install(user, client, scope).changed
    written = path.stat()
    assert not hooks.install(user, client, scope).changed
    assert path.stat().st_ino == written.st_ino
    line = shlex.join([str(BIN / "gapreel"), "hook", client])
    assert commands(path) == {event: [[line]] for event in events}
    made = [each for each in tmp_path.rglob("*") if each.is_file()]
    assert [each for each in made if each.parent.name != "receipts"] == [path]
    assert set(hooks.uninstall(user, client, scope).events) == events
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["home", "project"]


@pytest.mark.parametrize(
    "text",
    [
        HAND_WRITTEN,
        HAND_WRITTEN.replace("\n", "\r\n"),
        HAND_WRITTEN.replace("    ", "\t").rstrip(),
        "\ufeff" + HAND_WRITTEN,
        HAND_WRITTEN.replace("\n", ""),
    ],
    ids=["spaces", "crlf", "tabs", "bom", "one-line"],
)
def test_a_hand_written_file_keeps_every_byte_and_its_layout(user, text):
    path = put(user.project / CLAUDE_FILE, text)
    hooks.install(user, "claude-code")
    edited = path.read_bytes().decode()
    remaining = iter(edited)
    assert all(character in remaining for character in text)
    assert set(commands(path)) == CLAUDE_EVENTS
    assert edited.count("\r\n") == (edited.count("\n") if "\r" in text else 0)
    assert ("\n" in edited, "  " in edited) == ("\n" in text, "  " in text)
    hooks.uninstall(user, "claude-code")
    assert path.read_bytes().decode() == text


def test_new_lines_follow_the_files_indentation(user):
    path = put(user.project / CLAUDE_FILE, json.dumps({"hooks": {"Stop": [group("x")]}}, indent=3))
    hooks.install(user, "claude-code")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=3)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    others=st.dictionaries(st.text(max_size=4), VALUES, max_size=3),
    groups=st.lists(VALUES, min_size=1, max_size=3),
    indent=st.sampled_from([None, 0, 2, "\t"]),
)
def test_uninstall_undoes_install_whatever_else_the_file_holds(user, others, groups, indent):
    text = json.dumps({"hooks": {"Stop": groups}, **others}, indent=indent, ensure_ascii=False)
    path = put(user.project / CODEX_FILE, text)
    hooks.install(user, "codex")
    assert json.loads(path.read_bytes())["hooks"]["Stop"][:-1] == groups
    hooks.uninstall(user, "codex")
    assert path.read_bytes().decode() == text


def test_a_linked_file_stays_linked_and_keeps_its_mode_and_owner(user):
    real = put(user.home / "dotfiles" / "claude.json", '{"a": 1}', 0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 1234)
    before = real.stat()
    link = user.project / CLAUDE_FILE
    link.parent.mkdir()
    link.symlink_to(real)
    hooks.install(user, "claude-code")
    assert link.is_symlink()
    assert set(commands(real)) == CLAUDE_EVENTS
    assert (real.stat().st_mode, real.stat().st_uid) == (before.st_mode, before.st_uid)
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"a": 1,\n}', "line"),
        (b"// mine\n{}", "line 1"),
        (b'{"a": NaN}', "NaN"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "JSON object"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b'{"hooks": []}', "not an object"),
        (b'{"hooks": {"Stop": {}}}', "hooks.Stop"),
        (b'{"hooks": {}, "hooks": {}}', "twice"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_understood_is_refused_and_left(user, content, cause):
    path = put(user.project / CODEX_FILE, content)
    error = refused("setup_refused", hooks.install, user, "codex")
    assert str(path) in error.message
    assert cause in error.message
    assert path.read_bytes() == content


def test_an_old_hook_is_updated_where_it_stands_and_a_wrapped_one_is_left(user):
    old, wrapped = group("'/old place/gapreel-core' hook codex"), group("nice gapreel hook codex")
    old["hooks"][0]["timeout"] = 77
    path = put(user.project / CODEX_FILE, json.dumps({"hooks": {"Stop": [old, wrapped]}}))
    line = hooks.install(user, "codex", always=True).command
    assert line.endswith(" hook codex --always")
    assert commands(path)["Stop"] == [[line], ["nice gapreel hook codex"]]
    assert json.loads(path.read_text())["hooks"]["Stop"][0]["hooks"][0]["timeout"] == 77


def test_other_codex_hooks_keep_their_positions_through_uninstall_and_reinstall(user):
    stop = [group("first"), group("gapreel hook codex"), group("last")]
    path = put(user.project / CODEX_FILE, json.dumps({"hooks": {"Stop": stop}}))
    assert hooks.uninstall(user, "codex").notices == []
    assert commands(path) == {"Stop": [["first"], [], ["last"]]}
    line = hooks.install(user, "codex").command
    assert commands(path)["Stop"] == [["first"], [line], ["last"]]


def test_uninstall_says_when_a_codex_hook_had_to_move(user):
    table = {
        "Stop": [group("gapreel hook codex", "a")],
        "PreCompact": [group("b", "gapreel hook codex")],
    }
    path = put(user.project / CODEX_FILE, json.dumps({"hooks": table}))
    [notice] = hooks.uninstall(user, "codex").notices
    assert "Stop" in notice
    assert commands(path) == {"Stop": [["a"]], "PreCompact": [["b"]]}


def test_uninstall_makes_no_file(user):
    assert not hooks.uninstall(user, "codex").changed
    assert list(user.project.iterdir()) == []


def test_the_command_survives_a_shell_and_never_blocks_a_tool(user, tmp_path):
    user = having(user, HOME=tmp_path / "it's a $HOME")
    script = launcher.install(user, user.home / ".local" / "bin").path
    line = hooks.install(user, "claude-code").command
    assert shlex.split(line)[0] == script

    def outcome():
        done = subprocess.run(
            line, shell=True, env=user.environment, input=b"not JSON", capture_output=True
        )
        return done.returncode, done.stdout

    assert outcome() == (0, b"")
    put(user.home / ".local/bin/gapreel", '#!/bin/sh\nGAPREEL_LAUNCHER=1\nexec /gone "$@"\n')
    assert outcome() == (127, b"")
    [problem] = hooks_doctor.examine(user, "claude-code").problems
    assert script in problem.message


@pytest.mark.parametrize(
    ("client", "place", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"enabledPlugins": {"gapreel@any": true}}'),
        ("codex", ".codex/config.toml", '[plugins."gapreel@any"]\nenabled = true\n'),
    ],
)
def test_with_the_plugin_enabled_install_needs_force(user, client, place, text):
    put(user.home / place, text)
    assert "--force" in refused("setup_refused", hooks.install, user, client).next
    assert list(user.project.iterdir()) == []
    assert hooks.install(user, client, force=True).changed
    report = hooks_doctor.examine(user, client)
    assert "plugin, project" in report.notices[0]
    assert "launcher" in report.problems[0].message
    put(user.home / place, text.replace("true", "false"))
    assert hooks.install(user, client, "user").changed


def test_a_project_that_disables_the_plugin_can_have_hooks(user):
    put(user.home / ".claude/settings.json", '{"enabledPlugins": {"gapreel@any": true}}')
    put(user.project / ".claude/settings.json", '{"enabledPlugins": {"gapreel@any": false}}')
    assert hooks.install(user, "claude-code").changed


def test_doctor_names_what_keeps_claudes_hooks_from_running(user):
    def problems(scope="project"):
        found = hooks_doctor.examine(user, "claude-code", scope).problems
        return " ".join(problem.message for problem in found)

    assert "no Gapreel hooks" in problems()
    hooks.install(user, "claude-code")
    assert problems() == ""
    assert "no Gapreel hooks" in problems("user")
    path = user.project / CLAUDE_FILE
    path.write_text(path.read_text().replace('"PreCompact"', '"Other"'))
    assert problems() == "There is no hook for PreCompact."
    hooks.install(user, "claude-code", "user")
    assert problems() == ""
    put(user.project / ".claude/settings.json", '{"disableAllHooks": true}')
    assert "disableAllHooks" in problems()


@pytest.mark.parametrize(
    ("features", "named"),
    [
        ("hooks = false", "features.hooks"),
        ("codex_hooks = false", "features.codex_hooks"),
        ("codex_hooks = false\nhooks = true", ""),
    ],
)
def test_codexs_hooks_can_be_switched_off_by_an_older_name(user, features, named):
    put(user.home / ".codex/config.toml", f"[features]\n{features}\n")
    assert (Codex(user).hooks_switched_off() or "").partition(" ")[0] == named


@pytest.mark.parametrize("script", [None, "exit 3", """echo '{"id": 2, "result": {}}'"""])
def test_trust_is_unknown_and_doctor_fails_when_codex_cannot_say(user, script):
    if script:
        put(user.home / ".local/bin/codex", f"#!/bin/sh\n{script}\n", 0o755)
    hooks.install(user, "codex")
    report = hooks_doctor.examine(user, "codex")
    assert {hook.trust for hook in report.hooks} == {"unknown"}
    assert "unknown" in report.problems[0].message
