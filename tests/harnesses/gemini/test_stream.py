"""Gemini CLI's stream, with the results that only its transcript has."""

import json

from gapreel.harnesses.base import events as h
from gapreel.ingest.stream import StreamReader
from tests.harnesses.gemini.making import (
    BEGAN,
    SESSION,
    SHELL,
    append,
    called,
    chat_file,
    head,
    ran,
    stamp,
)
from tests.harnesses.reading import PROJECT, only, steps


def line(kind, second, **fields):
    return json.dumps({"type": kind, "timestamp": stamp(second), **fields}).encode() + b"\n"


def call(second, arguments, tool=SHELL, **result):
    known = {"tool_id": f"call-{second}"}
    began = line("tool_use", second, tool_name=tool, parameters=arguments, **known)
    return began + line("tool_result", second + 1, status="success", **known | result)


INIT = line("init", 0, session_id=SESSION, model="flash")
END = line("result", 20, status="success", stats={"input_tokens": 40, "total_tokens": 65})
TEST = {"command": "npm test"}


def read(home, *lines):
    reader = StreamReader(PROJECT, {"HOME": str(home)})
    return reader.feed(b"".join([INIT, *lines, END])) + reader.finish()


def test_exit_codes_and_cancellations_come_from_the_transcript(tmp_path):
    edit = {"file_path": "a.js", "old_string": "a", "new_string": "b"}
    cancelled = called(5, edit, tool="replace", status="cancelled", error="Cancelled")
    records = ran(1, "npm test", "no", "Exit Code: 1"), ran(3, "npm test", "yes"), cancelled
    append(chat_file(tmp_path), head(), *records)
    words = (line("message", 9, role="assistant", content=each) for each in ("Do", "ne."))
    events = read(tmp_path, call(1, TEST), call(3, TEST), call(5, edit, "replace"), *words)
    assert steps(events) == [
        ("Shell: npm test", "failed"),
        ("Shell: npm test", "ok"),
        ("Edit: a.js", "unfinished"),
    ]
    assert only(h.Said, events) == [h.Said("Done.")]
    assert only(h.UsedSoFar, events) == [h.UsedSoFar(SESSION, 40, 25)]


def test_a_result_that_is_written_after_it_is_printed_keeps_its_time(tmp_path):
    reader = StreamReader(PROJECT, {"HOME": "/nowhere", "GEMINI_CLI_HOME": str(tmp_path)})
    assert not only(h.StepEnded, reader.feed(INIT + call(1, TEST)))
    append(chat_file(tmp_path), head(), ran(1, "npm test", "no", "Exit Code: 1"))
    [ended] = only(h.StepEnded, reader.feed(END))
    assert (ended.exit_code, ended.epoch_ms) == (1, BEGAN.timestamp() * 1000 + 2000)


def test_without_its_transcript_no_command_has_passed(tmp_path):
    silent = call(3, {"command": "false"}, output="Command exited with code: 1")
    events = read(tmp_path, call(1, TEST, output="# pass 2"), silent, call(5, {}, "invoke_agent"))
    assert [status for _, status in steps(events)] == ["unfinished", "failed", "ok"]
    [warning] = only(h.AgentError, events)
    assert ("transcript was not found" in warning.text, warning.fatal) == (True, False)
    assert only(h.StepsMissing, events)


def test_an_older_call_with_the_same_id_is_not_taken_for_this_one(tmp_path):
    older = ran(1, "npm test", "yes")
    older["toolCalls"][0]["id"] = "call-7"
    append(chat_file(tmp_path), head(), older, ran(7, "npm test", "no", "Exit Code: 1"))
    assert steps(read(tmp_path, call(7, TEST))) == [("Shell: npm test", "failed")]


def test_a_command_overlaps_another_unless_it_waits_or_follows_an_edit(tmp_path):
    waits = TEST | {"wait_for_previous": True}
    batch = [("replace", {}), (SHELL, TEST), ("read_file", {}), (SHELL, TEST), (SHELL, waits)]
    lines = [
        line("tool_use", 1, tool_id=str(place), tool_name=tool, parameters=given)
        for place, (tool, given) in enumerate(batch)
    ]
    begun = only(h.StepBegan, read(tmp_path, *lines))
    assert [each.key for each in begun if each.shape.overlaps] == ["3"]


def test_a_subagents_steps_come_from_its_own_file_with_their_times(tmp_path):
    task, path = {"prompt": "Test it"}, chat_file(tmp_path)
    append(path, head(), called(1, task, tool="invoke_agent", agentId="sub"))
    append(path.parent / SESSION / "sub.jsonl", ran(1.5, "npm test", "no", "Exit Code: 1"))
    events = read(tmp_path, call(1, task, "invoke_agent"))
    assert steps(events) == [("Agent: Test it", "ok"), ("Shell: npm test", "failed")]
    outer, inner = only(h.StepBegan, events)
    assert (inner.parent, inner.epoch_ms) == (outer.key, BEGAN.timestamp() * 1000 + 1500)
