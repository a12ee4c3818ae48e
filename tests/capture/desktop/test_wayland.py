"""Under headless mutter, with GNOME's own portal and PipeWire."""

import gc
import json
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from itertools import groupby

import av
import numpy as np
import pytest
from jeepney import DBusAddress, MatchRule
from jeepney.bus_messages import message_bus
from PIL import Image

from gapreel.capture.desktop import Desktop, check_screen, open_source
from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.wayland import pipewire, pods, portal
from gapreel.media.picture import Size
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.wire import own_context
from tests.capture.desktop.stage import BLUE, GREEN, RED, Audience, colours
from tests.support import ffmpeg
from tests.support.components import require_program
from tests.support.consent import agent
from tests.support.install import PATIENCE_S, Install, eventually
from tests.support.wayland import CAST, bare_session, service, wayland_desktop
from tests.support.xserver import running

ORANGE = 0xE08020
PAINTS = [RED, GREEN, BLUE, ORANGE]
SIZE = (1000, 700)
STILL_S = 4
START = ("rec", "start", "--target=screen", "--session=test")


@pytest.fixture(scope="module")
def desktop():
    with wayland_desktop(*SIZE) as session:
        yield session


@pytest.fixture(scope="module")
def user(desktop, tmp_path_factory):
    """Their daemon was started outside the desktop, and they have shared the screen once."""
    with Install(tmp_path_factory.mktemp("wayland")) as user, ThreadPoolExecutor() as pool:
        user.start()
        assert user.data("status", env=desktop.caller)["permissions"]["screen"] == "ask"
        desktop.share(pool.submit(user.data, *START, env=desktop.caller))
        user.client().rec_stop()
        yield user


def inside(session):
    return Desktop(None, None, True, session.address)


def paint_in(rgb):
    """The paint that fills the picture's top left, away from the pointer."""
    corner = rgb[20:120, 20:220].astype(int)
    return next((p for p in PAINTS if abs(corner - list(p.to_bytes(3))).max() <= 4), None)


def last_paint(video):
    with av.open(str(video)) as stored:
        return paint_in([*stored.decode(video=0)][-1].to_ndarray(format="rgb24"))


def first_of_each_paint(frames):
    painted = [(paint, at_ms) for at_ms, rgb in frames if (paint := paint_in(rgb))]
    return [next(run) for _, run in groupby(painted, lambda each: each[0])]


def test_a_second_recording_asks_nothing_and_has_each_colour_at_its_time(desktop, user):
    assert user.data("status", env=desktop.caller)["permissions"]["screen"] == "granted"
    client, spans = user.client(), []
    with desktop.window("--fullscreen") as paint:
        started = user.data(*START, env=desktop.caller)
        video = user.home / "recordings" / started["recording_id"] / "video.flv"
        for colour in PAINTS:
            time.sleep(STILL_S if colour == BLUE else 0.2)
            asked = time.time()
            paint(colour)
            eventually(lambda: last_paint(video) == colour)  # noqa: B023
            spans.append((asked, time.time()))
        client.rec_stop()
    began = datetime.fromisoformat(client.rec_get().started_at).timestamp()
    frames = list(ffmpeg.all_frames(video))
    filmed = first_of_each_paint(frames)
    assert [colour for colour, _ in filmed] == PAINTS
    for (_, at_ms), (asked, seen) in zip(filmed, spans, strict=True):
        assert asked - 0.05 <= began + at_ms / 1000 <= seen + 0.05
    assert not [
        at_ms for at_ms, _ in frames if spans[1][1] < began + at_ms / 1000 < spans[2][0] - 1
    ]

    reel = client.rec_export().artifact
    assert (reel.width, reel.height) == SIZE
    cut = dict(first_of_each_paint(ffmpeg.all_frames(reel.path)))
    assert list(cut) == PAINTS
    assert cut[BLUE] - cut[GREEN] < STILL_S * 1000 / 2


def test_a_still_uses_the_choice_and_keeps_the_new_token_private(desktop, user):
    kept = user.home / "screen-shares.json"
    before = kept.stat().st_mtime_ns
    shot = user.data("shot", env=desktop.caller)
    assert Image.open(shot["path"]).size == SIZE
    assert (kept.stat().st_mode & 0o777, kept.stat().st_mtime_ns > before) == (0o600, True)
    stored = json.loads(kept.read_text())
    assert (stored["version"], list(stored["tokens"])) == (1, ["screen:1"])


def test_the_last_change_is_filmed_though_the_desktop_dropped_it(desktop, user, monkeypatch):
    free, unpack = threading.Event(), pipewire.unpack
    monkeypatch.setattr(pipewire, "unpack", lambda *given: free.wait() and unpack(*given))
    free.set()
    source = open_source("screen", None, inside(desktop), Home(user.home))
    source.start(audience := Audience())
    try:
        with desktop.window("--fullscreen") as paint:
            paint(RED)
            eventually(lambda: audience.view[50, 50] == RED)
            for last in (GREEN, ORANGE):
                free.clear()
                for colour in (*range(15), last, last, last):
                    paint(colour)
                    time.sleep(0.07)
                free.set()
                eventually(lambda: audience.view[50, 50] == last)  # noqa: B023
    finally:
        free.set()
        source.stop()
    assert audience.lost is None


def test_the_users_choice_is_no_consent_for_an_agent(desktop, user, monkeypatch):
    for name, value in desktop.caller.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(GapreelError, match="approval_required"):
        agent(user).rec_start(target={"kind": "screen"})


def test_a_window_is_cropped_from_the_screen_sized_buffers_that_carry_it(desktop):
    """Without GNOME Shell the portal lists no windows, so mutter is asked for the stream."""
    views = []
    with desktop.window("--window-size-pixels=333x201") as paint:
        paint(ORANGE)
        (path,) = desktop.call(service(CAST), "CreateSession", "a{sv}", {})
        cast = DBusAddress(path, CAST, f"{CAST}.Session")

        def has_window():
            try:
                return desktop.call(cast, "RecordWindow", "a{sv}", {})
            except portal.DBusErrorResponse:
                return False

        eventually(has_window)
        rule = MatchRule(type="signal", member="PipeWireStreamAdded")
        desktop.ask(message_bus.AddMatch(rule))
        with desktop.bus.filter(rule) as added:
            desktop.call(cast, "Start")
            (node,) = desktop.bus.recv_until_filtered(added, timeout=PATIENCE_S).body
        remote = socket.socket(socket.AF_UNIX)
        remote.connect(str(desktop.folder / "pipewire-0"))
        with closing(pipewire.Stream(remote.detach(), node, lambda p, _: views.append(p), print)):
            eventually(lambda: views)
            # Mutter fades a new window in, and sends a picture of it only when it is painted.
            eventually(lambda: paint(GREEN) and (colours(views[-1]) == GREEN).all())
        desktop.call(cast, "Stop")
    assert views[-1].shape == (201, 333, 4)


def test_what_wayland_cannot_share_is_refused_without_a_dialog(desktop, monkeypatch):
    with pytest.raises(GapreelError, match="offers no app"):
        open_source("app", "foot", inside(desktop))
    with pytest.raises(GapreelError, match="one at a time"):
        open_source("screen", "all", inside(desktop))
    monkeypatch.setattr(pipewire, "LIBRARY", "libnowhere.so.0")
    pipewire.library.cache_clear()
    for call in (check_screen, lambda where: open_source("screen", None, where)):
        with pytest.raises(GapreelError, match="needs PipeWire"):
            call(inside(desktop))


def test_xwayland_is_never_filmed(desktop):
    command = [require_program("Xwayland"), "-rootless", "-noreset", "-shm", "-displayfd", "1"]
    with running(command, desktop.env, subprocess.PIPE) as server:
        display = f":{int(server.stdout.readline())}"
        with pytest.raises(GapreelError, match="is Xwayland"):
            open_source("screen", None, Desktop(display, None, False, desktop.address))
        assert "will ask" in check_screen(Desktop(display, None, True, desktop.address))


def test_a_share_that_ends_is_a_named_hole(user, tmp_path):
    with wayland_desktop(*SIZE) as own, ThreadPoolExecutor() as pool:
        # This desktop has never heard of the token that is kept, so it asks.
        shutil.copy(user.home / "screen-shares.json", tmp_path)
        source = own.share(pool.submit(open_source, "screen", None, inside(own), Home(tmp_path)))
        assert (tmp_path / "screen-shares.json").read_text() != (
            user.home / "screen-shares.json"
        ).read_text()
        source.start(audience := Audience())
        gc.collect()
        own.processes["xdg-desktop-portal-gnome"].kill()
        assert eventually(lambda: audience.lost).startswith("the share was ended")
        source.stop()


def test_a_missing_bus_or_portal_is_named_and_the_daemons_own_is_not_used(desktop, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.address)
    with bare_session() as bare:
        for bus, reason in [
            (None, "DBUS_SESSION_BUS_ADDRESS is not set"),
            ("nonsense", "nothing answers"),
            (f"{bare.address}-gone", "nothing answers"),
            (bare.address, "no working ScreenCast portal"),
        ]:
            with pytest.raises(GapreelError, match=f"{reason}.*capture_unavailable"):
                open_source("screen", None, Desktop(None, None, True, bus))
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(desktop.folder))
    assert "will ask" in check_screen(Desktop(None, None, True, own_context()["bus"]))


def test_a_refusal_and_silence_are_errors_that_say_which(desktop, monkeypatch):
    with ThreadPoolExecutor() as pool, pytest.raises(GapreelError, match="user refused"):
        desktop.refuse(pool.submit(open_source, "screen", None, inside(desktop)))
    monkeypatch.setattr(portal, "DIALOG_S", 0.5)
    with pytest.raises(GapreelError, match="Nobody answered"):
        open_source("screen", None, inside(desktop))


@pytest.mark.parametrize("order", ["BGRx", "RGBA", "xRGB", "ABGR", "RGB", "BGR"])
@pytest.mark.parametrize("padding", [0, 7])
def test_any_order_of_bytes_is_read_without_its_padding(order, padding):
    planes = dict(zip("BGRxA", np.arange(75, dtype=np.uint8).reshape(5, 3, 5), strict=True))
    rows = np.dstack([planes[each] for each in order]).reshape(3, -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    expected, video = np.dstack([planes[each] for each in "BGR"]), pods.Format(order, Size(5, 3))
    for crop, part in [(Rect(0, 0, 0, 0), np.s_[:]), (Rect(1, 1, 9, 1), np.s_[1:2, 1:])]:
        pixels = pipewire.unpack(rows.tobytes(), rows.shape[1], video, crop)
        assert (pixels.flags.c_contiguous, pixels.shape[2]) == (True, 4)
        assert np.array_equal(pixels[..., :3], expected[part])
