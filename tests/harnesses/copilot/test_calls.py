"""Copilot's calls that a scripted run cannot bring about at will."""

import shlex
from contextlib import closing

import pytest

from gapreel.harnesses.copilot.results import shell_report
from gapreel.harnesses.copilot.session import Session
from gapreel.ingest.agent_command import AgentCommand
from tests.harnesses import reading
from tests.ingest.hooks.rig import Rig, event, journal

PASSED = "<shellId: 0 completed with exit code 0>"
RUNNING = "<command with shellId: 0 is still running after 30 seconds. Use stop_bash to stop it.>"
TEST = {"command": "npm test"}


def time(second):
    return f"2027-01-04T10:00:{second:02}.000Z"


def line(kind, second=0, /, **data):
    return {"type": kind, "data": data, "id": "e", "timestamp": time(second), "parentId": None}


def call(call_id, tool, arguments, text, second=0):
    return (
        line(
            "tool.execution_start", second, toolCallId=call_id, toolName=tool, arguments=arguments
        ),
        line(
            "tool.execution_complete",
            second + 2,
            toolCallId=call_id,
            success=True,
            result={"content": text},
        ),
    )


def hook(name, second, text=None, tool="Bash", arguments=TEST):
    result = {"result_type": "success", "text_result_for_llm": text}
    fields = {"tool_name": tool, "tool_input": arguments, "timestamp": time(second)}
    return event(name, **fields, **({"tool_result": result} if text else {}))


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "data")) as rig:
        yield rig


def hear(rig, *payloads, **more):
    home = rig.home.path.parent
    rig.hear(*payloads, client="copilot", COPILOT_CLI="1", COPILOT_HOME=home, **more)


def save(rig, *lines):
    path = rig.home.path.parent / "session-state" / "s" / "events.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(reading.jsonl(*lines))


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        (f"ok\n{PASSED}", "ok", 0),
        (f"{PASSED}\n<shellId: 0 completed with exit code 3>", "failed", 3),
        ("\n<detached command with shellId: a completed with exit code 1>", "failed", 1),
        (f"{PASSED}\nand no last line", "unfinished", None),
        (f"text before {PASSED}", "unfinished", None),
        ("", "unfinished", None),
    ],
)
def test_only_the_last_line_gives_an_exit_code(text, status, code):
    ending = shell_report(text).ending
    assert (ending.status, ending.exit_code) == (status, code)


def test_output_cannot_name_another_file_to_be_read(tmp_path):
    (private := tmp_path / "private.txt").write_text("private words")
    (link := tmp_path / "1-copilot-tool-output-a.txt").symlink_to(private)
    for path in (private, link):
        text = f"Output too large to read at once (30 KB). Saved to: {path}\n\nPreview\n{PASSED}"
        assert "private words" not in shell_report(text).ending.output


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ((), "unfinished"),
        (call("b", "read_bash", {"shellId": "0"}, f"{PASSED}\n{RUNNING}"), "unfinished"),
        (call("b", "read_bash", {"shellId": "1"}, PASSED), "unfinished"),
        (call("b", "read_bash", {"shellId": "0"}, PASSED), "ok"),
        ((line("system.notification", kind={"shellId": "0", "exitCode": 1}),), "failed"),
        (
            call("b", "bash", {"command": "true", "shellId": "0"}, PASSED)
            + call("c", "read_bash", {"shellId": "0"}, PASSED),
            "unfinished",
        ),
    ],
)
def test_a_command_that_goes_on_ends_only_as_its_own_shell_does(later, status):
    lines = (*call("a", "bash", TEST, f"{PASSED}\n{RUNNING}"), *later)
    assert reading.steps(reading.read(reading.jsonl(*lines)))[0] == ("Shell: npm test", status)


def test_an_earlier_pass_in_a_lagging_transcript_does_not_end_a_new_call(rig):
    recording = rig.start()
    hear(rig, hook("PreToolUse", 1), hook("PostToolUse", 2, PASSED))
    save(rig, *call("a", "bash", TEST, PASSED))
    hear(rig, hook("PreToolUse", 5), hook("PostToolUse", 6, RUNNING))
    hear(rig, event("SessionEnd", timestamp=time(7), reason="user_exit"))
    assert [status for _, status in rig.steps(recording)] == ["ok", "unfinished"]


def test_a_denied_call_does_not_take_the_result_of_its_retry(rig):
    recording = rig.start()
    hear(rig, hook("PreToolUse", 1), hook("PreToolUse", 5), hook("PostToolUse", 6, PASSED))
    hear(rig, event("Stop", timestamp=time(7)))
    assert [status for _, status in rig.steps(recording)] == ["unfinished", "ok"]


def test_a_call_that_the_user_cancels_at_its_prompt_has_failed_and_its_retry_has_not(rig):
    recording = rig.start()
    hear(rig, hook("PreToolUse", 1))
    cancelled = line("permission.completed", 2, toolCallId="a", result={"kind": "cancelled"})
    save(rig, call("a", "bash", TEST, "")[0], cancelled, line("abort", 2))
    hear(rig, hook("PreToolUse", 5), hook("PreToolUse", 5, arguments={"command": "ls"}))
    hear(rig, hook("PostToolUse", 6, PASSED))
    assert rig.steps(recording)[:2] == [("Shell: npm test", "failed"), ("Shell: npm test", "ok")]
    assert len(rig.steps(recording)) == 3


def test_a_hook_reads_back_to_the_message_that_asked_for_its_call_and_no_further(rig, monkeypatch):
    """The call begins long before its hook, as if it had waited for another."""
    read, original = [], Session.read
    monkeypatch.setattr(Session, "read", lambda s, each: read.append(each) or original(s, each))
    denied = line("tool.execution_complete", 9, toolCallId="b", error={"code": "denied"})
    earlier = [*call("a", "bash", TEST, PASSED), line("assistant.message")]
    earlier += [call("b", "bash", TEST, "")[0], line("assistant.message") | {"agentId": "child"}]
    save(rig, *(each | {"timestamp": "2027-01-04T09:00:00.000Z"} for each in earlier), denied)
    recording = rig.start()
    hear(rig, hook("PreToolUse", 5), hook("PreToolUse", 10, arguments={"command": "ls"}))
    assert rig.steps(recording)[0] == ("Shell: npm test", "failed")
    assert {each["data"]["toolCallId"].text for each in read} == {"b"}


def test_twin_calls_that_the_stream_and_hooks_both_tell_keep_their_own_results(rig):
    run, failed = rig.run(), "<shellId: 1 completed with exit code 1>"
    twins = {PASSED: call("a", "bash", TEST, PASSED), failed: call("b", "bash", TEST, failed)}
    run.stdout(reading.jsonl(*(began for began, _ in twins.values())), 0)
    hear(rig, *[hook("PreToolUse", 1)] * 2, GAPREEL_SESSION="run-1")
    for text, (_, ended) in twins.items():
        hear(rig, hook("PostToolUse", 2, text), GAPREEL_SESSION="run-1")
        run.stdout(reading.jsonl(ended), 0)
    assert [status for _, status in rig.steps(run.recording)] == ["ok", "failed"]


def test_a_subagents_subagent_belongs_to_the_session(rig):
    recording = rig.start()
    for agent, parent in (("child", "s"), ("grandchild", "child")):
        ids = {"session_id": agent, "agent_id": agent, "parent_agent_id": parent}
        hear(rig, hook("PreToolUse", 1) | ids, hook("PostToolUse", 2, PASSED) | ids)
    assert rig.steps(recording) == [("Shell: npm test", "ok")] * 2


def test_vs_code_running_copilots_hooks_is_not_recorded(rig):
    recording = rig.start()
    rig.hear(hook("PostToolUse", 1, PASSED), client="copilot")
    hear(rig, hook("PostToolUse", 1, PASSED) | {"tool_use_id": "tool-1"})
    assert not rig.steps(recording)


@pytest.mark.parametrize(
    ("words", "prompts"),
    [
        ("--allow-tool write shell -p 'fix it' --model m", ["fix it"]),
        ("--resume -i hello", ["hello"]),
        ("--prompt=-x", ["-x"]),
        ("--yolo", ["piped"]),
        ("mcp list", []),
    ],
)
def test_the_prompt_is_an_options_value_or_else_standard_input(words, prompts):
    command = AgentCommand(["copilot", *shlex.split(words)])
    command.stdin = "piped"
    assert command.prompts == prompts


def test_a_session_that_ends_on_an_error_says_which(rig):
    recording = rig.start()
    hear(rig, event("SessionEnd", timestamp=time(7), reason="error", error={"message": "400 No"}))
    [mark] = journal(recording.folder.path, "mark")
    assert (mark["note"], mark["severity"]) == ("The turn failed: 400 No", "critical")
