import pytest

from gapreel.capture.desktop import list_targets, open_source
from gapreel_sdk.errors import GapreelError
from tests.capture.desktop.painter import painting
from tests.capture.desktop.stage import (
    BLUE,
    GREEN,
    RED,
    YELLOW,
    desktop_of,
    filming,
    run,
    source_threads,
    xterm,
)
from tests.support.install import eventually
from tests.support.xserver import x_server


@pytest.fixture
def bare():
    with x_server(800, 600) as server:
        run(server, "xdotool", "mousemove", 0, 599)
        yield server


@pytest.fixture
def managed():
    with x_server(800, 600, window_manager=True) as server:
        run(server, "xdotool", "mousemove", 0, 599)
        yield server


@pytest.fixture(params=["bare", "managed"])
def server(request):
    return request.getfixturevalue(request.param)


def test_windows_and_apps_are_listed_topmost_first(server):
    with (
        xterm(server, "one", BLUE, "20x5+0+0") as one,
        xterm(server, "two", BLUE, "30x5+0+0") as two,
        xterm(server, "three", RED, "20x5+0+0", app="Notes") as three,
    ):
        screen, *targets = list_targets(desktop_of(server))
        assert (screen.kind, screen.ref, screen.width, screen.height) == ("screen", "1", 800, 600)
        assert [(t.kind, t.ref, t.title, t.app) for t in targets] == [
            ("window", three, "three", "Notes"),
            ("window", two, "two", "XTerm"),
            ("window", one, "one", "XTerm"),
            ("app", "notes", "three", "Notes"),
            ("app", "xterm", "two", "XTerm"),
        ]
        size = run(server, "xdotool", "getwindowgeometry", two).split()[-1]
        assert f"{targets[1].width}x{targets[1].height}" == size


def test_a_window_is_named_in_hex_or_decimal_or_is_the_active_one(managed):
    with xterm(managed, "a", BLUE, "20x5+0+0") as ref, xterm(managed, "b", RED, "20x5+300+0"):
        run(managed, "xdotool", "windowfocus", "--sync", ref)
        eventually(lambda: int(run(managed, "xdotool", "getactivewindow")) == int(ref, 16))
        for spelling in (ref, ref.upper(), str(int(ref, 16)), None):
            with filming(managed, "window", spelling) as seen:
                assert seen.is_all(BLUE)


@pytest.mark.parametrize("place", [(50, 50), (-100, -40), (600, 500)], ids=str)
def test_a_covered_window_is_whole_from_its_first_picture(server, place):
    with xterm(server, "under", BLUE, "60x20+0+0") as ref, xterm(server, "over", RED, "120x42+0+0"):
        run(server, "xdotool", "windowmove", "--sync", ref, *place)
        with filming(server, "window", ref) as seen:
            assert seen.is_all(BLUE)
        assert not seen.ever_saw(RED)


def test_a_cover_never_shows_in_a_window_that_is_slow_to_paint(bare):
    with painting(bare) as painter:
        under = painter.window(50, 50, 300, 200, border=3)
        painter.fill(under, BLUE)
        painter.fill(painter.window(200, 0, 600, 590, border=2), RED)
        painter.asked_to_paint()
        with filming(bare, "window", hex(under)) as seen:
            assert (seen.view[:, :140] == BLUE).all()
            assert under in painter.asked_to_paint()
            run(bare, "xdotool", "windowsize", under, 500, 400)
            eventually(lambda: seen.size == (500, 400))
            painter.core.UnmapWindowChecked(under).check()
            eventually(lambda: seen.lost)
            painter.core.MapWindowChecked(under).check()
            eventually(lambda: not seen.lost)
            painter.fill(under, GREEN)
            eventually(lambda: seen.is_all(GREEN))
        assert not seen.ever_saw(RED)


def test_drawing_under_a_cover_is_filmed_as_a_band_and_the_cover_is_left_alone(bare):
    with painting(bare) as painter:
        under = painter.window(50, 50, 300, 200)
        painter.fill(under, BLUE)
        with filming(bare, "window", hex(under)) as seen:
            painter.fill(painter.window(0, 0, 500, 500), RED)
            painter.fill(under, GREEN, (10, 100, 20, 10))
            eventually(lambda: seen.box_of_all_but(BLUE) == (10, 100, 29, 109))
            assert (seen.pictures[-1].top, len(seen.pictures[-1].pixels)) == (100, 10)
            with filming(bare, "screen") as screen:
                assert (screen.view[:500, :500] == RED).all()


def test_moves_and_resizes_are_followed(server):
    with xterm(server, "w", BLUE, "20x5+0+0") as ref, filming(server, "window", ref) as seen:
        run(server, "xdotool", "windowmove", ref, 200, 150, "windowsize", ref, 364, 264)
        eventually(lambda: seen.size == seen.source.size == (364, 264) and seen.is_all(BLUE))


def test_the_pointer_is_drawn_only_while_it_is_over_the_window(bare):
    with xterm(bare, "w", BLUE, "60x20+100+100") as ref, filming(bare, "window", ref) as seen:
        run(bare, "xdotool", "mousemove", 150, 160)
        left, top, right, bottom = eventually(lambda: seen.box_of_all_but(BLUE))
        assert 34 < left <= 50 <= right < 66
        assert 44 < top <= 60 <= bottom < 76
        with xterm(bare, "cover", RED, "20x10+120+120"):
            eventually(lambda: seen.is_all(BLUE))


def test_a_minimised_window_is_reported_and_resumes_when_restored(managed):
    with xterm(managed, "w", BLUE, "20x5+0+0") as ref, filming(managed, "window", ref) as seen:
        run(managed, "xdotool", "windowminimize", ref)
        eventually(lambda: seen.lost == "the window was minimised or hidden")
        with pytest.raises(GapreelError, match=r"minimised.*capture_unavailable"):
            open_source("window", ref, desktop_of(managed))
        run(managed, "xdotool", "windowactivate", ref)
        eventually(lambda: seen.is_all(BLUE))


def test_a_closed_window_is_reported_and_ends_the_thread(server):
    with xterm(server, "w", BLUE, "20x5+0+0") as ref, filming(server, "window", ref) as seen:
        run(server, "xdotool", "windowkill", ref)
        eventually(lambda: seen.lost == "the window was closed")
        eventually(lambda: not source_threads())


def test_an_app_is_followed_from_window_to_window(server):
    with (
        xterm(server, "first", BLUE, "40x10+0+0") as first,
        filming(server, "app", "xTERM") as seen,
    ):
        assert seen.is_all(BLUE)
        with xterm(server, "other", RED, "80x30+0+0", app="Notes"):
            with xterm(server, "second", GREEN, "20x5+20+20"):
                eventually(lambda: seen.is_all(GREEN))
                run(server, "xdotool", "windowraise", first)
                eventually(lambda: seen.is_all(BLUE))
                run(server, "xdotool", "windowkill", first)
                eventually(lambda: seen.is_all(GREEN))
            eventually(lambda: seen.lost == "the app has no window left on screen")
            with xterm(server, "third", YELLOW, "20x5+0+0"):
                eventually(lambda: seen.is_all(YELLOW))
        assert not seen.ever_saw(RED)


def test_an_apps_dialog_is_followed_even_if_another_program_draws_it(bare):
    with painting(bare) as painter:
        main = painter.window(0, 0, 400, 300, app="Editor")
        painter.fill(main, BLUE)
        with filming(bare, "app") as seen:
            dialog = painter.window(50, 50, 200, 100, app="Chooser", dialog_of=main)
            painter.fill(dialog, GREEN)
            eventually(lambda: seen.size == (200, 100) and seen.is_all(GREEN))
            painter.core.DestroyWindowChecked(dialog).check()
            eventually(lambda: seen.size == (400, 300))


def test_a_wrong_ref_is_answered_with_what_there_is(bare):
    with xterm(bare, "w", BLUE, "20x5+0+0") as ref:
        for kind, wrong, answer in [
            ("window", "0x1234567", rf"{ref} \(XTerm\).*not_found"),
            ("window", "0", "not_found"),
            ("window", "xterm", "not a window id.*invalid_request"),
            ("window", "9999999999", "not a window id.*invalid_request"),
            ("app", "gimp", "XTerm.*not_found"),
        ]:
            with pytest.raises(GapreelError, match=answer):
                open_source(kind, wrong, desktop_of(bare))


@pytest.mark.parametrize("kind", ["window", "app"])
def test_an_empty_desktop_has_nothing_to_film(bare, kind):
    with pytest.raises(GapreelError, match=f"no {kind} to film.*not_found"):
        open_source(kind, None, desktop_of(bare))


def test_without_composite_a_window_is_refused():
    with (
        x_server(320, 200, options=("-noreset", "-extension", "Composite")) as server,
        xterm(server, "w", BLUE, "20x5+0+0") as ref,
        pytest.raises(GapreelError, match=r"Composite.*capture_unavailable"),
    ):
        open_source("window", ref, desktop_of(server))
