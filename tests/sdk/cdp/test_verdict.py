"""Each rule of the verdict, on histories written by hand. A frame at 1000 looks at 850 to 1050."""

import pytest

from gapreel_sdk.cdp.verdict import MARGIN, History, Sample, Screen, judge

SCREEN = Screen(1000, 1000, {1: 1, 2: 2})
FULL = {"width": 985, "height": 1000}
HERE, THERE = [100, 100, 200, 120], [100, 150, 200, 170]


def history(*samples, birth=True, **facts):
    made = History()
    for sample in samples:
        made.add(sample, birth)
    for name, value in {"confirmed": 2000, "unswept": False, **facts}.items():
        setattr(made, name, value)
    return made


def seen(at, box=None, since=None, **more):
    return Sample(at - 16 if since is None else since, at, {"1": box} if box else {}, **FULL | more)


def boxes(*top, screen=SCREEN, age=0, **frames):
    """In pixels and without the margin; None if the frame is withheld."""
    verdict = judge({"top": top, **frames}, "top", 1000, screen, age)
    inward = (MARGIN, MARGIN, -MARGIN, -MARGIN)
    return verdict and [
        [round(side * 1000 + by) for side, by in zip(box, inward, strict=True)]
        for box in verdict.boxes
    ]


def test_a_field_at_rest_gets_its_own_box():
    assert boxes(history(seen(0, THERE), seen(800, HERE), seen(1100, THERE))) == [HERE]


@pytest.mark.parametrize("moved_at", [860, 1060])
def test_a_move_near_the_frame_is_swept_and_padded_by_its_step(moved_at):
    assert boxes(history(seen(0, HERE), seen(moved_at, THERE))) == [[100, 50, 200, 220]]


def test_a_hole_in_the_samples_withholds_the_frame_only_if_there_is_something_to_hide():
    assert boxes(history(seen(0, HERE), seen(1100, HERE, since=900))) is None
    assert boxes(history(seen(0), seen(1100, since=900))) == []


def test_a_popups_blank_start_holds_up_its_first_page_only_until_that_is_measured():
    def popup(first_seen, **facts):
        blank = history(seen(0), birth=False, confirmed=0, unswept=True, left=True, **facts)
        return boxes(blank, history(seen(first_seen, HERE), birth=False))

    assert popup(800, left_blank=True) == [HERE]
    assert popup(900, left_blank=True) is popup(1200, left_blank=True) is popup(800) is None


def test_late_animation_frames_lengthen_the_look_back():
    moved = (seen(0, HERE), seen(500, THERE))
    assert boxes(history(*moved)) == [THERE]
    assert boxes(history(*moved, stalls=[(510, 900)])) == [[100, 50, 200, 220]]


def test_many_slightly_late_frames_lengthen_the_look_back_too():
    moved = (seen(0, HERE), seen(700, THERE))
    late = [(at, at + 60) for at in range(700, 1000, 60)]
    assert boxes(history(*moved, stalls=late)) == [[100, 50, 200, 220]]
    assert boxes(history(*moved, stalls=late[-2:])) == [THERE]


def test_a_late_frame_lengthens_the_look_ahead():
    moved = (seen(0, HERE), seen(1110, THERE))
    assert boxes(history(*moved)) == [HERE]
    assert boxes(history(*moved, stalls=[(990, 1080)])) == [[100, 50, 200, 220]]


def test_a_stall_that_is_reported_as_it_grows_counts_once():
    made = history()
    for until in (950, 990):
        made.add_stall(900, until)
    assert made.stalls == [(900, 990)]


def test_a_state_counts_from_when_the_compositor_may_have_drawn_it():
    assert boxes(history(seen(0, HERE), seen(1200, THERE, early=990))) == [[100, 50, 200, 220]]
    assert boxes(history(seen(0, HERE), seen(1200, THERE, early=1010))) == [HERE]


def test_a_scroll_is_taken_to_have_gone_on_at_its_speed_while_a_frame_was_late():
    near = [100, 110, 200, 130]
    scroll = (seen(875, HERE), seen(900, near), seen(1000, near, since=900, early=875))
    assert boxes(history(*scroll, stalls=[(900, 1000)])) == [[100, 60, 200, 170]]


def test_an_animation_that_was_not_followed_withholds_the_frames_of_that_time():
    assert boxes(history(seen(0, HERE), seen(1100, HERE, early=980, lost=True))) is None
    assert boxes(history(seen(0, HERE), seen(840, HERE, early=700, lost=True))) == [HERE]
    assert boxes(history(seen(0, HERE), seen(1200, HERE, early=1060, lost=True))) == [HERE]


@pytest.mark.parametrize(("scroll", "shown"), [(0, True), (30, True), (50, True), (60, False)])
def test_a_picture_scrolled_to_where_no_sample_was_is_withheld(scroll, shown):
    page = history(seen(0, THERE, scroll=0), seen(990, HERE, scroll=50))
    assert (boxes(page, screen=SCREEN._replace(scroll=scroll)) is not None) == shown


def test_a_picture_that_may_be_old_is_held_against_older_states():
    assert boxes(history(seen(0, HERE), seen(500, THERE)), age=400) == [[100, 50, 200, 220]]


@pytest.mark.parametrize(
    "doubt",
    [
        history(seen(0), confirmed=1040),
        history(seen(900), birth=False),
        history(seen(0), trusted_from=900),
        history(seen(0, HERE, ghosts=True)),
        history(seen(0, HERE, ratio=3)),
        history(seen(0, HERE, height=400)),
        history(),
    ],
    ids=[
        "unconfirmed",
        "just reached",
        "just revealed",
        "view transition",
        "zoom",
        "size",
        "silent",
    ],
)
def test_any_doubt_withholds_the_frame(doubt):
    assert boxes(doubt) is None


def test_the_old_document_counts_until_the_new_one_has_painted():
    old = history(seen(0, HERE), confirmed=300)
    assert boxes(old, history(seen(400), painted=900)) == [HERE]
    assert boxes(old, history(seen(400), painted=800)) == []


def test_an_old_document_that_ended_in_doubt_withholds_the_frame():
    new = history(seen(900))
    assert boxes(history(seen(0, HERE), seen(800, THERE), confirmed=700), new) is None
    assert boxes(history(seen(0), confirmed=700, unswept=True), new) is None
    assert boxes(history(seen(0), confirmed=700), history(seen(900), birth=False)) is None


def test_a_box_is_carried_through_its_frame_and_an_unknown_frame_is_covered():
    owner = history(seen(0, portals={"7": [400, 400, 700, 700, 2, 2]}), frames={"7": "inner"})
    assert boxes(owner, inner=[history(seen(0, [10, 10, 50, 20]))]) == [[418, 418, 502, 442]]
    assert boxes(owner, inner=[history(seen(0))]) == []
    assert boxes(owner) == [[400, 400, 700, 700]]
    assert judge({"top": [owner]}, "top", 1000, SCREEN).blind
