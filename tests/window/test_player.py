"""Watching a recording, in the window and from a page on disk."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gapreel.window.assets import offline_page
from tests.ingest.importing import making as m
from tests.support.install import eventually
from tests.support.staged import Staged
from tests.window.looking import (
    button,
    chosen_step,
    expect_picture,
    go,
    sign_in,
    step,
    tab,
    tab_to,
    verdict,
)
from tests.window.stock import MARKUP, RUN, STARTS


@pytest.fixture
def player(user, page):
    sign_in(page, user, RUN)
    expect(page.locator("video")).to_be_visible()
    return page


def expect_mode(page, name):
    expect(button(page, name)).to_have_attribute("aria-pressed", "true")


def details(page):
    return page.get_by_role("region", name="The step")


@pytest.mark.parametrize("mode", ["Waits cut", "Wall time"])
def test_a_click_on_a_step_shows_its_result(player, mode):
    button(player, mode).click()
    expect_mode(player, mode)
    for name, at_ms in reversed(STARTS.items()):
        step(player, name).click()
        expect_picture(player.locator("video"), at_ms + 900)
    expect_picture(player.get_by_alt_text("before this step"), 1000)
    expect_picture(player.get_by_alt_text("after this step"), 1900)


def test_switching_between_cut_and_wall_time_keeps_the_place(player):
    video, position = player.locator("video"), player.get_by_role("slider")
    step(player, "Pay").click()
    reel_ms = int(position.input_value()) - 650
    position.fill(str(reel_ms))
    expect_picture(video, 44_500)
    for mode, place in (("Wall time", 44_550), ("Waits cut", reel_ms)):
        button(player, mode).click()
        expect_mode(player, mode)
        expect(position).to_have_value(str(place))
        expect_picture(video, 44_500)
        expect(chosen_step(player)).to_contain_text("Pay")


def test_the_list_tells_waits_holes_and_claims_apart_and_a_step_shows_its_evidence(player):
    expect(step(player, "waited 42 s")).to_be_visible()
    expect(step(player, "Missing 2.0 s: the machine slept")).to_be_visible()
    expect(step(player, "Pay")).to_contain_text("claimed")
    expect(step(player, "npm test")).not_to_contain_text("claimed")
    step(player, "Pay").click()
    expect(details(player)).to_contain_text("console error: card is undefined")
    button(player, "Next failure").click()
    for words in ("Observed by a hook", "command: npm test --silent", "1 failing"):
        expect(details(player)).to_contain_text(words)
    expect(details(player)).not_to_contain_text("card is undefined")


@pytest.mark.long
def test_keys_drive_the_player_and_the_list_follows_the_playhead(player):
    for key, name in (("j", "Open the shop"), ("f", "npm test"), ("k", "Pay")):
        player.keyboard.press(key)
        expect(chosen_step(player)).to_contain_text(name)
    player.keyboard.press("Space")
    expect(chosen_step(player)).to_contain_text("Try again")
    tab_to(player, player.get_by_role("listbox"))
    player.keyboard.press("Home")
    player.keyboard.press("ArrowDown")
    player.keyboard.press("w")
    expect_mode(player, "Wall time")
    expect_picture(player.locator("video"), 1900)


def test_a_copied_link_opens_at_its_step_in_its_time_mode(player):
    player.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(player, "Wall time").click()
    expect_mode(player, "Wall time")
    step(player, "npm test").click()
    button(player, "Copy a link to this step").click()
    expect(player.get_by_text("Copied")).to_be_visible()
    link = player.evaluate("navigator.clipboard.readText()")
    other = player.context.new_page()
    other.goto(link)
    expect_mode(other, "Wall time")
    expect_picture(other.locator("video"), 60_900)


def test_the_export_menu_downloads_both_reels_and_the_timeline(user, player):
    def download(name):
        button(player, "Export").click()
        expect(player.get_by_text("This recording is not masked")).to_be_visible()
        with player.expect_download() as coming:
            player.get_by_role("button", name=name).click()
        return coming.value.suggested_filename, coming.value.path().read_bytes()

    for name, profile, file in (
        ("Reel, waits cut", "clips_only", "Checkout.mp4"),
        ("Reel, wall time", "padded", "Checkout-wall-time.mp4"),
    ):
        reel = user.client().rec_playback(RUN, profile=profile).artifact.path
        assert download(name) == (file, Path(reel).read_bytes())
    events = json.loads(download("Timeline")[1])["events"]
    assert [event["label"] for event in events if event["kind"] == "action"] == list(STARTS)
    assert "1 failing" in [event.get("output") for event in events]


def test_a_video_whose_url_has_expired_is_given_a_new_one(user, page):
    asked = []

    def expire_the_first(route):
        asked.append(url := route.request.url)
        route.continue_(url=re.sub(r"/media/\d+", "/media/1", url) if len(asked) == 1 else url)

    page.route("**/media/**", expire_the_first)
    sign_in(page, user, RUN)
    step(page, "Pay").click()
    expect_picture(page.locator("video"), 44_900)


def test_a_video_that_cannot_be_played_says_so_and_can_be_tried_again(user, page):
    broken = [True]
    page.route("**/media/**", lambda x: x.fulfill(body="no video") if broken else x.continue_())
    sign_in(page, user, RUN)
    step(page, "Pay").click()
    expect(page.get_by_text("The video cannot be played here")).to_be_visible()
    broken.clear()
    button(page, "Try again").click()
    expect_picture(page.locator("video"), 44_900)


def test_a_live_recording_shows_its_present_picture_then_becomes_a_reel(user, window):
    owner = user.client()
    owner.rec_start({"kind": "terminal"}, label="Under way")
    window.get_by_role("link", name="Under way").click()
    picture = window.get_by_alt_text("The present picture")
    eventually(lambda: picture.evaluate("(image) => image.naturalWidth"))
    before = picture.screenshot()
    owner.rec_action_begin("Compile everything")
    expect(step(window, "Compile everything").get_by_label("Running")).to_be_visible()
    eventually(lambda: picture.screenshot() != before)
    expect(step(window, "Compile everything")).to_contain_text(re.compile(r"\d s$"))
    expect(step(window, "").last).to_contain_text("Compile everything")
    button(window, "End this recording").click()
    expect(window.locator("video")).to_be_visible()
    expect(window.locator(".heading .badge")).to_contain_text(["Interrupted", "1 hole"])
    expect(verdict(window)).to_have_text("Incomplete")
    expect(step(window, "ended while a step was running")).to_be_visible()
    button(window, "Delete").click()
    button(window, "Delete for good").click()
    expect(window.get_by_role("status").filter(has_text="1–2 of 2")).to_be_visible()


@pytest.mark.parametrize(("is_busy", "word"), [(True, "Incomplete"), (False, "Unchecked")])
def test_ending_the_command_lines_recording_interrupts_only_a_step(user, window, is_busy, word):
    recording_id = user.data("rec", "start", "--target", "none")["recording_id"]
    user.data("rec", "begin", "Migrate")
    if not is_busy:
        user.data("rec", "end")
    go(window, f"/recordings/{recording_id}")
    button(window, "End this recording").click()
    expect(verdict(window)).to_have_text(word)
    expect(window.locator(".heading").get_by_text("Interrupted")).to_have_count(int(is_busy))
    assert user.client().rec_get(recording_id).health.complete != is_busy


def test_ending_a_run_before_its_command_is_not_ok(user, window, tmp_path):
    script = f"until [ -e {tmp_path}/go ]; do sleep 0.1; done; exit 3"
    with user.popen("run", "--label", "Slow", "--", "sh", "-c", script) as run:
        try:
            window.get_by_role("link", name="Slow").click()
            button(window, "End this recording").click()
            expect(window.locator(".heading .badge").first).to_have_text("Interrupted")
        finally:
            (tmp_path / "go").touch()
    assert run.returncode == 3


def test_an_open_player_follows_a_second_import(user, page, tmp_path):
    lines = [m.prompt(0), m.call(1, "a", "make lint"), m.result(2, "a", "clean"), m.said(3)]
    path = str(m.write(tmp_path / "session.jsonl", lines))
    sign_in(page, user, user.client().rec_import(path).recording_id)
    page.goto(f"{page.url}?time=clips_only")
    page.reload()
    step(page, "make lint").click()
    duration = "(video) => video.duration || 0"
    first = eventually(lambda: page.locator("video").evaluate(duration))
    lines += [m.call(9, "b", "make dist"), m.result(12, "b", "no space left", failed=True)]
    m.write(Path(path), [*lines, m.said(13)])
    user.client().rec_import(path)
    expect(step(page, "make dist")).to_be_visible()
    expect(chosen_step(page)).to_contain_text("make lint")
    eventually(lambda: page.locator("video").evaluate(duration) > first)
    button(page, "Next failure").click()
    expect(details(page)).to_contain_text("no space left")


@pytest.mark.parametrize("size", [(1280, 720), (390, 740)])
def test_a_failure_shows_its_result_with_its_command_and_output_in_view(user, browser, size):
    with tab(browser, viewport={"width": size[0], "height": size[1]}) as page:
        sign_in(page, user, RUN)
        assert button(page, "Next failure").bounding_box()["width"] > 80
        for choice in (button(page, "Next failure"), step(page, "npm test")):
            page.locator("main").evaluate("(main) => main.scrollTo(0, 0)")
            choice.click()
            for words in ("command: npm test", "1 failing"):
                expect(details(page).get_by_text(words)).to_be_in_viewport(ratio=1)
        expect_picture(page.locator("video"), 60_900)


def test_the_keys_still_work_after_a_click_on_a_control(player):
    player.get_by_label("Speed").click()
    player.keyboard.press("Escape")
    player.keyboard.press("j")
    expect(chosen_step(player)).to_contain_text("Open the shop")
    button(player, "Next step (J)").click()
    player.keyboard.press("Space")
    expect(button(player, "Pause (Space)")).to_be_visible()


def test_a_link_to_a_missing_step_says_so(user, window):
    go(window, f"/recordings/{RUN}?step=evt-077")
    expect(window.locator("video")).to_be_visible()
    expect(details(window)).to_contain_text("has no step evt-077")


@pytest.mark.long
def test_a_long_recording_is_read_in_pages_and_only_the_rows_in_view_exist(user, window):
    run = Staged(user.home / "recordings", "rec_00000004000000a4")
    run.show(0)
    for n in range(10_001):
        run.end(n + 1, run.begin(n, f"Step {n}"))
    run.stop(10_002)
    window.route("**/tools/rec_playback", lambda _: None)  # Three hours of reel are not needed.
    go(window, f"/recordings/{run.folder.id}")
    expect(window.get_by_text("10,001 steps")).to_be_visible()
    window.get_by_role("listbox").press("End")
    expect(chosen_step(window)).to_contain_text("Step 10000")
    assert step(window, "Step").count() < 60
    user.client().catalog_reindex()


def test_the_player_works_as_a_page_on_disk_with_no_network(user, browser, tmp_path):
    with user.http() as http:
        recording = http.post("/tools/rec_get", json={"recording_id": RUN}).json()["data"]
        reel = http.post("/tools/rec_playback", json={"recording_id": RUN}).json()["data"]
    shutil.copy(reel["artifact"]["path"], tmp_path / "reel.mp4")
    frames = user.client().rec_frames(RUN, action_id="evt-003").frames
    carried = {
        "recording": recording | {"label": f"</script>{MARKUP}"},
        "reels": {"clips_only": reel | {"url": "reel.mp4"}},
        "frames": {"evt-003": [Path(shutil.copy(each.path, tmp_path)).name for each in frames]},
    }
    (tmp_path / "index.html").write_text(offline_page(MARKUP, carried), encoding="utf-8")
    with tab(browser, offline=True) as page:
        page.goto(f"{(tmp_path / 'index.html').as_uri()}#?step=evt-003")
        expect(page.get_by_role("heading", level=1)).to_have_text(f"</script>{MARKUP}")
        expect_picture(page.locator("video"), 60_900)
        expect(details(page)).to_contain_text("1 failing")
        expect_picture(page.get_by_alt_text("after this step"), 60_900)
        step(page, "Pay").click()
        expect_picture(page.locator("video"), 44_900)
        expect(details(page).get_by_role("figure")).to_have_count(0)
