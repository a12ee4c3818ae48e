"""Spans through the routes, the verbs and `run`, from a daemon amid other programs' settings."""

import json
from pathlib import Path

import pytest

from gapreel_sdk import GapreelError
from tests.features.traces.collector import collector, partly
from tests.features.traces.reading import all_spans, attributes, named
from tests.support.install import Install

TRACE, PARENT = "c" * 32, "d" * 16
KEY = "Basic Qz7vK2 pLw9=="
CLAUDE = Path(__file__).parents[2] / "harnesses" / "fixtures" / "claude-full.jsonl"


@pytest.fixture(scope="module")
def bystander():
    with collector() as server:
        yield server


@pytest.fixture(scope="module")
def user(tmp_path_factory, bystander):
    with Install(tmp_path_factory.mktemp("traces")) as install:
        yield install.start(
            env={
                "GAPREEL_OTLP_HEADERS": f"Authorization={KEY}",
                "OTEL_EXPORTER_OTLP_ENDPOINT": bystander.url,
                "OTEL_EXPORTER_OTLP_HEADERS": "x-other=1",
                "OTEL_SERVICE_NAME": "other",
                "OTEL_RESOURCE_ATTRIBUTES": "team=other",
                "OTEL_PROPAGATORS": "b3",
                "OTEL_TRACES_SAMPLER": "always_off",
                "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "few",
            }
        )


def record(user, session, kind="none"):
    client = user.client(session)
    client.rec_start({"kind": kind})
    client.rec_action_begin("Pay", TRACE, PARENT)
    client.rec_action_end("Pay")
    return client, client.rec_stop().recording_id


def audit(user):
    return [json.loads(line) for line in (user.home / "otlp-audit.jsonl").read_text().splitlines()]


def test_spans_go_only_when_asked_and_only_to_the_endpoint_that_is_set(user, bystander):
    client, recording_id = record(user, "sender")
    with pytest.raises(GapreelError, match="not_configured"):
        client.rec_otlp_send()
    assert [(line["outcome"], line["recording_id"]) for line in audit(user)] == [
        ("not_sent", recording_id)
    ]
    with collector() as remote, user.http() as http:
        (user.home / "settings.toml").write_text(f'otlp.endpoint = "{remote.url}"')
        record(user, "quiet")
        assert remote.requests == []
        sent = http.post(f"/library/recordings/{recording_id}/otlp/send").json()["data"]
        assert (sent["status"], sent["trace_ids"], sent["spans"]) == ("sent", [TRACE], 1)
        [request] = remote.requests
        assert (request.headers["Authorization"], request.headers["X-Other"]) == (KEY, None)
        assert [span.parent_span_id.hex() for span in request.spans] == [PARENT]

        remote.answers += [(401, {"Content-Type": "text/plain"}, KEY.encode()), partly(1, "Old")]
        refused = http.post(f"/library/recordings/{recording_id}/otlp/send")
        assert (refused.status_code, refused.json()["http_status"]) == (502, 401)
        client.rec_start({"kind": "none"})
        client.rec_action_begin("Open")
        partial = user.cli("otlp", "send", "last")
        client.rec_stop()
    assert partial.out.startswith(f"partial: {remote.url}/v1/traces took 1 of 2 spans\ntrace ")
    assert "It said: Old" in partial.err
    assert "still open" in partial.err
    outcomes = [line["outcome"] for line in audit(user)]
    assert outcomes[1:] == ["sending", "sent", "sending", "refused", "sending", "partial"]
    assert b"Qz7vK2" not in user.stored_bytes() + refused.content
    assert bystander.requests == []


def test_the_route_gives_a_sessions_spans_and_a_frame_is_made_when_fetched(user):
    _, recording_id = record(user, "a b/é", "terminal")
    with user.http() as http:
        frame = http.get(f"/library/recordings/{recording_id}/files/frames/evt-001.after.jpg")
        data = http.get("/session/otlp", params={"session": "a b/é", "limit": 5}).json()["data"]
        faults = ["session=nobody", "limit=0", "sesion=a", f"session={'a' * 201}"]
        codes = [http.get(f"/session/otlp?{query}").status_code for query in faults]
    assert codes == [404, 400, 400, 400]
    resource = attributes(data["resourceSpans"][0]["resource"])
    assert (resource["service.name"], set(resource)) == (
        "gapreel",
        {"service.name", "service.version"},
    )
    [span] = all_spans(data)
    assert span["attributes"]["gapreel.recording_id"] == recording_id
    after = Path(data["path"], span["attributes"]["gapreel.frame.after"])
    assert after.read_bytes() == frame.content


def test_run_joins_the_trace_that_it_is_given_and_passes_on_its_own_span(user):
    given = {"TRACEPARENT": f"00-{TRACE}-{PARENT}-00", "TRACESTATE": "a=b"}
    script = f'echo "$TRACEPARENT $TRACESTATE" > seen; cat {CLAUDE}'
    user.cli("run", "--target", "none", "--label", "Job", "--", "sh", "-c", script, env=given)
    spans = named(json.loads(user.cli("otlp", "get", "last").out))
    run, call = spans["Job"], spans["Shell: echo hello"]
    assert (user.cwd / "seen").read_text() == f"00-{TRACE}-{run['spanId']}-00 a=b\n"
    assert {span["traceId"] for span in spans.values()} == {TRACE}
    assert (run["parentSpanId"], call["parentSpanId"]) == (PARENT, run["spanId"])
    assert call["attributes"]["gen_ai.tool.call.id"] == "toolu_mock_c1_t0_0"


def test_run_says_so_and_begins_a_trace_if_it_is_given_a_broken_one(user):
    given = {"TRACEPARENT": TRACE, "TRACESTATE": "a=b"}
    script = 'echo "$TRACEPARENT ${TRACESTATE-none}"'
    done = user.cli("--session", "broken", "run", "--target=none", "sh", "-c", script, env=given)
    [span] = all_spans(user.client("broken").sess_otlp().model_dump())
    assert done.out == f"00-{span['traceId']}-{span['spanId']}-01 none\n"
    assert "parentSpanId" not in span
    assert "a trace of its own" in done.err


@pytest.mark.long
def test_the_mcp_server_starts_amid_other_programs_settings(user):
    done = user.cli("mcp", input=b"", env={"OTEL_PROPAGATORS": "b3"})
    assert (done.returncode, done.err) == (0, "")
