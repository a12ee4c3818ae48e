"""Cursor and Command Code, whose streams are made up here from what is written of them."""

from contextlib import closing

import pytest

from gapreel.harnesses.base import events as h
from gapreel.ingest.agent_command import AgentCommand
from gapreel.review import review_of
from tests.harnesses import reading as r
from tests.harnesses.samples import CURSOR_END, CURSOR_INIT, SIGN_IN, cursor_call, cursor_says
from tests.ingest.hooks.rig import Rig

PASSED = {"stdout": "=== 7 passed in 0.12s ===\n"}


@pytest.mark.parametrize(
    ("result", "status", "check"),
    [
        ({"success": PASSED | {"exitCode": 0}}, "ok", "passed"),
        ({"success": PASSED | {"exitCode": 1}}, "failed", "failed"),
        ({"failure": {"exitCode": 1, "stdout": "=== 1 failed in 0.1s ==="}}, "failed", "failed"),
        ({"success": PASSED}, "unfinished", "unknown"),
        ({"success": PASSED | {"exitCode": 0, "aborted": True}}, "unfinished", "unknown"),
        ({"success": {"exitCode": 0}, "isBackground": True}, "ok", "unknown"),
        ({"ofALaterRelease": PASSED | {"exitCode": 0}}, "unfinished", "unknown"),
    ],
)
def test_a_check_of_cursors_passes_only_with_exit_code_0(tmp_path, result, status, check):
    edit = cursor_call("a", "edit", {"path": f"{r.PROJECT}/cart.py"}, {"success": {}})
    test = cursor_call("b", "shell", {"command": "pytest"}, result)
    with closing(Rig(tmp_path)) as rig:
        run = rig.run()
        run.stdout(r.jsonl(CURSOR_INIT, cursor_says("user", "Mend it"), *edit, *test), 0)
        run.ended(0)
        assert rig.steps(run.recording) == [("Edit: cart.py", "ok"), ("Shell: pytest", status)]
        review = review_of(rig.timeline(run.recording))
    assert (review.asked, [each.result for each in review.checks]) == ("Mend it", [check])
    assert check == "passed" or review.verdict != "passed"


def test_cursors_other_tools_are_named_and_their_failures_seen():
    mcp = {"providerIdentifier": "shop", "toolName": "pay", "args": {}}
    refusal = {"isError": True, "content": [{"text": {"text": "No card"}}]}
    diff = {"diffString": "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n"}
    lines = [
        *cursor_call("a", "read", {"path": "a.py"}, {"success": {"content": "a"}}),
        *cursor_call("b", "write", {"path": "b.py"}, {"rejected": {"reason": "Not there"}}),
        *cursor_call("c", "mcp", mcp, {"success": refusal}),
        *cursor_call("d", "edit", {"path": "a.py"}, {"success": diff}),
    ]
    events = r.read(r.jsonl(CURSOR_INIT, *lines))
    assert [status for _, status in r.steps(events)] == ["ok", "failed", "failed", "ok"]
    told = {"Read: a.py": "a", "Write: b.py": "Not there", "shop: pay": "No card", "Edit: a.py": ""}
    assert r.outputs(events) == told
    assert r.only(h.StepEnded, events)[-1].patch == "@@ -1 +1 @@\n-a\n+b\n"


@pytest.mark.parametrize(
    "pieces", [["It works."], ["It ", "works."], ["It ", "works.", "It works."]]
)
def test_cursors_closing_words_come_once_and_whole(pieces):
    lines = [cursor_says("assistant", "Looking."), *cursor_call("a", "ls", {}, {"success": {}})]
    lines += [cursor_says("assistant", text) for text in pieces]
    events = r.read(r.jsonl(CURSOR_INIT, *lines, CURSOR_END))
    assert r.only(h.Said, events) == [h.Said("Looking."), h.Said("It works.")]


def test_cursors_prompt_is_read_but_not_a_file_that_the_editor_opens():
    assert AgentCommand(["cursor-agent", "-p", "--model", "a-long-name", "Fix"]).prompts == ["Fix"]
    assert AgentCommand(["cursor", "notes.txt"]).prompts == []


@pytest.mark.parametrize(
    ("kind", "fields", "ending"),
    [
        ("tool_completed", {"result": "fine"}, ("ok", "fine", None)),
        ("tool_completed", {"result": "Exit code: 3\nno"}, ("failed", "Exit code: 3\nno", 3)),
        ("tool_completed", {"result": "Exit code: null"}, ("unfinished", "Exit code: null", None)),
        ("tool_completed", {"result": {"code": 3}}, ("unfinished", "", None)),
        ("tool_errored", {"error": {"message": "Broke"}}, ("failed", "Broke", None)),
        ("tool_denied", {}, ("failed", "", None)),
        ("tool_hook_blocked", {"hookOutput": "Barred"}, ("failed", "Barred", None)),
        ("tool_of_a_later_release", {}, ("unfinished", "", None)),
    ],
)
def test_each_way_in_which_a_command_of_command_codes_ends(kind, fields, ending):
    running = r.command_code("tool_running", toolCallId="a", toolName="shell_command")
    events = r.read(r.jsonl(running, r.command_code(kind, toolCallId="a", **fields)))
    assert r.only(h.StepEnded, events) == [h.StepEnded("a", *ending)]


def test_command_codes_demand_for_a_sign_in_fails_the_run():
    assert r.read(r.jsonl(SIGN_IN)) == [h.AgentError("Log in", fatal=True)]
