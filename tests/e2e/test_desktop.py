"""Desktop targets, from the command line to the reel."""

import json
import subprocess

import pytest

from tests.support import ffmpeg
from tests.support.components import require_program
from tests.support.install import eventually
from tests.support.xserver import running, x_server


@pytest.fixture
def x():
    with x_server(800, 600, window_manager=True, auth=True) as server:
        yield server


def own(x):
    return {"DISPLAY": x.display, "XAUTHORITY": x.xauthority}


def xterm(x, colour, geometry):
    command = [require_program("xterm"), "-T", colour, "-bg", colour, "-geometry", geometry]
    return running([*command, "-e", "sleep", "600"], x.env)


def window(shared, x, title):
    def listed():
        windows = shared.data("rec", "targets", env=own(x))["windows"]
        return next((each for each in windows if each["title"] == title), None)

    return eventually(listed)


def test_no_other_window_is_filmed_unless_the_screen_is_asked_for(shared, client, x, tmp_path):
    def shows_magenta(*words):
        reel = tmp_path / "reel.mp4"
        shared.cli("run", *words, "-o", reel, "--", "echo", "building the shop", env=own(x))
        frames = [pixels for _, pixels in ffmpeg.all_frames(reel)]
        magenta = [(p[..., 0] > 220) & (p[..., 1] < 40) & (p[..., 2] > 220) for p in frames]
        return any(each.any() for each in magenta), ffmpeg.read_text(frames[-1], tmp_path)

    with xterm(x, "magenta", "60x20+20+20"):
        window(shared, x, "magenta")
        eventually(lambda: shows_magenta("--target", "screen")[0])
        leaks, words = shows_magenta()
        start = ("rec", "start", "--session", client.session)
        unnamed = shared.envelope(*start, "--target", "window:", env=own(x))[1]
        by_hand = shared.data(*start, env=own(x))
    assert (leaks, "building the shop" in words) == (False, True)
    assert (by_hand["target"], unnamed["code"]) == ("terminal", "invalid_request")


def test_run_films_the_callers_screen_though_the_daemon_began_without_one(shared, x):
    done = shared.cli("run", "--json", "--target", "screen", "--", "true", env=own(x))
    result = json.loads(done.out)["data"]
    assert (result["artifact"]["width"], result["artifact"]["height"]) == (800, 600)
    assert result["masking"]["modes"] == ["none"]
    assert "not masked" in done.err
    assert shared.data("status", env=own(x))["permissions"]["screen"] == "granted"
    checks = shared.data("doctor", env=own(x))["checks"]
    # An agent on this machine's PATH is not connected in a scratch HOME.
    assert [c for c in checks if c["state"] != "ok" and c["name"] != "agents"] == []


def test_a_window_is_filmed_through_a_cover_and_a_resize_until_it_closes(shared, client, x):
    with xterm(x, "red", "40x12+20+20"):
        ref = window(shared, x, "red")["ref"]
        shared.data(
            "rec", "start", "--target", f"window:{ref}", "--session", client.session, env=own(x)
        )
        with xterm(x, "blue", "120x40+0+0"):
            window(shared, x, "blue")
            resize = [require_program("xdotool"), "windowsize", str(int(ref, 16)), "600", "200"]
            frames = client.rec_status().feed.frames
            subprocess.run(resize, env=x.env, check=True)
            eventually(lambda: client.rec_status().feed.frames > frames)
    (hole,) = eventually(lambda: client.rec_get().health.missing)[-1:]
    eventually(lambda: "closed" in client.rec_get().health.missing[-1].reason)
    client.rec_mark("Still recording")
    stopped = client.rec_stop()
    assert stopped.health.missing[-1].end_ms == stopped.duration_ms > hole.start_ms
    pictures = [pixels for _, pixels in ffmpeg.all_frames(client.rec_export().artifact.path)]
    assert not any(((p[..., 2] > 200) & (p[..., 0] < 60)).any() for p in pictures)
    assert (pictures[0][5, 100, 0] > 200, pictures[-1][5, 100, 0] < 30) == (True, True)
