"""What the lines of a transcript come to."""

from datetime import datetime

import pytest

from gapreel.ingest.importing import draft
from gapreel.recording import live
from gapreel.recording.account import outcome
from tests.harnesses import reading
from tests.harnesses.scripts import HOOKED_STEPS, STEPS
from tests.ingest.hooks.rig import journal
from tests.ingest.importing import making as m
from tests.ingest.importing.outcome import marks, parents, spans, steps


@pytest.mark.parametrize(("client", "prompt"), HOOKED_STEPS)
def test_a_real_transcript_gives_the_steps_that_hooks_see(importing, client, prompt):
    timeline = importing(m.fixture(f"{client}-{prompt.lower()}"))
    assert sorted(steps(timeline)) == sorted(HOOKED_STEPS[client, prompt])
    assert {step.source for step in timeline.steps} == {"import"}
    assert [step.id for step in timeline.steps] == [
        f"evt-{n + 1:03}" for n in range(len(timeline.steps))
    ]
    assert (timeline.state, timeline.holes) == ("stopped", [])
    assert timeline.agent == {"claude": "claude-code", "codex": "codex"}[client]
    assert (timeline.header.project, timeline.header.cwd) == ("project", "/project")
    assert timeline.header.label.endswith(f": {prompt}")
    children = parents(timeline)
    assert list(children) == [label for label, _ in steps(timeline) if "from-subagent" in label]
    assert all(parent.startswith("Agent: ") for parent in children.values())
    if prompt == "REFUSED":
        ((note, severity),) = marks(timeline)
        assert ("scripted failure" in note, severity, outcome(timeline)) == (
            True,
            "critical",
            "failed",
        )
    else:
        assert marks(timeline)[-1] == (f"{client} finished its turn", "info")


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_tools_inputs_and_results_are_those_of_the_stream(importing, client):
    events = reading.read(reading.fixture(f"{client}-full"))
    ends = {each.key: each for each in reading.only(reading.StepEnded, events)}
    importing(m.fixture(f"{client}-full"))
    begins = {line["label"]: line for line in journal(importing.folder.path, "action_begin")}
    results = {line["id"]: line for line in journal(importing.folder.path, "action_end")}
    assert len(begins) == len(STEPS[client, "FULL"])
    for seen in reading.only(reading.StepBegan, events):
        began = begins[seen.label]
        if seen.tool == "apply_patch":
            assert began["input"].pop("command").startswith("*** Begin Patch")
        assert (began["tool"], began["input"]) == (seen.tool, seen.input)
        ended = results[began["id"]]
        assert ended.get("exit_code") == ends[seen.key].exit_code
        if seen.tool == "Bash" or seen.tool.startswith("mcp__"):
            assert ended["output"] == ends[seen.key].output


def test_a_refusal_of_permission_is_told_of_its_call(importing):
    timeline = importing(m.fixture("claude-denied"))
    events = journal(importing.folder.path, "agent_event")
    denied = [line["action_id"] for line in events if line["event"] == "PermissionDenied"]
    assert denied == [timeline.actions[0].id]


def test_times_are_the_transcripts(importing):
    lines = [m.prompt(0), m.call(2, "a"), m.result(3.25, "a"), m.call(7200, "b")]
    timeline = importing([*lines, m.result(7201, "b"), m.said(7205)])
    assert timeline.header.started_at == m.START
    assert spans(timeline) == [("a", 2000, 3250), ("b", 7_200_000, 7_201_000)]
    assert timeline.duration_ms == 7_205_000


def test_times_out_of_order_are_kept_and_no_step_ends_before_it_begins(importing):
    lines = [m.prompt(10), m.call(20, "late"), m.result(19, "late"), m.call(5, "early")]
    lines += [m.result(6, "early"), m.result(31, "swapped"), m.call(30, "swapped")]
    unset = m.call(0, "unset", timestamp="1970-01-01T00:00:03Z")
    timeline = importing([*lines, unset, m.result(0, "unset", timestamp="soon"), m.said(40)])
    assert timeline.header.started_at == datetime.fromisoformat(m.stamp(5))
    assert spans(timeline) == [
        ("early", 0, 1000),
        ("late", 15_000, 15_000),
        ("swapped", 25_000, 26_000),
        ("unset", 25_000, 25_000),
    ]
    assert {action.status for action in timeline.actions} == {"ok"}


def test_messages_that_a_compaction_repeats_count_once(importing):
    kept = [m.said(1, uuid="u1"), m.call(2, "a", uuid="u2"), m.result(3, "a", uuid="u3")]
    summary = m.prompt(9, "This session is being continued", isCompactSummary=True)
    timeline = importing([m.prompt(0), *kept, summary, *kept, m.said(10, "End.")])
    assert spans(timeline) == [("a", 2000, 3000)]
    assert [line["text"] for line in journal(importing.folder.path, "said")] == ["Done.", "End."]
    assert len(journal(importing.folder.path, "agent_event")) == 1


def test_words_beside_a_result_are_no_prompt(importing):
    first = m.result(2, "a")
    first["message"]["content"].append({"type": "text", "text": "Tool loaded."})
    lines = [m.prompt(0), m.call(1, "a"), m.call(1, "b"), first, m.result(3, "b"), m.said(4)]
    assert steps(importing(lines)) == [("Shell: a", "ok"), ("Shell: b", "ok")]


def test_calls_that_never_end_cannot_crowd_out_the_rest(importing, monkeypatch):
    for module in (draft, live):
        monkeypatch.setattr(module, "MOST_OPEN_ACTIONS", 2)
    timeline = importing([*(m.call(1, name) for name in "abc"), m.result(2, "c")])
    assert [status for _, status in steps(timeline)] == ["unfinished", "unfinished", "ok"]


def test_the_title_is_the_first_thing_that_the_model_was_asked(importing):
    def typed(seconds, name, words=""):
        text = f"<command-name>{name}</command-name>\n<command-args>{words}</command-args>"
        return m.prompt(seconds, text)

    lines = [typed(0, "/clear"), m.prompt(0, "<local-command-stdout></local-command-stdout>")]
    lines += [typed(1, "/fix", "12"), m.prompt(1, "Its long text", isMeta=True), m.said(2)]
    timeline = importing([*lines, typed(3, "/exit")])
    assert (timeline.header.label, timeline.state) == ("Claude Code: /fix 12", "stopped")


def test_sidechains_among_the_messages_hang_under_their_launchers(importing):
    def side(line, uuid, parent):
        return line | {"isSidechain": True, "uuid": uuid, "parentUuid": parent}

    lines = [m.prompt(0)]
    lines += [
        m.call(1, n, tool="Task", given={"description": n, "prompt": f"Do {n}"}) for n in "xy"
    ]
    lines += [side(m.prompt(2, "Do y"), "y1", None), side(m.prompt(2, "Do x"), "x1", None)]
    lines += [side(m.call(3, "in-x"), "x2", "x1"), side(m.call(3, "in-y"), "y2", "y1")]
    lines += [side(m.result(4, "in-y"), "y3", "y2"), side(m.result(4, "in-x"), "x3", "x2")]
    timeline = importing([*lines, m.result(5, "x"), m.result(5, "y"), m.said(6)])
    assert parents(timeline) == {"Shell: in-x": "Agent: x", "Shell: in-y": "Agent: y"}
    assert ({status for _, status in steps(timeline)}, timeline.holes) == ({"ok"}, [])
    assert len(journal(importing.folder.path, "agent_event")) == 1


@pytest.mark.parametrize("name", ["claude-background", "codex-delegated"])
def test_a_subagents_missing_file_is_a_hole(importing, name):
    importing.path.write_bytes(m.fixture(name).read_bytes())
    timeline = importing(importing.path)
    assert "subagent" in timeline.holes[0].reason
    assert (timeline.actions[0].status, parents(timeline)) == ("ok", {})


def test_a_subagents_own_file_is_a_recording_of_its_own(importing):
    whole = importing(m.fixture("claude-background"))
    (path,) = (m.FIXTURES / "claude-background").rglob("agent-*.jsonl")
    part = importing(path)
    assert steps(part) == [("Shell: echo from-subagent", "ok")]
    assert part.header.recording_id != whole.header.recording_id


@pytest.mark.parametrize(
    ("ending", "expected", "last_step"),
    [
        ([m.result(2, "a"), m.said(3)], "ok", "ok"),
        ([m.result(2, "a", failed=True), m.said(3)], "failed", "failed"),
        ([], "interrupted", "unfinished"),
        ([m.result(2, "a")], "interrupted", "ok"),
        ([m.prompt(2, "[Request interrupted by user]")], "interrupted", "unfinished"),
        ([m.result(2, "a"), m.said(3, "Overloaded", isApiErrorMessage=True)], "failed", "ok"),
        (
            [m.said(2, "Overloaded", isApiErrorMessage=True), m.prompt(60, "Go on"), m.said(61)],
            "ok",
            "unfinished",
        ),
    ],
)
def test_the_outcome_is_that_of_the_last_turn(importing, ending, expected, last_step):
    timeline = importing([m.prompt(0), m.call(1, "a"), *ending])
    assert (outcome(timeline), timeline.actions[0].status) == (expected, last_step)
    assert timeline.actions[0].end_ms <= 2000


def test_an_older_codex_has_no_items_so_its_answers_to_the_model_are_read(importing):
    running = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\none\n"
    lines = [m.codex_opening(), m.event(0, "user_message", message="Fix it")]
    lines += [m.asks(1, "c1", "shell", command=["bash", "-lc", "a"])]
    lines += [m.answers(2, "c1", '{"output":"fine","metadata":{"exit_code":0}}')]
    lines += [m.asks(3, "c2", "shell_command", command="b")]
    lines += [m.answers(4, "c2", "Exit code: 2\nWall time: 1 seconds\nOutput:\nExit code: 0")]
    lines += [m.asks(5, "c3", "exec_command", cmd="c"), m.answers(6, "c3", running)]
    lines += [m.asks(7, "c4", "write_stdin", session_id=7, chars="")]
    lines += [m.answers(8, "c4", "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\ntwo")]
    lines += [m.asks(9, "c5", "update_plan", plan=[]), m.answers(9, "c5", "Plan updated")]
    timeline = importing([*lines, m.event(10, "agent_message", message="Done.")])
    assert spans(timeline) == [("a", 1000, 2000), ("b", 3000, 4000), ("c", 5000, 8000)]
    ends = journal(importing.folder.path, "action_end")
    assert [(end["status"], end["exit_code"], end["output"]) for end in ends] == [
        ("ok", 0, "fine"),
        ("failed", 2, "Exit code: 0"),
        ("ok", 0, "one\ntwo"),
    ]
    assert (timeline.header.label, timeline.state) == ("Codex: Fix it", "stopped")


def test_what_an_older_codex_does_not_say_is_not_passed_off_as_success(importing):
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch\nEOF"
    applied = 'Wall time: 0 seconds\nOutput:\n{"output":"Success.","metadata":{"exit_code":0}}'
    lines = [m.codex_opening(), m.event(0, "task_started")]
    lines += [m.asks(1, "c1", "exec_command", cmd=patch), m.answers(2, "c1", applied)]
    lines += [m.asks(3, "c2", "mcp__probe__boom"), m.answers(4, "c2", "no recording")]
    lines += [m.asks(5, "c3", "shell_command", command="a"), m.answers(6, "c3", "rejected")]
    timeline = importing([*lines, m.event(7, "task_complete")])
    assert steps(timeline) == [
        ("Write: a.txt", "ok"),
        ("probe: boom", "ok"),
        ("Shell: a", "failed"),
    ]
    assert "whether a call of an MCP tool failed" in timeline.holes[0].reason
    assert (outcome(timeline), "without an answer" in timeline.holes[1].reason) == (
        "interrupted",
        True,
    )


def test_calls_from_javascript_and_a_subagent_that_inherits_history(importing):
    timeline = importing(m.fixture("codex-code"))
    assert sorted(steps(timeline)) == [
        ("Agent: greet", "ok"),
        ("Shell: echo from-subagent", "ok"),
        ("Shell: exit 2", "failed"),
        ("Shell: sleep 3", "ok"),
        ("Write: n.txt", "ok"),
    ]
    assert parents(timeline) == {"Shell: echo from-subagent": "Agent: greet"}
    assert (marks(timeline), timeline.holes) == ([("codex finished its turn", "info")], [])
    written = journal(importing.folder.path, "action_begin")[0]["input"]
    assert written == {"changes": [{"path": "/project/n.txt", "kind": "add", "diff": "n\n"}]}
