"""What hook events become in a recording."""

import json
import os

import pytest

from gapreel.harnesses.base.events import Said
from gapreel.harnesses.codex.hooks import TAIL_BYTES
from gapreel_sdk.errors import GapreelError
from tests.harnesses.reading import (
    THREAD,
    codex_item,
    jsonl,
    only,
    read,
    steps,
    tool_result,
    tool_use,
)
from tests.harnesses.scripts import HOOKED_STEPS
from tests.ingest.hooks.rig import Played, call, event, journal

SECRET = "walnut-harbour-7391"


@pytest.mark.parametrize("copies", [1, 2], ids=["installed", "installed and in the plugin"])
@pytest.mark.parametrize(("client", "prompt"), HOOKED_STEPS)
def test_a_real_runs_hooks_give_each_call_and_event_once(rig, tmp_path, client, prompt, copies):
    played = Played(client, prompt, tmp_path)
    recording = rig.start(played.session)
    expected_events = []
    for payload in played.payloads():
        rig.hear(*[payload] * copies, client=played.client)
        if "Tool" not in payload["hook_event_name"]:
            expected_events.append(payload["hook_event_name"])

    assert sorted(rig.steps(recording)) == sorted(HOOKED_STEPS[client, prompt])
    assert {action.source for action in rig.actions(recording)} <= {"hook"}
    assert not recording.open_actions
    assert rig.holes(recording) == []
    lines = journal(recording.folder.path, "agent_event")
    assert [line["event"] for line in lines] == expected_events


@pytest.mark.parametrize("first", ["hook", "stream"])
@pytest.mark.parametrize(("client", "prompt"), HOOKED_STEPS)
def test_a_call_that_hooks_and_a_stream_both_see_is_one_action(
    rig, tmp_path, client, prompt, first
):
    played, run = Played(client, prompt, tmp_path), rig.run(command=["agent", "--json"])
    if first == "stream":
        run.stdout(played.stream, 0)
    for payload in played.payloads():
        rig.hear(payload, client=played.client, always=True, GAPREEL_SESSION="run-1")
    if first == "hook":
        run.stdout(played.stream, 0)
    run.ended(0)

    assert sorted(rig.steps(run.recording)) == sorted(HOOKED_STEPS[client, prompt])
    assert len(list(rig.home.recordings.iterdir())) == 1
    said = [line["text"] for line in journal(run.recording.folder.path, "said")]
    assert said == [each.text for each in only(Said, read(played.stream))]


@pytest.mark.parametrize(
    ("client", "prompt"), [("claude", "FULL"), ("claude", "BACKGROUND"), ("codex", "DELEGATED")]
)
def test_a_subagents_call_is_inside_the_call_that_launched_it(rig, tmp_path, client, prompt):
    played = Played(client, prompt, tmp_path)
    recording = rig.start(played.session)
    for payload in played.payloads():
        rig.hear(payload, client=played.client)
    actions = rig.actions(recording)
    (agent,) = [each for each in actions if each.label.startswith("Agent")]
    (child,) = [each for each in actions if each.parent_id]

    assert "from-subagent" in child.label
    assert (child.parent_id, child.parent_span_id) == (agent.id, agent.span_id)
    assert agent.end_ms >= child.end_ms
    assert agent.output == "Greeted."


def test_parallel_subagents_nest_only_where_claudes_note_says_whose_they_are(rig, tmp_path):
    recording, transcript = rig.start(), str(tmp_path / "s.jsonl")
    (tmp_path / "s/subagents").mkdir(parents=True)
    (tmp_path / "s/subagents/agent-y.meta.json").write_text('{"toolUseId": "b"}')
    rig.hear(*(call("PreToolUse", each, "Agent") for each in "abc"))
    rig.hear(
        *(call("PreToolUse", each, agent_id=each, transcript_path=transcript) for each in "xy")
    )
    assert [each.parent_id for each in rig.actions(recording)[3:]] == [None, "evt-002"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_failed_command_keeps_its_exit_code_and_its_output(rig, tmp_path, client):
    played = Played(client, "FULL", tmp_path)
    recording = rig.start(played.session)
    for payload in played.payloads():
        rig.hear(payload, client=played.client)
    ends = {line["id"]: line for line in journal(recording.folder.path, "action_end")}
    assert ends["evt-001"]["output"].strip() == "hello"
    assert ends["evt-002"]["exit_code"] == 3
    assert "oops" in ends["evt-002"]["output"]
    outputs = {action.label: action.output for action in rig.actions(recording)}
    assert (outputs["probe: mark"], outputs["probe: boom"]) == ("marked", "no recording")


@pytest.mark.parametrize("kind", ["missing", "pipe", "folder", "too far back"])
def test_an_exit_code_that_the_transcript_does_not_give_is_named_in_health(rig, tmp_path, kind):
    transcript = tmp_path / "transcript"
    item = {"type": "item_completed", "item": {"id": "a", "exit_code": 1}}
    if kind == "pipe":
        os.mkfifo(transcript)
    elif kind == "folder":
        transcript.mkdir()
    elif kind == "too far back":
        transcript.write_bytes(jsonl({"payload": item}) + b"\n" * TAIL_BYTES)
    recording = rig.start()
    rig.hear(call("PostToolUse", transcript_path=str(transcript)), client="codex")
    assert rig.steps(recording) == [("Shell: ls", "unfinished")]
    assert rig.holes(recording) == ["Codex's transcript does not say whether evt-001 failed"]


def test_without_a_transcript_codexs_stream_says_how_each_of_two_like_commands_ended(rig):
    run = rig.run()
    run.stdout(jsonl(THREAD), 0)
    for number, code in enumerate([1, 0]):
        hooks = (
            call(name, f"c{number}", session="thread-1") for name in ("PreToolUse", "PostToolUse")
        )
        rig.hear(*hooks, client="codex")
        item = codex_item("completed", "command_execution", number, command="ls", exit_code=code)
        run.stdout(jsonl(item), 0)
    assert rig.steps(run.recording) == [("Shell: ls", "failed"), ("Shell: ls", "ok")]
    assert rig.holes(run.recording) == []


def test_a_rejected_patch_is_not_taken_for_the_one_that_follows_it(rig):
    run, patch = rig.run(), {"command": "*** Begin Patch\n*** Update File: a.py\n*** End Patch"}
    run.stdout(jsonl(THREAD), 0)
    tries = (
        call("PreToolUse", n, "apply_patch", session="thread-1", tool_input=patch) for n in "ab"
    )
    rig.hear(*tries, client="codex")
    changes = [{"path": "/project/a.py", "kind": "update"}]
    run.stdout(jsonl(codex_item("completed", "file_change", changes=changes)), 0)
    rig.hear(event("Stop", "thread-1"), client="codex")
    assert rig.steps(run.recording) == [("Edit: a.py", "failed"), ("Edit: a.py", "ok")]


@pytest.mark.parametrize(
    "tool", ["mcp__gapreel__rec_mark", "mcp__plugin_gapreel_gapreel__rec_mark"]
)
def test_gapreels_own_tools_are_no_actions_in_hooks_or_streams(rig, tool):
    recording = rig.start()
    rig.hear(call("PreToolUse", "a", tool), call("PostToolUse", "a", tool))
    rig.hear(call("PostToolUse", "b", "mcp__gapreel2__mark"))
    assert rig.steps(recording) == [("gapreel2: mark", "ok")]
    assert steps(read(jsonl(tool_use("a", tool), tool_result("a", "done")))) == []


@pytest.mark.parametrize("witnesses", ["hook", "stream", "hook stream", "stream hook"])
def test_a_browser_call_is_an_action_only_if_gapreel_never_answered(rig, witnesses):
    run, tool = rig.run("session-1"), "mcp__gapreel__browser_fill"
    given = {"selector": "#pin", "value": "walnut"}
    own_error = json.dumps(GapreelError("no_element", "It is gone.", "Look again.").envelope())
    for witness in witnesses.split():
        for name, error in (("done", ""), ("missed", own_error), ("refused", "Not allowed")):
            fields = {"session_id": "session-1", "tool_input": given, "error": error}
            events = ("PreToolUse", "PostToolUseFailure" if error else "PostToolUse")
            lines = tool_use(name, tool, **given), tool_result(name, error, is_error=bool(error))
            if witness == "hook":
                rig.hear(*(call(each, name, tool, **fields) for each in events))
            else:
                run.stdout(jsonl(*lines), 0)
    assert rig.steps(run.recording) == [("gapreel: browser_fill", "failed")]
    stored = run.recording.folder.journal.read_text()
    assert "Not allowed" in stored and "walnut" not in stored


def test_a_browser_call_that_is_cancelled_is_unfinished(rig):
    recording = rig.start()
    rig.hear(call("PreToolUse", "a", "mcp__gapreel__browser_click"), event("Stop"))
    assert rig.steps(recording) == [("gapreel: browser_click", "unfinished")]


def test_a_call_from_before_the_recording_is_not_called_failed_by_its_batch(rig):
    rig.hear(call("PreToolUse"), call("PostToolUse"))
    recording = rig.start()
    rig.hear(event("PostToolBatch", tool_calls=[call("", tool_response="a.py")]))
    assert rig.steps(recording) == []


def test_a_turns_end_closes_its_own_calls_and_the_sessions_end_closes_all(rig):
    recording = rig.start()
    rig.hear(call("PreToolUse", "a"), call("PreToolUse", "b", agent_id="x"), event("Stop"))
    assert list(recording.open_actions) == ["evt-002"]
    rig.hear(event("SessionEnd"))
    assert not recording.open_actions
    assert rig.steps(recording) == [("Shell: ls", "unfinished")] * 2


def test_a_call_of_an_interrupted_turn_is_closed_by_the_next_batch(rig):
    recording = rig.start()
    rig.hear(call("PreToolUse", "a"), event("UserPromptSubmit", prompt="Not that"))
    rig.hear(call("PostToolUse", "b"), event("PostToolBatch", tool_calls=[call("", "b")]))
    assert not recording.open_actions
    assert rig.steps(recording) == [("Shell: ls", "unfinished"), ("Shell: ls", "ok")]


def test_an_interrupt_of_codex_leaves_its_open_calls_unfinished(rig):
    recording = rig.start()
    calls = call("PreToolUse", "a"), call("PreToolUse", "b", "mcp__probe__mark")
    rig.hear(*calls, event("Interrupt"), client="codex")
    assert not recording.open_actions
    assert rig.steps(recording) == [("Shell: ls", "unfinished"), ("probe: mark", "unfinished")]


def test_permission_events_name_the_action_that_they_are_about(rig):
    recording, asked = rig.start(), call("PermissionRequest", "")
    for call_id in "ab":
        rig.hear(call("PreToolUse", call_id), asked, call("PermissionDenied", call_id, reason="No"))
    lines = journal(recording.folder.path, "agent_event")
    assert [line["action_id"] for line in lines] == ["evt-001"] * 2 + ["evt-002"] * 2
    assert [(each.status, each.output) for each in rig.actions(recording)] == [("failed", "No")] * 2


def test_an_unknown_event_is_journalled_by_name_alone(rig):
    recording = rig.start()
    rig.hear(event("PreCompact", trigger="auto"), event("Teleported", where="there"))
    known, unknown = journal(recording.folder.path, "agent_event")
    assert known["details"] == {"trigger": "auto"}
    assert (unknown["event"], "details" in unknown) == ("Teleported", False)


def test_secrets_of_the_agents_environment_and_of_a_known_shape_are_not_stored(rig):
    text = f"use {SECRET} and ghp_{'a1B2' * 9}"
    rig.hear(
        event("UserPromptSubmit", prompt=text),
        call("PreToolUse", tool_input={"command": text}),
        call("PostToolUse", tool_response={"unknown": text, "password": "plum-tree-88"}),
        event("Stop", last_assistant_message=text),
        always=True,
        DEPLOY_PASSWORD=SECRET,
    )
    stored = rig.logs[0].folder.journal.read_text()
    assert stored.count("use [redacted] and [redacted]") == 6
    assert not any(secret in stored for secret in (SECRET, "ghp_", "plum"))


def test_sessions_do_not_see_each_other_and_the_named_one_comes_first(rig):
    named, own, other = rig.start("named"), rig.start("s"), rig.start("other")
    rig.hear(call("PostToolUse", "a"), GAPREEL_SESSION="named")
    rig.hear(call("PostToolUse", "b"), call("PostToolUse", "c"), GAPREEL_SESSION="not recording")
    assert [len(rig.actions(each)) for each in (named, own, other)] == [1, 2, 0]


@pytest.mark.parametrize("odd", [None, 7, -1, 1e400, "", "\ud800\0", [[]], {"stdout": 1}, True])
def test_a_field_of_any_type_is_no_fault(rig, tmp_path, odd):
    for client, prompt in [("claude", "DENIED"), ("claude", "BACKGROUND"), ("codex", "DELEGATED")]:
        played = Played(client, prompt, tmp_path)
        for payload in played.payloads():
            for name in payload.keys() - {"session_id", "hook_event_name"}:
                rig.hear(payload | {name: odd}, client=played.client, always=True)
    for folder in rig.home.recordings.iterdir():
        assert json.loads((folder / "journal.jsonl").read_text().splitlines()[-1])["kind"] == "stop"


@pytest.mark.parametrize("payload", [[], {}, {"session_id": "s"}, event("Stop", "s" * 201)])
def test_a_payload_without_an_event_or_a_session_is_refused(rig, payload):
    with pytest.raises(GapreelError, match="hook_event_name and session_id"):
        rig.hear(payload)
