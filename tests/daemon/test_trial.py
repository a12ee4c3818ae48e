"""`gapreel doctor --record`."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
import xcffib
from PIL import Image
from xcffib import xproto

from gapreel.cli.bug_report import anonymous
from gapreel.daemon.trial.card import TURNS, colours_at
from gapreel.daemon.trial.reading import Misfilmed, Turn, read
from gapreel.features.recordings import SOURCES
from tests.support.components import require, require_program
from tests.support.install import eventually, has_ended
from tests.support.xserver import x_server

TIMES = [Turn(1000 * turn, 1000 * turn + 5, 1000 * turn + 900) for turn in TURNS]


def desktop(spoil=lambda pixels: pixels, late_ms=0):
    """The card among other things, some of them in its own colours."""

    def image_at(at_ms):
        pixels = np.random.default_rng(1).integers(0, 256, (200, 300, 3), np.uint8)
        pixels[150:, :100] = colours_at(0)[0]
        quarters = np.array(colours_at(max(0, min(3, (at_ms - late_ms) // 1000))), np.uint8)
        pixels[20:120, 130:290] = quarters.reshape(2, 2, 3).repeat(50, 0).repeat(80, 1)
        pixels[30:48, 140:153] = 0  # A pointer.
        return Image.fromarray(np.ascontiguousarray(spoil(pixels)))

    return image_at


def test_the_card_is_found_on_a_busy_desktop_and_its_lag_is_measured():
    assert read(desktop(late_ms=305), TIMES) == ((300, 200), 0, 300)


def slanted(pixels):
    return np.array([np.roll(row, -number // 2, 0) for number, row in enumerate(pixels)])


@pytest.mark.parametrize(
    ("filmed", "said"),
    [
        (desktop(lambda pixels: pixels[..., ::-1]), "colours or their changes are wrong"),
        (desktop(np.zeros_like), "missing"),
        (desktop(lambda pixels: pixels[::-1]), "mirrored"),
        (desktop(lambda pixels: pixels[:, ::-1]), "mirrored"),
        (desktop(slanted), "slanted"),
        (desktop(lambda pixels: np.maximum(pixels, 25) - 25), "off by 25"),
        (desktop(late_ms=-80), "before it happened"),
        (desktop(late_ms=950), "changes are wrong"),
        (desktop(late_ms=10_000), "changes are wrong"),
    ],
)
def test_a_wrong_picture_or_time_is_named(filmed, said):
    with pytest.raises(Misfilmed, match=said):
        read(filmed, TIMES)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("/Users/Ada L/My Apps/chrome is not a program.", "<path> is not a program."),
        (r"Cannot open 'C:\Users\ada\x.dll': denied", "Cannot open '<path>': denied"),
        ("No display at adas-mac:0 for ada.", "No display at <host>:0 for <user>."),
        ("1280x720, read and/or written", "1280x720, read and/or written"),
    ],
)
def test_a_report_names_no_path_user_or_machine(monkeypatch, text, left):
    monkeypatch.setattr("getpass.getuser", lambda: "ada")
    monkeypatch.setattr("platform.node", lambda: "adas-mac.local")
    assert anonymous(text) == left


@pytest.fixture
def x(fresh, tmp_path):
    has_tk = subprocess.run([sys.executable, "-c", "import tkinter"]).returncode == 0
    require(has_tk, "Tk", "apt-get install python3-tk")
    (scratch := tmp_path / "tmp").mkdir()
    with x_server(800, 600) as server:
        fresh.env |= {"DISPLAY": server.display, "TMPDIR": str(scratch)}
        fresh.env["GAPREEL_BROWSER"] = str(tmp_path / "no such" / "browser")
        yield server
    assert [*scratch.glob("gapreel-*"), *fresh.home.glob("*")] == []


def checks_of(done):
    return {each["name"]: each for each in json.loads(done.out)["data"]["checks"]}


def was_filmed(check):
    """On a loaded machine it may also be called slow."""
    return check["state"] != "broken" and "colours within" in check["detail"]


@contextmanager
def covered(server):
    """A black window that keeps itself over all others, as a screen locker does."""
    x, done = xcffib.connect(server.display), threading.Event()
    root, cover = x.get_setup().roots[0], x.generate_id()
    shape = (0, 0, 800, 600, 0, xproto.WindowClass.InputOutput, root.root_visual)
    x.core.CreateWindow(root.root_depth, cover, root.root, *shape, xproto.CW.BackPixel, [0])
    x.core.MapWindow(cover)

    def stay_on_top():
        while not done.wait(0.05):
            x.core.ConfigureWindow(cover, xproto.ConfigWindow.StackMode, [xproto.StackMode.Above])
            x.flush()

    (raising := threading.Thread(target=stay_on_top)).start()
    try:
        yield
    finally:
        done.set()
        raising.join()
        x.disconnect()


def test_every_source_films_the_card_and_nothing_is_kept(fresh, x):
    fresh.env["GAPREEL_BROWSER"] = require_program("chromium")
    done = fresh.cli("doctor", "--record", "--yes", "--json")
    checks = checks_of(done)
    assert "Gapreel 0." in checks.pop("system")["detail"]
    assert set(checks) == set(SOURCES) - {"none"}
    assert [check for check in checks.values() if not was_filmed(check)] == []
    assert checks["screen"]["detail"].startswith("800x600")
    assert checks["window"]["detail"].startswith("480x320")
    assert done.returncode == 0


@pytest.mark.long
def test_a_screen_that_does_not_show_the_card_fails_the_check(fresh, x, tmp_path):
    with covered(x):
        done = fresh.cli("doctor", "--record", "--yes")
    assert done.returncode == 1
    assert "✗ screen       The card is missing" in done.out
    assert "! browser_tab  <path> is not a program." in done.out
    assert " window       480x320" in done.out
    assert tmp_path.name not in done.out + done.err


@pytest.mark.long
@pytest.mark.parametrize("answer", [None, b"n\n", b"y\n"])
def test_the_screen_is_filmed_only_if_the_user_agrees(fresh, x, answer):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer or b"")
    with fresh.popen("doctor", "--record", **{"stdin": terminal} if answer else {}) as doctor:
        out, err = doctor.communicate()
    os.close(keyboard)
    os.close(terminal)
    assert (b"whole screen" in err) == bool(answer)
    assert (b"screen       It was not filmed" in out) == (answer != b"y\n")


@pytest.mark.long
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_check_that_is_cut_short_leaves_no_film_and_no_window(fresh, x, tmp_path, number):
    with fresh.popen("doctor", "--record", "--yes") as doctor:
        started = psutil.Process(doctor.pid).children
        eventually(lambda: any(path.stat().st_size for path in tmp_path.rglob("video.flv")))
        others = started(recursive=True)
        doctor.send_signal(number)
    eventually(lambda: all(has_ended(each.pid) for each in others))
