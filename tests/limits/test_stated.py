"""The limits in docs/reference/api.md: what is just inside is taken, and just outside is refused.

Where a size is announced first, the refusal comes without the bytes being sent.
"""

import io
import json
import socket
import struct
import time
import uuid
from contextlib import closing, contextmanager
from http.client import HTTPResponse

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from gapreel.daemon.app import build_app
from gapreel.setup.native_host import EXTENSION_ORIGIN
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import FRAME_HEAD, OUTPUT_HEAD
from tests.support.install import eventually
from tests.support.refusals import refused

KIB, MIB = 1 << 10, 1 << 20
RUN = json.dumps({"type": "run", "command": ["x"], "environment": {}, "target": {"kind": "none"}})
EXITED = json.dumps({"type": "exited", "code": 0, "at": 0})
TAB = json.dumps({"type": "tab", "size": [320, 200]})
STOP = json.dumps({"type": "stop"})


@contextmanager
def feed(user):
    headers = {"Authorization": f"Bearer {user.token}", "Gapreel-Session": str(uuid.uuid4())}
    address = f"ws://127.0.0.1:{user.address['port']}/feed"
    with connect(address, proxy=None, additional_headers=headers) as opened:
        yield opened


def last_answer(user, *messages):
    with feed(user) as opened:
        for message in messages:
            opened.send(message)
        return json.loads(list(opened)[-1])


def frame(size=(320, 200), boxes=0, head_bytes=0):
    verdict = {"boxes": [[0, 0, 0.01, 0.01]] * boxes, "blind": False}
    head = json.dumps({"at": time.time(), "verdict": verdict}).encode().ljust(head_bytes)
    Image.new("L", size).save(jpeg := io.BytesIO(), "JPEG")
    return FRAME_HEAD.pack(len(head)) + head + jpeg.getvalue()


def nested(levels):
    return "[" * levels + "0" + "]" * levels


@pytest.mark.parametrize(
    ("path", "mib"), [("/tools/rec_mark", 1), ("/hooks/codex", 8), ("/sign-in", 1)]
)
def test_a_body_over_its_limit_is_refused_before_it_is_sent(shared, path, mib):
    port = shared.address["port"]
    with socket.create_connection(("127.0.0.1", port), timeout=60) as line:
        headers = f"Host: 127.0.0.1:{port}\r\nAuthorization: Bearer {shared.token}"
        line.sendall(
            f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {mib * MIB + 1}\r\n\r\n".encode()
        )
        with closing(HTTPResponse(line)) as answer:
            answer.begin()
            assert (answer.status, json.load(answer)["code"]) == (413, "too_large")


def test_headers_may_hold_64_kib(shared):
    with shared.http() as http:
        statuses = [
            http.post("/tools/rec_status", headers={"Padding": "x" * size}).status_code
            for size in (63 * KIB, 64 * KIB)
        ]
    assert statuses in ([200, 413], [200, 400])


def test_json_may_nest_200_deep(shared):
    with shared.http() as http:
        inside, outside = (
            http.post("/tools/rec_status", content=f'{{"x": {nested(levels)}}}').json()
            for levels in (199, 200)
        )
    assert "x: Unexpected" in inside["message"]
    assert (outside["code"], "recursion limit" in outside["message"]) == ("invalid_request", True)
    assert last_answer(shared, f'{RUN[:-1]}, "x": {nested(199)}}}', EXITED)["ok"]
    assert "recursion limit" in last_answer(shared, f'{RUN[:-1]}, "x": {nested(200)}}}')["message"]


def test_over_1000_faults_are_counted_and_not_listed(client):
    unknown = dict.fromkeys(map(str, range(1001)))
    assert "1,001 fields" in refused("invalid_request", client.call, "rec_status", unknown).message


def test_a_message_over_8_mib_closes_its_socket_before_it_is_sent(shared):
    assert last_answer(shared, RUN, OUTPUT_HEAD.pack(2, 0).ljust(8 * MIB), EXITED)["ok"]
    with feed(shared) as opened:
        opened.send(RUN)
        recording_id = json.loads(opened.recv(60))["data"]["recording_id"]
        # The head of a masked binary frame with a 64-bit length.
        opened.socket.sendall(struct.pack(">BBQI", 0x82, 0xFF, 8 * MIB + 1, 0))
        with pytest.raises(ConnectionClosedError, match="1009"):
            opened.recv(60)
    eventually(lambda: shared.client().rec_get(recording_id).state == "interrupted")


def test_output_without_its_head_is_refused_as_such(shared):
    assert "descriptor" in last_answer(shared, RUN, b"\x01")["message"]


def test_an_opening_is_not_examined_beyond_the_first_fault_in_a_list(shared):
    opening = {"type": "run", "command": [0, 0], "environment": {"A": 0, "B": 0}}
    assert last_answer(shared, json.dumps(opening))["message"].count("valid string") == 2


def test_a_frame_at_its_limits_is_filmed(shared):
    answer = last_answer(shared, TAB, frame(boxes=10_000, head_bytes=MIB), STOP)["data"]
    assert (answer["health"]["complete"], answer["masking"]["masked_frames"]) == (True, 1)


@pytest.mark.parametrize(
    ("excess", "cause"),
    [({"boxes": 10_001}, "at most 10000"), ({"head_bytes": MIB + 1}, "at most 1,048,576")],
)
def test_a_frame_beyond_its_limits_is_refused(shared, excess, cause):
    answer = last_answer(shared, TAB, frame(**excess))
    assert (answer["code"], cause in answer["message"]) == ("invalid_request", True)


def test_a_tab_may_be_16_384_pixels_a_side(shared):
    assert last_answer(shared, TAB.replace("320", "16384"), STOP)["ok"]
    assert "16384" in last_answer(shared, TAB.replace("320", "16385"))["message"]


def test_a_picture_of_over_8192_by_8192_pixels_is_left_out_and_health_says_so(shared):
    answer = last_answer(shared, TAB, frame((8200, 8200)), frame(), STOP)["data"]
    (hole,) = answer["health"]["missing"]
    assert "could not be stored" in hole["reason"]


@pytest.mark.parametrize(
    ("headers", "path", "rate"),
    [
        ({"authorization": "Bearer token"}, "/openapi.json", 2000),
        ({"authorization": "Bearer {agent}"}, "/openapi.json", 2000),
        ({"authorization": "Bearer {script}"}, "/openapi.json", 2000),
        ({"authorization": "Bearer wrong"}, "/openapi.json", 50),
        ({"origin": EXTENSION_ORIGIN}, "/extension", 50),
    ],
)
def test_each_kind_of_caller_has_its_own_rate(inside, headers, path, rate):
    guard = build_app(inside.services, "key")
    for bucket in (*guard._calls.values(), guard._stranger_calls, guard._extension_calls):
        bucket._clock, bucket._filled_at = lambda: 0, 0
    tokens = {
        "agent": inside.call("agent_token", client="codex").token,
        "script": inside.call("token_mint", name="ci", scopes=["rec:read"]).token,
    }

    def is_limited(headers, path):
        sent = {"host": "127.0.0.1:1"} | headers
        kind = {"type": "websocket"} if path == "/extension" else {"type": "http", "method": "GET"}
        pairs = [(name.encode(), text.format(**tokens).encode()) for name, text in sent.items()]
        try:
            guard._admit({**kind, "path": path, "headers": pairs})
        except GapreelError as error:
            return error.code == "rate_limited"
        return False

    assert next(n for n in range(5000) if is_limited(headers, path)) == 2 * rate
    owner = {"authorization": "Bearer token"}
    assert is_limited(owner, "/openapi.json") == (headers == owner)


@pytest.mark.parametrize(
    ("operation", "name", "most"),
    [
        ("rec_mark", "note", 10_000),
        ("rec_action_begin", "label", 10_000),
        ("rec_list", "query", 200),
        ("rec_list", "project", 200),
    ],
)
def test_text_has_a_length(client, operation, name, most):
    client.rec_start({"kind": "none"})
    client.call(operation, {name: "é" * most})
    refusal = refused("invalid_request", client.call, operation, {name: "é" * (most + 1)})
    assert f"at most {most}" in refusal.message


def test_a_session_key_may_have_200_characters(shared):
    assert shared.client("é" * 200).rec_status().state == "idle"
    assert "200" in refused("invalid_request", shared.client("é" * 201).rec_status).message


def test_64_recordings_may_be_open_each_with_1000_open_actions(inside):
    for number in range(64):
        inside.call("rec_start", f"s{number}", target={"kind": "none"})
    refused("too_large", inside.call, "rec_start", target={"kind": "none"})
    for _ in range(1000):
        inside.call("rec_action_begin", "s0", label="Step")
    refused("too_large", inside.call, "rec_action_begin", "s0", label="Step")
    inside.call("rec_action_end", "s0")
    assert inside.call("rec_action_begin", "s0", label="Step").id == "evt-1001"
