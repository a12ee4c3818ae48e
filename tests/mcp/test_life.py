import os
import signal
import subprocess
import uuid
from types import SimpleNamespace

import pytest

from gapreel.mcp.identity import session_key
from tests.support.consent import script
from tests.support.install import PATIENCE_S
from tests.support.mcp import McpClient

VARIABLES = ["GAPREEL_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "MUSE_SESSION_ID"]
ORDER = ["--session", *VARIABLES[:2], "_meta", *VARIABLES[2:]]


@pytest.mark.long
def test_a_call_starts_the_daemon_and_the_server_outlives_it(fresh):
    with McpClient(fresh, name="codex-mcp-client", version="2025-06-18", tasks=True) as client:
        first = client.data("gapreel_status")["pid"]
        fresh.client().grant_add("codex", ["rec:*"])
        recording_id = client.data("rec_start", target={"kind": "terminal"})["recording_id"]
        fresh.kill()
        recording = client.data("rec_get")
        assert (recording["recording_id"], recording["state"]) == (recording_id, "interrupted")
        assert fresh.address["pid"] != first
        for _ in range(2):
            owners = fresh.token
            fresh.kill()
            (fresh.home / "token").unlink()
            assert client.data("rec_get")["recording_id"] == recording_id
            assert client.data("rec_get") and fresh.token != owners


@pytest.mark.long
def test_each_way_of_ending_leaves_the_recording_for_the_next_server(shared):
    name, owner = f"agent-{uuid.uuid4().hex}", shared.client()
    owner.grant_add(name, ["rec:*"])
    recording_id = None
    for ending in (signal.SIGINT, signal.SIGTERM, None):
        with McpClient(shared, "--session", f"{name}-{ending}", name=name) as client:
            if recording_id:
                assert client.data("rec_status")["state"] == "idle"
                assert client.data("rec_attach")["recording_id"] == recording_id
            else:
                recording_id = client.data("rec_start", target={"kind": "none"})["recording_id"]
            client.data("rec_mark", note=f"Before {ending}")
            poll = {"after": client.data("events_poll")["cursor"], "wait_ms": 600_000}
            client.send("tools/call", {"name": "events_poll", "arguments": poll})
            client.data("rec_status")
            if ending:
                client.process.send_signal(ending)
            else:
                client.process.stdin.close()
            assert client.process.wait(PATIENCE_S) == (-ending if ending else 0)
    owner.rec_stop(recording_id=recording_id)
    assert [event.kind for event in owner.rec_get(recording_id).events].count("mark") == 3


def test_a_client_that_stops_reading_causes_no_traceback(fresh):
    with fresh.popen("mcp", stdin=subprocess.PIPE) as server:
        server.stdout.close()
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.close()
        assert (server.stderr.read(), server.wait(PATIENCE_S)) == (b"", 0)


def test_a_script_token_is_used_as_it_is(shared):
    token = script(shared, "rec:read").token
    with McpClient(shared, env={"GAPREEL_CORE_TOKEN": token}) as client:
        assert client.data("gapreel_status")["permissions"]["scopes"] == ["rec:read"]
        assert client.error("rec_start", target={"kind": "none"})["code"] == "scope_denied"


def test_sessions_of_one_server_record_side_by_side(allowed):
    first = allowed.session
    ours = allowed.data("rec_start", target={"kind": "none"})["recording_id"]
    allowed.session = f"{first}-other"
    theirs = allowed.data("rec_start", target={"kind": "none"})["recording_id"]
    assert allowed.data("rec_stop")["recording_id"] == theirs
    allowed.session = first
    assert allowed.data("rec_status")["recording_id"] == ours


@pytest.mark.parametrize("missing", range(len(ORDER) + 1))
def test_the_session_key_is_the_first_that_is_given(monkeypatch, missing):
    given = {name: name for name in ORDER[missing:]}
    for name in given.keys() & VARIABLES:
        monkeypatch.setenv(name, name)
    request = SimpleNamespace(params={"_meta": {"sessionId": given.get("_meta")}})
    key = session_key(request, given.get("--session"))
    assert key == [*ORDER, f"mcp-{os.getppid()}"][missing]


def test_a_client_that_tires_of_discovering_may_still_shake_hands(shared):
    with McpClient(shared, name="copilot-cli") as client:
        client.send("server/discover")
        client.version = "2025-11-25"
        offer = {"capabilities": {}, "clientInfo": {"name": client.name, "version": "1"}}
        greeting = client.request("initialize", {"protocolVersion": client.version, **offer})
        client.notify("notifications/initialized")
        assert greeting["protocolVersion"] == client.version
        assert "rec_mark" in [tool["name"] for tool in client.request("tools/list")["tools"]]
