"""The same `ToolCall` comes from a shape, from an early journal and from a claim."""

from dataclasses import replace

import pytest

from gapreel.harnesses.base.events import StepBegan
from gapreel.timeline.events import ActionBegan, ActionEnded, ToolShape
from gapreel.timeline.tool_call import FileChange, ToolCall, ToolResult
from tests.harnesses.reading import PROJECT, fixture, only, read

PATCH = """*** Begin Patch
*** Add File: new.txt
+one
*** Update File: src/app.py
@@
-a
+b
*** Delete File: old.txt
*** End Patch
"""


def action(label, tool=None, given=None, shape=None, source="stream"):
    ids = {"at_ms": 0, "id": "evt-001", "trace_id": "t", "span_id": "s"}
    return ActionBegan(label=label, source=source, tool=tool, input=given, shape=shape, **ids)


def test_a_shape_and_not_the_label_says_what_a_call_is():
    shape = ToolShape(kind="edit", names={"path": "target", "old": "was", "new": "is"})
    began = action("Shell: rm -r /", "swap", {"target": "/p/a.py", "was": "x", "is": ""}, shape)
    call = ToolCall.of_action(began)
    assert call.changes == (FileChange("edit", "/p/a.py", old="x", new=""),)
    assert (call.command, call.label("/p")) == ("", "Edit: a.py")


def test_an_early_journal_gives_the_whole_command_and_its_result():
    began = action("Shell: make…", "Bash", {"command": "make all", "run_in_background": True})
    ended = ActionEnded(at_ms=1, id="evt-001", status="failed", output="no", exit_code=2)
    call = ToolCall.of_action(began, ended)
    assert (call.kind, call.command, call.in_background) == ("shell", "make all", True)
    assert call.result == ToolResult("failed", "no", 2)


@pytest.mark.parametrize(
    ("label", "kind", "command", "paths"),
    [
        ("Shell: npm test", "shell", "npm test", ()),
        ("Edit: src/a.py", "edit", "", ("src/a.py",)),
        ("Read: notes.md", "read", "", ("notes.md",)),
        ("Checking: the totals", "other", "", ()),
    ],
)
def test_a_claim_has_only_its_label(label, kind, command, paths):
    call = ToolCall.of_action(action(label, source="agent"))
    assert (call.kind, call.tool, call.command, call.paths) == (kind, "", command, paths)


@pytest.mark.parametrize("name", ["claude-full", "claude-background", "codex-full"])
def test_a_real_run_gives_the_same_calls_with_and_without_shapes(name):
    steps = only(StepBegan, read(fixture(name)))
    assert steps
    for step in steps:
        now, early = (
            ToolCall.of_action(action(step.label, step.tool, step.input, shape))
            for shape in (step.shape, None)
        )
        # An early call's subject is that of its label, which for a file is its path.
        assert replace(now, subject="") == replace(early, subject="")
        assert now.label(PROJECT) == early.label(PROJECT) == step.label


def test_a_server_named_like_a_kind_of_tool_is_still_a_server():
    call = ToolCall.of_action(action("Shell: run", "mcp__Shell__run", {"command": "ls"}))
    assert (call.kind, call.server_and_tool, call.command) == ("mcp", ("Shell", "run"), "")


def test_a_patch_is_a_change_for_each_file_with_the_whole_paths_that_were_listed():
    given = {"command": PATCH, "changes": [{"path": "/p/sub/src/app.py", "kind": "update"}]}
    assert ToolCall.of_action(action("Edit: …", "apply_patch", given)).changes == (
        FileChange("write", "new.txt", content="one\n"),
        FileChange("edit", "/p/sub/src/app.py", patch="@@\n-a\n+b\n"),
        FileChange("delete", "old.txt"),
    )
