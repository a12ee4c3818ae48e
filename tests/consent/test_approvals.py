import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.consent import agent, listening, script
from tests.support.install import eventually
from tests.support.refusals import refused

NONE = {"kind": "none"}


@pytest.fixture
def owner(shared):
    with listening(shared) as events:
        owner = shared.client()
        owner.events = events
        yield owner
        for request in owner.approval_list().items:
            owner.approval_decide(request.approval_id, False)


def question(owner, code, call, *args):
    """The request that a refused call points to, as the owner sees it."""
    error = refused(code, call, *args)
    assert "gapreel " not in error.next and "grant" not in error.next
    asked = error.details["approval"]
    assert 0 < asked["expires_in_s"] <= 300
    [request] = [x for x in owner.approval_list().items if x.approval_id == asked["approval_id"]]
    return request


def recorded(client, label="Kept"):
    client.rec_start(NONE, label=label)
    return client.rec_stop().recording_id


def test_a_new_agent_is_asked_about_once_and_then_never(shared, owner):
    newcomer = agent(shared)
    request = question(owner, "approval_required", newcomer.rec_start, NONE)
    assert json.loads(owner.events.recv(30))["approval_id"] == request.approval_id
    assert (request.agent, request.operation, request.kind) == (
        newcomer.name,
        "rec_start",
        "access",
    )
    assert len(request.scopes) == 17
    assert all(terms.allows and terms.data for terms in request.scopes)
    assert "shell" in next(x.allows for x in request.scopes if x.scope == "agent:run")
    again = question(owner, "approval_required", newcomer.rec_list)
    assert again.approval_id == request.approval_id

    owner.approval_decide(request.approval_id, True)
    newcomer.rec_start(NONE)
    newcomer.rec_mark("Done")
    assert [x.source for x in newcomer.rec_get().events if x.kind == "mark"] == ["agent"]
    newcomer.rec_stop()
    assert owner.approval_list().items == []
    held = set(newcomer.gapreel_status().permissions.scopes)
    assert not held & {"agent:run", "files:write", "clip:read", "browser:js", "share:create"}


def test_a_scope_left_off_is_all_that_is_asked_for(shared, owner):
    reader = agent(shared)
    first = question(owner, "approval_required", reader.rec_start, NONE)
    owner.approval_decide(first.approval_id, True, ["rec:read"])
    reader.rec_list()
    second = question(owner, "scope_denied", reader.rec_start, NONE)
    assert [terms.scope for terms in second.scopes] == ["rec:write"]
    refused("invalid_request", owner.approval_decide, second.approval_id, True, ["agent:run"])
    owner.approval_decide(second.approval_id, True)
    recorded(reader)
    assert reader.gapreel_status().permissions.scopes == ["rec:read", "rec:write"]
    refused("invalid_request", owner.approval_decide, second.approval_id, False)


def test_a_denial_holds_through_its_cooldown_and_a_request_expires(fresh):
    owner, newcomer = fresh.start().client(), agent(fresh)
    with listening(fresh):
        first = question(owner, "approval_required", newcomer.rec_list)
        owner.approval_decide(first.approval_id, False)
        denied = refused("approval_denied", newcomer.rec_start, NONE)
        assert 590 < denied.details["cooldown_until_ms"] / 1000 - time.time() + 60 <= 660
        assert owner.approval_list().items == []
        owner.grant_add(newcomer.name, ["rec:read"])
        owner.grant_revoke(newcomer.name)
        refused("approval_required", newcomer.rec_list)

        (fresh.home / "settings.toml").write_text("[consent]\ncooldown_s = 1\n")
        other = agent(fresh)
        owner.approval_decide(
            question(owner, "approval_required", other.rec_list).approval_id, False
        )
        eventually(lambda: _code(other.rec_list) == "approval_required")

        fresh.data("config", "set", "consent.request_s", "2")
        late = agent(fresh)
        asked = refused("approval_required", late.rec_list).details["approval"]["approval_id"]
        assert late.approval_wait(asked, 60_000).state == "expired"
        refused("approval_expired", owner.approval_decide, asked, True)
        refused("approval_expired", late.rec_list)
        assert (
            refused("approval_required", late.rec_list).details["approval"]["approval_id"] != asked
        )


def _code(call):
    try:
        call()
    except Exception as error:
        return error.code


def test_with_nobody_listening_no_question_is_left_open(fresh):
    owner = fresh.start().client()
    fresh.data("rec", "status", env={"DISPLAY": ":5999"})
    refused("confirmation_unavailable", agent(fresh).rec_list)
    deleter = agent(fresh, "ci", "rec:read", "rec:delete")
    refused("confirmation_unavailable", deleter.rec_delete, recorded(owner))
    assert "approval" not in refused("scope_denied", deleter.rec_start, NONE).details
    with listening(fresh):
        pass
    eventually(lambda: _code(agent(fresh).rec_list) == "confirmation_unavailable")
    assert owner.rec_list().total == 1


@pytest.mark.parametrize("kind", ["agent", "script"])
def test_a_confirmation_is_for_one_exact_call_by_one_caller(shared, owner, kind):
    deleter = (
        agent(shared, None, "rec:*", "rec:delete")
        if kind == "agent"
        else script(shared, "rec:*", "rec:delete")
    )
    doomed, kept = recorded(deleter, "Doomed"), recorded(deleter)
    request = question(owner, "approval_required", deleter.rec_delete, doomed)
    assert (request.kind, request.arguments) == ("once", {"recording_id": doomed})
    assert "Doomed" in request.cause
    owner.approval_decide(request.approval_id, True)
    other = question(owner, "approval_required", deleter.rec_delete, kept)
    question(
        owner, "approval_required", agent(shared, None, "rec:*", "rec:delete").rec_delete, doomed
    )
    assert deleter.rec_delete(doomed).recording_id == doomed
    owner.approval_decide(other.approval_id, False)
    refused("approval_denied", deleter.rec_delete, kept)
    assert owner.rec_get(kept).state == "stopped"


def test_an_agent_cannot_bury_the_owner_in_questions(shared, owner):
    nag = agent(shared, None, "rec:*", "rec:delete")
    codes = [_code(lambda: nag.rec_delete(recorded(nag))) for _ in range(6)]
    assert codes == ["approval_required"] * 5 + ["rate_limited"]


def test_a_grant_answers_the_waiting_question_and_wakes_only_its_agent(shared, owner):
    newcomer = agent(shared)
    asked = question(owner, "approval_required", newcomer.rec_list).approval_id
    refused("not_found", agent(shared).approval_wait, asked)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(newcomer.approval_wait, asked, 60_000)
        owner.grant_add(newcomer.name, ["rec:read"])
        assert waiting.result().state == "allowed"
    seen = newcomer.events_poll(all_sessions=True).events
    assert not [each for each in seen if each.type.startswith(("approval", "grants"))]


def test_a_denial_is_listed_and_can_be_lifted(shared, owner):
    newcomer = agent(shared)
    asked = question(owner, "approval_required", newcomer.rec_list).approval_id
    refused("invalid_request", owner.approval_lift, asked)
    owner.approval_decide(asked, False)
    assert f"{asked}: {newcomer.name} is denied" in shared.cli("approvals", "list").out
    assert shared.data("approvals", "lift", asked)["state"] == "lifted"
    assert asked not in [each.approval_id for each in owner.approval_list().denied]
    assert question(owner, "approval_required", newcomer.rec_list).approval_id != asked
    assert newcomer.gapreel_status().permissions.scopes == []


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("rec_start", {"target": {"kind": "screen"}}, "Film your whole screen."),
        ("rec_start", {"target": {"kind": "window"}}, "whichever window is in front"),
        ("rec_start", {"target": {"kind": "app", "ref": "mutt"}}, "every window of the app mutt"),
        ("rec_start", {"target": {"kind": "terminal"}}, "nothing on your screen"),
        ("rec_start", {"target": {"kind": "browser_tab"}}, "its own browser tab"),
        ("rec_start", {"target": NONE}, "film nothing"),
        ("shot_take", {}, "a picture of your whole screen"),
        ("browser_navigate", {"url": "https://me:pw@shop.test/?key=1"}, "Open shop.test in"),
    ],
)
def test_a_first_request_says_what_the_agent_is_after(shared, owner, name, arguments, words):
    newcomer = agent(shared)
    first = question(owner, "approval_required", newcomer.capture_targets)
    request = question(owner, "approval_required", newcomer.call, name, arguments)
    assert (request.approval_id, request.operation) == (first.approval_id, name)
    assert words in request.cause
