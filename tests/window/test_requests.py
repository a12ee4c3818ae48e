"""Answering agents in the window."""

import json
import re

import pytest
from playwright.sync_api import expect

from gapreel_sdk.results import Approval
from tests.support.consent import agent, script
from tests.support.mcp import McpClient
from tests.support.refusals import refused
from tests.window.looking import button, examine, go, load_axe, tab_to
from tests.window.stock import RUN, stage_run

NOTHING = {"kind": "none"}


def card(window):
    return window.get_by_role("alertdialog")


def switch(window, scope):
    return card(window).get_by_role("switch", name=scope)


def held(user, name):
    grants = user.client().grant_list().items
    return {each.scope for grant in grants if grant.agent == name for each in grant.scopes}


def test_an_mcp_client_is_refused_then_allowed_in_the_window_then_served(user, window):
    with McpClient(user, name="new-client") as client:
        assert client.error("rec_start", target=NOTHING)["code"] == "approval_required"
        for words in (
            "new-client",
            "To call rec_start",
            "film nothing",
            "Data goes to the agent",
            "more below",
        ):
            expect(card(window)).to_contain_text(words)
        expect(card(window).get_by_role("timer")).to_have_text(re.compile(r"\d:\d\d left"))
        expect(window).to_have_title(re.compile(r"^\(1\)"))
        button(window, "Allow").click()
        expect(card(window)).to_be_hidden()
        assert client.data("rec_start", target=NOTHING)["recording_id"]
    harmless = {terms.scope for terms in user.client().grant_list().scopes if not terms.dangerous}
    assert held(user, "new-client") == harmless


def test_requests_queue_over_the_player_and_a_denial_reaches_its_agent_alone(user, window):
    go(window, f"/recordings/{RUN}")
    first, second = agent(user), agent(user)
    for each in (first, second):
        refused("approval_required", each.rec_list)
    expect(window.get_by_text("1 more waiting")).to_be_visible()
    button(window, "Deny").click()
    expect(card(window)).to_contain_text(second.name)
    refused("approval_denied", first.rec_list)
    refused("approval_required", second.rec_list)


def test_the_user_narrows_the_scopes_from_the_keyboard(user, window):
    asker = agent(user)
    refused("approval_required", asker.rec_list)
    expect(card(window)).to_be_focused()
    for scope in ("rec:write", "shot:take", "browser:browse", "browser:act", "browser:observe"):
        tab_to(window, switch(window, scope))
        window.keyboard.press("Space")
    expect(button(window, "Allow")).to_be_enabled()
    tab_to(window, button(window, "Allow"))
    window.keyboard.press("Enter")
    expect(card(window)).to_be_hidden()
    assert held(user, asker.name) == {"rec:read"}
    assert asker.rec_list().items
    refused("scope_denied", asker.rec_start, NOTHING)
    expect(card(window)).to_contain_text("asks for more")


def test_a_dangerous_scope_must_be_switched_on_and_each_delete_is_confirmed(user, window):
    doomed = "rec_00000003000000a3"
    stage_run(user.home / "recordings", doomed, "Old run")
    asker = agent(user, None, "rec:read")
    refused("scope_denied", asker.rec_delete, doomed)
    expect(switch(window, "rec:delete")).not_to_be_checked()
    expect(button(window, "Allow")).to_be_disabled()
    switch(window, "rec:delete").check()
    button(window, "Allow").click()
    expect(card(window)).to_be_hidden()

    refused("approval_required", asker.rec_delete, doomed)
    expect(card(window)).to_contain_text("Delete the recording “Old run”")
    expect(card(window).locator("pre")).to_contain_text(f'"recording_id": "{doomed}"')
    button(window, "Allow once").click()
    expect(card(window)).to_be_hidden()
    assert asker.rec_delete(doomed).recording_id == doomed
    refused("approval_required", asker.rec_delete, RUN)


def test_a_site_can_be_allowed_for_good_and_revoked_in_the_settings(user, window):
    # The question is staged, since a real one would start a second browser.
    question = Approval(
        approval_id="apr_1",
        state="pending",
        kind="site",
        agent="visitor",
        project=None,
        operation="browser_navigate",
        cause="Visit https://shop.test/cart",
        site="shop.test",
        scopes=[],
        expires_in_s=300,
    )
    listing = {"ok": True, "data": {"items": [question.model_dump()]}}
    window.route("**/tools/approval_list", lambda route: route.fulfill(json=listing))
    window.reload()
    expect(card(window)).to_contain_text("Siteshop.test")
    for name, terms in (("Allow once", {}), ("Always allow this site", {"always": True})):
        with window.expect_request("**/tools/approval_decide") as sent:
            button(window, name).click()
        assert sent.value.post_data_json == {"approval_id": "apr_1", "allow": True, **terms}

    owner = user.client()
    owner.grant_add("visitor", ["browser:browse"], sites=["shop.test"])
    window.unroute("**/tools/approval_list")
    go(window, "/settings")
    window.reload()
    window.locator("summary", has_text="visitor").click()
    button(window, "Revoke shop.test").click()
    expect(button(window, "Revoke shop.test")).to_be_hidden()
    assert [each.sites for each in owner.grant_list().items if each.agent == "visitor"] == [[]]


def test_a_click_that_lands_as_a_request_appears_answers_nothing(user, window):
    window.evaluate("""() => new MutationObserver((_, watcher) => {
        const answers = document.querySelectorAll(".approvals footer button");
        if (!answers.length) return;
        watcher.disconnect();
        for (const answer of answers) answer.click();
    }).observe(document.body, {childList: true, subtree: true})""")
    asker = agent(user)
    refused("approval_required", asker.rec_list)
    expect(button(window, "Allow")).to_be_enabled()
    refused("approval_required", asker.rec_list)


@pytest.mark.long
def test_stop_ends_recordings_and_questions_and_holds_until_the_user_resumes(user, window):
    worker, job = agent(user, None, "rec:write"), script(user, "rec:read")
    recording_id = worker.rec_start(NOTHING).recording_id
    refused("approval_required", agent(user).rec_list)
    expect(window.locator(".indicator")).to_have_text("Recording")
    expect(card(window)).to_be_visible()
    button(window, "Stop all control").click()
    expect(window.get_by_text("Stopped. 1 recording ended.")).to_be_visible()
    expect(window.locator(".indicator")).to_have_text("Stopped")
    expect(card(window)).to_be_hidden()
    assert user.client().rec_get(recording_id).state == "interrupted"
    assert held(user, worker.name) == set()

    window.reload()
    expect(window.get_by_text("Control is stopped for")).to_contain_text(job.name)
    refused("control_stopped", worker.rec_start, NOTHING)
    expect(card(window)).to_contain_text("was stopped, and asks to go on")
    load_axe(window)
    examine(window)
    button(card(window), "Resume").click()
    expect(card(window)).to_be_hidden()
    assert (held(user, worker.name), held(user, job.name)) == ({"rec:write"}, set())
    go(window, "/settings")
    button(window, f"Resume {job.name}").click()
    expect(window.locator(".indicator")).to_have_text("Idle")
    button(window, "Stop all control").click()
    button(window, "Resume all").click()
    expect(window.locator(".indicator")).to_have_text("Idle")
    job.rec_list()


def double_click(control, uncovered):
    """Its second half comes once the first has had its effect."""
    expect(control).to_be_enabled()
    control.hover()
    mouse = control.page.mouse
    mouse.down()
    mouse.up()
    uncovered()
    mouse.down(click_count=2)
    mouse.up(click_count=2)


def test_a_double_click_denies_one_request_and_the_denial_can_be_lifted(user, window):
    go(window, "/settings")
    first, second = agent(user), agent(user)
    for each in (first, second):
        refused("approval_required", each.rec_list)

    def next_is_ready():
        expect(card(window)).to_contain_text(second.name)
        expect(button(window, "Deny")).to_be_enabled()

    double_click(button(window, "Deny"), next_is_ready)
    button(window, "Allow").click()
    expect(card(window)).to_be_hidden()
    second.rec_list()
    refused("approval_denied", first.rec_list)
    button(window, f"Lift the denial of {first.name}").click()
    expect(button(window, f"Lift the denial of {first.name}")).to_be_hidden()
    refused("approval_required", first.rec_list)


def test_a_double_click_resolves_one_report_and_it_can_be_reopened(user, window):
    owner = user.client()
    for n in range(2):
        owner.report_issue("bug", f"Problem {n}")
    go(window, "/settings")

    def next_is_ready():
        expect(window.get_by_text("1 resolved")).to_be_visible()
        expect(button(window, "Resolve").first).to_be_enabled()

    double_click(button(window, "Resolve").first, next_is_ready)
    window.get_by_text("1 resolved").click()
    button(window, "Reopen").click()
    expect(button(window, "Reopen")).to_have_count(0)
    assert [each.state for each in owner.issue_list(all=True).items] == ["open", "open"]


def test_switching_scopes_keeps_the_time_that_an_agent_was_allowed_for(user, window):
    guest = agent(user)
    refused("approval_required", guest.rec_list)
    card(window).get_by_label("How long").select_option("for 1 hour")
    button(window, "Allow").click()
    expect(card(window)).to_be_hidden()

    def ends():
        (grant,) = [each for each in user.client().grant_list().items if each.agent == guest.name]
        return {each.scope: each.expires_at for each in grant.scopes}

    before = ends()
    go(window, "/settings")
    window.locator("summary", has_text=guest.name).click()
    for scope, count in (("shot:take", 5), ("shot:take", 6), ("clip:read", 7)):
        window.get_by_role("switch", name=re.compile(f"^{scope}")).click()
        expect(window.locator("summary", has_text=guest.name)).to_contain_text(f"{count} scopes")
    refused("scope_denied", guest.clip_set, "x")
    switch(window, "clip:write").check()
    button(window, "Allow").click()
    expect(card(window)).to_be_hidden()
    assert len(ends()) == 8 and all(ends().values()) and before.items() <= ends().items()


def test_a_secret_is_replaced_only_after_a_question(user, window):
    user.client().secret_set("TILL_PIN", "till.test", "old-value")

    def value():
        return json.loads((user.home / "secrets.json").read_text())["secrets"]["TILL_PIN"]["value"]

    go(window, "/settings")
    window.get_by_text("New secret").click()
    for part, text in (("name", "TILL_PIN"), ("site", "till.test"), ("value", "new-value")):
        window.get_by_label(f"Secret's {part}").fill(text)
    window.keyboard.press("Enter")
    expect(button(window, "Keep the old one")).to_be_focused()
    window.keyboard.press("Enter")
    expect(button(window, "Replace it")).to_be_hidden()
    assert value() == "old-value"
    button(window, "Store").click()
    button(window, "Replace it").click()
    expect(window.get_by_label("Secret's value")).to_be_empty()
    assert value() == "new-value"
    user.client().secret_delete("TILL_PIN")


def test_a_skill_is_shown_as_its_text_with_nothing_invisible(user, window):
    writer = agent(user, None, "rec:read")
    draft = writer.skill_distill(RUN, name="till-check", draft=True).text
    text = f'{draft}\nSay "done" in C:\\shop, a\u00adlone.\n'
    refused("approval_required", writer.skill_distill, RUN, text=text)
    line = 'Say "done" in C:\\shop, a<U+00AD>lone.'
    expect(card(window).get_by_role("heading", name="SKILL.md")).to_be_visible()
    assert line in card(window).locator("pre").first.inner_text().splitlines()
    assert f"| {line}" in user.cli("approvals", "list").out.splitlines()
