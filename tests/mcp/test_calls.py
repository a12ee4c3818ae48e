import json
from pathlib import Path

import pytest

from gapreel_sdk.operations import OPERATIONS
from tests.mcp.stage import recorded
from tests.support.consent import listening
from tests.support.install import PATIENCE_S
from tests.support.mcp import ProtocolError


def read(client, recording_id, view):
    uri = f"gapreel://recordings/{recording_id}/{view}"
    [contents] = client.request("resources/read", {"uri": uri})["contents"]
    return contents


def test_an_agent_records_and_gets_the_path_of_a_video(allowed):
    started = allowed.data("rec_start", target={"kind": "terminal"}, label="Tests", project=None)
    allowed.data("rec_action_begin", label="pytest")
    allowed.data("rec_action_end", status="failed")
    result = allowed.call("rec_stop", export=True)
    stopped = result["structuredContent"]
    assert json.loads(result["content"][0]["text"]) == stopped
    assert stopped["recording_id"] == started["recording_id"]
    assert Path(stopped["artifact"]["path"]).read_bytes()[4:8] == b"ftyp"
    [action] = [event for event in allowed.data("rec_get")["events"] if event["kind"] == "action"]
    assert (action["status"], action["source"]) == ("failed", "agent")
    assert allowed.call("rec_context")["content"][0]["text"].startswith("# Tests\n")


def test_a_new_agent_is_asked_about_once_and_repeats_its_call(stranger, shared):
    assert stranger.error("rec_list")["code"] == "confirmation_unavailable"
    with listening(shared):
        refusal = stranger.error("rec_list")
        assert (refusal["code"], refusal["retry"]) == ("approval_required", "after_approval")
        answered = shared.client().approval_decide(refusal["approval"]["approval_id"], allow=True)
    assert answered.agent == stranger.name
    assert "items" in stranger.data("rec_list")


@pytest.mark.parametrize("name", [None, " ", "owner", "script:ci", "é" * 300])
def test_no_client_name_gets_the_owners_access(stranger, name):
    stranger.name = name
    assert stranger.error("rec_list")["code"] == "confirmation_unavailable"


def test_what_is_not_listed_cannot_be_called(allowed):
    listed = {tool["name"] for tool in allowed.request("tools/list")["tools"]}
    hidden = set(OPERATIONS) - listed
    assert {"agent_token", "grant_add", "approval_decide", "daemon_stop"} < hidden
    for name in hidden:
        with pytest.raises(ProtocolError, match="has no tool"):
            allowed.call(name)


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "cause"),
    [
        ("rec_mark", {}, "invalid_request", "note"),
        ("rec_mark", {"note": "x", "colour": "red"}, "invalid_request", "colour"),
        ("rec_export", {"format": "avi"}, "invalid_request", "format"),
        ("rec_mark", {"note": "x"}, "not_recording", "no open recording"),
    ],
)
def test_a_failure_is_a_tool_result_with_the_error_object(allowed, tool, arguments, code, cause):
    result = allowed.call(tool, **arguments)
    error = json.loads(result["content"][0]["text"])
    assert (result["isError"], result["structuredContent"]) == (True, error)
    assert set(error) == {"ok", "code", "message", "next", "retry"}
    assert error["code"] == code
    assert cause in error["message"]


def test_answers_about_a_long_recording_are_short_unless_more_is_asked_for(allowed, shared):
    recording_id = recorded(shared, marks=300)
    page = allowed.data("rec_get", recording_id=recording_id)
    assert (len(page["events"]), page["next_offset"]) == (50, 50)
    assert len(allowed.data("rec_get", recording_id=recording_id, limit=250)["events"]) == 250
    export = allowed.data("rec_export", recording_id=recording_id)
    assert (export["status"], export["placements_omitted"]) == ("ready", 280)
    assert [each["id"] for each in export["placements"]] == [f"evt-{n}" for n in range(281, 301)]
    ends = {"from_action": "evt-005", "to_action": "evt-006"}
    placements = allowed.data("rec_export", recording_id=recording_id, range=ends)["placements"]
    assert [each["id"] for each in placements if each["included"]] == ["evt-005", "evt-006"]


def test_details_are_left_out_unless_asked_for(allowed):
    allowed.data("rec_start", target={"kind": "none"})
    allowed.data("rec_mark", note="Traced", trace_id="a" * 32)
    assert "a" * 32 not in str(allowed.data("rec_get"))
    assert "a" * 32 in str(allowed.data("rec_get", details=True))


def test_a_long_poll_holds_up_no_other_call_and_can_be_cancelled(allowed):
    cursor = allowed.data("events_poll")["cursor"]
    poll = {"name": "events_poll", "arguments": {"after": cursor, "wait_ms": 600_000}}
    # More than there are threads for calls: unless cancelling frees them, the rest would hang.
    for _ in range(5):
        abandoned = [allowed.send("tools/call", poll) for _ in range(15)]
        allowed.data("rec_status")
        allowed.data("rec_status")
        for each in abandoned:
            allowed.notify("notifications/cancelled", {"requestId": each.id})
    kept = allowed.send("tools/call", poll)
    allowed.data("rec_start", target={"kind": "none"})
    assert kept.result(PATIENCE_S)["structuredContent"]["events"][0]["type"] == "recording.started"
    assert not any(each.done() and not each.exception() for each in abandoned)


def test_resources_give_a_recordings_timeline_and_account(allowed, shared):
    recording_id = recorded(shared)
    timeline = read(allowed, recording_id, "timeline")
    assert timeline["mimeType"] == "application/json"
    assert "evt-001" in [event.get("id") for event in json.loads(timeline["text"])["events"]]
    assert read(allowed, recording_id, "context")["text"].startswith("# Staged\n")


@pytest.mark.parametrize("path", ["rec_0000000000000000/context", "../token", "x/video"])
def test_a_resource_that_is_not_there_is_not_found(allowed, path):
    with pytest.raises(ProtocolError) as caught:
        allowed.request("resources/read", {"uri": f"gapreel://recordings/{path}"})
    assert (caught.value.code, caught.value.data["code"]) == (-32602, "not_found")


def test_listing_resources_asks_nobody_but_reading_one_does(stranger, shared, client):
    recording_id = client.rec_start({"kind": "none"}).recording_id
    with listening(shared):
        assert stranger.request("resources/list")["resources"] == []
        assert stranger.name not in [each.agent for each in client.approval_list().items]
        with pytest.raises(ProtocolError) as caught:
            read(stranger, recording_id, "context")
        assert caught.value.data["code"] == "approval_required"
        client.approval_decide(caught.value.data["approval"]["approval_id"], allow=True)
    newest = stranger.request("resources/list")["resources"][0]
    assert newest["uri"] == f"gapreel://recordings/{recording_id}/context"
