"""Faults under a running daemon, which goes on after each."""

import json
import os
import shutil
import signal
import socket
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from websockets.sync.client import connect

from gapreel.recording.announcements import KEPT
from gapreel.recording.pulse import STALLED
from gapreel_sdk.home import Home
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.daemon.test_tab_feed import say, stop
from tests.e2e.test_clock import CLOCK, epoch_ms
from tests.sdk.cdp.hardships import starved
from tests.support import ffmpeg
from tests.support.components import require_program
from tests.support.install import PATIENCE_S, Install, eventually
from tests.support.refusals import refused
from tests.support.staged import BITS, number_in
from tests.support.xserver import running, x_server

NONE, TERMINAL = {"kind": "none"}, {"kind": "terminal"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A daemon that permissions bind, even if the tests run as root."""
    with Install(tmp_path_factory.mktemp("faults")) as user:
        bound = [require_program("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 else []
        with running([*bound, user.program, "daemon", "serve"], user.env):
            eventually((user.home / "daemon.json").exists)
            yield user


@pytest.fixture
def daemon(shared):
    return psutil.Process(shared.address["pid"])


@pytest.fixture
def screen(client):
    """An X server with a clock on it, which the client is recording."""
    with x_server(320, 96) as x, running(CLOCK, x.env):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DISPLAY", x.display)
            client.rec_start({"kind": "screen"})
        films_on(client)
        yield x


def films_on(client, more=5):
    frames = client.rec_status().feed.frames
    eventually(lambda: client.rec_status().feed.frames > frames + more)


def reasons(recording):
    return " ".join(hole.reason for hole in recording.health.missing)


def notes(recording):
    return [event.note for event in recording.events if event.kind == "mark"]


def listed(client):
    return [item.recording_id for item in client.rec_list(limit=100).items]


@contextmanager
def no_room(daemon):
    """No file can grow, as on a full disk, and nothing else has to be filled for that."""
    before = daemon.rlimit(psutil.RLIMIT_FSIZE)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        daemon.rlimit(psutil.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    try:
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def test_writes_that_fail_are_named_at_once_and_filming_resumes(client, daemon, screen):
    client.rec_mark("Before")
    with no_room(daemon):
        refused("storage_failed", client.rec_mark, "Refused")
        assert "could not be written" in reasons(client.rec_get())
        assert client.rec_export().status == "failed"
    films_on(client)
    client.rec_mark("After")
    stopped = client.rec_stop(export=True)
    assert "could not be written" in reasons(stopped)
    assert notes(client.rec_get()) == ["Before", "After"]
    assert ffmpeg.decodes_cleanly(stopped.artifact.path)


def test_a_read_only_folder_is_read_and_each_write_names_it(shared, client):
    recording_id = client.rec_start(TERMINAL).recording_id
    client.rec_mark("Kept")
    client.rec_stop()
    with read_only(folder := shared.home / "recordings"):
        assert str(folder) in refused("storage_failed", client.rec_start, NONE).message
        assert str(folder) in refused("storage_failed", client.rec_delete, recording_id).message
        assert str(folder) in client.rec_export().error
        assert client.catalog_reindex().unreadable == []
        assert (notes(client.rec_get()), client.rec_get().health.complete) == (["Kept"], True)
    assert client.rec_export().status == "ready"


def test_a_folder_that_may_not_be_read_hides_no_other(shared, client):
    barred, other = ([client.rec_start(NONE), client.rec_stop()][0].recording_id for _ in range(2))
    (shared.home / "recordings" / barred).chmod(0)
    try:
        assert client.catalog_reindex().unreadable == [barred]
        assert other in listed(client)
        assert "Permission denied" in refused("storage_failed", client.rec_get, barred).message
    finally:
        (shared.home / "recordings" / barred).chmod(0o700)
        client.catalog_reindex()


@pytest.mark.parametrize("whole_library", [False, True])
def test_a_folder_removed_while_recording_takes_no_more_steps(shared, client, whole_library):
    recording_id = client.rec_start(TERMINAL).recording_id
    folder = Path(client.rec_get().path)
    shutil.rmtree(folder.parent if whole_library else folder)
    assert "were removed" in refused("not_found", client.rec_mark, "Into the void").message
    assert recording_id not in listed(client)
    assert recording_id in refused("not_found", client.rec_stop).message
    assert client.library_overview().recordings == len(listed(client))
    following = client.rec_start(TERMINAL).recording_id
    assert client.rec_stop(export=True).artifact
    assert following in listed(client) and recording_id not in listed(client)


def test_a_catalog_deleted_under_the_daemon_is_not_missed(shared, client):
    word = uuid.uuid4().hex
    client.rec_start(NONE, label=word)
    for path in shared.home.glob("catalog.sqlite*"):
        path.unlink()
    recording_id = client.rec_stop().recording_id
    assert [item.recording_id for item in client.rec_list(word).items] == [recording_id]
    client.catalog_reindex()


def test_when_the_x_server_dies_the_timeline_goes_on_and_the_reel_is_made(client, screen):
    os.kill(screen.pid, signal.SIGKILL)
    eventually(lambda: "X server" in reasons(client.rec_get()))
    mark = client.rec_mark("In the dark")
    stopped = client.rec_stop(export=True)
    (hole,) = (each for each in stopped.health.missing if "X server" in each.reason)
    assert hole.start_ms <= mark.at_ms <= hole.end_ms == stopped.duration_ms
    assert ffmpeg.decodes_cleanly(stopped.artifact.path)


def assert_every_stall_is_named(client):
    """The clock on the screen never stops, so the reel must not either."""
    recording, half = client.rec_get(), 1 << BITS - 1
    frames = ffmpeg.all_frames(client.rec_export(profile="padded").artifact.path)
    assert frames[-1][0] > recording.duration_ms - 100
    for at_ms, pixels in frames[len(frames) // 10 :]:
        stale_ms = (epoch_ms(recording) + at_ms - number_in(pixels) + half) % (2 * half) - half
        holes = recording.health.missing
        assert stale_ms < 2500 or any(h.start_ms <= at_ms <= h.end_ms + 500 for h in holes)


def test_a_daemon_that_gets_no_cpu_names_what_it_did_not_see(client, daemon, screen):
    daemon.suspend()
    try:
        with pytest.raises(psutil.TimeoutExpired):
            daemon.wait(2.7)
    finally:
        daemon.resume()
    holes = client.rec_stop().health.missing
    assert max(h.end_ms - h.start_ms for h in holes if h.reason == STALLED) >= 2600


@pytest.mark.long
@pytest.mark.alone
def test_a_starved_daemon_drops_pictures_but_neither_time_nor_steps(fresh):
    client = fresh.start().client()
    with x_server(320, 96) as x, running(CLOCK, x.env):
        fresh.data(
            "rec", "start", "--target=screen", "--session", "test", env={"DISPLAY": x.display}
        )
        films_on(client, 60)
        for thread in psutil.Process(fresh.address["pid"]).threads():
            os.sched_setscheduler(thread.id, os.SCHED_IDLE, os.sched_param(0))
        with starved(None):
            for number in range(5):
                client.rec_mark(str(number))
                films_on(client, 2)
        client.rec_stop()
    assert notes(client.rec_get()) == list("01234")
    assert_every_stall_is_named(client)


def test_a_listener_that_never_reads_holds_up_nobody_and_is_owed_no_backlog(shared, client):
    plug, port, count = socket.socket(), shared.address["port"], KEPT + 3000
    # Small buffers on both sides, which a few hundred announcements fill.
    plug.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    plug.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 256)
    plug.connect(("127.0.0.1", port))
    options = {"additional_headers": {"Authorization": f"Bearer {shared.token}"}, "max_queue": 1}
    with connect(f"ws://127.0.0.1:{port}/events", sock=plug, ping_interval=None, **options) as deaf:
        client.rec_start(NONE)
        with open_socket(Wire(Home(shared.home), client.session), "/feed") as feed:
            say(feed, "tab", size=[320, 200], pictured=False)
            feed.recv(PATIENCE_S)
            for _ in range(count):
                say(feed, "mark", note="Again", severity="info")
            stop(feed)
        assert client.rec_mark("Last").id == f"evt-{count + 1}"
        assert client.rec_stop().health.complete
        heard = []
        while "recording.stopped" not in heard[-1:]:
            heard.append(json.loads(deaf.recv(PATIENCE_S))["type"])
    assert KEPT <= len(heard) < count
