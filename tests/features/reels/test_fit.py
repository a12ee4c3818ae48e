import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageSequence

from gapreel.features.reels import fit as fitting
from gapreel.features.reels.order import Order
from gapreel.features.reels.reel import copy_reel
from gapreel.media.palette import reduced
from gapreel.media.picture import Size
from gapreel.media.sound import RATE, Sound, add_sound
from gapreel.media.typeface import monospace
from gapreel.timeline.cut import plan_cut
from gapreel_sdk.errors import GapreelError
from tests.support import ffmpeg
from tests.support.staged import SIZE, Staged, number_in, numbered


def reel_of(staged, stop_ms, profile="clips_only"):
    timeline = staged.stop(stop_ms)
    plan, path = plan_cut(timeline, profile), staged.folder.path / "reel.mp4"
    copy_reel(staged.folder, timeline, plan, path, lambda _: None)
    return path, plan


def fitted(source, place, size=SIZE, progress=lambda _: None, **options):
    (place := place / "export").mkdir()
    path = Path(shutil.copy(source, place))
    fit = fitting.as_gif if options.get("format") == "gif" else fitting.as_smaller_mp4
    path, size, notices = fit(path, size, Order("clips_only", **options), progress)
    assert list(place.iterdir()) == [path]
    return path, size, notices


def gif_frames(path):
    """(start, end, the part that it repaints, RGB pixels) for each frame."""
    frames, at_ms = [], 0
    with Image.open(path) as gif:
        assert gif.info["loop"] == 0
        for frame in ImageSequence.Iterator(gif):
            end_ms = at_ms + frame.info["duration"]
            frames.append((at_ms, end_ms, frame.dispose_extent, np.asarray(frame.convert("RGB"))))
            at_ms = end_ms
    return frames


def textured(at_ms):
    pixels = numbered(at_ms)
    grain = np.random.default_rng(at_ms).integers(90, 170, (24, 80, 4), np.uint8)
    pixels[96:] = grain.repeat(4, axis=0).repeat(4, axis=1)
    return pixels


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Three steps of grainy motion, each ending on a picture that spells the step's start + 360."""
    staged = Staged(tmp_path_factory.mktemp("busy"), label="Grain")
    staged.show(0)
    for start_ms in (1000, 5000, 9000):
        step = staged.begin(start_ms, f"Step {{{start_ms}}} é")
        for at_ms in range(start_ms + 40, start_ms + 400, 40):
            staged.show(at_ms, textured(at_ms))
        staged.end(start_ms + 400, step)
    return reel_of(staged, 12_000)


def test_a_gif_shows_each_step_at_its_placement_and_lasts_as_long_as_the_reel(busy, tmp_path):
    source, plan = busy
    path, size, [notice] = fitted(source, tmp_path, format="gif")
    frames = gif_frames(path)
    assert (path.name, size) == ("reel.gif", SIZE)
    assert 0 <= plan.reel_length - frames[-1][1] < 10
    assert ffmpeg.duration_ms(path) == frames[-1][1]
    assert min(end - start for start, end, *_ in frames) >= 50
    for placed in plan.placed:
        [pixels] = [each for start, end, _, each in frames if start <= placed.reel_end + 10 < end]
        assert number_in(pixels) == placed.step.start_ms + 360
    assert "no longer the stored ones" in notice


def test_a_gif_repaints_only_what_changed_and_holds_by_delay(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.spin(1000, 1001)
    staged.show(1600, numbered(0, 3))
    source, _ = reel_of(staged, 700_000, "padded")
    frames = gif_frames(fitted(source, tmp_path, format="gif")[0])
    # The last hold is longer than one delay can be.
    assert [frame[:2] for frame in frames[:2]] == [(0, 1000), (1000, 1600)]
    assert (len(frames), frames[-1][1]) == (4, 700_000)
    for _, _, (left, top, right, bottom), _ in frames[1:]:
        assert (right - left) * (bottom - top) <= 24 * 24
    assert abs(int(frames[-1][3][168, 8, 0]) - 110) < 6


@pytest.mark.long
def test_a_gif_keeps_small_coloured_text_and_leaves_no_ghost_of_the_last(tmp_path):
    def page(text, colour):
        image = Image.new("RGB", SIZE, "#f6f6f2")
        ImageDraw.Draw(image).multiline_text((8, 8), text, colour, monospace(14))
        return np.asarray(image.convert("RGBA"))[..., [2, 1, 0, 3]].copy()

    staged = Staged(tmp_path)
    staged.show(0, page("Waiting for the bank to answer\n" * 9, "#999999"))
    staged.show(500, page("Order 1082 was refunded", "#b01010"))
    source, _ = reel_of(staged, 1000, "padded")
    last = gif_frames(fitted(source, tmp_path, format="gif")[0])[-1][3]
    assert "Order 1082 was refunded" in ffmpeg.read_text(last, tmp_path)
    assert np.abs(last[48:].astype(int) - (0xF6, 0xF6, 0xF2)).max() <= 16
    red, green, _ = last[last.sum(axis=2) < 400].mean(axis=0)
    assert red > green + 50


def test_the_fewest_colours_still_tell_a_pale_red_badge_from_a_green_one():
    pixels = np.full((64, 256, 4), 255, np.uint8)
    pixels[:, 128:, :3] = 0xF6, 0xF6, 0xF2
    pixels[8:12, 16:24, :3], pixels[40:44, 16:24, :3] = (0xF8, 0xE0, 0xDA), (0xD4, 0xEE, 0xE0)
    palette, indices = reduced(pixels.reshape(-1, 4), 255, tolerance=26)
    assert np.array_equal(palette[indices], pixels.reshape(-1, 4)[:, :3])


def test_a_large_picture_makes_a_gif_of_the_default_width(tmp_path):
    staged = Staged(tmp_path, size=Size(1920, 192))
    staged.show(0, np.tile(numbered(5), (1, 6, 1)))
    source, _ = reel_of(staged, 10, "padded")
    path, size, _ = fitted(source, tmp_path, Size(1920, 192), format="gif")
    assert size == (1280, 128) == gif_frames(path)[0][3].shape[1::-1]


def test_a_reel_that_fits_is_untouched(busy, tmp_path):
    source, _ = busy
    path, _, notices = fitted(source, tmp_path, max_bytes=source.stat().st_size)
    assert (path.read_bytes(), notices) == (source.read_bytes(), [])


def test_a_fitted_mp4_keeps_its_times_chapters_subtitles_and_sound(busy, tmp_path):
    source, plan = Path(shutil.copy(busy[0], tmp_path)), busy[1]
    tone = (8000 * np.sin(np.arange(2 * RATE) * 0.1)).astype(np.int16)
    add_sound(source, [Sound(1000, tone.tobytes())], plan.reel_length, lambda _: None)
    limit, told = 40_000, []
    path, _, [notice] = fitted(source, tmp_path, progress=told.append, max_bytes=limit)

    assert 0.7 * limit < path.stat().st_size <= limit < source.stat().st_size / 2
    before, after = ffmpeg.all_frames(source), ffmpeg.all_frames(path)
    assert [(at, number_in(rgb)) for at, rgb in after] == [
        (at, number_in(rgb)) for at, rgb in before
    ]
    assert ffmpeg.video_stream(path)["duration"] == ffmpeg.video_stream(source)["duration"]
    probed = ffmpeg.probe(path)
    assert probed["chapters"] == ffmpeg.probe(source)["chapters"] != []
    assert probed["format"]["tags"]["title"] == "Grain"
    assert ffmpeg.subtitles(path) == ffmpeg.subtitles(source)
    sound = ffmpeg.ffmpeg("-i", path, "-map", "0:a", "-ar", 8000, "-f", "s16le", "-")
    loud_ms = np.flatnonzero(np.frombuffer(sound, np.int16) > 4000) / 8
    assert (loud_ms[0], loud_ms[-1]) == pytest.approx((1000, 3000), abs=15)
    for fact in ("40,000 bytes", "thinner sound", "no longer the stored ones"):
        assert fact in notice
    assert told == sorted(told)


@pytest.mark.parametrize("format", ["mp4", pytest.param("gif", marks=pytest.mark.long)])
def test_a_hopeless_limit_names_the_smallest_size_and_that_size_can_be_had(busy, tmp_path, format):
    (tmp_path / "first").mkdir()
    with pytest.raises(GapreelError, match="shorter range") as refusal:
        fitted(busy[0], tmp_path / "first", format=format, max_bytes=1000)
    assert refusal.value.code == "too_large"
    smallest = int(refusal.value.message.split()[-2].replace(",", ""))
    path, _, [notice] = fitted(busy[0], tmp_path, format=format, max_bytes=smallest, purpose="demo")
    assert path.stat().st_size == smallest
    assert "stored" not in notice


@pytest.mark.long
def test_a_hopeless_limit_is_refused_without_reading_a_long_reel_through(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_LAST_SAMPLE_PICTURES", 300)
    staged = Staged(tmp_path)
    staged.move(0, 120_000, 2000)
    source, _ = reel_of(staged, 120_000, "padded")
    told = []
    with pytest.raises(GapreelError, match="would be about"):
        fitted(source, tmp_path, progress=told.append, max_bytes=100)
    assert len(told) < int(ffmpeg.video_stream(source)["nb_frames"]) / 5


def test_a_limit_gets_the_best_quality_that_fits_it(tmp_path, monkeypatch):
    # A checkout's GIF at each quality. Its scrolling comes last, so a pass cut short guesses low.
    sizes = [3723, 2717, 2282, 1791, 1039, 756, 472, 260, 156]
    ladder = fitting._gif_ladder(Size(1280, 720))

    def weigh(rung, source, path, limit, *_):
        path.touch()
        size = sizes[ladder.index(rung)]
        return fitting._Weighed(size if size <= 2 * limit else 0.7 * size)

    monkeypatch.setattr(fitting, "_weigh", weigh)
    for limit in (160, 300, 500, 800, 1000, 1500, 2000, 2500, 3000, 4000):
        best, weights = fitting._search(tmp_path / "reel.mp4", ladder, 0, limit, lambda _: None)
        assert sizes[best] == max(size for size in sizes if size <= limit)
        assert len(weights) <= 6
