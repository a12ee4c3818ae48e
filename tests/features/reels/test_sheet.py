import numpy as np
import pytest
from PIL import Image

from gapreel.features.reels.sheet import write_stills
from gapreel.features.reels.titles import clock
from gapreel.media.picture import Size
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.cut import plan_cut
from tests.support import ffmpeg
from tests.support.staged import SIZE, Staged, number_in


def stills(staged, timeline, *cut):
    plan = plan_cut(timeline, *cut or ["clips_only"])
    review = review_of(timeline)
    paths = write_stills(staged.folder, timeline, plan, review, staged.folder.path, lambda _: None)
    return [np.asarray(Image.open(path)) for path in paths]


def tiles(sheet):
    """The number that each unscaled picture spells, and whether its caption is red."""
    return [
        (number_in(sheet[top + 58 :, left + 25 :]), bool(sheet[top + 2, left + 360, 0] > 150))
        for top in range(48, sheet.shape[0], SIZE.height + 70)
        for left in range(12, sheet.shape[1], 382)
        if sheet[top + 200, left + 200, 0] > 100
    ]


def stepped(root, count, failed=()):
    """Step n ends on a picture that spells 1000 n + 100."""
    staged = Staged(root)
    staged.show(0)
    for n in range(1, count + 1):
        step = staged.begin(1000 * n, f"Check the basket {n}")
        staged.show(1000 * n + 100)
        staged.end(1000 * n + 200, step, "failed" if n in failed else "ok")
    return staged


def test_a_sheet_shows_each_steps_result_with_its_label_and_failures_in_red(tmp_path):
    staged = stepped(tmp_path, 3, failed={2})
    staged.show(8000)
    poster, sheet = stills(staged, staged.stop(9000))
    assert tiles(sheet) == [(1100, False), (2100, True), (3100, False), (8000, False)]
    text = ffmpeg.read_text(255 - sheet[:106, :, 1], tmp_path, enlarge=1)
    for words in ("3 steps, 1 failed", "Check the basket 2", "The last picture"):
        assert words in text
    assert number_in(poster) == 3100


def test_a_sheet_of_many_steps_keeps_the_ends_and_the_failures(tmp_path):
    staged = stepped(tmp_path, 200, failed={77, 78})
    shown = tiles(stills(staged, staged.stop(201_000))[1])
    assert len(shown) == 12
    assert {(1100, False), (77_100, True), (78_100, True), (200_100, False)} < set(shown)
    assert shown == sorted(shown)


@pytest.mark.parametrize(
    "size", [Size(960, 540), Size(200, 900), pytest.param(Size(2400, 64), marks=pytest.mark.long)]
)
def test_a_sheet_is_no_larger_than_a_vision_model_takes(tmp_path, size):
    staged = Staged(tmp_path, size=size)
    staged.show(0, np.full((size.height, size.width, 4), 200, np.uint8))
    for n in range(13):
        staged.mark(n, "很长的标签 تسمية 🛒\n" * 50)
    sheet = stills(staged, staged.stop(20))[1]
    assert 1400 < max(sheet.shape) <= 1568


@pytest.mark.parametrize(("profile", "last"), [("clips_only", 3300), ("padded", 3100)])
def test_nothing_from_outside_a_range_is_shown(tmp_path, profile, last):
    staged = stepped(tmp_path, 3)
    staged.show(3300)
    staged.mark(5000)
    staged.show(5100)
    poster, sheet = stills(staged, staged.stop(9000), profile, "evt-002", "evt-003")
    assert tiles(sheet) == [(2100, False), (last, False)]
    assert number_in(poster) == last


def test_a_tabs_result_is_awaited_though_the_next_step_has_begun(tmp_path):
    staged = stepped(tmp_path, 1)
    staged.journal.append(e.WentOnAir(at_ms=1200, target="browser_tab", masking="fields"))
    step = staged.begin(1201)
    staged.show(1300)
    staged.show(1900)
    staged.end(2000, step)
    assert tiles(stills(staged, staged.stop(3000))[1]) == [(1300, False), (1900, False)]


def test_the_poster_shows_what_a_critical_mark_saw(tmp_path):
    staged = stepped(tmp_path, 1)
    staged.journal.append(e.Marked(at_ms=2000, id="m", note="!", severity="critical", source="sdk"))
    step = staged.begin(4000, "Tidy up")
    staged.show(4100)
    staged.end(4200, step)
    assert number_in(stills(staged, staged.stop(5000))[0]) == 1100


def test_the_poster_passes_over_a_blank_ending(tmp_path):
    staged = stepped(tmp_path, 2)
    step = staged.begin(4000, "Close the page")
    staged.show(4100, np.full((SIZE.height, SIZE.width, 4), 255, np.uint8))
    staged.end(4200, step)
    assert number_in(stills(staged, staged.stop(5000))[0]) == 2100


def test_a_time_is_never_rounded_up_and_shows_its_hours():
    assert [*map(clock, [12_560, 59_999, 3_725_000])] == ["0:12.5", "0:59.9", "1:02:05.0"]
