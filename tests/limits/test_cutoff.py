import asyncio
import shutil
import subprocess

import pytest

from gapreel.recording import cutoff
from gapreel.recording.cutoff import Cutoff
from gapreel.recording.open_recordings import OpenRecordings
from gapreel_sdk.settings import least_free_bytes
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.refusals import refused

HOUR_S = 3600


def start(inside, kind, hours_ago=0, session="test"):
    recording_id = inside.call("rec_start", session, target={"kind": kind}).recording_id
    inside.services[OpenRecordings].open[recording_id].clock._origin -= hours_ago * HOUR_S
    return recording_id


def still_open(inside):
    inside.wait(inside.services[Cutoff].look())
    return set(inside.services[OpenRecordings].open)


def more_than_is_free_gb(path):
    return shutil.disk_usage(path).total // 10**9 + 1


def test_a_recording_is_stopped_after_a_day_and_its_caller_is_told_why(inside):
    forgotten, recent = start(inside, "none", 24), start(inside, "none", 23.9, "other")
    inside.call("rec_mark", note="Kept")
    assert still_open(inside) == {recent}
    told = inside.call("rec_get", recording_id=forgotten)
    reason = "it reached the limit of 24 h (recording.max_hours)"
    assert (told.state, [hole.reason for hole in told.health.missing]) == ("interrupted", [reason])
    assert [event.note for event in told.events if event.kind == "mark"] == ["Kept"]
    assert reason in refused("not_recording", inside.call, "rec_mark", note="Late").message
    start(inside, "none")
    inside.call("rec_stop")
    assert reason not in refused("not_recording", inside.call, "rec_stop").message


def test_no_limit_on_length_stays_none_when_the_settings_are_then_broken(inside):
    inside.set("recording.max_hours", 0)
    recording_id = start(inside, "none", 1000)
    assert still_open(inside) == {recording_id}
    inside.home.settings.write_text("[recording")
    assert still_open(inside) == {recording_id}


def test_what_hooks_keep_has_no_limit_on_its_length(inside):
    recording_id = start(inside, "none", 1000)
    inside.services[OpenRecordings].open[recording_id].fed_by = "hooks"
    assert still_open(inside) == {recording_id}


def test_a_low_disk_ends_filming_with_a_reel_and_lets_timelines_go_on(inside):
    filmed, timeline = start(inside, "terminal"), start(inside, "none", session="other")
    inside.call("rec_mark", note="Kept")
    assert still_open(inside) == {filmed, timeline}
    inside.set("recording.min_free_gb", more_than_is_free_gb(inside.home.path))
    assert still_open(inside) == {timeline}
    (hole,) = inside.call("rec_get", recording_id=filmed).health.missing
    assert "recording.min_free_gb" in hole.reason
    assert hole.reason in inside.notices()
    assert hole.reason in refused("disk_full", start, inside, "terminal").message
    assert ffmpeg.decodes_cleanly(inside.call("rec_export", recording_id=filmed).artifact.path)
    assert start(inside, "none", session="third")
    inside.set("recording.min_free_gb", 0)
    assert start(inside, "terminal") and not inside.notices()


def test_a_small_disk_keeps_a_share_free_unless_the_owner_chose():
    assert [least_free_bytes(None, size) for size in (10**12, 10**8)] == [5 * 10**8, 5 * 10**6]
    assert least_free_bytes(2, 10**8) == 2 * 10**9


def test_it_looks_by_itself_and_not_once_nothing_is_open(inside, monkeypatch):
    monkeypatch.setattr(cutoff, "_LOOK_S", 0.01)
    for _ in range(2):
        start(inside, "none", 25)
        inside.wait(asyncio.wait_for(inside.services[Cutoff]._watching, 60))
        assert not inside.services[OpenRecordings].open


@pytest.mark.long
def test_a_run_that_is_cut_off_goes_on_and_still_gives_its_reel(fresh):
    fresh.data("config", "set", "recording.max_hours", "0.0001")
    client = fresh.start().client()
    words = ("run", "-o", "reel.mp4", "--", "sh", "-c", "echo one; read _; echo two; exit 3")
    with fresh.popen(*words, stdin=subprocess.PIPE) as run:
        eventually(lambda: client.rec_list(outcome="interrupted").items)
        out, err = run.communicate(b"\n", timeout=60)
    assert (run.returncode, out) == (3, b"one\ntwo\n")
    assert b"recording.max_hours" in err
    assert ffmpeg.decodes_cleanly(fresh.cwd / "reel.mp4")

    fresh.data("config", "set", "recording.min_free_gb", more_than_is_free_gb(fresh.home))
    done = fresh.cli("run", "--", "echo", "three")
    assert (done.returncode, done.out) == (0, "three\n")
    assert "without recording it" in done.err and "recording.min_free_gb" in done.err
    assert "recording.min_free_gb" in fresh.data("doctor")["checks"][0]["next"]
