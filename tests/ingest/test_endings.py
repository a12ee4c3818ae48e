"""A command must not look as if it had exited with 0 unless it did, whoever reports it."""

import pytest

from gapreel.recording.plugins.deny_lists import DenyLists
from gapreel.timeline import events as e
from gapreel.timeline.journal import read_header, read_lines
from gapreel.timeline.tool_call import ToolCall
from tests.harnesses import reading as stream
from tests.ingest.hooks import rig as hooks
from tests.ingest.importing import making as m

SUMMARY = "=== 1 failed, 40000 passed in 9.1s ==="
LONG = "".join(f"tests/test_cart.py::test_{n} PASSED\n" for n in range(40_000)) + SUMMARY
REPLACED = {
    "type": "update",
    "structuredPatch": [
        {"oldStart": 4, "oldLines": 3, "newStart": 4, "newLines": 1}
        | {"lines": [" import cart", "-def test_tax():", '-    password = "walnut-91-Zebra"']}
    ],
}


def lines_of(folder, kind):
    with folder.journal.open("rb") as file:
        read_header(file)
        return [line for _, line in read_lines(file) if isinstance(line, kind)]


def only_call(folder):
    return ToolCall.of_action(*lines_of(folder, (e.ActionBegan, e.ActionEnded)))


@pytest.fixture(params=["stream", "hooks", "import"])
def claude(request, rig, importing, tmp_path):
    """Records one call that Claude Code calls no error. Its session's folder is `session`."""

    def record(text, outcome, tool="Bash", given=None):
        given = given or {"command": "pytest | cat"}
        if request.param == "import":
            call = m.call(1, "a", tool=tool, given=given)
            importing([m.prompt(0), call, m.result(2, "a", text, toolUseResult=outcome)])
            return importing.folder
        if request.param == "hooks":
            recording, path = rig.start(), str(tmp_path / "session.jsonl")
            fields = {"tool_input": given, "tool_response": outcome, "transcript_path": path}
            rig.hear(hooks.call("PostToolUse", "a", tool, **fields))
            return recording.folder
        run = rig.run()
        run._link = lambda key: None
        answer = stream.tool_result("a", text) | {"tool_use_result": outcome}
        lines = (stream.tool_use("a", tool, **given), answer)
        run.stdout(stream.jsonl(*(line | {"session_id": "session"} for line in lines)), 0)
        return run.recording.folder

    return record


def test_a_command_that_was_moved_to_the_background_is_still_running(claude):
    outcome = {"stdout": "3 passed", "backgroundTaskId": "b1", "timedOutAfterMs": 1000}
    assert only_call(claude("3 passed", outcome)).in_background


def test_a_command_that_ended_is_not_still_running_whatever_it_printed(claude):
    text = "Command running in background with ID: b1"
    assert not only_call(claude(text, {"stdout": text})).in_background


@pytest.mark.parametrize(
    "text",
    [
        "Command running in background with ID: b1. Output is being written to: /tmp/b1",
        "..\nCommand did not complete within its 1s timeout and was moved to the background (ID: b",
    ],
)
def test_a_subagents_background_command_is_known_by_its_text(text):
    events = stream.read(stream.jsonl(stream.tool_use("a"), stream.tool_result("a", text)))
    assert events[-1].still_running


def test_an_exit_code_that_claude_code_excuses_is_kept(claude):
    outcome = {"stdout": "", "returnCodeInterpretation": "No matches found"}
    assert only_call(claude("", outcome)).result.exit_code == 1


def saved_at(path):
    outcome = {"stdout": LONG[:30_000], "persistedOutputPath": str(path)}
    return f"<persisted-output>\nOutput too large (1.4MB). Full output saved to: {path}\n", outcome


@pytest.mark.parametrize("text", [LONG, LONG[-50_000:]], ids=["huge", "long"])
def test_the_end_of_an_output_that_was_saved_to_a_file_is_kept(claude, tmp_path, text):
    path = tmp_path / "session" / "tool-results" / "b1.txt"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    assert only_call(claude(*saved_at(path))).result.output.endswith(SUMMARY)


@pytest.mark.parametrize("is_linked", [False, True])
def test_no_other_file_is_read_and_the_output_shows_that_it_is_cut(claude, tmp_path, is_linked):
    path = other = tmp_path / "diary.txt"
    other.write_text("Dear diary")
    if is_linked:
        path = tmp_path / "session" / "tool-results" / "b1.txt"
        path.parent.mkdir(parents=True)
        path.symlink_to(other)
    assert only_call(claude(*saved_at(path))).result.output.endswith("PASSED\n[...]\n")


def test_a_write_over_a_file_keeps_what_it_removed(claude):
    folder = claude("Updated", REPLACED, "Write", {"file_path": "test_cart.py", "content": "x"})
    [edit] = lines_of(folder, e.EditSeen)
    assert (edit.action_id, edit.path) == (lines_of(folder, e.ActionBegan)[0].id, "test_cart.py")
    assert edit.patch.startswith("@@ -4,3 +4,1 @@\n import cart\n-def test_tax():\n")
    assert "walnut" not in folder.journal.read_text()


@pytest.mark.parametrize("tool", ["Write", "Edit"])
def test_a_secret_that_is_named_above_a_clients_hunk_is_hidden_in_it(claude, tool):
    before = "password: >\n  one\n  two\n  three\n  quiet harbour\nport: 1\n"
    lines = ["   two", "   three", "   quiet harbour", "-port: 1", "+port: 2"]
    hunk = {"oldStart": 3, "oldLines": 4, "newStart": 3, "newLines": 4, "lines": lines}
    outcome = {"originalFile": before, "structuredPatch": [hunk]}
    outcome |= {"type": "update"} if tool == "Write" else {}
    folder = claude("Updated", outcome, tool, {"file_path": "db.yml"})
    assert "harbour" not in folder.journal.read_text()
    for edit in lines_of(folder, e.EditSeen):
        assert edit.patch.endswith("[redacted]\n-port: 1\n+port: 2\n")


@pytest.mark.parametrize(
    ("tool", "path", "outcome"),
    [
        ("Write", ".env", REPLACED),
        ("Write", "new.py", {"type": "create", "structuredPatch": []}),
        ("Edit", "cart.py", {"structuredPatch": REPLACED["structuredPatch"]}),
    ],
)
def test_no_hunk_is_kept_of_secrets_or_where_the_call_tells_it(claude, tool, path, outcome):
    assert not lines_of(claude("Done", outcome, tool, {"file_path": path}), e.EditSeen)


def test_no_hunk_is_kept_of_a_denied_call(importing):
    call = m.call(1, "a", tool="Write", given={"file_path": "cart.py"})
    lines = [m.prompt(0), call, m.result(2, "a", toolUseResult=REPLACED)]
    importing(lines, denied=DenyLists(tools=["Write"]))
    assert "test_tax" not in importing.folder.journal.read_text()


def test_a_codex_command_without_an_exit_code_is_unfinished():
    item = {"command": "pytest", "status": "completed", "aggregated_output": "3 passed"}
    events = stream.read(stream.jsonl(stream.codex_item("completed", "command_execution", **item)))
    assert (events[-1].status, events[-1].output) == ("unfinished", "3 passed")


@pytest.mark.parametrize(
    ("head", "output"),
    [("", "3 passed"), ("Wall time: 1 s\nProcess running with session ID 7\nOutput:\n", "3 dots")],
)
def test_an_imported_codex_command_that_was_not_seen_to_exit_is_unfinished(importing, head, output):
    if head:
        call = m.asks(1, "a", "exec_command", cmd="pytest")
    else:
        code = "text((await tools.exec_command({cmd: 'pytest'})).output)"
        call = m.rollout(1, "response_item", type="custom_tool_call", call_id="a", name="exec")
        call["payload"]["input"], head = code, "Script completed\nWall time 1 s\nOutput:\n"
    importing([m.codex_opening(), call, m.answers(2, "a", head + output)])
    result = only_call(importing.folder).result
    assert (result.status, result.output) == ("unfinished", output)


@pytest.mark.parametrize(
    ("tool", "ending"), [("shell_command", ("failed", 3)), ("read_file", ("ok", None))]
)
def test_command_code_gives_a_commands_exit_code_only_in_its_text(tool, ending):
    call = {"toolCallId": "a", "toolName": tool}
    line = stream.command_code("tool_completed", **call, result="Exit code: 3\n1 failed")
    ended = stream.read(stream.jsonl(line))[-1]
    assert (ended.status, ended.exit_code) == ending
