"""A highlights reel's pictures, as ffmpeg decodes them and as OCR reads them at half size."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image, ImageOps

from gapreel.features.reels import plan_highlights, write_highlights
from gapreel.features.reels.highlights.drawing import page_of
from gapreel.features.reels.highlights.page import BOTTOM, RIGHT, STRIP_TOP
from gapreel.media.picture import Size
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder
from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from tests.features.reels.highlights.reviews import holes, reviews, seconds, small_run
from tests.review.journals import FAIL, PASS, Written
from tests.support import ffmpeg
from tests.support.staged import Staged


def written(folder, tmp_path, most_s=30):
    timeline = with_video_holes(folder, read_timeline(folder.journal), thorough=True)
    plan, path = plan_highlights(timeline, most_s), tmp_path / "reel.mp4"
    write_highlights(folder, timeline, plan, path, lambda _: None)
    assert ffmpeg.decodes_cleanly(path)
    assert ffmpeg.duration_ms(path) == plan.reel_length <= most_s * 1000
    return plan, path


def read_small(path, at_ms, scratch):
    small = Image.fromarray(ffmpeg.seek(path, at_ms)).resize((640, 360), Image.Resampling.BILINEAR)
    dark_on_light = ImageOps.invert(small.convert("L")).convert("RGB")
    # Read as one block, type that is much larger than the rest is passed over.
    pixels = np.asarray(dark_on_light)
    text = ffmpeg.read_text(pixels, scratch) + ffmpeg.read_text(pixels, scratch, 1, sparse=True)
    return " ".join(text.lower().split())


def green_pixels(pixels):
    red, green, blue = np.moveaxis(np.asarray(pixels).astype(int), 2, 0)
    return int(((green > red + 40) & (green > blue + 25)).sum())


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("run"))


def test_every_scene_can_be_read_at_640_pixels_and_the_first_frame_is_a_poster(tmp_path):
    run = Written(tmp_path).add(e.Asked, text="Make the basket add the postage")
    run.shell("rg postage").shell("pytest", FAIL, 1)
    run.edit(old="total = price - postage", new="total = price + postage").shell("pytest", PASS)
    run.add(e.AgentSaid, text="The **postage** is added now.").close()
    plan, path = written(Folder(tmp_path), tmp_path)
    wanted = {
        "Asked": ["Make the basket add the postage", "Passed"],
        "Failed earlier": ["1 failed", "test_total", "assert 1"],
        "Changed src/cart.py": ["src/cart.py", "total = price", "postage"],
        "Checked": ["7 passed", "pytest"],
        "Not shown": ["NOT SHOWN", "search"],
        "The agent says": ["its own claim", "The postage is added now"],
        "Verdict": ["Passed", "7 tests passed after the last change"],
    }
    chapters = ffmpeg.probe(path)["chapters"]
    assert [chapter["tags"]["title"] for chapter in chapters] == list(wanted)
    for scene in plan.scenes:
        text = read_small(path, scene.reel_at and scene.reel_at + 300, tmp_path)
        assert all(words.lower() in text for words in wanted[scene.title]), text
    assert green_pixels(ffmpeg.seek(path, 0)) > 1000
    assert path.stat().st_size < 400_000


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(reviews, holes, seconds)
def test_any_card_stays_in_its_frame_and_is_green_only_after_a_pass(timeline, review, lost, most_s):
    plan = plan_highlights(replace(timeline, holes=lost), most_s, review=review)
    for scene in plan.scenes:
        image = page_of(plan, scene).image
        for margin in [(0, BOTTOM + 16, 1280, STRIP_TOP), (RIGHT + 16, 0, 1280, STRIP_TOP)]:
            assert len(image.crop(margin).getcolors(10**6)) == 1, scene.card
        assert review.verdict == "passed" or "👩" in repr(scene) or not green_pixels(image)


def test_a_hidden_secret_is_a_black_bar(tmp_path):
    run = Written(tmp_path).add(e.Asked, text="Sign in with [redacted] and look")
    run.edit(old="key = None", new='key = "[redacted]"').close()
    plan = plan_highlights(read_timeline(run.path), 30)
    assert plan.scenes[0].caption == "Asked: Sign in with [redacted] and look"
    for scene, has_bar in zip(plan.scenes, [True, True, False], strict=True):
        black = (np.asarray(page_of(plan, scene).image) == 0).all(axis=2)
        assert (black.sum() > 2500) == has_bar


def clicked_through(root, pictures):
    """A tab in which each of nine clicks is answered by those pictures."""
    staged = Staged(root, size=Size(1280, 720), masking="fields", target="browser_tab")
    staged.show(0, np.full((720, 1280, 4), 255, np.uint8))
    for number in range(1, 10):
        at_ms = number * 5000
        step = staged.begin(at_ms, f"Click “Next {number}”")
        button = e.Element(tag="button", box=(600, 340, 680, 380))
        staged.journal.append(e.Pointed(at_ms=at_ms + 50, action="press", element=button))
        for at_ms, pixels in enumerate(pictures(number)):
            staged.show(last_ms := number * 5000 + 60 + at_ms * 40, pixels)
        staged.end(last_ms + 10, step)
    staged.stop(50_000)
    return staged.folder


def flat(number):
    return [np.full((720, 1280, 4), 250 - number * 10, np.uint8)]


def test_footage_shows_the_last_steps_with_a_pointer_and_what_each_led_to(tmp_path):
    plan, path = written(clicked_through(tmp_path, flat), tmp_path, 15)
    numbers = [int(each.step.label[-2]) for each in plan.placed]
    assert len(numbers) > 1 and numbers == list(range(10 - len(numbers), 10))
    for number, (_, reel_at, reel_end) in zip(numbers, plan.placed, strict=True):
        before, after = (ffmpeg.seek(path, at_ms) for at_ms in (reel_at + 600, reel_end - 100))
        assert before[200, 300, 0] == pytest.approx(260 - number * 10, abs=4)
        assert after[200, 300, 0] == pytest.approx(250 - number * 10, abs=4)
        assert before[300:450, 600:760].min() < 60


def test_a_quick_click_is_seen_under_its_own_label(tmp_path):
    staged = Staged(tmp_path, masking="fields", target="browser_tab")
    staged.show(0)
    for at_ms in (1000, 1150):
        step = staged.begin(at_ms, f"Click at {at_ms}")
        staged.journal.append(e.Pointed(at_ms=at_ms + 10, action="press", point=(9, 9)))
        staged.end(at_ms + 100, step)
    plan = plan_highlights(staged.stop(3000), 30)
    assert len(plan.placed) == 2
    for step, reel_at, reel_end in plan.placed:
        (clip,) = (each for each in plan.clips if each.start_ms <= step.start_ms + 10 < each.end_ms)
        assert reel_at < clip.reel_at < reel_end


def test_footage_that_was_lost_is_a_hole_and_is_not_shown(tmp_path):
    folder = clicked_through(tmp_path, flat)
    folder.video.unlink()
    plan, _ = written(folder, tmp_path)
    assert not plan.clips and "hole" in plan.scenes[-1].caption


@pytest.mark.long
def test_footage_of_pure_noise_fits_in_ten_megabytes(tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (400, 640, 4), np.uint8)
    noise = noise.repeat(2, 0).repeat(2, 1)
    folder = clicked_through(
        tmp_path, lambda n: (noise[at * 5 : at * 5 + 720] ^ n * 25 for at in range(8))
    )
    plan, path = written(folder, tmp_path, 300)
    assert len(plan.placed) > 5 and 2_000_000 < path.stat().st_size < 8_000_000


@pytest.mark.parametrize("kind", ["v1", "import-v1"])
def test_a_recording_of_version_1_has_highlights(kind, tmp_path):
    stored = next((Path(__file__).parents[3] / "formats" / kind).rglob("journal.jsonl")).parent
    assert read_timeline(stored / "journal.jsonl").header.version == 1
    plan, path = written(Folder(shutil.copytree(stored, tmp_path / "rec_1")), tmp_path)
    assert plan.review.verdict in read_small(path, 0, tmp_path)
