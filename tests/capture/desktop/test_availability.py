import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import psutil
import pytest

from gapreel.capture.desktop import Desktop, check_screen, deadline, list_targets, open_source
from gapreel_sdk.errors import GapreelError
from tests.capture.desktop.stage import desktop_of, filming, source_threads
from tests.support.install import eventually
from tests.support.xserver import x_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These are the rules for Linux.")

CALLS = [check_screen, list_targets, partial(open_source, "screen", None)]


def assert_unavailable(desktop, reason):
    for call in CALLS:
        with pytest.raises(GapreelError, match=f"{reason}.*capture_unavailable"):
            call(desktop)


@contextmanager
def frozen(server):
    os.kill(server.pid, signal.SIGSTOP)
    try:
        eventually(lambda: psutil.Process(server.pid).status() == psutil.STATUS_STOPPED)
        yield
    finally:
        os.kill(server.pid, signal.SIGCONT)


def test_xvfb_run_in_a_wayland_session_films_neither():
    with x_server(320, 200) as server:
        assert_unavailable(Desktop(server.display, None, wayland=True), "screen of its own")


def test_the_daemons_own_display_and_cookie_are_not_used(monkeypatch):
    with x_server(320, 200, auth=True) as server:
        monkeypatch.setenv("DISPLAY", server.display)
        monkeypatch.setenv("XAUTHORITY", server.xauthority)
        monkeypatch.setenv("HOME", server.env["HOME"])
        assert_unavailable(Desktop(None, None, False), "DISPLAY is not set")
        assert_unavailable(Desktop("", None, False), "DISPLAY is not set")
        assert_unavailable(Desktop(server.display, None, False), "cookies in ~/.Xauthority")
        assert subprocess.check_output(["printenv", "XAUTHORITY"]).strip() == os.fsencode(
            server.xauthority
        )


def test_two_callers_film_two_servers_with_their_own_cookies_at_once():
    def film(server):
        with filming(server, "screen") as seen:
            return seen.size

    with (
        x_server(320, 200, auth=True) as one,
        x_server(400, 300, auth=True) as two,
        ThreadPoolExecutor(8) as callers,
    ):
        assert list(callers.map(film, [one, two] * 8)) == [(320, 200), (400, 300)] * 8
        with pytest.raises(GapreelError, match="cookies"):
            check_screen(Desktop(one.display, two.xauthority, False))


def test_a_display_with_no_server_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        display = f"127.0.0.1:{reserved.getsockname()[1] - 6000}"
        assert_unavailable(Desktop(display, None, False), f"No X server at {display}")


@pytest.mark.parametrize(("display", "xauthority"), [("\0", None), ("é", None), ("x", "a\0")])
def test_impossible_characters_are_refused(display, xauthority):
    with pytest.raises(GapreelError, match="invalid_request"):
        check_screen(Desktop(display, xauthority, False))


def test_an_unknown_kind_is_refused():
    with pytest.raises(GapreelError, match=r"screen, window or app.*invalid_request"):
        open_source("tab", None, Desktop(None, None, False))


def test_a_screen_with_too_few_colours_is_refused():
    with x_server(320, 200, options=("-noreset", "-screen", "0", "320x200x16")) as server:
        assert_unavailable(desktop_of(server), "16-bit")


def test_a_server_that_resets_after_each_client_can_be_checked_and_then_filmed():
    with x_server(320, 200, options=()) as server:
        for _ in range(5):
            check_screen(desktop_of(server))
            with filming(server, "screen") as seen:
                assert seen.size == (320, 200)


def test_a_frozen_server_fails_calls_and_holds_up_no_other_server(monkeypatch):
    with x_server(320, 200) as stuck, x_server(320, 200) as well:
        with frozen(stuck):
            with monkeypatch.context() as impatient:
                impatient.setattr(deadline, "ANSWER_S", 0.2)
                assert_unavailable(desktop_of(stuck), "did not answer")
            assert list_targets(desktop_of(well))
        eventually(lambda: not source_threads())


def test_a_source_stops_while_its_server_is_frozen():
    with x_server(320, 200) as server, filming(server, "screen") as seen, frozen(server):
        seen.source.stop()
        eventually(lambda: not source_threads())


def test_a_source_lets_go_of_everything_whether_or_not_it_started():
    with x_server(320, 200) as server:
        check_screen(desktop_of(server))
        before = psutil.Process().num_fds()
        open_source("screen", None, desktop_of(server)).stop()
        with filming(server, "screen"), pytest.raises(GapreelError):
            open_source("screen", "9", desktop_of(server))
        eventually(lambda: not source_threads())
        assert psutil.Process().num_fds() <= before


def test_importing_loads_no_library_and_a_missing_libxcb_is_explained():
    script = """
import sys
from gapreel.capture.desktop import Desktop, check_screen
print(sorted({"mss", "numpy"} & sys.modules.keys()))
from gapreel.capture.desktop.x11 import xcb
xcb.LIBRARY = "libabsent.so"
check_screen(Desktop("unused", None, False))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n"
    assert "Install libxcb" in done.stderr.splitlines()[-1]
