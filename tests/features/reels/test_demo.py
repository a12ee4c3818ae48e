from dataclasses import replace
from itertools import pairwise

import numpy as np
import psutil
import pytest

from gapreel.features.reels.demo import RESULT_MS, TITLE_MS, with_cards, write_demo
from gapreel.features.reels.demo.cards import result_card
from gapreel.features.reels.demo.drawing import draw_demo
from gapreel.features.reels.demo.look import Layout
from gapreel.features.reels.demo.pointer import Pointer, Touch
from gapreel.features.reels.demo.zoom import WHOLE, Zoom
from gapreel.features.reels.order import Order, review_for
from gapreel.features.reels.reel import copy_reel
from gapreel.media.canvas import LARGEST
from gapreel.media.picture import Size
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.cut import plan_cut
from gapreel_sdk import GapreelError
from tests.support import ffmpeg
from tests.support.staged import SIZE, Staged, number_in

WIDE = Size(800, 300)
SLIVERS = [Size(18, 700), Size(1000, 10)]
BUTTON = (560, 100, 640, 124)


def draw(staged, timeline, profile="clips_only", *ends):
    plan = with_cards(plan_cut(timeline, profile, *ends))
    path = staged.folder.path / "demo.mp4"
    review = review_for(timeline, Order(profile, *ends), plan)
    draw_demo(staged.folder, timeline, plan, review, path, lambda _: None)
    return path, plan


def at(frames, reel_ms):
    return [pixels for shown_ms, pixels in frames if shown_ms <= reel_ms][-1]


def words(pixels, scratch):
    """Light text on any dark ground. In lower case, since OCR takes this font's l for an L."""
    ink = 255 - np.clip((pixels[..., 1].astype(int) - 50) * 2, 0, 255).astype(np.uint8)
    return " ".join(ffmpeg.read_text(ink, scratch).lower().split())


def band(pixels, size=WIDE):
    return pixels[Layout.around(size).stage.height + 4 :]


def recorded_part(pixels, size=SIZE):
    left, top = Layout.around(size).corner
    return pixels[top : top + size.height, left : left + size.width]


def page(banner=False):
    pixels = np.full((WIDE.height, WIDE.width, 4), 255, np.uint8)
    pixels[BUTTON[1] : BUTTON[3], BUTTON[0] : BUTTON[2], :3] = (0, 200, 0)
    pixels[270:, :60, :3] = 128 if banner else 255
    return pixels


def button_width(pixels):
    stage = pixels[: WIDE.height].astype(int)
    columns = np.flatnonzero((stage[..., 1] - stage[..., 0] > 120).any(axis=0))
    return columns[-1] - columns[0] + 1


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    staged = Staged(tmp_path_factory.mktemp("demo"), size=WIDE, label="Buy the lantern")
    staged.show(0, page())
    staged.end(300, staged.begin(100, "Open the basket"))
    ids = {"trace_id": "1" * 32, "span_id": "2" * 16}
    staged.journal.append(
        e.ActionBegan(at_ms=43_000, id="pay", label="Press the button", source="browser", **ids)
    )
    button = e.Element(tag="button", box=BUTTON)
    staged.journal.append(e.Pointed(at_ms=43_040, action="move", point=(600, 112)))
    staged.journal.append(e.Pointed(at_ms=43_050, action="press", point=(600, 112), element=button))
    staged.show(43_200, page(banner=True))
    staged.end(43_300, "pay")
    staged.end(50_200, staged.begin(50_000, "Charge the card"), "failed")
    timeline = staged.stop(52_000)
    path, plan = draw(staged, timeline)
    return staged, timeline, path, plan, ffmpeg.all_frames(path)


def test_each_caption_is_read_back_at_its_placement_with_who_vouches_for_it(checkout, tmp_path):
    *_, plan, frames = checkout
    told = [["claimed"], ["observed"], ["failed", "claimed"]]
    for placed, details in zip(plan.placed, told, strict=True):
        text = words(band(at(frames, placed.reel_at))[:, :560], tmp_path)
        assert placed.step.label.lower() in text
        assert [word for word in ("failed", "observed", "claimed") if word in text] == details


def test_only_a_failed_step_is_red(checkout):
    *_, plan, frames = checkout
    grounds = [np.median(band(at(frames, each.reel_at)), axis=(0, 1)) for each in plan.placed]
    assert [bool(red > 3 * green) for red, green, _ in grounds] == [False, False, True]


def test_a_chip_says_how_long_the_cut_wait_was(checkout, tmp_path):
    *_, plan, frames = checkout
    chip = band(at(frames, plan.placed[1].reel_at))[16:39, 660:775]
    assert "waited 42 s" in ffmpeg.read_text(chip, tmp_path, 3)
    assert band(at(frames, plan.placed[0].reel_at))[:, 600:].max() < 60


def test_the_cards_give_the_title_and_the_result(checkout, tmp_path):
    *_, frames = checkout
    assert "buy the lantern" in words(frames[0][1], tmp_path)
    result = words(frames[-1][1], tmp_path)
    for phrase in (
        "failed the",
        "buy the lantern",
        "2 claimed",
        "1 observed",
        "1 step failed charge",
    ):
        assert phrase in result


def test_nothing_covers_the_picture_while_the_pointer_is_away(checkout):
    *_, plan, frames = checkout
    for reel_ms, banner in ((TITLE_MS, False), (plan.clips[-1].reel_end - 1, True)):
        shown = at(frames, reel_ms)[: WIDE.height, :, 1].astype(int)
        assert np.abs(shown - page(banner)[..., 1]).max() < 60


def test_a_small_target_is_enlarged_with_the_pointer_and_a_ripple_on_it(checkout):
    *_, plan, frames = checkout
    pressed = at(frames, plan.placed[1].reel_at + 50)
    assert 100 < button_width(pressed) < 112
    stage = pressed[: WIDE.height].astype(int)
    middle = np.argwhere(stage[..., 1] - stage[..., 0] > 120).mean(axis=0)
    tip = np.argwhere(stage.max(axis=2) < 70).min(axis=0)
    ripple = np.argwhere(stage[..., 2] - stage[..., 0] > 60).mean(axis=0)
    assert np.abs(tip - middle).max() < 8
    assert np.abs(ripple - middle).max() < 8


def test_the_zoom_gives_way_to_a_change_out_of_view(checkout):
    *_, plan, frames = checkout
    changed_at = plan.placed[1].reel_at + 200
    assert button_width(at(frames, changed_at + 550)) < 84


def test_chapters_and_subtitles_are_an_evidence_reels_after_the_title(checkout):
    staged, timeline, path, plan, _ = checkout
    plain, evidence = plan_cut(timeline, "clips_only"), path.with_name("evidence.mp4")
    copy_reel(staged.folder, timeline, plain, evidence, lambda _: None)

    def chapters(reel, shift):
        listed = ffmpeg.probe(reel)["chapters"]
        starts = {each["tags"]["title"]: round(float(each["start_time"]) * 1000) for each in listed}
        return {title: ms - shift for title, ms in starts.items() if title != "Start"}

    assert chapters(path, TITLE_MS) == chapters(evidence, 0)
    assert len(chapters(path, 0)) == 3
    assert "00:00:01,800 --> " in ffmpeg.subtitles(path)
    assert (
        ffmpeg.subtitles(path).splitlines()[2::4] == ffmpeg.subtitles(evidence).splitlines()[2::4]
    )
    assert ffmpeg.duration_ms(path) == plan.reel_length == TITLE_MS + plain.reel_length + RESULT_MS


def test_a_range_shows_no_picture_step_or_click_from_outside(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.end(200, staged.begin(100, "Earlier secret"), "failed")
    staged.journal.append(e.Pointed(at_ms=990, action="press", point=(160, 140)))
    staged.move(700, 1000)
    inside = staged.begin(1000, "Inside")
    staged.move(1010, 1200)
    staged.end(1200, inside)
    staged.end(1300, staged.begin(1250, "Later secret"), "failed")
    staged.journal.append(e.Pointed(at_ms=1260, action="press", point=(160, 140)))
    staged.move(1260, 1500)
    path, plan = draw(staged, staged.stop(2000), "clips_only", inside, inside)
    frames = ffmpeg.all_frames(path)
    shown = [recorded_part(p) for ms, p in frames if TITLE_MS <= ms < plan.clips[-1].reel_end]
    assert {number_in(pixels) for pixels in shown} == {980, *range(1010, 1200, 40)}
    assert max(np.ptp(pixels[110:, 40:]) for pixels in shown) < 30
    result = words(frames[-1][1], tmp_path)
    assert "finished" in result
    assert "1 step, claimed" in result
    assert "secret" not in result


def test_a_run_with_an_unfinished_step_is_not_called_finished(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.begin(100, "Never ends")
    timeline = staged.stop(9000)
    card = result_card(
        Layout.around(WIDE), timeline, plan_cut(timeline, "clips_only"), review_of(timeline)
    )
    result = words(np.asarray(card)[:, 100:], tmp_path)
    assert result.startswith("incomplete")
    assert "1 step unfinished" in result


def test_stillness_is_not_encoded(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.show(100_000)
    timeline, stored = staged.stop(120_000), []
    plan, path = with_cards(plan_cut(timeline, "padded")), tmp_path / "demo.mp4"
    draw_demo(staged.folder, timeline, plan, review_of(timeline), path, stored.append)
    assert len(stored) < 20
    assert number_in(recorded_part(ffmpeg.seek(path, TITLE_MS + 99_000))) == 0
    assert number_in(recorded_part(ffmpeg.seek(path, TITLE_MS + 100_000))) == 100_000


@pytest.mark.parametrize(
    "size",
    [Size(2, 2), *(pytest.param(size, marks=pytest.mark.long) for size in SLIVERS)],
    ids=str,
)
def test_hostile_labels_stay_readable_text_on_any_canvas(size, tmp_path):
    labels = ["<b>bold</b> {\\an8} %s", "\x1b\x00\u202eturned\n" + "long " * 20_000]
    labels += ["", "e" + "\u0301" * 5000, "结账 الدفع 👩‍💻 \U0010ffff"]
    staged = Staged(tmp_path, size=size, label="W" * 5000)
    staged.show(0, np.full((size.height, size.width, 4), 255, np.uint8))
    for number, label in enumerate(labels):
        staged.end(number * 100 + 50, staged.begin(number * 100, label), "failed")
    wild = e.Element(tag="a", box=(10**9, -(10**9), 0, 0))
    staged.journal.append(e.Pointed(at_ms=420, action="press", point=(0, 0), element=wild))
    path, plan = draw(staged, staged.stop(600))
    bands = [band(ffmpeg.seek(path, each.reel_at), size) for each in plan.placed[:2]]
    text = words(np.vstack(bands), tmp_path)
    assert "<b>bold</b>" in text
    assert "turned long long" in text
    assert bands[1][:, -12:, 1].max() < 60


def test_the_largest_recording_leaves_room_for_the_band():
    width, height = Layout.around(LARGEST).reel
    assert (width <= LARGEST.width, height <= LARGEST.height) == (True, True)


def test_the_pointer_glides_and_rests_on_each_target_as_it_is_pressed():
    touches = [Touch(1000, "press", 0.1, 0.1, None), Touch(2000, "press", 0.9, 0.5, None)]
    pointer = Pointer(touches)
    assert [pointer.pose_at(each.reel_at)[:2] for each in touches] == [
        pytest.approx((0.1, 0.1)),
        pytest.approx((0.9, 0.5)),
    ]
    path = [pointer.pose_at(ms).x for ms in range(1000, 2000, 33)]
    assert all(0 <= after - before < 0.1 for before, after in pairwise(path))
    assert (pointer.pose_at(0), pointer.pose_at(5000)) == (None, None)


def test_a_form_is_one_shot_and_a_large_target_none():
    def views(boxes):
        touches = [Touch(1000 + 900 * n, "type", *box[:2], box) for n, box in enumerate(boxes)]
        zoom = Zoom(touches, 0, 9000)
        return [zoom.view_at(ms) for ms in range(0, 9000, 33)]

    form = views([(0.1, top, 0.4, top + 0.05) for top in (0.2, 0.4, 0.6)])
    assert len(set(form[1000 // 33 : 2800 // 33])) == 1
    assert form[0] == form[-1] == WHOLE != form[50]
    assert set(views([(0.1, 0.1, 0.9, 0.6)])) == {WHOLE}


def drawing_processes():
    children = psutil.Process().children()
    return [each for each in children if "draw_demo" in "".join(each.cmdline())]


def test_drawing_runs_at_low_priority_and_ends_when_cancelled(checkout, tmp_path):
    staged, timeline, _, plan, _ = checkout
    priorities = []

    def cancel(part):
        if part > 0:
            priorities.extend(each.nice() for each in drawing_processes())
            raise InterruptedError

    # A day's freeze, so that it cannot be over before it has been looked at.
    endless = replace(plan, clips=[*plan.clips[:-1], plan.clips[-1]._replace(freeze_ms=86_400_000)])
    with pytest.raises(InterruptedError):
        write_demo(
            staged.folder, timeline, endless, review_of(timeline), tmp_path / "demo.mp4", cancel
        )
    assert priorities == [min(19, psutil.Process().nice() + 5)]
    assert (drawing_processes(), (tmp_path / "demo.mp4").exists()) == ([], False)


def test_a_lost_video_and_a_killed_process_are_clear_errors(checkout, tmp_path):
    staged, timeline, _, plan, _ = checkout
    path, elsewhere = tmp_path / "demo.mp4", replace(staged.folder, path=tmp_path)
    with pytest.raises(GapreelError, match="is missing or holds no whole picture"):
        write_demo(elsewhere, timeline, plan, review_of(timeline), path, lambda _: None)

    def kill(_):
        for each in drawing_processes():
            each.kill()

    with pytest.raises(GapreelError, match="ended early, with code -9"):
        write_demo(staged.folder, timeline, plan, review_of(timeline), path, kill)


def test_the_daemon_exports_a_demo_whose_placements_lead_to_the_captions(shared, client, tmp_path):
    staged = Staged(shared.home / "recordings", "rec_00000000000de300")
    staged.show(0)
    staged.mark(9000, "Look here")
    staged.stop(10_000)
    export = client.rec_export(staged.folder.id, purpose="demo")
    artifact, [placement] = export.artifact, export.placements
    frame = ffmpeg.seek(artifact.path, placement.at_ms)
    assert "look here" in words(band(frame, SIZE)[:, :300], tmp_path)
    assert frame.shape[:2] == (artifact.height, artifact.width)
    assert ffmpeg.duration_ms(artifact.path) == artifact.duration_ms
    assert not list(staged.folder.exports.rglob("*.flv"))
    client.rec_delete(staged.folder.id)
