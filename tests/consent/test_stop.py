"""Stop all control suspends everything, through every door, until one answer restores it."""

import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from gapreel.consent import ledger
from gapreel.consent.scopes import SCOPES
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS, OWNER
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.consent.test_matrix import ARGUMENTS
from tests.support.consent import agent, holding, listening, script
from tests.support.loops import finish
from tests.support.mcp import McpClient
from tests.support.refusals import refused

NONE = {"kind": "none"}


@pytest.fixture
def owner(apart):
    with listening(apart):
        yield apart.client()
    for grant in apart.client().grant_list().items:
        apart.client().grant_revoke(grant.agent)


def answers(caller):
    """What each operation of the table answers."""
    found = {}
    for name in OPERATIONS:
        try:
            caller.call(name, ARGUMENTS.get(name, {}))
            found[name] = "ran"
        except GapreelError as error:
            found[name] = error.code
    return found


def plea(call, *args):
    return refused("control_stopped", call, *args).details["approval"]["approval_id"]


def test_after_stop_and_a_restart_only_status_and_reports_work_and_one_answer_restores(fresh):
    owner = fresh.start().client()
    callers = [agent(fresh, None, *SCOPES), script(fresh, *SCOPES, expires_in_s=9000)]
    for each in callers:
        owner.grant_add(each.name, ["browser:*"], 5000, sites=["shop.test"])
        owner.grant_add(each.name, sites=["*.example.com"])
    before = owner.grant_list().items
    expected = {
        name: "scope_denied" if operation.scope == OWNER else "control_stopped"
        for name, operation in OPERATIONS.items()
    } | {"gapreel_status": "ran", "report_issue": "ran"}

    fresh.data("stop-all")
    assert [answers(each) for each in callers] == [expected, expected]
    fresh.data("stop-all")
    fresh.kill()
    owner = fresh.start().client()
    callers = [holding(fresh, each.token, each.name) for each in callers]
    with listening(fresh):
        assert [answers(each) for each in callers] == [expected, expected]
        requests = owner.approval_list().items
    assert [(each.kind, each.agent) for each in requests] == [("resume", c.name) for c in callers]
    assert f"stopped for {callers[0].name}, {callers[1].name}" in fresh.cli("status").out

    for caller, request in zip(callers, requests, strict=True):
        status = caller.gapreel_status()
        assert (status.stopped, status.permissions.scopes) == ([caller.name], [])
        assert caller.approval_wait(request.approval_id).state == "pending"
        fresh.data("approvals", "allow", request.approval_id)
        caller.rec_start(NONE)
    assert owner.grant_list().items == before
    assert owner.gapreel_status().stopped == []


def test_the_routes_beside_the_table_and_mcp_are_stopped_too(apart, owner):
    owner.rec_start(NONE)
    recording = f"/library/recordings/{owner.rec_stop().recording_id}"
    job = script(apart, *SCOPES)
    owner.grant_add("editor", ["*"])
    with McpClient(apart, name="editor") as mcp:
        mcp.data("rec_list")
        owner.control_stop()
        assert mcp.error("rec_list")["code"] == "control_stopped"
        assert "stopped all control" in mcp.data("gapreel_status")["notices"][-1]
        assert apart.cli("resume", "Editor").out == "resumed editor\n"
        mcp.data("rec_list")
    with apart.http(Authorization=f"Bearer {job.token}") as http:
        for method, path in (
            ("GET", f"{recording}/files/journal.jsonl"),
            ("GET", "/session/otlp"),
            ("POST", f"{recording}/otlp/send"),
        ):
            assert http.request(method, path).json()["code"] == "control_stopped"
    wire = Wire(Home(apart.home), token=job.token)
    refused("control_stopped", open_socket, wire, "/cdp?tab=tb_1")
    with open_socket(wire, "/feed") as feed:
        assert json.loads(feed.recv(30))["code"] == "control_stopped"
    _, envelope = apart.envelope("rec", "list", env={"GAPREEL_CORE_TOKEN": job.token})
    assert envelope["code"] == "control_stopped"


def test_a_download_under_way_breaks_off(apart, owner):
    owner.rec_start(NONE)
    recording_id = owner.rec_stop().recording_id
    with (Home(apart.home).recordings / recording_id / "video.flv").open("wb") as video:
        video.truncate(1 << 30)
    path = f"/library/recordings/{recording_id}/files/video.flv"
    bearer = f"Bearer {script(apart, 'rec:read').token}"
    with apart.http(Authorization=bearer) as http, http.stream("GET", path) as download:
        assert download.status_code == 200
        owner.control_stop()
        with pytest.raises(httpx.RemoteProtocolError):
            sum(map(len, download.iter_raw()))
    owner.rec_delete(recording_id)


def test_a_new_name_holds_nothing_and_its_request_names_those_who_are_stopped(apart, owner):
    agent(apart, "builder", *SCOPES)
    owner.control_stop()
    renamed = agent(apart, "builder-2")
    refused("approval_required", renamed.rec_list)
    (request,) = owner.approval_list().items
    assert (request.kind, request.stopped) == ("access", ["builder"])
    assert renamed.gapreel_status().stopped == []
    owner.approval_decide(request.approval_id, True)
    assert owner.gapreel_status().stopped == ["builder"]


def test_a_confirmation_that_was_not_used_does_not_come_back(apart, owner):
    deleter = agent(apart, None, "rec:*", "rec:delete")
    deleter.rec_start(NONE)
    doomed = deleter.rec_stop().recording_id
    asked = refused("approval_required", deleter.rec_delete, doomed).details["approval"]
    owner.approval_decide(asked["approval_id"], True)
    owner.control_stop()
    owner.control_resume()
    refused("approval_required", deleter.rec_delete, doomed)


def test_granting_one_scope_resumes_no_other_and_a_revoked_one_stays_away(apart, owner):
    worker = agent(apart, None, "rec:*", "rec:delete", "rec:send", "clip:read")
    owner.control_stop()
    owner.grant_add(worker.name, ["rec:read"])
    owner.grant_revoke(worker.name, ["clip:read"])
    worker.rec_list()
    asked = plea(worker.rec_start, NONE)
    refused("invalid_request", owner.approval_decide, asked, True, expires_in_s=60)
    owner.grant_revoke(worker.name, ["rec:send"])
    owner.approval_decide(plea(worker.rec_start, NONE), True)
    assert worker.gapreel_status().permissions.scopes == ["rec:delete", "rec:read", "rec:write"]


def test_a_denied_plea_leaves_the_grant_for_the_owner_to_resume(apart, owner):
    job = script(apart, "rec:read")
    owner.control_stop()
    owner.approval_decide(plea(job.rec_list), False)
    refused("approval_denied", job.rec_list)
    assert "stopped: rec:read" in apart.cli("tokens", "list").out
    refused("not_found", owner.control_resume, "nobody")
    assert owner.control_resume(job.name).agents == [job.name]
    job.rec_list()
    assert owner.approval_list().denied == []


def test_time_runs_on_while_a_grant_is_suspended(tmp_path):
    now = datetime(2030, 5, 1, tzinfo=UTC)
    grants = ledger.Ledger(tmp_path / "grants.json", lambda: now)
    finish(grants.add("codex", ["rec:read"], 60))
    finish(grants.add("codex", ["rec:write"], 600))
    grants.suspend_all()
    now += timedelta(seconds=61)
    assert grants.drop_lapsed() == {"codex": ["rec:read"]}
    assert (grants.scopes("codex"), grants.suspended("codex")) == (set(), {"rec:write"})


def test_a_stop_holds_for_grants_that_are_mended_afterwards(tmp_path):
    path = tmp_path / "grants.json"
    finish(ledger.Ledger(path).add("codex", ["rec:read"], None))
    whole = path.read_text()
    path.write_text(whole[:-9])
    grants = ledger.Ledger(path)
    refused("unreadable", grants.suspend_all)
    path.write_text(whole)
    assert grants.stopped() == ledger.Ledger(path).stopped() == ["codex"]


def test_resuming_many_writes_the_grants_once_and_keeps_their_limits(tmp_path, monkeypatch):
    path, now = tmp_path / "grants.json", datetime(2030, 5, 1, tzinfo=UTC)
    grants, names = ledger.Ledger(path, lambda: now), ["a", "b", "c"]
    for seconds, name in enumerate(names, 60):
        finish(grants.add(name, ["rec:read"], seconds))
    before = path.read_text()
    grants.suspend_all()
    finish(grants.save())
    writes, write = [], ledger._File.write
    monkeypatch.setattr(ledger._File, "write", lambda *given: writes.append(write(*given)))
    finish(grants.resume({name: ["rec:read"] for name in names}))
    assert (len(writes), path.read_text(), grants.stopped()) == (1, before, [])
