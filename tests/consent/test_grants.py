import json
import os
import pty
from concurrent.futures import ThreadPoolExecutor

import pytest

from gapreel import storage
from gapreel.consent import ledger
from gapreel.consent.scopes import SCOPES
from gapreel_sdk.home import Home
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.support.consent import agent, holding, listening, script
from tests.support.install import eventually
from tests.support.loops import finish
from tests.support.refusals import refused

NONE = {"kind": "none"}


def held(client):
    return client.gapreel_status().permissions.scopes


def test_grants_and_tokens_outlast_a_restart_and_a_token_is_stored_hashed(fresh):
    fresh.data("grants", "add", "Codex-MCP-Client", "--scope", "rec:*", "shot:take")
    token = fresh.cli("tokens", "mint", "nightly", "--scope", "rec:read").out.strip()
    codex, nightly = agent(fresh, "codex-mcp-client"), holding(fresh, token, "nightly")
    fresh.kill()
    fresh.start()
    assert (codex.name, token[:4]) == ("codex", "gpr_")
    assert held(codex) == ["rec:read", "rec:write", "shot:take"]
    assert nightly.rec_list().items == []
    assert token[4:].encode() not in fresh.stored_bytes()
    assert [each["name"] for each in fresh.data("tokens", "list")["items"]] == ["nightly"]
    fresh.data("tokens", "revoke", "nightly")
    refused("unauthorized", nightly.gapreel_status)
    log = [(each["event"], each["agent"]) for each in fresh.data("grants", "log")["items"]]
    assert log == [
        ("token_revoked", "script:nightly"),
        ("minted", "script:nightly"),
        ("granted", "codex"),
    ]


@pytest.mark.parametrize("client", ["owner", "Owner ", "script:nightly", "\u202eowner", "…"])
def test_no_client_name_passes_for_the_owner_or_a_script(shared, client):
    name = shared.client().agent_token(client).agent
    assert name != "owner" and ":" not in name and name.isascii()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["grants", "add", "codex"], "No scope"),
        (["grants", "add", "codex", "--scope", "rec:wirte"], "rec:wirte"),
        (["grants", "add", "codex", "--scope", "rec:read", "--expires-in", "soon"], "soon"),
        (["grants", "add", "script:nobody", "--scope", "rec:read"], "script:nobody"),
        (["grants", "revoke", "nobody"], "nobody"),
        (["approvals", "watch"], "terminal"),
    ],
)
def test_a_slip_is_refused_by_its_cause(shared, words, cause):
    assert cause in shared.envelope(*words)[1]["message"]


def test_only_its_creator_or_the_owner_writes_to_a_recording(shared):
    creator = agent(shared, None, "rec:*")
    recording_id = creator.rec_start(NONE).recording_id
    for other in (agent(shared, None, "rec:*", session=creator.session), script(shared, "rec:*")):
        for call in (
            lambda c: c.rec_mark("x", recording_id=recording_id),
            lambda c: c.rec_action_begin("x", recording_id=recording_id),
            lambda c: c.rec_action_end(recording_id=recording_id),
            lambda c: c.rec_screenshot(recording_id=recording_id),
            lambda c: c.rec_attach(recording_id),
            lambda c: c.rec_stop(recording_id=recording_id),
        ):
            refused("forbidden", call, other)
    restarted = agent(shared, creator.name, session="after a restart")
    assert restarted.rec_attach().recording_id == recording_id
    shared.client().rec_mark("From the owner", recording_id=recording_id)
    assert restarted.rec_stop().recording_id == recording_id


def test_an_agent_inside_a_run_adds_marks_and_cannot_end_it(shared):
    words = ("run", "--session", "wrapped", "--target", "none", "--", "cat")
    with shared.popen(*words, stdin=-1) as run:
        inside = agent(shared, None, "rec:*", session="wrapped")
        recording_id = eventually(lambda: inside.rec_status().recording_id)
        inside.rec_mark("Seen")
        refused("forbidden", inside.rec_stop)
        refused("forbidden", agent(shared, inside.name).rec_mark, "x", recording_id=recording_id)
        run.communicate()
    assert [e.source for e in inside.rec_get().events if e.note == "Seen"] == ["agent"]


def test_files_the_feed_events_and_hooks_are_under_consent_too(shared, client):
    path = f"/library/recordings/{client.rec_start(NONE).recording_id}/files/journal.jsonl"
    reader, blind = script(shared, "rec:read"), script(shared, "shot:take")
    for caller, status in ((reader, 200), (blind, 403)):
        with shared.http(Authorization=f"Bearer {caller.token}") as http:
            assert http.get(path).status_code == status
            assert http.post("/hooks/codex", json={}).json()["code"] == "scope_denied"
            report = http.post("/issues", json={"kind": "ux", "summary": caller.name})
            assert report.json()["data"]["reported"]
    wire = Wire(Home(shared.home), token=reader.token)
    refused("scope_denied", open_socket, wire, "/events")
    with open_socket(wire, "/feed") as feed:
        assert json.loads(feed.recv(30))["code"] == "scope_denied"
    assert blind.gapreel_status().capture.recording_ids == []


def test_stop_ends_agents_recordings_and_calls_and_leaves_the_owners(fresh):
    owner = fresh.start().client()
    busy, nightly = agent(fresh, None, *SCOPES), script(fresh, "rec:*")
    ours, theirs = owner.rec_start(NONE).recording_id, busy.rec_start(NONE).recording_id
    with (
        listening(fresh),
        ThreadPoolExecutor() as pool,
        open_socket(Wire(Home(fresh.home), "fed", nightly.token), "/feed") as feed,
    ):
        opening = {"type": "run", "command": ["x"], "environment": {}, "target": NONE}
        feed.send(json.dumps(opening))
        fed = json.loads(feed.recv(30))["data"]["recording_id"]
        refused("approval_required", agent(fresh).rec_list)
        quiet = agent(fresh, busy.name, session="quiet")
        polling = pool.submit(refused, "control_stopped", quiet.events_poll, 0, 60_000)
        # Starting the command takes far longer than the poll does to arrive.
        assert sorted(fresh.data("stop-all")["recording_ids"]) == sorted([theirs, fed])
        polling.result()
        assert json.loads(feed.recv(30))["code"] == "control_stopped"
    assert owner.approval_list().items == []
    assert owner.gapreel_status().capture.recording_ids == [ours]
    for recording_id in (theirs, fed):
        assert "stopped all control" in owner.rec_get(recording_id).health.missing[0].reason
    assert held(busy) == held(nightly) == []


def test_revoking_an_agent_stops_its_recordings_and_no_others(shared):
    owner, one, other = shared.client(), agent(shared, None, *SCOPES), agent(shared, None, "rec:*")
    revoked, kept = one.rec_start(NONE).recording_id, other.rec_start(NONE).recording_id
    assert owner.grant_revoke(one.name, ["clip:*"]).recording_ids == []
    assert shared.data("grants", "revoke", one.name)["recording_ids"] == [revoked]
    assert (held(one), other.rec_stop().recording_id) == ([], kept)


def test_a_recording_ends_when_its_grant_expires(shared):
    owner, guest = shared.client(), agent(shared)
    recording_id = agent(shared, guest.name, "rec:write").rec_start(NONE).recording_id
    owner.grant_add(guest.name, ["rec:write"], expires_in_s=1)
    passing = script(shared, "rec:read", expires_in_s=1)
    eventually(lambda: owner.rec_get(recording_id).state == "interrupted")
    assert held(guest) == []
    eventually(lambda: passing.name not in [each.agent for each in owner.grant_list().items])
    refused("unauthorized", passing.rec_list)


@pytest.mark.parametrize("content", ["{", '{"version": 3, "holders": {}}'])
def test_unreadable_grants_allow_nothing_and_are_not_overwritten(fresh, content):
    fresh.home.mkdir()
    (fresh.home / "grants.json").write_text(content)
    owner = fresh.start().client()
    refused("unreadable", agent(fresh).rec_list)
    refused("unreadable", owner.grant_add, "codex", ["rec:read"])
    owner.control_stop()
    assert (fresh.home / "grants.json").read_text() == content
    (fresh.home / "grants.json").unlink()
    agent(fresh, "codex", "rec:read").rec_list()


def test_a_person_answers_in_a_terminal(shared):
    keyboard, terminal = pty.openpty()
    with shared.popen("approvals", "watch", stdin=terminal) as watch:
        try:
            assert b"Waiting" in watch.stderr.readline()
            newcomer = agent(shared)
            asked = refused("approval_required", newcomer.rec_list).details["approval"]
            shown = b""
            while b"[y/N]" not in shown:
                shown += os.read(watch.stdout.fileno(), 4096) or pytest.fail(str(shown))
            os.write(keyboard, b"y\n")
            assert newcomer.approval_wait(asked["approval_id"], 60_000).state == "allowed"
            assert newcomer.name.encode() in shown and b"amounts to a shell" in shown
        finally:
            watch.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_lasting_grant_is_shown_as_never_expiring(shared):
    heading, row = shared.cli("grants", "add", "lasting", "--scope", "rec:read").out.splitlines()
    assert (heading.split()[-1], row.split()) == ("expires", ["lasting", "rec:read", "never"])


def test_writing_alone_gives_no_pictures(shared):
    writer = agent(shared, None, "rec:write")
    writer.rec_start({"kind": "terminal"})
    refused("scope_denied", writer.rec_screenshot)
    refused("scope_denied", writer.rec_stop, export=True)
    assert writer.rec_stop().artifact is None


def test_a_revocation_is_stored_with_no_room_for_a_second_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    grants = ledger.Ledger(tmp_path / "grants.json")
    finish(grants.add("codex", ["rec:read", "rec:write"], None))
    monkeypatch.setattr(storage, "write_private", full)
    with pytest.raises(OSError, match="No space"):
        finish(grants.add("codex", ["agent:run"], None))
    grants.switch_off("codex", ["rec:write"])
    finish(grants.save())
    assert ledger.Ledger(tmp_path / "grants.json").scopes("codex") == {"rec:read"}


def ends(owner, name):
    (grant,) = [each for each in owner.grant_list().items if each.agent == name]
    return {each.scope: each.expires_at for each in grant.scopes} | grant.sites_expire_at


def test_a_time_limit_outlasts_switching_off_and_on_until_it_is_removed_by_name(fresh):
    both = ["--scope", "clip:read", "--site", "shop.test"]
    fresh.data("grants", "add", "codex", *both, "--expires-in", "2h")
    before = ends(fresh.client(), "codex")
    assert all(before.values()) and len(before) == 2
    fresh.data("grants", "revoke", "codex", *both)
    assert held(agent(fresh, "codex")) == []
    fresh.kill()
    for _ in range(2):
        fresh.data("grants", "add", "codex", *both)
        assert ends(fresh.client(), "codex") == before
    fresh.data("grants", "add", "codex", *both, "--expires-in", "never")
    assert ends(fresh.client(), "codex") == {"clip:read": None}
    refused("invalid_request", fresh.client().grant_add, "codex", ["clip:read"], 5, None, True)


def test_a_yes_to_one_more_scope_ends_with_the_rest_unless_it_says_otherwise(shared):
    owner, guest = shared.client(), agent(shared)
    owner.grant_add(guest.name, ["rec:read"], 7200)
    with listening(shared):
        for call, terms in ((guest.clip_get, {}), (guest.shot_take, {"until_revoked": True})):
            asked = refused("scope_denied", call).details["approval"]
            owner.approval_decide(asked["approval_id"], True, **terms)
    limit = ends(owner, guest.name)["rec:read"]
    assert ends(owner, guest.name) == {"rec:read": limit, "clip:read": limit, "shot:take": None}


def test_a_dangerous_scope_is_given_only_by_name_and_revoked_with_its_family(shared):
    owner, dangerous = shared.client(), {name for name, each in SCOPES.items() if each.dangerous}
    for holder in (agent(shared, None, "*"), script(shared, "*", "rec:*")):
        assert set(held(holder)) == set(SCOPES) - dangerous
    named = agent(shared, None, "rec:*", "rec:delete")
    assert held(named) == ["rec:delete", "rec:read", "rec:write"]
    owner.grant_revoke(named.name, ["rec:*"])
    assert held(named) == []
    assert "clip:read" in refused("invalid_request", owner.grant_add, named.name, ["clip:*"]).next
