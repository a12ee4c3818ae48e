"""A real screen with a clock on it, read back by ffmpeg and by Chromium."""

import io
import sys
import time
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tests.support import ffmpeg
from tests.support.chromium import chromium
from tests.support.install import eventually
from tests.support.staged import BITS, number_in
from tests.support.xserver import running, x_server

CLOCK = [sys.executable, str(Path(__file__).parents[1] / "support" / "x_clock.py")]
TOLERANCE_MS = 100


def epoch_ms(recording):
    return round(datetime.fromisoformat(recording.started_at).timestamp() * 1000)


def error_ms(film, pixels, at_ms):
    """How far the clock in a picture is from the wall time that it is said to show."""
    half = 1 << BITS - 1
    return abs((number_in(pixels) - epoch_ms(film.recording) - at_ms + half) % (2 * half) - half)


@pytest.fixture(scope="module", params=[20, pytest.param(60, marks=pytest.mark.long)])
def film(shared, tmp_path_factory, request):
    length_s = request.param
    ticks = tmp_path_factory.mktemp("clock") / "ticks"
    client = shared.client("clock")
    with x_server(480, 270) as x, ticks.open("w") as log, running(CLOCK, x.env, stdout=log):
        eventually(ticks.read_text)
        started = shared.data(
            "rec", "start", "--target=screen", "--session", "clock", env={"DISPLAY": x.display}
        )
        began = time.monotonic()
        for number, second in enumerate((2, length_s / 2, length_s - 2)):
            time.sleep(max(0, began + second - time.monotonic()))
            client.rec_action_begin(f"Action {number}")
            time.sleep(0.3)
            client.rec_action_end()
        time.sleep(max(0, began + length_s - time.monotonic()))
        stopped = client.rec_stop()
    assert (stopped.masking.modes, stopped.health.complete) == (["none"], True)
    assert "not masked" in started["notices"][0]
    recording = client.rec_get()
    return SimpleNamespace(
        length_ms=length_s * 1000,
        recording=recording,
        actions=[event for event in recording.events if event.kind == "action"],
        padded=client.rec_export(profile="padded"),
        reel=client.rec_export(),
    )


def test_padded_video_time_equals_wall_time(film):
    path = film.padded.artifact.path
    assert abs(ffmpeg.duration_ms(path) - film.recording.duration_ms) <= TOLERANCE_MS
    moments = range(0, film.length_ms, 2950)
    errors = [error_ms(film, ffmpeg.seek(path, at), at) for at in moments]
    print("padded errors, ms:", errors)
    assert max(errors) <= TOLERANCE_MS


def test_each_placement_shows_the_frame_of_its_moment(film):
    frames = ffmpeg.all_frames(film.reel.artifact.path)
    errors = []
    for action, placed in zip(film.actions, film.reel.placements, strict=True):
        for reel_ms, at_ms in ((placed.at_ms, action.start_ms), (placed.end_at_ms, action.end_ms)):
            errors.append(error_ms(film, [p for at, p in frames if at <= reel_ms][-1], at_ms))
    print("placement errors, ms:", errors)
    assert max(errors) <= TOLERANCE_MS


@pytest.mark.long
def test_three_actions_far_apart_give_a_short_reel_that_plays_and_seeks_in_chromium(film, tmp_path):
    artifact = film.reel.artifact
    print("reel, ms:", artifact.duration_ms)
    assert film.recording.duration_ms >= film.length_ms
    assert artifact.duration_ms < 8000
    html = tmp_path / "player.html"
    html.write_text(f'<body style="margin:0"><video muted src="{Path(artifact.path).as_uri()}">')
    until = """(video, [event, act]) => new Promise((done, fail) => {
        video.addEventListener(event, () => done(video.currentTime), {once: true});
        video.onerror = () => fail(video.error.message);
        act === null ? video.play() : video.currentTime = act / 1000;
    })"""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(html.as_uri())
        video = page.locator("video")
        assert abs(video.evaluate(until, ["ended", None]) * 1000 - artifact.duration_ms) < 50
        for index in (2, 0, 1):
            video.evaluate(until, ["seeked", film.reel.placements[index].at_ms + 1])
            pixels = np.asarray(Image.open(io.BytesIO(video.screenshot())))
            assert error_ms(film, pixels, film.actions[index].start_ms) <= TOLERANCE_MS


@pytest.mark.long
def test_a_killed_daemon_leaves_every_answered_event_and_the_last_picture(fresh):
    ticks = fresh.root / "ticks"
    client = fresh.start().client()
    with x_server(480, 270) as x, ticks.open("w") as log:
        fresh.data(
            "rec", "start", "--target=screen", "--session", "test", env={"DISPLAY": x.display}
        )
        client.rec_action_begin("Cut short")
        with running([*CLOCK, "40"], x.env, stdout=log):
            eventually(lambda: len(ticks.read_text().split()) == 40)
            last = int(ticks.read_text().split()[-1]) % (1 << BITS)
            (video,) = fresh.home.glob("recordings/*/video.flv")
            eventually(lambda: number_in(ffmpeg.all_frames(video)[-1][1]) == last)
            answered = [client.rec_mark(f"Mark {number}").id for number in range(3)]
            fresh.kill()
    recording = fresh.start().client().rec_get()
    assert (recording.state, recording.health.complete) == ("interrupted", False)
    assert [(e.id, e.status) for e in recording.events if e.id] == [
        ("evt-001", "unfinished"),
        *((mark_id, None) for mark_id in answered),
    ]
    assert client.rec_list().items[0].state == "interrupted"
    for profile in ("clips_only", "padded"):
        frames = ffmpeg.all_frames(client.rec_export(profile=profile).artifact.path)
        assert number_in(frames[-1][1]) == last


def test_a_recording_stopped_at_once_exports_its_one_frame(shared, client):
    with x_server(321, 241) as x:
        shared.data(
            "rec",
            "start",
            "--target=screen",
            "--session",
            client.session,
            env={"DISPLAY": x.display},
        )
        assert client.rec_status().feed.frames == 1
        artifact = client.rec_stop(export=True).artifact
    assert (artifact.width, artifact.height) == (322, 242)
    assert ffmpeg.decodes_cleanly(artifact.path)
    assert ffmpeg.decodes_cleanly(client.rec_export(profile="padded").artifact.path)
