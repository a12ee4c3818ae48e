import numpy as np
import pytest
from PIL import Image

from gapreel.features.reels.frames import frames_of_step
from gapreel.timeline.cut import plan_cut
from tests.support.staged import Staged, number_in


def after(staged, timeline, step):
    return number_in(np.asarray(Image.open(frames_of_step(staged.folder, timeline, step)[1].path)))


def hurried(root, masking, next_ms, drawn_ms, **fields):
    """A step that ends at 1000, and is drawn only once a short one has followed it."""
    staged = Staged(root, masking=masking)
    staged.show(0)
    step = staged.begin(500, **fields)
    staged.end(1000, step)
    staged.end(next_ms + 10, staged.begin(next_ms))
    staged.show(drawn_ms)
    staged.show(drawn_ms + 220)
    return staged, staged.stop(3000), step


@pytest.mark.parametrize(("next_ms", "drawn_ms"), [(1000, 1002), (1035, 1036)])
def test_a_terminals_step_is_shown_as_it_was_drawn_though_the_next_had_begun(
    tmp_path, next_ms, drawn_ms
):
    assert after(*hurried(tmp_path, "text", next_ms, drawn_ms)) == drawn_ms


def test_a_terminals_step_is_drawn_even_amid_motion(tmp_path):
    staged = Staged(tmp_path, masking="text")
    step = staged.begin(0)
    staged.move(0, 1000)
    staged.end(1000, step)
    staged.begin(1000)
    staged.move(1010, 2000)
    assert 1010 <= after(staged, staged.stop(3000), step) <= 1050


@pytest.mark.parametrize(("tool", "shown"), [("browser_navigate", 1400), ("browser_expect", 0)])
def test_a_late_page_is_its_navigations_result_and_never_a_checks(tmp_path, tool, shown):
    assert after(*hurried(tmp_path, "fields", 1001, 1400, tool=tool)) == shown


def test_a_screen_shows_a_result_at_once_so_the_next_steps_picture_is_not_taken(tmp_path):
    assert after(*hurried(tmp_path, "none", 1000, 1002)) == 0


def test_a_range_does_not_reach_into_the_next_step_for_a_late_picture(tmp_path):
    _, timeline, step = hurried(tmp_path, "text", 1035, 1036)
    assert plan_cut(timeline, "clips_only", step, step).window[1] <= 1035
