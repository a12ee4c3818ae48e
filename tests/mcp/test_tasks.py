import asyncio
from pathlib import Path

import pytest

from gapreel.mcp.tasks import _Task
from tests.mcp.stage import recorded
from tests.support.consent import listening, question_from
from tests.support.install import eventually
from tests.support.loops import finish
from tests.support.mcp import TASKS, ProtocolError

A_WEEK_MS = 7 * 86_400_000


@pytest.fixture
def owner(shared):
    with listening(shared):
        yield shared.client()


def begun(client, tool, **arguments):
    client.tasks = True
    task = client.call(tool, **arguments)
    assert (task["resultType"], task["status"]) == ("task", "working"), task
    return task


def result(client, task):
    ended = client.outcome(task)
    assert (ended["resultType"], ended["status"]) == ("complete", "completed"), ended
    return ended["result"]


def test_an_export_is_a_task_that_ends_with_the_video(allowed, shared):
    recording_id = recorded(shared)
    task = begun(allowed, "rec_export", recording_id=recording_id)
    assert {"taskId", "createdAt", "lastUpdatedAt", "ttlMs", "pollIntervalMs"} < set(task)
    export = result(allowed, task)["structuredContent"]
    assert Path(export["artifact"]["path"]).stat().st_size == export["artifact"]["size_bytes"]
    assert allowed.data("rec_export", recording_id=recording_id) == export
    allowed.request("tasks/update", {"taskId": task["taskId"], "inputResponses": {}})
    allowed.request("tasks/cancel", {"taskId": task["taskId"]})
    assert allowed.outcome(task)["status"] == "completed"


def test_a_client_without_tasks_polls(allowed, shared):
    asked = {"recording_id": recorded(shared), "wait_ms": 0}
    assert allowed.data("rec_export", **asked)["status"] == "rendering"
    eventually(lambda: allowed.data("rec_export", **asked)["status"] == "ready")


def test_cancelling_an_exports_task_stops_the_render(allowed, shared):
    recording_id = recorded(shared, lasts_ms=A_WEEK_MS)
    task = begun(allowed, "rec_export", recording_id=recording_id, profile="padded")
    allowed.request("tasks/cancel", {"taskId": task["taskId"]})
    assert allowed.outcome(task)["status"] == "cancelled"
    assert [each.status for each in shared.client().rec_get(recording_id).exports] == ["cancelled"]


def test_a_pending_approval_is_a_task_that_ends_with_the_calls_own_result(stranger, owner):
    task = begun(stranger, "rec_start", target={"kind": "none"})
    assert "user" in task["statusMessage"]
    owner.approval_decide(question_from(owner, stranger).approval_id, allow=True)
    started = result(stranger, task)["structuredContent"]
    assert stranger.data("rec_status")["recording_id"] == started["recording_id"]


def test_a_task_goes_on_from_a_grant_to_a_confirmation(stranger, owner, shared):
    recording_id = recorded(shared)
    task = begun(stranger, "rec_delete", recording_id=recording_id)
    owner.approval_decide(question_from(owner, stranger).approval_id, True, ["rec:delete"])
    confirmation = question_from(owner, stranger)
    assert confirmation.kind == "once"
    owner.approval_decide(confirmation.approval_id, allow=True)
    assert result(stranger, task)["structuredContent"] == {"recording_id": recording_id}
    assert not (shared.home / "recordings" / recording_id).exists()


def test_a_denial_completes_the_task_with_the_refusal(stranger, owner):
    task = begun(stranger, "rec_list")
    owner.approval_decide(question_from(owner, stranger).approval_id, allow=False)
    refusal = result(stranger, task)
    assert (refusal["isError"], refusal["structuredContent"]["code"]) == (True, "approval_denied")


def test_revoking_the_agent_ends_its_task_without_a_new_question(allowed, owner, shared):
    task = begun(allowed, "rec_delete", recording_id=recorded(shared))
    owner.grant_revoke(allowed.name)
    assert result(allowed, task)["structuredContent"]["code"] == "control_stopped"
    assert allowed.name not in [each.agent for each in owner.approval_list().items]


def test_a_cancelled_task_does_not_run_when_the_user_allows_it_later(stranger, owner):
    task = begun(stranger, "rec_start", target={"kind": "none"})
    stranger.request("tasks/cancel", {"taskId": task["taskId"]})
    owner.approval_decide(question_from(owner, stranger).approval_id, allow=True)
    assert stranger.outcome(task)["status"] == "cancelled"
    assert stranger.data("rec_status")["state"] == "idle"


@pytest.mark.parametrize("method", ["tasks/get", "tasks/update", "tasks/cancel"])
def test_task_methods_need_the_capability_and_a_known_task(stranger, method):
    with pytest.raises(ProtocolError) as undeclared:
        stranger.request(method, {"taskId": "none"})
    assert undeclared.value.code == -32021
    assert undeclared.value.data == {"requiredCapabilities": {"extensions": {TASKS: {}}}}
    stranger.tasks = True
    with pytest.raises(ProtocolError, match="no such task") as unknown:
        stranger.request(method, {"taskId": "none"})
    assert unknown.value.code == -32602


def test_a_task_that_meets_a_fault_says_so_in_its_status():
    class Faulty:
        waiting_for = "Rendering: 0%."

        async def finish(self):
            raise KeyError("private")

    async def ended():
        task = _Task(Faulty())
        await asyncio.wait([task.work])
        return task.described()

    told = finish(ended())
    said = "Gapreel met a fault of its own (KeyError)."
    assert (told["status"], told["statusMessage"]) == ("failed", said)
    assert told["error"] == {"code": -32603, "message": said}
