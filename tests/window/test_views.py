"""The library and the settings, and what holds for every view."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.agents import offline_clients
from tests.support.consent import agent, holding
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.staged import Staged
from tests.window.looking import (
    button,
    examine,
    expect_picture,
    go,
    load_axe,
    overflows,
    sign_in,
    step,
    tab,
    tab_to,
)
from tests.window.stock import HOSTILE, LONG, MARKUP, RIGHT_TO_LEFT, RUN, two_turns


def entries(window):
    return window.locator(".entry")


def section(window, name):
    return window.get_by_role("region", name=name)


def test_the_library_shows_each_recordings_facts_and_narrows_by_search_and_filters(window):
    checkout = entries(window).filter(has_text="Checkout")
    for fact in (
        "claude-code",
        "shop",
        "Incomplete",
        "4 actions, 1 failure",
        "Wall1 min 20 s",
        "Reel",
    ):
        expect(checkout).to_contain_text(fact)
    expect(checkout.locator("img")).to_have_js_property("naturalWidth", 320)
    expect(window.get_by_text("2 recordings ·")).to_contain_text("kB used")
    window.get_by_role("searchbox").fill("NPM test")
    expect(entries(window)).to_contain_text(["Checkout"])
    expect(entries(window)).to_have_count(1)
    window.get_by_label("Verdict").select_option("failed")
    expect(window.get_by_text("No recording matches.")).to_be_visible()
    window.get_by_role("searchbox").clear()
    window.get_by_label("Agent").select_option("codex")
    window.reload()
    expect(entries(window)).to_have_count(1)
    expect(entries(window)).to_contain_text(MARKUP)


def test_the_library_gives_each_verdict_with_its_reason_and_filters_by_it(user, window, tmp_path):
    owner = user.client()
    review = owner.rec_review(owner.rec_import(two_turns(tmp_path / "run.jsonl")).recording_id)
    owner.rec_start({"kind": "none"}, label="Under way")
    expect(entries(window).filter(has_text="Under way")).to_contain_text("Unchecked so far")
    window.get_by_label("Verdict").select_option("failed")
    expect(entries(window)).to_have_count(2)
    lying = entries(window).filter(has_text="1 file changed")
    expect(lying.locator(".finding")).to_have_text(f"Failed{review.reason.replace('`', '')}")
    window.get_by_label("Verdict").select_option("")
    window.get_by_label("State").select_option("recording")
    expect(entries(window)).to_have_text([re.compile("Under way")])


@pytest.mark.long
def test_the_library_turns_pages_and_deletes_from_the_keyboard(user, window):
    for n in range(49):
        Staged(user.home / "recordings", f"rec_00000000000001{n:02}", label=f"Old {n}").stop(1)
    user.client().catalog_reindex()
    window.reload()
    entries(window).nth(30).scroll_into_view_if_needed()
    entries(window).nth(30).get_by_role("link").first.click()
    expect(window.locator(".player")).to_be_visible()
    window.go_back()
    expect(entries(window).nth(30)).to_be_in_viewport()
    button(window, "Older").click()
    expect(window.get_by_text("51–51 of 51")).to_be_visible()
    tab_to(window, button(window, "Delete Old 0"))
    for key in ("Enter", "Shift+Tab", "Enter"):
        window.keyboard.press(key)
    expect(window.get_by_text("1–50 of 50")).to_be_visible()
    assert user.client().rec_list().total == 50


def test_the_agent_filter_has_its_name_before_the_agents_are_known(user, page):
    page.route("**/tools/library_overview", lambda _: None)
    expect(sign_in(page, user).get_by_label("Agent")).to_have_text("Any agent")


@pytest.mark.parametrize(
    ("query", "is_found"),
    [
        ("FAILING", True),
        ("card undefined", True),
        (RUN, True),
        (RUN[-12:], True),
        ('"open the  shop" pay', True),
        ("“try again”", True),
        ('"try ag', True),
        ('"again try"', False),
        ('"shop pay"', False),
        ("a1", False),
    ],
)
def test_search_finds_errors_ids_and_phrases(user, query, is_found):
    found = [item.recording_id for item in user.client().rec_list(query).items]
    assert found == [RUN] * is_found


def test_search_finds_a_project(user):
    Staged(user.home / "recordings", "rec_00000006000000a6", project="Orchard").stop(1)
    user.client().catalog_reindex()
    assert user.client().rec_list("orchard").total == 1


def test_an_agent_is_found_whatever_the_case_of_its_name(user):
    Staged(user.home / "recordings", "rec_00000005000000a5", creator="script:Nightly").stop(1)
    owner = user.client()
    owner.catalog_reindex()
    assert "script:Nightly" in owner.library_overview().agents
    assert owner.rec_list(agent="script:Nightly").total == 1


def test_settings_change_grants_tokens_reports_and_autostart(user, window):
    owner, worker = user.client(), agent(user, "worker", "rec:read")
    window.get_by_role("link", name="Settings").press("Enter")
    agents = section(window, "Agents")
    agents.locator("summary", has_text="worker").press("Enter")
    agents.get_by_role("switch", name="clip:read").press("Space")
    expect(agents.locator("summary", has_text="worker")).to_contain_text("1 dangerous")
    expect(agents.get_by_role("switch", name="clip:read")).to_be_focused()

    worker.report_issue("ux", "The error gave no hint")
    expect(section(window, "Reports")).to_contain_text("The error gave no hint")
    button(window, "Resolve").click()
    expect(section(window, "Reports")).to_contain_text("No open reports.")
    button(window, "Revoke worker").click()
    button(window, "Revoke all").click()
    expect(agents).not_to_contain_text("worker")
    assert "worker" not in [grant.agent for grant in owner.grant_list().items]

    window.get_by_text("New token").click()
    window.get_by_label("Token name").fill("nightly")
    window.keyboard.press("Enter")
    script = holding(user, window.get_by_label("The new token").input_value(), "nightly")
    assert script.rec_list().items
    button(window, "Revoke nightly").click()
    button(window, "Revoke for good").click()
    expect(button(window, "Revoke for good")).to_be_hidden()
    refused("unauthorized", script.rec_list)
    expect(window.get_by_label("The new token")).to_have_count(0)

    collector = window.get_by_role("textbox", name="Trace collector")
    collector.fill("nowhere")
    collector.press("Enter")
    expect(window.get_by_role("alert")).to_contain_text("http://")
    for address, words in (("http://traces.example/v1", "Traces go to"), ("", "The OTLP/HTTP")):
        collector.fill(address)
        button(window, "Save the collector").click()
        expect(section(window, "General")).to_contain_text(f"{words} {address}")

    window.get_by_role("switch", name="Start on demand").uncheck()
    eventually(
        lambda: [s.value for s in owner.setting_list().items if s.name == "autostart"] == [False]
    )


@pytest.mark.long
def test_a_new_user_is_told_what_to_do_and_sets_up_real_clients(fresh, page, tmp_path):
    fresh.env |= offline_clients(tmp_path / "clients")
    sign_in(page, fresh.start())
    expect(page.get_by_text("gapreel demo")).to_be_visible()
    page.get_by_role("link", name="Connect your agent").click()
    parts = {
        "Install Launcher": ".local/bin/gapreel",
        "Connect Claude Code tools": ".claude.json",
        "Connect Codex tools": ".codex/config.toml",
        "Install Claude Code hooks": ".claude/settings.json",
        "Install Skill": ".claude/skills/gapreel/SKILL.md",
    }
    for action, file in parts.items():
        button(page, action).click()
        line = page.locator(".part", has_text=action.partition(" ")[2])
        expect(line.locator(".badge.good")).to_be_visible()
        assert "gapreel" in (fresh.root / "home" / file).read_text()
    button(page, "Remove Claude Code hooks").click()
    expect(button(page, "Install Claude Code hooks")).to_be_visible()
    expect(page.locator(".part", has_text="Codex tools")).to_contain_text("will not start without")
    for client in ("Claude Code", "Codex"):
        button(page, f"Disconnect {client} tools").click()
        expect(button(page, f"Connect {client} tools")).to_be_visible()
    for part in ("Skill", "Launcher"):
        button(page, f"Remove {part}").click()
        expect(button(page, f"Install {part}")).to_be_visible()
        assert not (fresh.root / "home" / parts[f"Install {part}"]).exists()
    button(page, "Install Claude Code hooks").click()
    expect(button(page, "Remove Claude Code hooks")).to_be_visible()
    button(page, "Install Launcher").click()
    button(page, "Update Claude Code hooks").click()
    expect(page.locator(".part", has_text="Claude Code hooks")).to_contain_text("Installed")
    assert ".local/bin/gapreel" in (fresh.root / "home" / ".claude/settings.json").read_text()


def test_markup_right_to_left_text_and_long_labels_are_only_text(user, browser):
    def expect_no_harm():
        assert page.locator("main script, img[src=x]").count() == 0
        assert "\u202e" not in page.locator("body").inner_text()
        assert not overflows(page)
        expect(button(page, "Stop all control")).to_be_in_viewport(ratio=1)

    with tab(browser, viewport={"width": 800, "height": 700}) as page:
        sign_in(page, user)
        expect(entries(page).first).to_contain_text(MARKUP)
        expect_no_harm()
        go(page, f"/recordings/{HOSTILE}")
        for text in (MARKUP, RIGHT_TO_LEFT[:9], LONG):
            step(page, text[:50]).first.click()
            expect(page.locator(".block", has_text="Output")).to_contain_text(text)
            expect_no_harm()
        asker = agent(user, None, "rec:delete")
        report = asker.report_issue("bug", MARKUP + RIGHT_TO_LEFT, details=LONG[:2000])
        go(page, "/settings")
        refused("approval_required", asker.rec_delete, HOSTILE)
        expect(section(page, "Reports")).to_contain_text(MARKUP)
        expect(page.get_by_role("alertdialog")).to_contain_text(MARKUP)
        expect(button(page, "Deny")).to_be_in_viewport(ratio=1)
        expect_no_harm()
        user.client().issue_resolve(report.issue_id)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1920), ("dark", 800)])
def test_axe_finds_nothing_serious_in_any_view_and_nothing_is_loaded_from_elsewhere(
    user, browser, scheme, width
):
    looks = {"color_scheme": scheme, "reduced_motion": "reduce"}
    with tab(browser, viewport={"width": width, "height": 1000}, **looks) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
        origin = f"http://127.0.0.1:{user.address['port']}/"
        page.goto(origin)
        load_axe(page)
        expect(page.get_by_text("not signed in")).to_be_visible()
        examine(page)
        sign_in(page, user)
        expect(entries(page)).to_have_count(2)
        examine(page)
        go(page, f"/recordings/{RUN}?step=evt-003")
        expect_picture(page.get_by_alt_text("before this step"), 60_000)
        button(page, "Export").click()
        examine(page)
        agent(user, "trusted", "rec:*")
        go(page, "/settings")
        page.locator("summary", has_text="trusted").click()
        expect(page.get_by_text("Launcher", exact=True)).to_be_visible()
        examine(page)
        go(page, "/")
        refused("approval_required", agent(user).rec_list)
        expect(button(page, "Allow")).to_be_enabled()
        examine(page)
        assert [url for url in asked if not url.startswith(origin)] == []


def test_a_secret_is_stored_shown_by_name_only_and_deleted(window, user):
    go(window, "/settings")
    section = window.get_by_role("region", name="Stored secrets")
    section.get_by_text("New secret").click()
    for label, text in (("name", "SHOP"), ("site", "https://Shop.example/"), ("value", "hunter22")):
        section.get_by_label(f"Secret's {label}").fill(text)
    window.keyboard.press("Enter")
    expect(section.get_by_text("shop.example", exact=True)).to_be_visible()
    expect(section.get_by_label("Secret's value")).to_have_value("")
    assert [each.name for each in user.client().secret_list().items] == ["SHOP"]
    button(section, "Delete SHOP").click()
    button(section, "Delete for good").click()
    expect(button(section, "Delete for good")).to_have_count(0)
    assert user.client().secret_list().items == []
