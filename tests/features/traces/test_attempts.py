"""What each kind of answer from a collector is reported and audited as."""

import json
import socket
import time
from email.utils import formatdate

import pytest
from google.rpc.status_pb2 import Status

from gapreel.features.traces import attempt
from gapreel.features.traces.collector import VARIABLE, parse_headers
from gapreel.features.traces.encoding import Batch
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import OTLP_ENDPOINT
from tests.features.traces.collector import PROTOBUF, TAKEN, collector, partly
from tests.support.loops import finish

KEY = "Qz7 vK2=pLw9=="
JSON, TEXT = {"Content-Type": "application/json"}, {"Content-Type": "text/plain"}


@pytest.fixture
def remote():
    with collector() as server:
        yield server


@pytest.fixture
def home(tmp_path, remote, monkeypatch):
    monkeypatch.setenv(VARIABLE, f"x-key={KEY},x-version=4")
    # No certificates, which would take most of each test's time to load.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setattr(attempt, "PAUSES_S", (0.01, 0.02, 0.04, 0.08))
    home = Home(tmp_path)
    OTLP_ENDPOINT.write(home, remote.url)
    return home


def send(home, batches=1, heed=lambda: None):
    """Batches of five spans. Gives the result or the error's envelope."""

    async def work():
        with attempt.Attempt(home, "owner", None, False) as one:
            one.aim("rec_1")
            return await one.send([Batch(5, b"spans")] * batches, ["a" * 32], heed)

    try:
        return finish(work()).model_dump()
    except GapreelError as error:
        return error.envelope()


def audit(home):
    return [json.loads(line) for line in home.otlp_audit.read_text().splitlines()]


def busy(until):
    return 503, {"Retry-After": until}, b""


def status(code, message):
    return code, PROTOBUF, Status(message=message).SerializeToString()


@pytest.mark.parametrize(
    ("answer", "outcome", "accepted", "words"),
    [
        (TAKEN, "sent", 5, ""),
        ((200, JSON, b'{"id": "job-1"}'), "sent", 5, ""),
        (partly(0, "Upgrade soon"), "sent", 5, "took every span. It said: Upgrade soon"),
        (partly(2, "Too old"), "partial", 3, "rejected 2 of 5 spans. It said: Too old"),
        ((200, JSON, b'{"partialSuccess": {"rejectedSpans": "1"}}'), "partial", 4, "1 of 5"),
        (partly(5, "Over quota"), "refused", 0, "rejected 5 of 5 spans. It said: Over quota"),
        (status(400, "No such project"), "refused", 0, "400 Bad Request: No such project."),
        (status(500, "Broken"), "refused", 0, "500 Internal Server Error: Broken."),
        ((429, {"Retry-After": "700"}, b""), "refused", 0, "Send again in 700 s."),
        (busy("Thu, 01 Jan 2099 08:30:00 GMT"), "refused", 0, "after 2099-01-01 08:30:00 UTC."),
        (busy("9" * 400), "refused", 0, "Send again later."),
        ((200, {"Content-Type": "text/html"}, b"<p>Sign in"), "refused", 0, "not in OTLP"),
        ((200, JSON, b"[" * 100_000), "refused", 0, "not in OTLP"),
        (lambda request: None, "unreachable", 0, "gave no whole HTTP answer"),
    ],
)
def test_an_answer_is_reported_as_what_it_is(home, remote, answer, outcome, accepted, words):
    remote.answers.append(answer)
    told = send(home)
    assert (told.get("status") or told["code"].removeprefix("remote_")) == outcome
    assert (told["spans"], told["accepted_spans"]) == (5, accepted)
    assert words in json.dumps(told)
    before, after = audit(home)
    assert (before["outcome"], before["attempt"]) == ("sending", after["attempt"])
    assert (after["outcome"], after["accepted_spans"]) == (outcome, accepted)
    assert len(remote.requests) == 1


def test_a_trickle_does_not_outlast_the_time_allowed(home, remote, monkeypatch):
    def trickle(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while request.wfile.write(b"."):
            time.sleep(0.02)

    monkeypatch.setattr(attempt, "MOST_SECONDS", 0.2)
    remote.answers.append(trickle)
    assert send(home)["code"] == "remote_timeout"
    assert audit(home)[-1]["outcome"] == "timeout"


def test_a_closed_port_is_unreachable(home):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        OTLP_ENDPOINT.write(home, f"http://127.0.0.1:{bound.getsockname()[1]}")
        assert "could not be reached" in send(home)["message"]
    assert audit(home)[-1]["outcome"] == "unreachable"


def test_a_failure_midway_says_how_much_had_arrived(home, remote):
    remote.answers += [TAKEN, *[status(503, "Full")] * 5]
    told = send(home, batches=3)
    assert told["message"].endswith("Full. Before that, 5 of 15 spans were taken.")
    assert (told["retry"], told["http_status"], len(remote.requests)) == ("safe", 503, 6)


def test_a_busy_collector_is_sent_the_same_request_until_it_takes_it(home, remote):
    past = "Fri, 01 Jan 2021 08:30:00 GMT"
    remote.answers += [status(502, ""), status(504, ""), busy("soon"), busy(past), TAKEN]
    remote.answers += [status(429, "Slow down")]
    told = send(home, batches=2)
    assert (told["status"], told["accepted_spans"]) == ("sent", 10)
    assert [request.body for request in remote.requests] == [b"spans"] * 7
    assert [line["outcome"] for line in audit(home)] == ["sending", "sent"]


@pytest.mark.parametrize("as_date", [False, True])
def test_a_request_is_not_repeated_before_the_time_that_was_asked_for(home, remote, as_date):
    due = int(time.time()) + 2 if as_date else time.time() + 1
    remote.answers.append(busy(formatdate(due, usegmt=True) if as_date else "1"))
    assert send(home)["status"] == "sent"
    assert remote.requests[1].at >= due - 0.01


def test_a_stop_ends_the_wait_for_a_busy_collector(home, remote):
    def heed():
        if remote.requests:
            raise GapreelError("control_stopped", "Stopped.", "Ask.")

    remote.answers.append(busy("90"))
    assert (send(home, 1, heed)["code"], len(remote.requests)) == ("control_stopped", 1)
    assert time.time() < remote.requests[0].at + 60


def test_a_stop_holds_back_the_remaining_requests(home, remote):
    def heed():
        if remote.requests:
            raise GapreelError("control_stopped", "Stopped.", "Ask.")

    assert send(home, 3, heed)["accepted_spans"] == 5
    assert audit(home)[-1]["outcome"] == "interrupted"


def test_nothing_leaves_if_it_cannot_be_audited(home, remote):
    home.otlp_audit.mkdir()
    with pytest.raises(IsADirectoryError):
        send(home)
    assert remote.requests == []


@pytest.mark.parametrize("path", ["/otel/", "/otel/v1/traces"])
def test_the_path_is_added_once_and_headers_arrive_as_typed(home, remote, path):
    OTLP_ENDPOINT.write(home, remote.url + path)
    send(home)
    [request] = remote.requests
    assert (request.path, request.headers["X-Key"]) == ("/otel/v1/traces", KEY)


def test_headers_go_neither_through_a_redirect_nor_to_a_proxy(home, remote, monkeypatch):
    with collector() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        remote.answers.append((307, {"Location": f"{elsewhere.url}/v1/traces"}, b""))
        told = send(home)
    assert (told["code"], told["http_status"], elsewhere.requests) == ("remote_refused", 307, [])
    assert elsewhere.url in told["message"]


@pytest.mark.parametrize(
    "answer",
    [
        (401, TEXT, b"Who is Qz7?"),
        status(400, f"Unknown key {KEY[:7]}..."),
        partly(1, f"{KEY} is over its quota"),
        lambda request: request.wfile.write(f"{KEY}\r\n\r\n".encode()),
    ],
)
def test_a_key_that_the_collector_repeats_is_not_passed_on(home, remote, answer, caplog):
    caplog.set_level("INFO")
    remote.answers.append(answer)
    assert "Qz7" not in json.dumps(send(home)) + home.otlp_audit.read_text() + caplog.text


def test_headers_may_be_typed_loosely():
    typed = "\ufeffAuthorization = Basic a b== , x-empty=,\r\n"
    assert parse_headers(typed) == {"authorization": "Basic a b==", "x-empty": ""}


@pytest.mark.parametrize("entry", ["Qz7", "Authorization: Qz7=", "k=Qz7\nx", "k=Qz7é"])
def test_a_mistyped_header_is_named_by_its_place_alone(home, remote, monkeypatch, entry):
    monkeypatch.setenv(VARIABLE, f"a=b,{entry}")
    told = send(home)
    assert told["message"].startswith(f"Entry 2 of {VARIABLE}")
    assert "Qz7" not in json.dumps(told) + home.otlp_audit.read_text()
    assert ([line["outcome"] for line in audit(home)], remote.requests) == (["not_sent"], [])


@pytest.mark.parametrize("endpoint", ["http://127.0.0.1:port", "http://127.0.0.1:99999"])
def test_a_mistyped_port_is_named(home, endpoint):
    OTLP_ENDPOINT.write(home, endpoint)
    assert "no valid host and port" in send(home)["message"]


def test_missing_certificates_are_named(home, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    assert "SSL_CERT_FILE cannot be read" in send(home)["message"]
