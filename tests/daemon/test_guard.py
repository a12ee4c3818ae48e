import json
import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from gapreel.daemon.app import build_app
from gapreel.daemon.assembly import assemble
from gapreel.daemon.guard import Bucket
from gapreel.daemon.routes import Access
from gapreel.features.handlers import HANDLERS
from gapreel.recording.library import Library
from gapreel.setup.native_host import EXTENSION_ORIGIN
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS
from tests.support.refusals import refused

STATUS = "/tools/gapreel_status"
OPEN = ["/hello", "/", "/window/{name:path}", "/sign-in"]


@pytest.fixture
def guard(tmp_path):
    services = assemble(Home(tmp_path), 1, [], "token")
    yield build_app(services, "key")
    services[Library].close()


def socket(shared, path, **options):
    return connect(f"ws://127.0.0.1:{shared.address['port']}{path}", proxy=None, **options)


def bearer(shared):
    return {"Authorization": f"Bearer {shared.token}"}


def test_every_route_has_an_access_decision_and_only_those_without_data_are_open(guard):
    assert {route.path for route in guard.routes} == set(guard.access)
    assert [path for path, who in guard.access.items() if who is Access.ANYONE] == OPEN


def test_every_operation_has_a_handler():
    assert set(HANDLERS) == set(OPERATIONS)


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic {token}"])
def test_no_other_route_answers_without_the_token(shared, guard, authorization):
    headers = {"Authorization": authorization.format(token=shared.token)}
    for route in (route for route in guard.routes if route.path not in OPEN):
        path = re.sub(r"{.*?}", "gapreel_status", route.path)
        for method in getattr(route, "methods", ()):
            with shared.http(**headers) as http:
                assert http.request(method, path).status_code == 401
        if not hasattr(route, "methods"):
            with pytest.raises(InvalidStatus, match="401"):
                socket(shared, path, additional_headers=headers)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "https://example.com"},
    ],
)
def test_another_host_name_or_origin_is_refused_even_with_the_token(shared, headers):
    with shared.http(**headers) as http:
        assert http.post(STATUS).json()["code"] == "forbidden"
        assert http.get("/hello").status_code == 403
    if "Origin" in headers:
        with pytest.raises(InvalidStatus, match="403"):
            socket(shared, "/events", additional_headers=bearer(shared) | headers)


def test_the_extensions_origin_is_let_in_at_its_own_route_alone(shared, guard):
    ours = {"Origin": EXTENSION_ORIGIN}
    with socket(shared, "/extension", additional_headers=ours) as opened:
        assert set(json.loads(opened.recv())) == {"proof"}
    others = [{}, {"Origin": f"chrome-extension://{'a' * 32}"}, {"Origin": "https://example.com"}]
    refusals = [("/extension", each) for each in others] + [("/events", ours), ("/feed", ours)]
    for path, origin in refusals:
        with pytest.raises(InvalidStatus, match="403"):
            socket(shared, path, additional_headers=bearer(shared) | origin)
    with shared.http(**ours) as http:
        assert {http.post(STATUS).status_code, http.get("/extension").status_code} == {403}
    assert [path for path, who in guard.access.items() if who is Access.EXTENSION] == ["/extension"]


def test_its_own_origin_is_let_in(shared):
    with shared.http(Origin=f"http://127.0.0.1:{shared.address['port']}") as http:
        answer = http.post(STATUS)
    assert answer.text.count("\n") == 1
    assert answer.json()["data"]["port"] == shared.address["port"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "Invalid JSON"),
        (b"[]", "should be an object"),
        (b"\xff\xfe", "Invalid JSON"),
        (b"[" * 100_000, "recursion"),
        (b'{"note": "\\ud800"}', "Invalid JSON"),
        (b'{"note": " "}', "note"),
        (b'{"note": "x", "sevrity": "hunter2hunter2"}', "sevrity"),
        (b'{"note": "x", "severity": "hunter2hunter2"}', "'info', 'warning' or 'critical'"),
    ],
)
def test_a_bad_body_is_refused_by_its_cause_without_repeating_its_values(shared, body, cause):
    with shared.http() as http:
        answer = http.post("/tools/rec_mark", content=body)
    assert (answer.status_code, answer.json()["code"]) == (400, "invalid_request")
    assert cause in answer.json()["message"]
    assert "hunter2" not in answer.text


def test_a_body_over_the_limit_is_refused_whether_or_not_it_declares_its_length(shared):
    with shared.http() as http:
        for content in (b" " * ((1 << 20) + 1), iter([b" " * (1 << 19)] * 3)):
            assert http.post(STATUS, content=content).json()["code"] == "too_large"
        assert http.post(STATUS, content=b" " * (1 << 20)).status_code == 200


@pytest.mark.parametrize(("method", "path"), [("GET", STATUS), ("POST", "/tools/x"), ("GET", "/x")])
def test_what_does_not_exist_is_not_found_in_the_usual_envelope(shared, method, path):
    with shared.http() as http:
        answer = http.request(method, path)
    assert answer.status_code == 404
    assert set(answer.json()) == {"ok", "code", "message", "next", "retry"}


def test_a_flood_is_refused_until_time_has_passed():
    now = [0.0]
    bucket = Bucket(5, lambda: now[0])
    for _ in range(10):
        bucket.take()
    assert refused("rate_limited", bucket.take).retry == "safe"
    now[0] += 0.2
    bucket.take()
    refused("rate_limited", bucket.take)


def test_a_strangers_flood_does_not_lock_the_owner_out(fresh):
    with fresh.start().http(Authorization="Bearer wrong") as stranger:
        assert any(stranger.post(STATUS).status_code == 429 for _ in range(5000))
    assert fresh.client().rec_status().state == "idle"


def test_openapi_describes_every_operation_with_references_that_resolve(shared):
    with shared.http() as http:
        answer = http.get("/openapi.json")
    described = answer.json()
    assert set(described["paths"]) == {f"/tools/{name}" for name in OPERATIONS}
    schemas = described["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/([^\"]+)", answer.text)) <= set(schemas)
    assert schemas["RecMark"]["required"] == ["note"]


def test_events_streams_announcements_and_resumes_from_a_cursor(shared, client):
    with socket(shared, "/events", additional_headers=bearer(shared)) as events:
        recording_id = client.rec_start({"kind": "none"}).recording_id
        first = json.loads(events.recv(30))
    assert (first["type"], first["recording_id"]) == ("recording.started", recording_id)
    client.rec_mark("While away")
    with socket(
        shared, f"/events?after={first['cursor']}", additional_headers=bearer(shared)
    ) as again:
        assert json.loads(again.recv(30))["type"] == "mark.added"


@pytest.mark.parametrize("opening", ["{", '{"type": "run"}', b"\x01"])
def test_a_feed_that_opens_wrongly_is_told_why(shared, opening):
    with socket(shared, "/feed", additional_headers=bearer(shared)) as feed:
        feed.send(opening)
        assert json.loads(feed.recv(30))["code"] == "invalid_request"
