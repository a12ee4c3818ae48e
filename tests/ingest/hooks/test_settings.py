"""The `capture.*` settings."""

import pytest

from gapreel.recording.live import Origin
from gapreel_sdk.settings import DENY_CWD_PREFIXES, DENY_TOOLS, MAX_RESPONSE_CHARS
from tests.harnesses.reading import jsonl, tool_result, tool_use
from tests.ingest.hooks.rig import call, event


def test_a_denied_tool_leaves_no_call_and_no_permission_request(rig):
    DENY_TOOLS.write(rig.home, "Read,mcp__vault__*,mcp__gapreel__*")
    recording, private = rig.start(), {"tool_input": {"path": "diary"}}
    for tool in ("Read", "mcp__vault__get", "mcp__gapreel__rec_mark"):
        names = ("PreToolUse", "PermissionRequest", "PostToolUse")
        rig.hear(*(call(name, tool, tool, **private) for name in names))
        refused = call("", "x", tool, tool_response="<tool_use_error>diary", **private)
        rig.hear(event("PostToolBatch", tool_calls=[refused]))
    rig.hear(call("PostToolUse", "a", "ReadMe"))
    assert rig.steps(recording) == [("ReadMe: ls", "ok")]
    assert "diary" not in recording.folder.journal.read_text()
    assert all("left out by the setting capture.deny_tools" in why for why in rig.holes(recording))
    assert len(rig.holes(recording)) == 2


def test_a_stream_is_left_out_while_hooks_place_its_agent_in_a_denied_folder(rig):
    DENY_CWD_PREFIXES.write(rig.home, "/private")
    run = rig.run()
    for cwd, command in (("/private", "cat diary"), ("/project", "make")):
        rig.hear(event("UserPromptSubmit", prompt=command, cwd=cwd), GAPREEL_SESSION="run-1")
        run.stdout(jsonl(tool_use(cwd, command=command), tool_result(cwd, command)), 0)
    assert rig.steps(run.recording) == [("Shell: make", "ok")]
    assert "diary" not in run.recording.folder.journal.read_text()


@pytest.mark.parametrize(
    ("denied", "cwd", "recorded"),
    [
        ("{}/private", "{}/private", False),
        ("{}/private/", "{}/private/deep", False),
        ("{}/private", "{}/private-not", True),
        ("{}/private", "{}/other/../private", False),
        ("~/private", "{}/private/deep", False),
        ("private", "{}/private", False),
        ("{}/private", "{}/link/deep", False),
        ("{}/link", "{}/private", False),
        ("{}/private", "", False),
    ],
)
def test_a_denied_folder_is_known_by_any_spelling(
    rig, tmp_path, monkeypatch, denied, cwd, recorded
):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "private").mkdir()
    (tmp_path / "link").symlink_to("private")
    DENY_CWD_PREFIXES.write(rig.home, denied.format(tmp_path))
    recording, place = rig.start(), {"cwd": cwd.format(tmp_path)}
    prompt = event("UserPromptSubmit", prompt="my diary", **place)
    rig.hear(prompt, call("PostToolUse", **place), always=True)
    stored = recording.folder.journal.read_text()
    assert ("diary" in stored, "Shell" in stored, bool(rig.logs)) == (recorded,) * 3


def test_a_call_that_moves_into_a_denied_folder_ends_without_its_output(rig):
    DENY_CWD_PREFIXES.write(rig.home, "/private")
    recording = rig.start()
    rig.hear(call("PreToolUse"), call("PostToolUse", cwd="/private", tool_response="diary"))
    assert [(each.status, each.output) for each in rig.actions(recording)] == [("ok", None)]


def test_a_denied_subagent_leaves_its_calls_and_not_its_report(rig):
    DENY_TOOLS.write(rig.home, "Task")
    recording = rig.start()
    rig.hear(call("PreToolUse", "a", "Agent", tool_input={"prompt": "diary"}))
    rig.hear(call("PostToolUse", "b", agent_id="sub"))
    rig.hear(event("SubagentStop", agent_id="sub", last_assistant_message="dear diary"))
    rig.hear(call("PostToolUse", "a", "Agent", tool_response="dear diary"))
    assert rig.steps(recording) == [("Shell: ls", "ok")]
    assert "diary" not in recording.folder.journal.read_text()


@pytest.mark.parametrize("name", ["browser_fill", "mcp__gapreel__browser_fill", "mcp__gapreel__*l"])
def test_a_denied_tool_of_gapreels_own_browser_leaves_no_step(rig, name):
    DENY_TOOLS.write(rig.home, name)
    recording = rig.start()
    for label, tool in (("Enter diary", "browser_fill"), ("Click", "browser_click")):
        recording.end_action(recording.begin_action(label, Origin("browser"), tool=tool).id, "ok")
    rig.hear(
        call("PermissionRequest", "a", "mcp__gapreel__browser_fill", tool_input={"ref": "diary"})
    )
    assert "diary" not in recording.folder.journal.read_text()
    assert rig.steps(recording) == [("Click", "ok")]
    assert set(rig.holes(recording)) == {
        "part of the run was left out by the setting capture.deny_tools"
    }


def test_what_is_claimed_or_browsed_from_a_denied_folder_is_left_out(rig):
    DENY_CWD_PREFIXES.write(rig.home, "/private")
    recording = rig.start()
    recording.begin_action("diary", Origin("sdk", cwd="/private/deep"))
    recording.mark("diary", "info", Origin("sdk", cwd="/private"))
    rig.hear(event("UserPromptSubmit", prompt="diary", cwd="/private"))
    recording.begin_action("diary", Origin("browser", cwd="/project"), tool="browser_click")
    rig.hear(event("UserPromptSubmit", prompt="Lunch"))
    recording.mark("Soup", "info", Origin("sdk", cwd="/project"))
    assert [step.label for step in rig.timeline(recording).steps] == ["Soup"]
    assert "diary" not in recording.folder.journal.read_text()


def test_a_slip_in_the_settings_does_not_turn_a_deny_list_off(rig):
    rig.home.settings.write_text('capture.deny_tools = ["browser_fill"')
    recording = rig.start()
    recording.begin_action("Enter diary", Origin("browser"), tool="browser_fill")
    assert "capture.deny_tools (settings.toml cannot be read)" in rig.holes(recording)[0]
    assert "diary" not in recording.folder.journal.read_text()


@pytest.mark.parametrize("limit", [0, 200, 20_000])
def test_a_response_is_cut_to_the_limit(rig, limit):
    MAX_RESPONSE_CHARS.write(rig.home, str(limit))
    recording = rig.start()
    rig.hear(call("PostToolUse", tool_response="word " * 10_000))
    assert 0.9 * limit <= len(rig.actions(recording)[0].output or "") <= limit


@pytest.mark.parametrize("content", ["[capture", "capture.max_response_chars = -1", "version = 2"])
def test_broken_settings_record_nothing_and_health_says_so_once(rig, content):
    recording = rig.start()
    rig.home.settings.write_text(content)
    rig.hear(event("SessionStart"), event("UserPromptSubmit", prompt="diary"), always=True)
    rig.hear(call("PreToolUse"), call("PostToolUse"), always=True)
    rig.home.settings.unlink()
    rig.hear(call("PostToolUse", "b", "Grep"), always=True)
    for each in (recording, *rig.logs):
        assert rig.steps(each) == [("Search: ls", "ok")]
        assert ["settings.toml cannot be read" in reason for reason in rig.holes(each)] == [True]
        assert not any(word in each.folder.journal.read_text() for word in ("diary", "/project"))
    assert len(rig.logs) == 1
