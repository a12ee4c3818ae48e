import hashlib
import random

import numpy as np
import pytest

from gapreel.features.reels.placing import placements
from gapreel.features.reels.reel import copy_reel, describe
from gapreel.media.picture import Size
from gapreel.timeline.cut import plan_cut
from gapreel_sdk import GapreelError
from tests.support import ffmpeg
from tests.support.staged import Staged, number_in, numbered


def export(staged, timeline, profile="clips_only", *ends):
    plan = plan_cut(timeline, profile, *ends)
    into = staged.folder.path / f"{profile}{len(ends)}"
    into.mkdir()
    path = into / "reel.mp4"
    size = copy_reel(staged.folder, timeline, plan, path, lambda _: None)
    artifact = describe(path, size, plan.reel_length)
    return into / artifact.path, artifact, plan


def shown_at(frames, reel_ms):
    return number_in([pixels for at, pixels in frames if at <= reel_ms][-1])


def numbers(path):
    return {number_in(pixels) for _, pixels in ffmpeg.all_frames(path)}


@pytest.fixture
def staged(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    return staged


@pytest.fixture
def three_actions(staged):
    for number, at in enumerate((5000, 30_000, 55_000)):
        action = staged.begin(at, f"Step {number}")
        staged.move(at + 10, at + 300)
        staged.end(at + 300, action, "failed" if number == 1 else "ok")
        staged.spin(at + 400, at + 4900)
    return staged.stop(60_000)


def test_padded_video_time_is_wall_time_for_a_tool_that_seeks(staged, three_actions):
    path, artifact, _ = export(staged, three_actions, "padded")
    assert ffmpeg.duration_ms(path) == artifact.duration_ms == 60_001
    for at_ms, picture in [(2500, 0), (4900, 0), (20_000, 5290), (29_950, 5290), (59_000, 55_290)]:
        assert number_in(ffmpeg.seek(path, at_ms)) == picture


def test_gaps_with_a_spinner_are_cut(staged, three_actions):
    path, artifact, _ = export(staged, three_actions)
    assert 3000 < ffmpeg.duration_ms(path) == artifact.duration_ms < 6000


def test_the_reel_is_a_faststart_h264_mp4_that_matches_its_artifact(staged, three_actions):
    path, artifact, _ = export(staged, three_actions)
    data, stream = path.read_bytes(), ffmpeg.video_stream(path)
    assert data.index(b"moov") < data.index(b"mdat")
    assert (stream["codec_name"], stream["pix_fmt"]) == ("h264", "yuv420p")
    assert (stream["width"], stream["height"]) == (artifact.width, artifact.height) == (320, 192)
    assert (artifact.sha256, artifact.size_bytes) == (hashlib.sha256(data).hexdigest(), len(data))


def test_chapters_and_subtitles_carry_the_labels_at_their_placements(staged, three_actions):
    path, _, plan = export(staged, three_actions)
    chapters = ffmpeg.probe(path)["chapters"]
    assert [c["tags"]["title"] for c in chapters] == ["Step 0", "Step 1 (failed)", "Step 2"]
    assert [round(float(c["start_time"]) * 1000) for c in chapters] == [
        placed.reel_at for placed in plan.placed
    ]
    second = plan.placed[1].reel_at
    cue = ffmpeg.subtitles(path).split("\n\n")[1]
    assert f"00:00:{second // 1000:02},{second % 1000:03} -->" in cue
    assert "Step 1 (failed)" in cue


def test_a_hostile_label_stays_text(staged):
    label = "{\\an8}<b>a</b>\x00\n[CHAPTER] 日本語 🎬"
    staged.mark(100, label)
    staged.mark(200, "x" * 10_000)
    path, _, _ = export(staged, staged.stop(300))
    plain = "{\\an8}<b>a</b> [CHAPTER] 日本語 🎬"
    titles = [c["tags"]["title"] for c in ffmpeg.probe(path)["chapters"]]
    assert titles == ["Start", plain, "x" * 199 + "…"]
    samples = ffmpeg.ffmpeg("-i", path, "-map", "0:s", "-c", "copy", "-f", "data", "-")
    assert plain.encode() in samples


@pytest.mark.parametrize("seed", range(6))
def test_every_reel_frame_is_bit_for_bit_the_stored_picture_of_its_moment(staged, seed):
    chance, now, open_actions = random.Random(seed), 0, []
    for _ in range(30):
        now += chance.choice([2, 30, 400, 3000, 9000])
        length = chance.choice([50, 600, 2500])
        match chance.randrange(5):
            case 0:
                open_actions.append(staged.begin(now))
            case 1 if open_actions:
                staged.end(now, open_actions.pop())
            case 2:
                staged.mark(now)
            case 3:
                staged.spin(now, now := now + length, chance.choice([80, 500]))
            case _:
                staged.move(now, now := now + length, 100)
    timeline = staged.stop(now + 2000)
    stored = ffmpeg.all_frames(staged.folder.video)
    path, artifact, plan = export(staged, timeline)
    frames = ffmpeg.all_frames(path)

    assert ffmpeg.duration_ms(path) == artifact.duration_ms
    for reel_ms, pixels in frames:
        clip = [clip for clip in plan.clips if clip.reel_at <= reel_ms][-1]
        at_ms = max(clip.start_ms, min(clip.start_ms + reel_ms - clip.reel_at, clip.end_ms - 1))
        assert np.array_equal(pixels, [p for at, p in stored if at <= at_ms][-1])
    for step, reel_at, _ in plan.placed:
        assert shown_at(frames, reel_at) == shown_at(stored, step.start_ms)
    assert number_in(frames[-1][1]) == number_in(stored[-1][1])


def test_a_long_still_inside_an_action_is_cut_and_what_moved_is_kept(staged):
    action = staged.begin(100)
    staged.move(20_000, 20_200)
    staged.spin(20_300, 40_000)
    staged.move(40_000, 40_200)
    staged.end(60_000, action)
    path, artifact, _ = export(staged, staged.stop(61_000))
    assert artifact.duration_ms < 5500
    assert numbers(path) == {0, *range(20_000, 20_200, 40), *range(40_000, 40_200, 40)}


def test_with_no_actions_typing_is_kept_and_a_blinking_caret_is_cut(staged):
    page = numbered(0)
    for at_ms in range(500, 30_000, 500):
        page = page.copy()
        page[130:140, 2:4] = 255 * (at_ms // 500 % 2)
        staged.show(at_ms, page)
    for n in range(30):
        page = page.copy()
        page[130:140, 16 + n * 8 : 22 + n * 8] = 0
        staged.show(30_000 + n * 150, page)
    path, artifact, _ = export(staged, staged.stop(90_000))
    typed = {int((pixels[135, 19::8, 0] < 64).sum()) for _, pixels in ffmpeg.all_frames(path)}
    assert typed == set(range(31))
    assert 4500 < artifact.duration_ms < 9000


@pytest.mark.parametrize("profile", ["padded", "clips_only"])
def test_a_range_holds_no_picture_from_outside_it(staged, three_actions, profile):
    path, _, plan = export(staged, three_actions, profile, "evt-002", "evt-002")
    assert numbers(path) == {5290, *range(30_010, 30_300, 40)}
    assert [(p.id, p.included, p.at_ms) for p in placements(three_actions, plan)] == [
        ("evt-001", False, None),
        ("evt-002", True, 0),
        ("evt-003", False, None),
    ]


@pytest.mark.parametrize("profile", ["padded", "clips_only"])
def test_one_frame_stopped_at_once_exports(staged, profile):
    path, artifact, _ = export(staged, staged.stop(0), profile)
    assert numbers(path) == {0}
    assert ffmpeg.duration_ms(path) == artifact.duration_ms > 0


@pytest.mark.parametrize("damage", ["cut", "zeros"])
def test_a_damaged_tail_holds_the_last_whole_picture(staged, three_actions, damage):
    data = staged.folder.video.read_bytes()
    end = next(key.offset for key in three_actions.keys if key.at_ms == 55_000) + 30
    staged.folder.video.write_bytes(data[:end] + bytes(len(data) - end) * (damage == "zeros"))
    path, _, _ = export(staged, three_actions)
    assert number_in(ffmpeg.all_frames(path)[-1][1]) == 30_290


def test_a_video_with_no_whole_picture_is_refused_by_name(staged, three_actions):
    staged.folder.video.write_bytes(bytes(5000))
    with pytest.raises(GapreelError, match=r"video\.flv is missing or holds no whole picture"):
        export(staged, three_actions)


def test_a_4k_video_of_several_slices_survives_repeats(tmp_path):
    staged = Staged(tmp_path, size=Size(3840, 2160))
    for n, at_ms in enumerate((0, 150, 300)):
        pixels = np.zeros((2160, 3840, 4), np.uint8)
        pixels[:, : 1000 * n] = 255
        staged.show(at_ms, pixels)
    path, _, _ = export(staged, staged.stop(400), "padded")
    lit = [int((pixels[::100, 500::1000, 0] > 128).sum()) for _, pixels in ffmpeg.all_frames(path)]
    assert sorted(set(lit)) == [0, 22, 44]
    assert lit == sorted(lit)


def test_colours_come_back_as_they_were_shown(tmp_path):
    staged = Staged(tmp_path)
    colours = [(245, 245, 245), (255, 255, 255), (0, 0, 0), (220, 40, 40), (30, 120, 220)]
    pixels = np.zeros((192, 320, 4), np.uint8)
    for n, (red, green, blue) in enumerate(colours):
        pixels[:, n * 64 : n * 64 + 64, :3] = (blue, green, red)
    staged.show(0, pixels)
    path, _, _ = export(staged, staged.stop(100))
    assert np.abs(ffmpeg.seek(path, 0)[96, 32::64].astype(int) - colours).max() <= 4
