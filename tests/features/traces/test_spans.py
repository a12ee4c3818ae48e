import json

import pytest

from gapreel.features.traces.encoding import BATCH_BYTES, to_batches, to_json
from gapreel.features.traces.outline import outline, page
from gapreel.features.traces.spans import Spans, otlp_text
from gapreel.recording.folder import Folder
from gapreel.recording.traceparent import read_traceparent
from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from tests.features.traces.reading import all_spans, attributes, named
from tests.support.staged import header, write_journal

OWN, CALLERS, PARENT = "1" * 32, "c" * 32, "d" * 16
START_NS = 1_767_323_045 * 10**9


def began(number, at_ms, label, **fields):
    ids = {"id": f"evt-{number:03}", "trace_id": OWN, "span_id": f"{number:016x}"}
    return e.ActionBegan(at_ms=at_ms, label=label, **{"source": "sdk"} | ids | fields)


def ended(number, at_ms, status="ok", **fields):
    return e.ActionEnded(at_ms=at_ms, id=f"evt-{number:03}", status=status, **fields)


def marked(number, at_ms, note, **fields):
    fields = {"severity": "info", "source": "sdk"} | fields
    return e.Marked(at_ms=at_ms, id=f"evt-{number:03}", note=note, **fields)


def otlp_json(*arguments, **options):
    return json.loads("".join(otlp_text(*arguments, **options)))


@pytest.fixture
def recorded(tmp_path):
    def write(*lines):
        lines = [header(), *lines, e.Closed(at_ms=9000)]
        folder = Folder(tmp_path / lines[0].recording_id)
        folder.path.mkdir()
        write_journal(folder.journal, *lines)
        return folder, read_timeline(folder.journal)

    return write


def test_the_pieces_of_a_long_trace_make_the_document_that_it_would_be_whole(recorded):
    marks = [marked(n, n, '"events": [') for n in range(1, 50)]
    actions = [began(n, n, '"spans": [') for n in range(50, 100)]
    recording = recorded(*marks, *actions, marked(100, 100, "One"), marked(101, 101, "Two"))
    assert otlp_json(*recording, []) == to_json(Spans(*recording, []).of(outline(*recording)))


def test_an_action_is_a_span_in_otlp_json_with_hex_ids_and_numbered_enums(recorded):
    action = began(1, 10, "Pay 支付", trace_id=CALLERS, parent_span_id=PARENT)
    document = otlp_json(*recorded(action, ended(1, 900)), [])
    assert attributes(document["resourceSpans"][0]["resource"])["service.name"] == "gapreel"
    assert all_spans(document) == [
        {
            "traceId": CALLERS,
            "spanId": "0000000000000001",
            "parentSpanId": PARENT,
            "flags": 768,
            "name": "Pay 支付",
            "kind": 1,
            "startTimeUnixNano": str(START_NS + 10 * 10**6),
            "endTimeUnixNano": str(START_NS + 900 * 10**6),
            "status": {},
            "events": [],
            "attributes": {
                "gapreel.recording_id": "rec_0123456789abcdef",
                "gapreel.timeline_id": "rec_0123456789abcdef",
                "gapreel.event_id": "evt-001",
                "gapreel.wall.start_ms": 10,
                "gapreel.wall.end_ms": 900,
                "gapreel.kind": "action",
                "gapreel.status": "ok",
                "gapreel.source": "sdk",
                "gapreel.observed": False,
                "gapreel.frame.before": "frames/evt-001.before.jpg",
                "gapreel.frame.after": "frames/evt-001.after.jpg",
            },
        }
    ]


def test_a_mark_is_an_event_of_the_innermost_open_action_or_else_of_the_recording(recorded):
    lines = [began(1, 0, "Outer"), began(2, 5, "Inner"), marked(3, 5, "In inner"), ended(2, 5)]
    lines += [marked(4, 5, "In outer"), ended(1, 8), marked(5, 8, "After", severity="critical")]
    spans = named(otlp_json(*recorded(*lines), []))
    assert {name: [each["name"] for each in span["events"]] for name, span in spans.items()} == {
        "Staged": ["After"],
        "Outer": ["In outer"],
        "Inner": ["In inner"],
    }
    assert spans["Outer"]["parentSpanId"] == spans["Staged"]["spanId"]
    assert spans["Staged"]["status"] == {"code": 2}
    assert attributes(spans["Staged"]["events"][0])["gapreel.severity"] == "critical"


def test_only_a_callers_span_is_flagged_as_a_remote_parent(recorded):
    recording = recorded(
        began(1, 0, "Own"),
        began(2, 1, "Joined", trace_id=CALLERS, parent_span_id=PARENT),
        began(3, 2, "Within", trace_id=CALLERS, parent_span_id=f"{2:016x}"),
    )
    flags = {name: span["flags"] for name, span in named(otlp_json(*recording, [])).items()}
    assert flags == {"Staged": 0x100, "Own": 0x100, "Joined": 0x300, "Within": 0x100}


def test_an_injected_fault_is_told_from_a_real_failure(recorded):
    fault = e.Injected(kind="timeout", asked="fetch=timeout")
    call = began(1, 0, "Fetch", tool="WebFetch", source="hook")
    spans = named(otlp_json(*recorded(call, ended(1, 5, "failed", fault=fault)), []))
    told = spans["Fetch"]["attributes"]
    assert (told["gapreel.fault.injected"], told["error.type"]) == ("timeout", "timeout")
    assert told["gapreel.fault.response"] == "gave_up"


def test_a_mark_alone_reaches_the_trace_that_it_names(recorded):
    mark = marked(1, 5, "Seen", trace_id=CALLERS, parent_span_id=PARENT)
    [span] = all_spans(otlp_json(*recorded(mark), []))
    assert (span["traceId"], span["parentSpanId"], len(span["events"])) == (CALLERS, PARENT, 1)
    assert span["flags"] == 0x300


def test_tools_follow_the_genai_conventions_and_their_contents_are_opt_in(recorded):
    tool = {"tool": "Bash", "source": "stream", "input": {"command": "private words"}}
    recording = recorded(
        e.AgentRecognised(at_ms=0, name="claude"),
        *(began(1, 0, "Good", call_id="toolu_1", **tool), ended(1, 5, output="private result")),
        *(began(2, 6, "Bad", **tool), ended(2, 9, "failed", output="private fault", exit_code=3)),
        began(3, 10, "Open", **tool),
    )
    assert "private" not in json.dumps(otlp_json(*recording, []))
    spans = named(otlp_json(*recording, [], details=True))
    good, bad = spans["Good"]["attributes"], spans["Bad"]["attributes"]
    assert {name: value for name, value in good.items() if not name.startswith("gapreel.")} == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.agent.name": "claude",
        "gen_ai.tool.name": "Bash",
        "gen_ai.tool.call.id": "toolu_1",
        "gen_ai.tool.call.arguments": '{"command": "private words"}',
        "gen_ai.tool.call.result": "private result",
    }
    [root] = (span["attributes"] for span in spans.values() if not span.get("parentSpanId"))
    assert (root["gen_ai.operation.name"], root["gen_ai.agent.name"]) == ("invoke_agent", "claude")
    assert spans["Bad"]["status"] == {"code": 2, "message": "Exited with code 3"}
    assert (bad["error.type"], bad["gapreel.error.output"]) == ("tool_error", "private fault")
    assert "gen_ai.tool.call.result" not in bad
    assert spans["Good"]["status"] == spans["Open"]["status"] == {}
    assert spans["Open"]["attributes"]["gapreel.status"] == "unfinished"


def test_a_recording_without_an_agent_invokes_none(recorded):
    assert "gen_ai" not in json.dumps(otlp_json(*recorded(began(1, 0, "By hand")), []))


def test_actions_that_were_given_one_span_id_stay_apart(recorded):
    lines = [began(n, n, f"Step {n}", span_id="a" * 16) for n in (1, 2)]
    assert len({span["spanId"] for span in all_spans(otlp_json(*recorded(*lines), []))}) == 3


def test_pages_hold_every_mark_once_beyond_the_sdks_cap_of_128(recorded):
    marks = [marked(n, n, f"Mark {n}") for n in range(2, 202)]
    folder, timeline = recorded(began(1, 0, "Long"), *marks, began(202, 300, "Last"))
    spans, nodes, found, offset = Spans(folder, timeline, []), outline(folder, timeline), [], 0
    while offset is not None:
        part, offset = page(nodes, offset, 150)
        found += all_spans(to_json(spans.of(part)))
    assert [span["name"] for span in found] == ["Staged", "Long", "Long", "Last"]
    assert [each["name"] for span in found for each in span["events"]] == [m.note for m in marks]


def test_requests_stay_under_a_megabyte(recorded):
    folder, timeline = recorded(*(began(n, n, "x" * 10_000) for n in range(1, 151)))
    batches = to_batches(Spans(folder, timeline, []).of(outline(folder, timeline)))
    assert sum(batch.spans for batch in batches) == 151
    assert BATCH_BYTES / 2 < max(len(batch.body) for batch in batches) <= BATCH_BYTES


@pytest.mark.parametrize(
    ("given", "flags"),
    [
        (f"00-{CALLERS}-{PARENT}-01", 1),
        (f" 00-{CALLERS.upper()}-{PARENT}-00\r\n", 0),
        (f"01-{CALLERS}-{PARENT}-ff-more", 3),
        (f"00-{CALLERS}-{PARENT}-01-more", None),
        (f"ff-{CALLERS}-{PARENT}-01", None),
        (f"00-{'0' * 32}-{PARENT}-01", None),
        (f"00-{CALLERS}-{'0' * 16}-01", None),
        (CALLERS, None),
    ],
)
def test_a_traceparent_is_read_by_its_version(given, flags):
    assert read_traceparent(given) == (None if flags is None else (CALLERS, PARENT, flags))
