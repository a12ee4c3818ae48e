"""The macOS code, as far as it can be run elsewhere: over a stand-in for Apple's frameworks."""

import inspect
import re
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from gapreel.capture import desktop
from gapreel.capture.desktop import macos
from gapreel.capture.desktop.macos import permission
from gapreel.media import canvas  # noqa: F401 - PyAV must load as on Linux
from gapreel_sdk.errors import GapreelError
from tests.capture.desktop import mac as stand_in
from tests.capture.desktop.mac import bounds
from tests.capture.desktop.stage import BLUE, GREEN, RED, Audience, colours
from tests.support.install import eventually

HERE = desktop.Desktop(None, None, wayland=False)


@pytest.fixture(scope="module")
def metadata(tmp_path_factory):
    return stand_in.read_metadata(tmp_path_factory.mktemp("pyobjc"))


@pytest.fixture
def mac(metadata, monkeypatch):
    mac = stand_in.Mac(metadata)
    for name, module in mac.modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(permission, "_call", lambda name: getattr(mac.modules["Quartz"], name)())
    monkeypatch.setattr(sys, "platform", "darwin")
    from gapreel.capture.desktop.macos import camera, subjects  # noqa: F401

    camera.LOOK_S, camera.WHOLE_S, mac.camera = 0.02, 1000, camera
    yield mac
    for name in ("kit", "camera", "subjects"):
        del sys.modules[f"{macos.__name__}.{name}"]
        delattr(macos, name)
    assert mac.streams == []


@contextmanager
def filming(kind, ref=None):
    source, seen = desktop.open_source(kind, ref, HERE), Audience()
    try:
        source.start(seen)
        yield seen
    finally:
        source.stop()


def arguments_in(signature):
    """Of an Objective-C type encoding, which begins with the result."""
    count = 1
    while count:
        signature, count = re.subn(rb"\{[^{}]*\}", b"S", signature)
    return len(signature.replace(b"^", b"")) - 1


def test_the_stand_in_has_pyobjcs_own_functions_and_selectors(metadata, mac):
    functions = {name: f for each in metadata.values() for name, f in each.functions.items()}
    offered = [name for name in dir(mac) if re.match("C[GMV]|dispatch", name)]
    assert len(offered) > 15
    for name in offered:
        taken = len(inspect.signature(getattr(mac, name)).parameters)
        assert taken == arguments_in(functions[name][0]), name
    # pyobjc cannot call or be called through these without its metadata.
    names = [*dir(mac), *dir(stand_in.Stream), *dir(macos.kit.GapreelStreamOutput)]
    selectors = {name for name in names if re.search("Handler_$|_error_$|^stream_", name)}
    assert len(selectors) == 6
    assert selectors <= metadata["ScreenCaptureKit"].selectors


def test_screens_windows_and_apps_are_listed_in_retina_pixels(mac):
    mac.displays |= {2: ((160, 0, 200, 100), 1), 3: ((0, 100, 2560, 1440), 2)}
    mac.open(0x10, "Safari", RED)
    mac.open(0x11, "Safari", RED, (150, 0, 90, 70))
    mac.open(0x12, "Dock", RED, layer=20)
    mac.open(0x13, "Safari", RED, (0, 0, 150, 20))
    assert [(t.kind, t.ref, t.width, t.height) for t in desktop.list_targets(HERE)] == [
        ("screen", "1", 320, 200),
        ("screen", "2", 200, 100),
        ("screen", "3", 4096, 2304),
        ("screen", "all", 3830, 2304),
        ("window", "0x11", 90, 70),
        ("window", "0x10", 160, 120),
        ("app", "safari", 90, 70),
    ]


def test_only_the_dirty_rows_are_copied_and_an_idle_frame_is_no_picture(mac):
    with filming("screen") as seen:
        assert seen.size == (320, 200)
        assert seen.is_all(BLUE)
        [stream] = mac.streams
        assert (stream.wanted.ShowsCursor, stream.wanted.ColorSpaceName[-4:]) == (True, "SRGB")
        stream.send("Idle")
        stream.paint(BLUE, dirty=[bounds(float("inf"), float("inf"), 0, 0)])
        # Frames come faster than they are taken, and none of their rows may be lost.
        stream.paint(RED, slice(11, 20), [bounds(0, 11, 320, 9)])
        stream.paint(RED, slice(20, 31), [bounds(0, 20, 320, 11)])
        eventually(lambda: seen.box_of_all_but(BLUE) == (0, 11, 319, 30))
        assert sum(len(picture.pixels) for picture in seen.pictures[1:]) == 22
        stream.paint(GREEN, dirty=[bounds(900, 500, 10, 10)])
        eventually(lambda: seen.is_all(GREEN))


@pytest.mark.parametrize("whole_s", [0.1, 1000])
def test_a_wrong_dirty_rectangle_is_mended_soon_or_at_the_stop(mac, whole_s):
    mac.camera.WHOLE_S = whole_s
    with filming("screen") as seen:
        mac.streams[0].paint(RED, dirty=[bounds(0, 0, 320, 2)])
        eventually(lambda: seen.is_all(RED) if whole_s < 1 else seen.ever_saw(RED))
    assert seen.is_all(RED)


def test_a_window_is_followed_as_it_is_resized_minimised_and_closed(mac):
    window = mac.open(0x10, "Safari", RED)
    mac.open(0x11, "Mail", GREEN)
    with filming("window", "0x10") as seen:
        assert seen.size == (160, 120)
        window["kCGWindowBounds"] = bounds(10, 10, 100, 55)
        eventually(lambda: seen.size == (200, 110))
        window["kCGWindowIsOnscreen"] = False
        eventually(lambda: "minimised" in str(seen.lost))
        assert mac.streams == []
        window["kCGWindowIsOnscreen"] = True
        eventually(lambda: seen.is_all(RED))
        mac.windows.remove(window)
        eventually(lambda: seen.lost == "the window was closed")
    assert not seen.ever_saw(GREEN)


def test_an_app_is_filmed_by_its_topmost_window(mac):
    mac.open(0x10, "Safari", RED)
    with filming("app") as seen:
        mac.open(0x11, "Mail", BLUE)
        mac.open(0x12, "Safari", GREEN)
        eventually(lambda: seen.is_all(GREEN))
        mac.windows = [each for each in mac.windows if each["kCGWindowOwnerName"] == "Mail"]
        eventually(lambda: "no window left" in str(seen.lost))
    assert not seen.ever_saw(BLUE)


def test_a_stream_that_fails_starts_again_but_not_one_that_the_user_stopped(mac):
    with filming("screen") as seen:
        mac.streams[0].send("Blank")
        eventually(lambda: seen.lost == "macOS paused the picture")
        mac.streams[0].paint(BLUE, dirty=[bounds(0, 0, 0, 0)])
        eventually(lambda: seen.is_all(BLUE))
        mac.colours[1] = GREEN
        mac.streams[0].fail("NoCaptureSource")
        eventually(lambda: seen.is_all(GREEN))
        mac.streams[0].fail("UserStopped")
        eventually(lambda: seen.lost == "the user stopped the sharing" and not mac.streams)


def test_a_frame_that_cannot_be_read_is_a_hole_and_raises_nothing_on_the_queue(mac):
    with filming("screen") as seen:
        mac.streams[0].paint(RED, dirty=[{}])
        eventually(lambda: seen.lost == "capture failed (KeyError)")


def test_a_still_is_of_the_monitor_that_was_named(mac):
    mac.displays[7], mac.colours[7] = ((160, 0, 200, 100), 1), GREEN
    pixels = desktop.take_still("screen", "2", HERE)
    assert pixels.shape == (100, 200, 4)
    assert (colours(pixels) == GREEN).all()


def test_all_monitors_are_joined_in_retina_pixels_and_followed_as_they_come_and_go(mac):
    mac.displays |= {7: ((-100, 30, 100, 100), 1), 8: mac.displays[1]}
    mac.colours |= {7: GREEN, 8: RED}
    with filming("screen", "all") as seen:
        wanted = np.zeros((260, 520), np.uint32)
        wanted[:200, 200:], wanted[60:, :200] = BLUE, GREEN
        assert np.array_equal(seen.view, wanted)
        assert np.array_equal(colours(desktop.take_still("screen", "all", HERE)), wanted)
        mac.streams[1].paint(RED, slice(130, 150), [bounds(0, 130, 200, 20)])
        wanted[190:210, :200] = RED
        eventually(lambda: np.array_equal(seen.view, wanted))
        assert (seen.pictures[-1].top, len(seen.pictures[-1].pixels)) == (190, 20)
        mac.displays = {1: mac.displays[1]}
        eventually(lambda: seen.size == (320, 200) and seen.is_all(BLUE))


def test_only_filming_makes_macos_ask_for_the_permission(mac):
    mac.is_allowed = False
    refused = pytest.raises(GapreelError, match=r"Screen Recording permission.*capture_unavailable")
    for look in (desktop.check_screen, desktop.list_targets):
        with refused:
            look(HERE)
    assert mac.questions == 0
    with refused:
        desktop.open_source("screen", None, HERE)
    assert mac.questions == 1


@pytest.mark.parametrize(
    ("kind", "ref", "said"),
    [
        ("screen", "5", "no screen '5'"),
        ("window", "0x99", r"0x10 \(Safari\)"),
        ("window", "Safari", "not a window id"),
        ("app", "Mail", "Choose from: Safari"),
    ],
)
def test_what_is_not_there_is_refused_with_the_choices(mac, kind, ref, said):
    mac.open(0x10, "Safari", RED)
    with pytest.raises(GapreelError, match=said):
        desktop.open_source(kind, ref, HERE)


def test_a_daemon_outside_the_desktop_session_says_so(mac):
    mac.has_desktop = False
    with pytest.raises(GapreelError, match="SSH"):
        desktop.open_source("window", None, HERE)
