"""The reader on plain, divided, damaged and enormous output."""

import dataclasses
import json
import tracemalloc
from itertools import chain, pairwise, repeat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapreel.harnesses.base.events import Printed, StepBegan, StepEnded
from gapreel.harnesses.base.json_shortener import Shortener
from gapreel.ingest.stream import StreamReader
from gapreel.timeline.events import ToolShape
from tests.harnesses.reading import (
    FIXTURES,
    PROJECT,
    THREAD,
    codex_item,
    command_code,
    fixture,
    in_chunks,
    interpreted,
    jsonl,
    muse,
    only,
    outputs,
    printed,
    read,
    steps,
    task,
    tool_result,
    tool_use,
)
from tests.harnesses.scripts import STEPS

untimed = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])

CAPTURES = [path.read_bytes() for path in sorted(FIXTURES.iterdir())]
VALID_LINES = [json.loads(line) for capture in CAPTURES for line in capture.splitlines()] + [
    task("proposed", "t", task_kind="tool.bash", idempotency_key="tool:c"),
    task("completed", "t", idempotency_key="tool:c"),
    muse("tool.result", call_id="c", text="{}", correlation_facts={"outcome": "success"}),
    muse("run.terminal.completed", text="Done."),
    command_code("tool_queued", toolCallId="a", toolName="grep", input={"pattern": "x"}),
    command_code("tool_completed", toolCallId="a", result="x"),
]
ANY_TEXT = st.text(st.characters(codec=None) | st.sampled_from('\ud800"\\{[, '), max_size=12)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=8,
)
PLAIN_PIECES = [b"{", b"}", b"\n", b"\r\n", b" ", b"\x1b[0m", b"\xff", b'"subtype"', b'{"a":1}']


def divided(data, cuts):
    places = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    return [data[start:end] for start, end in pairwise(places)]


def damaged(value, draw):
    """The value with one place in it replaced by anything."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 5))):
        return draw(ANY_JSON)
    copy = value.copy()
    place = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[place] = damaged(copy[place], draw)
    return copy


def test_plain_text_passes_at_once_even_in_half_lines():
    reader = StreamReader(PROJECT)
    for chunk in (b"Password: ", b"f() { x; }", b"\r\x1b[31m50%\xff", b'\n{"a": 1}\n'):
        assert reader.feed(chunk) == [Printed(chunk)]


@pytest.mark.parametrize(
    "line",
    [
        {"type": "assistant", "session_id": "s", "message": "signed in"},
        {"type": "system", "subtype": "boot", "session_id": "s"},
        {"type": "result", "subtype": "sum", "session_id": "s"},
        {"type": "error", "message": "item.started"},
        {"type": "item.completed", "item": {"id": "sku-1"}},
        {"type": "event", "event": {"type": "click", "toolCallId": "a"}},
        {"payload_type": "task.done", "payload": {}},
    ],
)
def test_a_program_that_prints_its_own_json_stays_plain(line):
    reader = StreamReader(PROJECT)
    assert reader.feed(jsonl(line, line)) == [Printed(jsonl(line, line))]
    assert reader.kind == "plain"


def test_a_pause_releases_half_a_line_only_while_plain():
    reader = StreamReader(PROJECT)
    assert reader.feed(b"one\n{two") == [Printed(b"one\n")]
    assert reader.flush() == [Printed(b"{two")]
    assert reader.feed(b"{three\n") == [Printed(b"{three\n")]

    line = jsonl(tool_use("a"))
    reader.feed(jsonl(THREAD) + line[:20])
    assert reader.flush() == []
    assert only(StepBegan, reader.feed(line[20:]))


def test_a_plain_json_line_of_any_length_is_printed_whole():
    data = jsonl({"session_id": "x" * 3_000_000})
    assert printed(StreamReader(PROJECT).feed(data[:-1])) == data[:-1]
    assert printed(read(*in_chunks(data, 65536))) == data


def test_after_detection_text_is_printed_and_json_lines_are_not():
    noise = b'{"type": "new"}\n{"broken\n  {"indented": 1}\n'
    text = b'warning: {"code": 1} ignored\n[info] done\n\xff\n'
    assert printed(read(jsonl(THREAD), noise, text)) == b"  " + text


def test_a_terminal_may_add_escapes_line_endings_and_unfinished_stderr():
    first, *rest = fixture("codex-full").splitlines()
    lines = [
        b"\x1b[?25l\x1b]0;title\x07" + first,
        *(b"wait... " + line + b"\x1b[0m" for line in rest),
    ]
    events = read(*in_chunks(b"\r\n".join(lines), 3))
    assert interpreted(events) == read(fixture("codex-full"))
    assert b"{" not in printed(events)


def test_a_last_line_needs_no_newline():
    assert steps(read(jsonl(tool_use("a"), tool_result("a", "")).rstrip())) == [("Shell", "ok")]


def test_dropped_bytes_cost_only_the_lines_that_they_cut():
    reader = StreamReader(PROJECT)
    lost = jsonl(tool_result("a", "x" * 100))
    events = reader.feed(jsonl(tool_use("a", command="a")) + lost[:30])
    reader.skip()
    for chunk in (lost[60:90], lost[90:] + jsonl(tool_use("b", command="b"), tool_result("b", ""))):
        events += reader.feed(chunk)
    events += reader.finish()
    assert steps(events) == [("Shell: a", "unfinished"), ("Shell: b", "ok")]
    assert printed(events) == b""


def test_plain_text_after_dropped_bytes_starts_on_a_new_line():
    reader = StreamReader(PROJECT)
    reader.feed(b"password=")
    reader.skip()
    assert reader.feed(b"nter2\r\nnext") == [Printed(b"\r\nnext")]


@pytest.mark.parametrize(
    "odd",
    [b'"\xff\xfe"', b'"\\ud800"', b"NaN", b"1e999", b"9" * 9000, b"[" * 9000 + b"]" * 9000],
    ids=lambda odd: repr(odd[:8]),
)
def test_an_odd_value_does_not_lose_its_step(odd):
    data = jsonl(tool_use("a", odd="ODD"), tool_result("a", "ODD", is_error=True))
    events = read(data.replace(b'"ODD"', odd))
    assert steps(events) == [("Shell", "failed")]
    assert_writable(events)


def assert_writable(events):
    fields = [dataclasses.asdict(each) for each in interpreted(events)]
    assert json.dumps(
        fields, default=ToolShape.model_dump, allow_nan=False, ensure_ascii=False
    ).encode()


@pytest.mark.parametrize(
    ("opening", "filler", "closing"),
    [
        (b'"first ', rb"a line with \"quotes\", \\ and \u00e9 in it\n", b' last"'),
        (b'"first ', b"A", b' last"'),
        (b'["first", ', b'{"type": "text", "text": "%s"}, ' % (b"x" * 500), b'"last"]'),
        (b'["first", ', b'"%s", ' % (b"x" * 60_000), b'"last"]'),
    ],
    ids=["lines", "one word", "many blocks", "many long strings"],
)
def test_a_50_mb_result_ends_its_step_in_bounded_memory(opening, filler, closing):
    before, after = jsonl(tool_result("a", "HUGE", is_error=True)).split(b'"HUGE"')
    chunk = filler * (65536 // len(filler))
    chunks = chain(
        [jsonl(tool_use("a")), before, opening],
        repeat(chunk, 50_000_000 // len(chunk)),
        [closing, after, jsonl(tool_use("b", "Read"))],
    )
    tracemalloc.start()
    try:
        events = read(*chunks)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 15_000_000
    assert steps(events) == [("Shell", "failed"), ("Read", "unfinished")]
    output = outputs(events)["Shell"]
    assert output.startswith("first") and len(output) > 100_000
    assert output.endswith(" last") or opening.startswith(b"[")


def test_a_huge_codex_result_is_the_same_however_it_arrives():
    output = "".join(f'{number} "é😀\\\n' for number in range(100_000))
    fields = {"command": "seq", "aggregated_output": output, "exit_code": 2, "status": "failed"}
    data = jsonl(codex_item("completed", "command_execution", **fields))
    events = read(jsonl(THREAD), data)
    [ended] = only(StepEnded, events)
    head, tail = ended.output.split("\n[...]\n")

    assert ended.status == "failed"
    assert output.startswith(head + " ") and output.endswith(" " + tail)
    assert read(jsonl(THREAD), *in_chunks(data, 4093)) == events


@pytest.mark.parametrize("filler", [b"x", b"[", b'"\\u', b"\\", b'"a":1,'])
def test_an_enormous_broken_line_costs_only_itself(filler):
    broken = b'{"type":' + filler * (1_200_000 // len(filler)) + b"\n"
    events = read(jsonl(THREAD), broken, fixture("codex-full"))
    assert steps(events) == STEPS["codex", "FULL"]
    assert printed(events) == b""


@untimed
@given(ANY_JSON, st.integers(0, 60))
def test_shortening_leaves_small_json_alone_wherever_a_block_ends(value, offset):
    line = b" " * (256 * 1024 - offset) + json.dumps({"value": value}).encode()
    shortener = Shortener()
    shortener.add(line)
    assert shortener.finish() == line


@untimed
@given(st.lists(st.sampled_from(PLAIN_PIECES) | st.binary(max_size=4)), st.lists(st.integers()))
def test_plain_output_comes_through_byte_for_byte(pieces, cuts):
    data = b"".join(pieces)
    events = read(*divided(data, cuts))
    assert printed(events) == data
    assert interpreted(events) == []


@untimed
@given(
    st.lists(st.sampled_from(CAPTURES + PLAIN_PIECES), min_size=1, max_size=6),
    st.lists(st.integers(0, 50_000), max_size=40),
)
def test_any_chunking_gives_the_same_happenings(pieces, cuts):
    data = b"".join(pieces)
    whole, chunked = read(data), read(*divided(data, cuts))
    assert interpreted(chunked) == interpreted(whole)
    assert printed(chunked) == printed(whole)


@untimed
@given(st.data())
def test_any_json_in_any_field_gives_well_formed_steps(data):
    lines = data.draw(st.lists(st.sampled_from(VALID_LINES), max_size=12))
    events = read(jsonl(*(each for line in lines for each in (damaged(line, data.draw), line))))
    assert all(label for label, _ in steps(events))
    assert_writable(events)


@untimed
@given(st.sampled_from(CAPTURES), st.integers(0, 50_000), st.integers(0, 5000))
def test_any_stretch_of_lost_output_leaves_well_formed_steps_and_invents_none(data, start, length):
    start %= len(data)
    reader = StreamReader(PROJECT)
    events = reader.feed(data[:start])
    reader.skip()
    events += reader.feed(data[start + length :]) + reader.finish()
    assert len(steps(events)) <= len(steps(read(data)))
    assert_writable(events)
