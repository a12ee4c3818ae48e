"""An agent's recording in the player and on a package's page."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from gapreel.timeline import events as e
from tests.features.evidence.making import package_of
from tests.features.review.journals import honest
from tests.support import ffmpeg
from tests.support.staged import header, write_journal
from tests.window.looking import button, chosen_step, examine, load_axe, sign_in, step
from tests.window.test_package import download

LEFT_OUT = "The highlights leave this step out"


@pytest.fixture
def work(user):
    work = honest(user.home / "recordings", profile=None, label="Tax")
    user.client().catalog_reindex()
    return work


def details(page):
    return page.get_by_role("region", name="The step")


def test_the_player_opens_on_highlights_and_leads_to_a_step_that_they_leave_out(
    user, page, work, tmp_path
):
    owner = user.client()
    highlights = owner.rec_export(work.folder.id, wait_ms=120_000).artifact
    sign_in(page, user, work.folder.id)
    video, position = page.locator("video"), page.get_by_label("Position")
    expect(button(page, "Highlights")).to_have_attribute("aria-pressed", "true")
    expect(position).to_have_attribute("max", str(highlights.duration_ms))
    expect(page.locator(".cover")).to_be_visible()

    step(page, "Shell: pytest").first.click()
    expect(position).not_to_have_value("0")
    expect(page.locator(".cover")).to_be_hidden()
    expect(page.get_by_text(LEFT_OUT)).to_be_hidden()
    page.keyboard.press("k")
    expect(page.get_by_text(LEFT_OUT)).to_be_visible()
    expect(details(page)).to_contain_text("what was read")
    load_axe(page)
    examine(page)

    button(page, "Show it among all steps").click()
    expect(button(page, "All steps")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_text(LEFT_OUT)).to_be_hidden()
    expect(chosen_step(page)).to_contain_text("test_tax.py")
    button(page, "Highlights").click()
    expect(position).to_have_attribute("max", str(highlights.duration_ms))
    expect(position).to_have_value("0")
    expect(video).to_be_visible()
    saved = download(page, "Highlights MP4", tmp_path)
    assert (saved.name, ffmpeg.duration_ms(saved)) == ("Tax-highlights.mp4", highlights.duration_ms)


def test_a_packages_page_reaches_the_steps_that_its_highlights_leave_out(page, tmp_path):
    package = package_of(honest(tmp_path, profile=None).folder.path, details=True)
    page.goto(f"{(package / 'index.html').as_uri()}#?step=evt-002")
    expect(page.get_by_text(LEFT_OUT)).to_be_visible()
    expect(details(page)).to_contain_text("what was read")
    expect(details(page).get_by_alt_text("after this step")).to_be_visible()
    button(page, "Play (Space)").click()
    expect(page.get_by_text(LEFT_OUT)).to_be_hidden()


def test_a_recording_of_hooks_alone_has_a_thumbnail_and_plays(user, page):
    folder = user.home / "recordings" / "rec_00000009000000a9"
    folder.mkdir()
    ids = {"id": "evt-001", "trace_id": "1" * 32, "span_id": "2" * 16}
    write_journal(
        folder / "journal.jsonl",
        header(folder.name, target="none", profile=None, label="Hooked"),
        e.Asked(at_ms=0, text="Count the files"),
        e.ActionBegan(at_ms=100, label="Shell: ls", source="hook", **ids),
        e.ActionEnded(at_ms=200, id="evt-001", status="ok"),
        e.Closed(at_ms=300),
    )
    user.client().catalog_reindex()
    entry = sign_in(page, user).locator(".entry", has_text="Hooked")
    expect(entry.locator("img")).to_be_visible()
    expect(entry).to_contain_text("≤ 30 s")
    thumbnail = np.asarray(Image.open(folder / "frames" / "thumbnail.jpg"))
    assert "Count" in ffmpeg.read_text(thumbnail, user.root, 4)
    entry.get_by_role("link").click()
    expect(button(page, "Highlights")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("video")).to_be_visible()
