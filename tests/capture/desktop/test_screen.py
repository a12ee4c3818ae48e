import os
import signal
import threading
import time

import pytest

from gapreel.capture.desktop import list_targets, open_source
from gapreel_sdk.errors import GapreelError
from tests.capture.desktop.painter import painting
from tests.capture.desktop.stage import (
    BLUE,
    GREEN,
    RED,
    Audience,
    desktop_of,
    filming,
    run,
    source_threads,
    xterm,
)
from tests.support.install import eventually
from tests.support.xserver import x_server

WATCHING = {"damage": (), "polling": ("-extension", "DAMAGE")}


@pytest.fixture(params=WATCHING)
def server(request):
    with x_server(640, 481, options=("-noreset", *WATCHING[request.param])) as server:
        yield server


@pytest.fixture
def paint(server):
    """Fills part of a window that is as large as the screen and starts out blue."""
    with painting(server) as painter:
        window = painter.window(0, 0, 640, 481)
        painter.fill(window, BLUE)
        yield lambda *arguments: painter.fill(window, *arguments)


def split_into_monitors(server):
    run(server, "xrandr", "--setmonitor", "Left", "400/100x481/100+0+0", "screen")
    run(server, "xrandr", "--setmonitor", "*Right", "240/60x300/70+400+101", "none")


def test_the_first_picture_is_whole_and_shown_before_start_returns(server, paint):
    paint(RED, (10, 20, 30, 40))
    with filming(server, "screen") as seen:
        assert seen.size == seen.source.size == (640, 481)
        assert seen.source.masking == "none"
        assert (seen.view[20:60, 10:40] == RED).all()
        assert seen.view[19, 10] == seen.view[20, 40] == BLUE


@pytest.mark.parametrize(("top", "band"), [(33, (32, 6)), (477, (476, 5))])
def test_a_small_change_costs_only_its_rows(server, paint, top, band):
    with filming(server, "screen") as seen:
        paint(RED, (5, top, 9, 4))
        eventually(lambda: (seen.view[top : top + 4, 5:14] == RED).all())
        assert (seen.pictures[-1].top, len(seen.pictures[-1].pixels)) == band


def test_typing_is_filmed_a_line_at_a_time(server):
    with xterm(server, "typing", BLUE, "80x30+0+0", ink=RED), filming(server, "screen") as seen:
        run(server, "xdotool", "type", "ready")
        ink = eventually(lambda: seen.view[:20, 30:].max() == RED and (seen.view == RED).sum())
        run(server, "xdotool", "type", "MMMM")
        eventually(lambda: (seen.view == RED).sum() > ink + 40)
        assert len(seen.pictures[-1].pixels) < 24


def test_pictures_are_whole_when_the_screening_takes_no_bands(server, paint):
    with filming(server, "screen", audience=Audience(bands=False)) as seen:
        paint(RED, (5, 5, 5, 5))
        eventually(lambda: seen.view[5, 5] == RED)
        assert {picture.top for picture in seen.pictures} == {None}


def test_a_still_screen_makes_no_pictures(server, paint):
    with filming(server, "screen") as seen:
        time.sleep(0.6)
    assert len(seen.pictures) == 1


def test_a_flood_of_changes_is_held_to_the_frame_rate_and_its_end_is_kept(server, paint):
    began = time.monotonic()
    with filming(server, "screen") as seen:
        shade = 0
        while len(seen.pictures) < 12:
            shade += 1
            paint(shade, (0, shade % 200, 50, 1))
        paint(GREEN, (0, 0, 50, 200))
        eventually(lambda: (seen.view[:200, :50] == GREEN).all())
        assert len(seen.pictures) <= (time.monotonic() - began) * 30 + 1


def test_stopping_shows_the_change_that_was_not_yet_shown(server, paint):
    with filming(server, "screen") as seen:
        paint(RED, (0, 0, 9, 9))
    assert seen.view[0, 0] == RED
    assert not source_threads()


def test_changes_made_while_the_encoder_is_behind_are_not_lost(server, paint):
    class Slow(Audience):
        caught_up = threading.Event()

        def show(self, picture, taken_at):
            super().show(picture, taken_at)
            if len(self.pictures) > 1:
                self.caught_up.wait(20)

    with filming(server, "screen", audience=Slow()) as seen:
        paint(RED, (0, 0, 9, 9))
        eventually(lambda: seen.view[0, 0] == RED)
        paint(GREEN, (0, 400, 9, 9))
        seen.caught_up.set()
        eventually(lambda: seen.view[400, 0] == GREEN)


@pytest.mark.parametrize(
    "move",
    [("mousemove", 100, 50), ("mousemove_relative", "--", -220, -190)],
    ids=["warp", "xtest"],
)
def test_the_pointer_is_followed_and_leaves_no_trail(server, paint, move):
    def pointer_is_at(x, y):
        left, top, right, bottom = seen.box_of_all_but(BLUE)
        return x - 16 < left <= x <= right < x + 16 and y - 16 < top <= y <= bottom < y + 16

    with filming(server, "screen") as seen:
        assert pointer_is_at(320, 240)
        run(server, "xdotool", *move)
        eventually(lambda: pointer_is_at(100, 50))


def test_a_mouse_wakes_the_source_without_the_timer(server, paint, monkeypatch):
    monkeypatch.setattr("gapreel.capture.desktop.x11.pointer._CHECK_EVERY_S", 600)
    monkeypatch.setattr("gapreel.capture.desktop.x11.pointer._CLOSE_WATCH_S", 0)
    with filming(server, "screen") as seen:
        for limit in (230, 130):
            time.sleep(0.1)  # Let it fall asleep.
            run(server, "xdotool", "mousemove_relative", "--", -100, 0)
            eventually(lambda limit=limit: seen.box_of_all_but(BLUE)[0] < limit)


def test_the_pointer_takes_the_shape_that_a_program_gives_it(server, paint):
    def pointer_is_an_i_beam():
        box = seen.box_of_all_but(BLUE)
        return box and 0 < box[2] - box[0] < 10 < box[3] - box[1] < 20

    with filming(server, "screen") as seen:
        assert not pointer_is_an_i_beam()
        with xterm(server, "text", BLUE, "80x30+0+0"):
            eventually(pointer_is_an_i_beam)


def test_a_change_of_resolution_is_followed_both_ways(server, paint):
    run(server, "xrandr", "--newmode", "small", 0, 320, 0, 0, 0, 200, 0, 0, 0)
    run(server, "xrandr", "--addmode", "screen", "small")
    run(server, "xrandr", "--output", "screen", "--mode", "small")
    with filming(server, "screen") as seen:
        assert seen.size == (320, 200)
        run(server, "xrandr", "--output", "screen", "--mode", "640x481")
        paint(RED)
        eventually(lambda: seen.size == (640, 481) and seen.view[480, 639] == RED)
        run(server, "xrandr", "--output", "screen", "--mode", "small")
        eventually(lambda: seen.size == seen.source.size == (320, 200) and not seen.lost)


def test_each_monitor_is_listed_and_filmed_by_number_or_name(server, paint):
    split_into_monitors(server)
    paint(RED, (400, 101, 240, 300))
    screens = [t for t in list_targets(desktop_of(server)) if t.kind == "screen"]
    assert [(t.ref, t.title, t.width, t.height) for t in screens] == [
        ("1", "Right", 240, 300),
        ("2", "Left", 400, 481),
        ("all", "All monitors", 640, 481),
    ]
    for ref, size, corner in [
        (None, (240, 300), RED),
        ("2", (400, 481), BLUE),
        ("right", (240, 300), RED),
        ("all", (640, 481), BLUE),
    ]:
        with filming(server, "screen", ref) as seen:
            assert (seen.size, seen.view[0, 0]) == (size, corner)
    with pytest.raises(GapreelError, match=r"1 \(Right\), 2 \(Left\), all.*not_found"):
        open_source("screen", "3", desktop_of(server))


def test_only_the_chosen_monitor_makes_pictures(server, paint):
    split_into_monitors(server)
    with filming(server, "screen", "Right") as seen:
        paint(RED, (0, 0, 400, 481))
        paint(GREEN, (410, 111, 4, 4))
        eventually(lambda: seen.view[10, 10] == GREEN)
        assert seen.box_of_all_but(BLUE) == (10, 10, 13, 13)
        assert [(p.top, len(p.pixels)) for p in seen.pictures[1:]] == [(10, 4)]


def test_an_unplugged_monitor_is_reported_until_it_is_back(server, paint):
    split_into_monitors(server)
    with filming(server, "screen", "Right") as seen:
        run(server, "xrandr", "--delmonitor", "Right")
        eventually(lambda: seen.lost == "the monitor was disconnected")
        run(server, "xrandr", "--setmonitor", "Right", "240/60x300/70+400+101", "none")
        eventually(lambda: seen.is_all(BLUE))


def test_the_death_of_the_server_is_reported_and_ends_the_thread(server):
    with filming(server, "screen") as seen:
        os.kill(server.pid, signal.SIGTERM)
        eventually(lambda: seen.lost == "the X server closed the connection")
        eventually(lambda: not source_threads())
