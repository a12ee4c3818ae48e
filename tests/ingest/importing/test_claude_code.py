"""The shapes in which Claude Code's releases and systems write a session."""

import pytest

from tests.ingest.hooks.rig import journal
from tests.ingest.importing import making as m
from tests.ingest.importing.outcome import holes, parents, spans, steps


@pytest.mark.parametrize(
    ("cwd", "path", "shown"),
    [
        (r"D:\code\atlas", r"D:\code\atlas\lib\map.ts", "lib/map.ts"),
        (r"d:\code\atlas", "D:/Code/atlas/lib/../map.ts", "map.ts"),
        (r"\\nas\home\atlas", r"\\nas\home\atlas\lib\map.ts", "lib/map.ts"),
        (r"D:\code\atlas", r"E:\code\atlas\map.ts", r"E:\code\atlas\map.ts"),
    ],
)
def test_a_session_from_windows_has_its_project_and_short_paths(importing, cwd, path, shown):
    read = m.call(1, "a", tool="Read", given={"file_path": path}, cwd=cwd)
    timeline = importing([m.prompt(0, cwd=cwd), read, m.result(2, "a", cwd=cwd)])
    assert (timeline.header.project, steps(timeline)) == ("atlas", [(f"Read: {shown}", "ok")])


def progress(message):
    data = {"type": "agent_progress", "agentId": "helper", "message": message}
    line = {"type": "progress", "parentToolUseID": "launch", "data": data}
    return line | {"timestamp": message["timestamp"]}


def notification(seconds, status, more=""):
    tags = f"<task-id>helper</task-id><status>{status}</status>{more}"
    return m.prompt(seconds, f"<task-notification>{tags}</task-notification>")


LAUNCH = [m.prompt(0), m.call(1, "launch", tool="Task", given={"description": "Lint"})]
LINTING = [m.call(2, "lint"), m.result(3, "lint", "Exit code 2", failed=True), m.said(4, "Bad.")]


@pytest.mark.parametrize(
    "file", [None, "session/subagents/agent-helper.jsonl", "agent-helper.jsonl"]
)
def test_calls_in_progress_lines_are_nested_once(importing, tmp_path, file):
    if file:
        m.write(tmp_path / file, LINTING)
    end = m.result(5, "launch", toolUseResult={"agentId": "helper", "totalToolUseCount": 1})
    timeline = importing([*LAUNCH, *map(progress, LINTING), end, m.said(6)])
    assert steps(timeline) == [("Agent: Lint", "ok"), ("Shell: lint", "failed")]
    assert (parents(timeline), holes(timeline)) == ({"Shell: lint": "Agent: Lint"}, "")
    assert len(journal(importing.folder.path, "said")) == 1 + bool(file)


@pytest.mark.parametrize("outcome", [{"totalToolUseCount": 2}, {"status": "async_launched"}])
def test_progress_lines_that_tell_only_a_part_are_a_hole(importing, outcome):
    end = m.result(5, "launch", toolUseResult=outcome)
    assert "steps are missing" in holes(importing([*LAUNCH, *map(progress, LINTING), end]))


def test_a_notification_that_names_only_its_task_ends_the_launch(importing):
    end = m.result(2, "launch", toolUseResult={"status": "async_launched", "agentId": "helper"})
    assert steps(importing([*LAUNCH, end, notification(5, "failed")])) == [
        ("Agent: Lint", "failed")
    ]


@pytest.mark.parametrize(
    ("files", "counted", "is_whole"),
    [(2, 2, True), (1, 2, False), (0, 0, True), (1, None, True), (0, None, False)],
)
def test_a_workflow_holds_its_agents_calls_or_names_them_missing(
    importing, tmp_path, files, counted, is_whole
):
    for n in range(files):
        lines = [m.call(3, f"job{n}"), m.result(4, f"job{n}", failed=True)]
        m.write(tmp_path / f"session/subagents/workflows/wf_x/agent-{n}.jsonl", lines)
    launched = {"status": "async_launched", "runId": "wf_x", "taskId": "helper"}
    usage = "" if counted is None else f"<usage><agent_count>{counted}</agent_count></usage>"
    lines = [m.call(1, "w", tool="Workflow", given={"script": "x"})]
    lines += [m.result(2, "w", toolUseResult=launched), notification(8, "completed", usage)]
    timeline = importing([m.prompt(0), *lines, m.said(9)])
    jobs = [f"Shell: job{n}" for n in range(files)]
    assert steps(timeline) == [("Workflow", "ok"), *((job, "failed") for job in jobs)]
    assert parents(timeline) == dict.fromkeys(jobs, "Workflow")
    assert (spans(timeline)[0], not timeline.holes) == (("Workflow", 1000, 8000), is_whole)


@pytest.mark.parametrize(
    ("line", "is_hole"),
    [
        ({"type": "relay", "body": [m.call(3, "b")]}, True),
        ({"type": "invocation", "tool": "Bash", "arguments": {"command": "b"}}, True),
        (m.message("assistant", 3, [{"type": "server_tool_use", "id": "b"}]), True),
        (m.call(3, "", "no id"), True),
        (m.result(3, "a call that is not there"), True),
        (progress({"type": "batch", "timestamp": m.stamp(3), "all": [m.call(3, "b")]}), True),
        ({"type": "relay", "body": [m.call(3, "a")]}, False),
        ({"type": "weather", "name": "rain"}, False),
        (m.call(3, "b", tool="mcp__gapreel__rec_mark"), False),
        (m.call(3, "b", given={"command": "b", "data": {"type": "tool_use"}}), False),
    ],
)
def test_a_line_that_may_hold_an_unread_call_is_a_hole(importing, line, is_hole):
    timeline = importing([m.prompt(0), m.call(1, "a"), m.result(2, "a"), line, m.said(4)])
    assert ("not understood" in holes(timeline)) == is_hole


def test_gapreels_browser_calls_are_kept_without_what_they_typed(importing):
    given = {"selector": "#pin", "value": "walnut"}
    lines = [m.call(1, "a", tool="mcp__gapreel__browser_fill", given=given), m.result(2, "a")]
    lines += [m.call(3, "b", tool="mcp__gapreel__browser_click"), m.result(4, "b", failed=True)]
    timeline = importing([m.prompt(0), *lines])
    assert steps(timeline) == [
        ("gapreel: browser_fill", "ok"),
        ("gapreel: browser_click", "failed"),
    ]
    stored = importing.folder.journal.read_text()
    assert "#pin" in stored and "walnut" not in stored
