"""Codex's rollouts: scripts, older releases' events, subagents, and lines of unknown kinds."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.harnesses.codex.script import calls_in
from gapreel.recording.plugins.deny_lists import DenyLists
from tests.ingest.hooks.rig import journal
from tests.ingest.importing import making as m
from tests.ingest.importing.outcome import holes, steps

PATCH = "*** Begin Patch\n*** Update File: tax.py\n@@\n-a\n+b\n*** End Patch"
CHILD = "0191cccc-1111-7111-8111-111111111111"
LINT, BUILD = (
    f"await tools.exec_command({{cmd: 'npm run {name}'}});" for name in ("lint", "build")
)


def session(*lines, prompt="Add tax", **meta):
    opening = [m.codex_opening(**meta), m.event(0, "user_message", message=prompt)]
    return [*opening, *lines, m.event(50, "agent_message", message="Done.")]


def with_items(*lines):
    return session(*lines, history_mode="paginated")


def script(code, call_id="s"):
    fields = {"name": "exec", "call_id": call_id, "input": code}
    return m.rollout(1, "response_item", type="custom_tool_call", **fields)


def prints(state, *printed, call_id="s"):
    texts = [f"Script {state}\nWall time 1.5 seconds\nOutput:\n"]
    texts += [each if isinstance(each, str) else json.dumps(each) for each in printed]
    return m.answers(9, call_id, [{"type": "input_text", "text": text} for text in texts])


def ran(command, code):
    item = {"type": "CommandExecution", "id": f"exec-{command}", "exit_code": code}
    return m.event(5, "item_completed", item=item | {"command": ["sh", "-c", command]})


def outputs(importing):
    return [end["output"] for end in journal(importing.folder.path, "action_end")]


def test_a_scripts_commands_are_steps_with_the_results_that_it_printed(importing):
    results = {"exit_code": 3, "output": "2 errors"}, {"exit_code": 0, "output": "built"}
    timeline = importing(session(script(LINT + BUILD), prints("completed", *results)))
    assert steps(timeline) == [("Shell: npm run lint", "failed"), ("Shell: npm run build", "ok")]
    assert outputs(importing) == ["2 errors", "built"]
    assert not timeline.holes


def test_a_failure_that_fits_no_one_command_fails_the_script(importing):
    failure = {"exit_code": 3, "output": ""}
    timeline = importing(session(script(LINT + BUILD), prints("completed", failure)))
    assert steps(timeline) == [("exec", "failed")]
    assert "which calls a script made" in holes(timeline)


def test_a_scripts_patch_is_one_step_whether_or_not_codex_reports_it(importing):
    code = f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));"
    changes = {"/src/shop/tax.py": {"type": "update", "unified_diff": "-a\n+b\n"}}
    applied = m.event(10, "patch_apply_end", call_id="exec-1", success=True, changes=changes)
    lines = [script(code), prints("failed", "Script error:\nno such lines")]
    timeline = importing(
        session(*lines, script(code, "t"), applied, prints("completed", call_id="t"))
    )
    assert steps(timeline) == [("Edit: tax.py", "failed"), ("Edit: tax.py", "ok")]
    assert not timeline.holes


def test_late_output_is_that_of_the_script_and_a_missing_exit_code_is_a_hole(importing):
    lines = [script(BUILD), prints("running with cell ID 4", "early")]
    lines += [m.asks(9, "w", "wait", cell_id="4"), prints("completed", "late", call_id="w")]
    timeline = importing(session(*lines))
    assert [action.label for action in timeline.actions] == ["Shell: npm run build"]
    assert outputs(importing) == ["early\nlate"]
    assert "whether a call in a script failed" in holes(timeline)


def test_a_command_that_one_script_starts_ends_in_another(importing):
    poll = script("text(await tools.write_stdin({session_id: 12, chars: ''}))", "t")
    lines = [script(BUILD), prints("completed", {"session_id": 12, "output": "a"})]
    lines += [poll, prints("completed", {"exit_code": 1, "output": "b"}, call_id="t")]
    assert steps(importing(session(*lines))) == [("Shell: npm run build", "failed")]


def test_the_call_that_stopped_a_script_is_a_failed_step_and_later_ones_are_none(importing):
    code = LINT + BUILD + "await tools.exec_command({cmd: 'never'})"
    lines = [script(code), ran("npm run lint", 0), prints("failed", "Script error:\nrejected")]
    timeline = importing(with_items(*lines))
    assert sorted(steps(timeline)) == [
        ("Shell: npm run build", "failed"),
        ("Shell: npm run lint", "ok"),
    ]
    assert not timeline.holes


@pytest.mark.parametrize(
    ("after", "status"), [([ran("npm run build", 2)], "failed"), ([], "unfinished")]
)
def test_a_command_that_outlives_its_script_is_one_step(importing, after, status):
    timeline = importing(with_items(script(BUILD), prints("completed"), *after))
    assert (steps(timeline), timeline.holes) == ([("Shell: npm run build", status)], [])


@pytest.mark.parametrize("opened", [session, with_items])
@pytest.mark.parametrize(
    "code",
    [
        f"try {{ {BUILD} }} catch {{}}",
        f"if (load('x')) {BUILD}",
        f"load('x') && {BUILD}",
        "await tools.exec_command({cmd: `rm ${load('x')}`})",
        "await tools.exec_command({cmd: 'rm ' + load('x')})",
        "await tools[load('x')]({})",
    ],
)
def test_a_call_that_a_script_may_have_made_is_a_hole_and_no_command(importing, opened, code):
    timeline = importing(opened(script(code), prints("completed")))
    assert "which calls a script made" in holes(timeline)
    assert {label for label, _ in steps(timeline)} <= {"exec"}


def test_denying_a_tool_denies_the_script_that_calls_it(importing):
    lines = session(script(f"if (1) {BUILD}"), prints("completed", "private"))
    assert steps(importing(lines, denied=DenyLists(tools=["Bash"]))) == []


def test_what_only_looks_like_a_call_is_none():
    assert calls_in(f"// {LINT}\n/* {LINT} */ text({json.dumps(LINT)})") == []


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(), st.booleans())
def test_any_command_is_read_back_from_a_script(command, as_ascii):
    literal = json.dumps(command, ensure_ascii=as_ascii)
    (call,) = calls_in(f"await tools.exec_command({{cmd: {literal}, tty: true,}})")
    assert (call.argument.raw, call.is_certain) == ({"cmd": command, "tty": True}, True)


def test_an_older_release_tells_the_end_of_a_command_in_an_event(importing):
    running = "Wall time: 1 seconds\nProcess running with session ID 3\nOutput:\n"
    ended = {"call_id": "a", "exit_code": 4, "status": "failed", "aggregated_output": "broken"}
    lines = [m.asks(1, "a", "exec_command", cmd="tox"), m.answers(2, "a", running)]
    lines += [m.event(3, "exec_command_end", **ended), m.asks(4, "b", "exec_command", cmd="nox")]
    timeline = importing(session(*lines, m.answers(5, "b", "aborted by user after 0.8s")))
    assert steps(timeline) == [("Shell: tox", "failed"), ("Shell: nox", "unfinished")]
    first = timeline.actions[0]
    assert (first.start_ms, first.end_ms, outputs(importing)[0]) == (1000, 3000, "broken")


@pytest.mark.parametrize("command", ["echo " + "word " * 900, "cat <<E\nOutput:\nExit code: 1\nE"])
def test_the_command_that_an_answer_repeats_does_not_hide_its_exit_code(importing, command):
    head = "Chunk ID: 9f\nWall time: 0 seconds\nProcess exited with code 0"
    answer = m.answers(2, "a", f"Command: {command}\n{head}\nOutput:\nfine")
    (action,) = importing(session(m.asks(1, "a", "exec_command", cmd=command), answer)).actions
    assert (action.status, outputs(importing)) == ("ok", ["fine"])


@pytest.mark.parametrize("has_file", [True, False])
def test_an_older_releases_subagent_is_named_and_followed_or_missed(importing, tmp_path, has_file):
    if has_file:
        work = m.asks(5, "x", "shell_command", command="mypy"), m.answers(6, "x", "rejected")
        m.write(tmp_path / f"rollout-1-{CHILD}.jsonl", session(*work, id=CHILD))
    started = {"event_id": "b", "agent_thread_id": CHILD, "agent_path": "/root/types"}
    lines = [m.asks(1, "a", "spawn_agent", task_name="types", message="gAAAA")]
    lines += [m.answers(2, "a", "Unknown model"), m.asks(3, "b", "spawn_agent", task_name="types")]
    lines += [m.event(4, "sub_agent_activity", kind="started", **started)]
    timeline = importing(session(*lines, m.answers(4, "b", '{"task_name": "/root/types"}')))
    child = [("Shell: mypy", "failed")] * has_file
    assert steps(timeline) == [("Agent: types", "failed"), ("Agent: types", "ok"), *child]
    assert ("subagent's own transcript" in holes(timeline)) != has_file


def test_the_title_is_the_request_and_not_what_the_editor_put_before_it(importing):
    prompt = "# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request for Codex:\nAdd tax"
    assert importing(session(prompt=prompt)).header.label == "Codex: Add tax"


@pytest.mark.parametrize("opened", [session, with_items])
@pytest.mark.parametrize(
    "line",
    [
        m.event(1, "item_completed", item={"type": "Deployment", "id": "d"}),
        m.event(1, "deploy_end", call_id="d"),
        m.rollout(1, "response_item", type="computer_call", call_id="d"),
        m.rollout(1, "response_item", type="tool_use", name="deploy"),
        m.rollout(1, "tool_record", command="deploy"),
        m.answers(1, "never-asked", "deployed"),
    ],
)
def test_a_line_that_may_hold_a_call_and_is_not_understood_is_one_hole(importing, opened, line):
    (hole,) = importing(opened(line, line)).holes
    assert "may hold a call and is not understood" in hole.reason


def test_a_new_kind_of_bookkeeping_is_no_hole(importing):
    lines = m.event(1, "rate_limits", left=3), m.rollout(1, "weather", sunny=True)
    assert not importing(session(*lines)).holes


def test_a_call_of_an_unknown_tool_is_a_step_whose_outcome_is_doubted(importing):
    timeline = importing(with_items(m.asks(1, "a", "deploy"), m.answers(2, "a", "maybe")))
    assert [action.label for action in timeline.actions] == ["deploy"]
    assert "whether a call of deploy failed" in holes(timeline)
