"""Exporting from the window, and a package's page and captions in a real browser."""

import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from gapreel.features.evidence.package.contents import Contents, index_html
from gapreel_sdk.hashes import compare
from tests.features.evidence.making import json_in, package_of
from tests.formats.test_package import FROZEN
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.staged import Staged
from tests.window.looking import button, chosen_step, expect_picture, sign_in, step, tab
from tests.window.stock import RUN, TRICKY, TRICKY_AS_LINES, stage_run, stage_tricky

READ_CUES = """(text) => new Promise((resolve, reject) => {
  const track = document.createElement("video").appendChild(document.createElement("track"));
  track.src = URL.createObjectURL(new Blob([text], {type: "text/vtt"}));
  track.onerror = reject;
  track.onload = () => resolve([...track.track.cues].map((cue) => {
    const shown = cue.getCueAsHTML();
    return [Math.round(cue.startTime * 1000), shown.textContent, shown.childElementCount];
  }));
  track.track.mode = "hidden";
})"""


def choose(page, name):
    button(page, "Export").click()
    page.locator("#exports").get_by_role("button", name=name).click()


def download(page, name, folder):
    with page.expect_download() as coming:
        choose(page, name)
    path = folder / coming.value.suggested_filename
    coming.value.save_as(path)
    return path


def test_a_package_from_the_menu_verifies_and_plays_from_disk_with_no_network(
    user, page, browser, tmp_path
):
    sign_in(page, user, RUN)
    archive = download(page, "Evidence package", tmp_path)
    assert archive.name == "Checkout-evidence.zip"
    found = compare(archive)
    assert found.agrees
    assert found.digest == user.client().rec_export(RUN, package=True).package_digest
    package = tmp_path / "sent #1 é"
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(package)
    with tab(browser, offline=True) as reader:
        asked = []
        reader.on("request", lambda request: asked.append(request.url))
        reader.goto((package / "index.html").as_uri())
        assert not reader.locator("video").evaluate("(video) => video.muted")
        step(reader, "Shell: npm test").click()
        expect_picture(reader.locator("video"), 60_900)
        expect_picture(reader.get_by_alt_text("after this step"), 60_900)
        reader.get_by_role("button", name="Play").first.click()
        expect(chosen_step(reader)).to_contain_text("Try again")
        assert [url for url in asked if not url.startswith((package.as_uri(), "data:"))] == []


@pytest.mark.long
def test_the_menu_makes_a_demo_reel_and_a_gif(user, page, tmp_path):
    run = Staged(user.home / "recordings", "rec_00000007000000a7", label="Tiny")
    run.show(0)
    run.mark(0)
    run.stop(100)
    user.client().catalog_reindex()
    sign_in(page, user, run.folder.id)
    reel, gif = (download(page, name, tmp_path) for name in ("Demo reel", "Demo loop"))
    assert (reel.name, gif.name) == ("Tiny-demo.mp4", "Tiny-demo.gif")
    made = user.client().rec_export(run.folder.id, purpose="demo").artifact
    assert ffmpeg.duration_ms(reel) == made.duration_ms
    assert Image.open(gif).n_frames > 1


@pytest.mark.long
def test_a_slow_export_shows_its_progress_can_be_cancelled_and_says_why_it_failed(user, page):
    run = Staged(user.home / "recordings", "rec_00000008000000a8")
    run.show(0)
    for n in range(100):
        run.mark(n, f"A note that takes the longest time that there is to read, {n}")
    run.stop(100)
    owner = user.client()
    owner.catalog_reindex()
    sign_in(page, user, run.folder.id)
    choose(page, "Demo reel")
    bar = page.get_by_role("progressbar", name="Demo reel")
    expect(bar).not_to_have_js_property("value", 0)
    button(page, "Cancel Demo reel").click()
    expect(bar).to_have_count(0)
    expect(button(page, "Export")).to_be_focused()
    eventually(lambda: "cancelled" in [x.status for x in owner.rec_get(run.folder.id).exports])
    run.folder.video.unlink()
    choose(page, "Evidence package")
    expect(page.get_by_role("alert")).to_contain_text("holds no whole picture")


def test_labels_stay_text_in_the_page_and_in_webvtt(page, tmp_path):
    package = package_of(stage_tricky(tmp_path / "recordings"))
    placed = [each["at_ms"] for each in json_in(package, "timeline.json")["reel"]["placements"]]
    assert page.evaluate(READ_CUES, (package / "captions.vtt").read_text()) == [
        [at_ms, line, 0] for at_ms, line in zip(placed, TRICKY_AS_LINES, strict=True)
    ]
    page.goto((package / "index.html").as_uri())
    expect(page).to_have_title(TRICKY[0])
    expect(page.get_by_role("heading", level=1)).to_have_text(TRICKY[0])
    expect(page.get_by_role("listbox")).to_contain_text(TRICKY[2])
    assert page.locator("body script, img[src=x], body a").count() == 0


def test_the_page_of_a_range_says_that_it_is_one(page, tmp_path):
    stage_run(tmp_path)
    package = package_of(tmp_path / RUN, range={"from_action": "evt-002", "to_action": "evt-003"})
    page.goto((package / "index.html").as_uri())
    expect(page.get_by_text("Only 0:44 to 1:01")).to_be_visible()
    expect_picture(page.locator("video"), 60_900)  # Its poster, until it is touched.
    page.keyboard.press("ArrowLeft")
    expect_picture(page.locator("video"), 44_000)


def test_todays_page_plays_a_version_1_package_and_names_its_commit(page, tmp_path):
    html = index_html(Contents.read(FROZEN), lambda name: (FROZEN / name).as_uri())
    (tmp_path / "index.html").write_text(html)
    page.goto(f"{(tmp_path / 'index.html').as_uri()}#?step=evt-003")
    expect_picture(page.locator("video"), 60_900)
    expect(page.get_by_text("started from commit 0123456", exact=True)).to_be_visible()
