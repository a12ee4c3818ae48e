"""Each prompt, closing word and token is journalled once, however many tell of it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from gapreel.harnesses.base.events import UsedSoFar
from gapreel.ingest.policy import Policy
from gapreel.ingest.run import Run
from gapreel.ingest.usage import Usage
from gapreel.timeline.events import Used
from tests.harnesses import reading as s
from tests.ingest.hooks.rig import call, event, journal
from tests.ingest.importing import making as m

INIT = {"type": "system", "subtype": "init", "session_id": "session-1"}
STREAMING = ["claude", "-p", "Fix it", "--output-format", "stream-json"]


def asked(folder):
    return [line["text"] for line in journal(folder.path, "asked")]


def said(folder):
    return [line["text"] for line in journal(folder.path, "said") if "parent_id" not in line]


def used(folder):
    lines = journal(folder.path, "usage")
    names = ("input_tokens", "output_tokens", "cost_usd")
    return tuple(round(sum(line.get(name, 0) for line in lines), 6) for name in names)


def start(rig, command):
    recording = rig.start("run-1")
    recording.fed_by = "run"
    return Run(rig.hooks.calls(recording), command, s.PROJECT, lambda key: None, Policy())


def hook(rig, name, session="session-1", **fields):
    rig.hear(event(name, session, **fields), GAPREEL_SESSION="run-1")


def tell(run, *lines):
    run.stdout(s.jsonl(*lines), 0)


def text(role, words, **fields):
    return s.claude_line(role, {"type": "text", "text": words}, **fields)


def result(words="Done.", tokens=0, cost=0):
    line = {"type": "result", "subtype": "success", "is_error": False, "result": words}
    model = {"inputTokens": tokens, "cacheReadInputTokens": 10 * tokens, "outputTokens": tokens}
    return line | {"session_id": "session-1", "modelUsage": {"m": model}, "total_cost_usd": cost}


@pytest.mark.parametrize("is_stream_first", [False, True])
def test_one_prompt_from_everyone_is_one_turn_and_the_same_again_is_another(rig, is_stream_first):
    run = start(rig, STREAMING)
    run.asked("Fix it")
    for turns in (1, 2):
        tellers = [
            lambda: hook(rig, "UserPromptSubmit", prompt="Fix it"),
            lambda: tell(run, INIT, text("user", "Fix it", isReplay=True)),
        ]
        for teller in reversed(tellers) if is_stream_first else tellers:
            teller()
        tell(run, text("assistant", "Done."))
        hook(rig, "Stop", last_assistant_message="Done.")
        tell(run, result())
        assert asked(run.recording.folder) == ["Fix it"] * turns
        assert said(run.recording.folder) == ["Done."] * turns
    assert run.recording.folder.journal.read_text().count("Fix it") == 2


@pytest.mark.parametrize("has_hooks", [False, True])
def test_standard_input_joins_the_prompt_of_the_arguments(rig, has_hooks):
    run = start(rig, ["claude", "-p", "Fix it"])
    run.asked("1 failed\n", from_stdin=True)
    if has_hooks:
        hook(rig, "UserPromptSubmit", prompt="Fix it\n1 failed\n")
        hook(rig, "Stop", last_assistant_message="Done.")
    run.stdout(b"\x1b[1mDone.\x1b[m\r\n", 0)
    run.ended(0)
    assert asked(run.recording.folder) == ["Fix it\n1 failed"]
    assert said(run.recording.folder) == ["Done."]


def test_the_input_of_another_command_is_not_kept(rig):
    run = start(rig, ["psql"])
    run.asked("select 1", from_stdin=True)
    run.stdout(b"1\n", 0)
    run.ended(0)
    assert asked(run.recording.folder) == said(run.recording.folder) == []


def test_what_a_failed_agent_printed_is_not_its_answer(rig):
    run = start(rig, ["claude", "-p", "Fix it"])
    run.stdout(b"API Error: 400\n", 0)
    run.ended(1)
    assert (asked(run.recording.folder), said(run.recording.folder)) == (["Fix it"], [])


@pytest.mark.parametrize("has_result", [False, True])
@pytest.mark.parametrize("command", [["agent"], ["agent", "--json"]])
def test_closing_words_from_a_hook_and_from_a_result_are_kept_once_and_whole(
    rig, command, has_result
):
    run, words = start(rig, command), "All is well. " * 1500 + "Done."
    hook(rig, "Stop", last_assistant_message=words)
    tell(run, *[result(words)] * has_result)
    run.ended(0)
    assert said(run.recording.folder) == [words]


@pytest.mark.parametrize("has_hooks", [False, True])
def test_each_agent_of_a_script_begins_a_turn(rig, has_hooks):
    run = start(rig, ["sh", "-c", "codex exec --json Go; codex exec --json resume --last Go"])
    for turns in (1, 2):
        totals = {"input_tokens": 30 * turns, "cached_input_tokens": 9, "output_tokens": turns}
        tell(run, s.THREAD)
        if has_hooks:
            prompt = event("UserPromptSubmit", "thread-1", prompt="Go", turn_id=turns)
            rig.hear(prompt, client="codex", GAPREEL_SESSION="run-1")
        tell(run, s.codex_item("completed", "agent_message", text="Done."))
        tell(run, {"type": "turn.completed", "usage": totals})
        assert asked(run.recording.folder) == ["Go"] * turns
    assert used(run.recording.folder) == (60, 2, 0)


def test_muse_tells_its_prompt_in_its_stream(rig):
    run = start(rig, ["muse", "exec", "--json", "Fix it"])
    tell(run, s.muse("turn.input.user", prompt="Fix it"))
    run.ended(0)
    assert asked(run.recording.folder) == ["Fix it"]


def test_only_a_persons_words_begin_a_turn_under_hooks(rig):
    recording = rig.start()
    for fields in (
        {"prompt": "<task-notification>\n<status>completed</status>"},
        {"prompt": "A report", "source": "system"},
        {"prompt": "A subagent's task", "agent_id": "sub"},
        {"prompt": "<ide_opened_file>cart.py</ide_opened_file>\n<b>Fix</b> it"},
    ):
        rig.hear(event("UserPromptSubmit", **fields))
    rig.hear(event("SubagentStop", agent_id="sub", last_assistant_message="All pass."))
    assert (asked(recording.folder), said(recording.folder)) == (["<b>Fix</b> it"], [])


def test_an_agent_that_a_command_starts_neither_asks_nor_answers(rig):
    run = start(rig, ["claude", "Fix it"])
    hook(rig, "UserPromptSubmit", prompt="Fix it")
    shell = call("PreToolUse", tool_input={"command": "claude -p Review"})
    rig.hear(shell | {"session_id": "session-1"}, GAPREEL_SESSION="run-1")
    hook(rig, "UserPromptSubmit", "inner", prompt="Review")
    hook(rig, "Stop", "inner", last_assistant_message="All pass.")
    assert (asked(run.recording.folder), said(run.recording.folder)) == (["Fix it"], [])


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_recording_that_begins_within_a_turn_has_its_prompt(rig, has_ended):
    rig.hear(event("UserPromptSubmit", prompt="Fix it"), *[event("Stop")] * has_ended)
    recording = rig.start()
    rig.hear(call("PreToolUse"), call("PostToolUse"))
    assert asked(recording.folder) == ["Fix it"] * (not has_ended)


def test_a_subagent_whose_step_is_over_or_unknown_does_not_speak_for_the_agent(rig):
    run = start(rig, STREAMING)
    tell(run, INIT, s.tool_use("a", "Agent"), s.tool_result("a", "ok"), text("assistant", "Done."))
    tell(run, *(text("assistant", "All pass.", parent_tool_use_id=each) for each in "ab"))
    tell(run, text("user", "A task", parent_tool_use_id="a", isReplay=True))
    assert (asked(run.recording.folder), said(run.recording.folder)) == (["Fix it"], ["Done."])


def test_claude_codes_results_repeat_their_totals(rig):
    run = start(rig, STREAMING)
    tell(run, INIT, result(tokens=5, cost=0.1), result(tokens=5, cost=0.1))
    tell(run, result(tokens=7, cost=0.3))
    assert used(run.recording.folder) == (77, 7, 0.3)


def test_what_an_earlier_daemon_counted_is_not_counted_again():
    usage = Usage([Used(at_ms=0, input_tokens=30, output_tokens=3, cost_usd=0.25)])
    rises = [usage.rise(UsedSoFar("s", 20 * n, 2 * n, 0.25 * n)) for n in (1, 2, 3)]
    assert [(r.input_tokens, r.output_tokens, r.cost_usd) for r in rises] == [
        (0, 0, 0),
        (10, 1, 0.25),
        (20, 2, 0.25),
    ]


def spent(seconds, name, output, **fields):
    line = m.said(seconds, **fields)
    usage = {"input_tokens": 1, "cache_read_input_tokens": 99, "output_tokens": output}
    line["message"] |= {"id": name, "usage": usage}
    return line


def test_hooks_count_what_the_transcripts_gain_during_the_recording(rig, tmp_path):
    recording, own, sub = rig.start(), tmp_path / "s.jsonl", tmp_path / "sub.jsonl"
    now = {"timestamp": (datetime.now(UTC) + timedelta(seconds=1)).isoformat()}
    m.write(sub, [spent(0, "sub", 4) | now])
    m.write(own, [spent(0, "earlier", 500), spent(0, "a", 1) | now, spent(0, "a", 3) | now])
    paths = {"transcript_path": str(own), "agent_transcript_path": str(sub)}
    last = json.dumps(spent(0, "b", 10) | now) + "\n"
    rig.hear(event("SubagentStop", agent_id="sub", **paths))
    for name, piece in (("Stop", last[:200]), ("SessionEnd", last[200:])):
        with own.open("a") as file:
            file.write(piece)
        rig.hear(event(name, **paths))
    assert used(recording.folder) == (300, 17, 0)


def test_an_import_has_a_turn_for_each_thing_that_a_person_typed(importing):
    blocks = ["<ide_selection>x</ide_selection>", "Fix it", "and the tax"]
    lines = [
        m.prompt(0, [{"type": "text", "text": each} for each in blocks]),
        *(spent(1, "a", 1), spent(1, "a", 3, text="Fixed.")),
        m.prompt(2, "<bash-stdout>3 passed</bash-stdout>"),
        m.prompt(3, "This session is being continued from a previous conversation that ran out"),
        m.prompt(4, "A summary", isCompactSummary=True),
        m.prompt(5, "Caveat: The messages below were generated by the user while running"),
        m.prompt(5, "<command-name>/model</command-name>"),
        m.prompt(6, "<local-command-stdout>Set</local-command-stdout>"),
        m.prompt(7, "<command-name>/ship</command-name><command-args>now</command-args>"),
        spent(8, "b", 5, text="Shipped."),
        m.prompt(9, "A task", isSidechain=True),
        spent(10, "c", 2, text="All pass.", isSidechain=True),
        {"type": "cost-state", "totalCostUSD": 0.5, "modelUsage": {"m": {"outputTokens": 11}}},
    ]
    importing(lines)
    assert asked(importing.folder) == ["Fix it\nand the tax", "/ship now"]
    assert said(importing.folder)[-1] == "Shipped."
    assert [line["output_tokens"] for line in journal(importing.folder.path, "usage")] == [3, 8]
    assert used(importing.folder) == (300, 11, 0.5)


def test_an_import_of_codex_adds_up_its_running_totals_and_has_each_message_once(importing):
    def counted(seconds, total, last):
        usages = {"total_token_usage": total, "last_token_usage": last}
        info = {name: {"input_tokens": 10 * n, "output_tokens": n} for name, n in usages.items()}
        return m.event(seconds, "token_count", info=info)

    item = {"type": "UserMessage", "content": [{"type": "text", "text": "Go"}]}
    lines = [m.event(1, "user_message", message="Go"), m.event(1, "item_completed", item=item)]
    # It was forked from a thread that had used 40, and its count starts again after `resume`.
    lines += [counted(2, 42, 2), counted(3, 42, 2), counted(4, 45, 3)]
    lines += [m.event(5, "user_message", message="Go"), counted(6, 4, 4)]
    importing([m.codex_opening(), *lines])
    assert asked(importing.folder) == ["Go", "Go"]
    assert used(importing.folder) == (90, 9, 0)
