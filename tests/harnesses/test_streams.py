"""What each harness's lines mean. Muse Code's and Command Code's lines are not real captures."""

import json

import pytest

from gapreel.harnesses.base.events import AgentError, Said, SessionNamed, StepBegan, StepEnded
from gapreel.ingest.stream import StreamReader
from tests.harnesses.reading import (
    PROJECT,
    THREAD,
    claude_line,
    codex_item,
    command_code,
    fixture,
    jsonl,
    muse,
    only,
    outputs,
    read,
    steps,
    task,
    tool_result,
    tool_use,
)
from tests.harnesses.scripts import STEPS


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, "session_id": "session-1", "uuid": "u", **fields}


@pytest.mark.parametrize(("client", "prompt"), STEPS)
def test_a_captured_stream_gives_its_steps(client, prompt):
    assert steps(read(fixture(f"{client}-{prompt.lower()}"))) == STEPS[client, prompt]


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("claude", fixture("claude-full").splitlines(keepends=True)[0]),
        ("claude", jsonl(system("hook_started"))),
        ("codex", fixture("codex-full").splitlines(keepends=True)[0]),
        ("muse", jsonl(muse("runtime.command.accepted"))),
        ("command-code", jsonl(command_code("run_start", sessionId="s"))),
    ],
)
def test_the_first_line_shows_the_harness_and_its_session(kind, line):
    reader = StreamReader(PROJECT)
    assert [type(each) for each in reader.feed(line)] == [SessionNamed]
    assert reader.kind == kind


@pytest.mark.parametrize(
    ("tool", "arguments", "label"),
    [
        ("Edit", {"file_path": "/project/src/app.py"}, "Edit: src/app.py"),
        ("Read", {"file_path": "/project-two/a.py"}, "Read: /project-two/a.py"),
        ("Write", {"file_path": "/project/../etc/a"}, "Write: /project/../etc/a"),
        ("Grep", {"pattern": "TODO", "path": "src"}, "Search: TODO"),
        ("WebFetch", {"prompt": "Sum up", "url": "https://a.test/"}, "Fetch: https://a.test/"),
        ("Bash", {"description": "Test", "command": "cd web\nnpm t"}, "Shell: cd web\nnpm t"),
        ("Bash", {"command": 7}, "Shell"),
        ("mcp__my_server__do__it", {}, "my_server: do__it"),
        ("Skill", {"skill": "deploy"}, "Skill: deploy"),
        ("", {}, "Tool"),
    ],
)
def test_a_label_names_the_tool_and_its_subject(tool, arguments, label):
    assert steps(read(jsonl(tool_use("a", tool, **arguments)))) == [(label, "unfinished")]


@pytest.mark.parametrize("word", ["abcdefghijklmnopqrstuvwxyz", "x" * 5000])
def test_an_enormous_label_is_cut_between_words(word):
    [began] = only(StepBegan, read(jsonl(tool_use("a", command=f"{word} " * 200))))
    assert len(began.label) < 4100
    assert set(began.label.split()) <= {"Shell:", word, "…"}
    assert began.input == {"command": f"{word} " * 200}


def test_claude_results_find_their_steps_in_any_order():
    lines = [tool_use("a", command="slow"), tool_use("b", command="fast")]
    events = read(jsonl(*lines, tool_result("b", "B", is_error=True), tool_result("a", "A")))
    assert only(StepEnded, events) == [StepEnded("b", "failed", "B"), StepEnded("a", "ok", "A")]


def test_repeated_and_stray_claude_lines_add_no_steps():
    lines = [tool_result("x", ""), tool_use("a"), tool_use("a"), *[tool_result("a", "")] * 2]
    assert steps(read(jsonl(*lines))) == [("Shell", "ok")]


def test_a_background_agent_holds_its_children_and_ends_at_its_notification():
    events = read(fixture("claude-background"))
    agent, child = only(StepBegan, events)
    assert child.parent == agent.key
    assert Said("Greeting.", parent=agent.key) in events
    assert only(StepEnded, events) == [
        StepEnded(child.key, "ok", "from-subagent"),
        StepEnded(agent.key, "ok", "Greeted."),
    ]


@pytest.mark.parametrize(("reported", "status"), [("failed", "failed"), ("stopped", "unfinished")])
def test_a_background_agent_outlives_a_result_and_takes_its_reported_status(reported, status):
    lines = [
        tool_use("a", "Agent"),
        system("task_started", tool_use_id="a", is_backgrounded=True),
        tool_result("a", "launched"),
        {"type": "result", "subtype": "success", "is_error": False, "session_id": "session-1"},
        system("init"),
        system("task_notification", tool_use_id="a", status=reported, summary="Why"),
    ]
    assert only(StepEnded, read(jsonl(*lines))) == [StepEnded("a", status, "Why")]


@pytest.mark.parametrize(
    ("reported", "is_notified", "ends"),
    [
        ("killed", False, [StepEnded("a", "unfinished"), StepEnded("b", "ok", "next")]),
        ("failed", False, [StepEnded("b", "ok", "next"), StepEnded("a", "failed")]),
        ("completed", True, [StepEnded("a", "ok", "Done"), StepEnded("b", "ok", "next")]),
        ("paused", False, [StepEnded("b", "ok", "next"), StepEnded("a", "unfinished")]),
    ],
)
def test_a_background_agents_end_may_name_only_its_task(reported, is_notified, ends):
    lines = [
        tool_use("a", "Agent"),
        system("task_started", task_id="t", tool_use_id="a", is_backgrounded=True),
        tool_result("a", "launched"),
        system("task_updated", task_id="t", patch={"status": reported}),
        *[system("task_notification", task_id="t", status=reported, summary="Done")] * is_notified,
        tool_use("b"),
        tool_result("b", "next"),
    ]
    assert only(StepEnded, read(jsonl(*lines))) == ends


def test_a_background_command_that_fails_later_is_trouble():
    [error] = only(AgentError, read(fixture("claude-detached")))
    assert "exit code 4" in error.text and not error.fatal


def test_an_interrupted_claude_command_is_unfinished():
    result = {**tool_result("a", "half"), "tool_use_result": {"interrupted": True}}
    assert steps(read(jsonl(tool_use("a"), result))) == [("Shell", "unfinished")]


def test_claude_answers_once_whether_or_not_it_streams():
    result = {"type": "result", "subtype": "success", "is_error": False, "result": "Hi"}
    result["session_id"] = "session-1"
    spoken = claude_line("assistant", {"type": "text", "text": "Hi"})
    assert only(Said, read(jsonl(result))) == [Said("Hi")]
    assert only(Said, read(jsonl(spoken, result))) == [Said("Hi")]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_refused_request_is_one_fatal_trouble_in_plain_words(client):
    events = read(fixture(f"{client}-refused"))
    [fatal] = [each.text for each in only(AgentError, events) if each.fatal]
    assert fatal.endswith("scripted failure")
    assert only(Said, events) == []


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_tools_have_the_names_that_hooks_use_and_images_are_dropped(client):
    events = read(fixture(f"{client}-full"))
    assert {"Bash", "mcp__probe__mark"} < {each.tool for each in only(StepBegan, events)}
    assert outputs(events)["probe: shot"].startswith("one pixel\n[image]")
    assert "iVBOR" not in repr(events)


def test_an_image_url_in_a_result_is_dropped():
    result = tool_result("a", '<img src="data:image/png;base64,iVBORw0KGgo=">')
    assert outputs(read(jsonl(tool_use("a"), result))) == {"Shell": '<img src="[image]">'}


@pytest.mark.parametrize(("query", "shown"), [("pty", "Search: pty"), ("", "Search")])
def test_a_codex_search_has_the_query_that_only_its_end_gives(query, shown):
    ends = (("started", ""), ("completed", query))
    lines = (codex_item(event, "web_search", 1, query=text) for event, text in ends)
    assert steps(read(jsonl(THREAD, *lines))) == [(shown, "ok")]


def test_a_change_of_model_after_a_refusal_is_a_warning():
    line = {"type": "system", "subtype": "model_refusal_fallback", "content": "Switched."}
    events = read(jsonl(line | {"session_id": "session-1", "uuid": "a"}))
    assert only(AgentError, events) == [AgentError("Switched.", fatal=False)]


def test_codex_items_that_complete_without_starting_are_steps():
    changes = [{"path": "/project/a", "kind": "add"}, {"path": "/project/b", "kind": "delete"}]
    lines = [
        codex_item("completed", "file_change", 0, changes=changes, status="failed"),
        codex_item("completed", "web_search", 1, query="pty"),
        codex_item("completed", "command_execution", 2, command="rm x", status="declined"),
        codex_item("completed", "collab_tool_call", 3, tool="spawn_agent", prompt="Help"),
        codex_item("completed", "reasoning", 4, text="Hm."),
        codex_item("started", "todo_list", 5, items=[]),
        codex_item("completed", "error", 6, message="Slow."),
    ]
    events = read(jsonl(THREAD, *lines))
    assert steps(events) == [
        ("Edit: a, b", "failed"),
        ("Search: pty", "ok"),
        ("Shell: rm x", "failed"),
        ("Agent: Help", "ok"),
    ]
    assert only(AgentError, events) == [AgentError("Slow.", fatal=False)]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/bin/zsh -lc ls", "ls"),
        ("bash -c 'npm test'", "npm test"),
        ("bash -lc 'unclosed", "bash -lc 'unclosed"),
        ("sh -c 'echo $0' name", "sh -c 'echo $0' name"),
    ],
)
def test_only_a_plain_shell_wrapper_is_removed(command, shown):
    events = read(jsonl(codex_item("started", "command_execution", command=command)))
    assert steps(events) == [(f"Shell: {shown}", "unfinished")]


def test_a_codex_item_left_running_ends_with_its_turn():
    events = StreamReader(PROJECT).feed(fixture("codex-unfinished"))
    assert steps(events) == [("Shell: sleep 30", "unfinished")]


def test_several_runs_in_one_command_keep_their_steps_apart():
    killed = jsonl(THREAD, codex_item("started", "command_execution", 1, command="hang"))
    events = read(killed, *[fixture("codex-full")] * 2, fixture("claude-full"))
    expected = [("Shell: hang", "unfinished"), *STEPS["codex", "FULL"] * 2]
    assert steps(events) == expected + STEPS["claude", "FULL"]


@pytest.mark.parametrize("result_first", [True, False])
def test_a_muse_task_takes_its_status_and_output_from_its_result(result_first):
    body = json.dumps({"command": "npm test", "exit_code": 1, "output": "1 failed"})
    facts = {"tool_name": "bash", "outcome": "failure"}
    result = muse("tool.result", call_id="call", text=body, correlation_facts=facts)
    lines = [
        task("proposed", "m", task_kind="model.meta.response"),
        muse("run.output.delta", text="Test"),
        muse("run.output.delta", text="ing."),
        task("completed", "m"),
        task("proposed", "t", task_kind="tool.bash"),
        task("scheduled", "t", idempotency_key="tool:call"),
        task("started", "t"),
        *([result, task("completed", "t")] if result_first else [task("completed", "t"), result]),
        muse("run.terminal.completed", text="Done."),
    ]
    assert read(jsonl(*lines)) == [
        SessionNamed("muse-1"),
        Said("Testing."),
        StepBegan("t", "Shell", "bash"),
        StepEnded("t", "failed", "$ npm test\n1 failed", 1),
        Said("Done."),
    ]


@pytest.mark.parametrize(
    ("event", "status"),
    [
        ("completed", "ok"),
        ("failed", "failed"),
        ("rejected", "failed"),
        ("cancelled", "unfinished"),
    ],
)
def test_a_muse_task_without_a_result_takes_the_status_of_its_last_event(event, status):
    lines = [task("proposed", "t", task_kind="tool.read_file"), task(event, "t")]
    events = read(jsonl(*lines, muse("run.terminal.failed", reason="No credit")))
    assert steps(events) == [("Read", status)]
    assert events[-1] == AgentError("No credit", fatal=True)


def test_command_code_steps_get_the_arguments_with_which_they_were_queued():
    lines = [
        command_code(
            "tool_queued", toolCallId="a", toolName="shell_command", input={"command": "ls"}
        ),
        command_code("tool_queued", toolCallId="b", toolName="write_file", input={"path": "x"}),
        command_code("tool_running", toolCallId="a", toolName="shell_command"),
        command_code("tool_completed", toolCallId="a", result=[{"type": "text", "text": "x"}]),
        command_code("tool_denied", toolCallId="b"),
        command_code("tool_running", toolCallId="c", toolName="grep"),
        {"type": "result", "subtype": "error", "finalText": "Stopped.", "error": "No credit"},
    ]
    events = read(jsonl(*lines))
    assert steps(events) == [
        ("Shell: ls", "ok"),
        ("Write: x", "failed"),
        ("Search", "unfinished"),
    ]
    assert outputs(events)["Shell: ls"] == "x"
    assert events[-2:] == [Said("Stopped."), AgentError("No credit", fatal=True)]
