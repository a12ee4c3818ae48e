import asyncio
import math
import os
import threading
import time

import pytest

from gapreel.features.administration.owner import Owner
from gapreel.features.exports import jobs
from gapreel.recording.announcements import Announcer
from gapreel.recording.library import Library
from gapreel.recording.retention import GRACE_S, Retention
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.staged import Staged

DAY_S = 86_400


def store(recordings, days_old, megabytes=0):
    """A recording that ended so long ago."""
    ended_at = time.time() - days_old * DAY_S
    staged = Staged(recordings, f"rec_{int(ended_at):08x}{os.urandom(4).hex()}")
    staged.show(0)
    staged.stop(100)
    with (staged.folder.path / "ballast").open("wb") as file:
        file.truncate(megabytes * 10**6)
    os.utime(staged.folder.journal, (ended_at, ended_at))
    return staged.folder.id


def kept(inside):
    inside.wait(inside.services[Retention].sweep())
    return {path.name for path in inside.home.recordings.iterdir()}


def later(inside, monkeypatch, seconds):
    monkeypatch.setattr(inside.services[Retention], "_clock", lambda: time.time() + seconds)


def test_by_default_nothing_is_deleted_and_no_sweep_is_ever_due(inside):
    old = store(inside.home.recordings, 3000, 1000)
    new = inside.call("rec_start", target={"kind": "none"}).recording_id
    inside.call("rec_stop")
    assert inside.services[Retention].due_at == math.inf
    assert kept(inside) == {old, new}
    assert inside.notices() == ""


def test_what_is_too_old_goes_and_the_next_sweep_is_when_the_next_one_expires(inside):
    old, *young = (store(inside.home.recordings, days) for days in (31, 29, 1))
    inside.services[Library].reconcile()
    inside.set("retention.max_days", 30)
    assert kept(inside) == set(young)
    assert {item.recording_id for item in inside.call("rec_list").items} == set(young)
    assert inside.services[Retention].due_at == pytest.approx(time.time() + DAY_S, abs=600)
    (told,) = inside.call("events_poll", all_sessions=True).events
    assert (told.type, told.recording_id) == ("recording.deleted", old)
    assert "deleted 1 recording since" in inside.notices()


def test_the_oldest_go_until_the_rest_fit_and_then_no_sweep_is_due(inside):
    ids = [store(inside.home.recordings, days, 4) for days in (4, 3, 2, 1)]
    inside.set("retention.max_gb", 0.01)
    assert kept(inside) == set(ids[2:])
    assert inside.services[Retention].due_at == math.inf


def test_size_takes_neither_the_newest_nor_an_open_one_and_status_says_so(inside):
    _, newest = (store(inside.home.recordings, days, 4) for days in (2, 1))
    open_one = inside.call("rec_start", target={"kind": "none"}).recording_id
    inside.set("retention.max_gb", 0.001)
    assert kept(inside) == {newest, open_one}
    assert "take more than 1.0 MB" in inside.notices()


def test_an_open_recording_outlasts_any_age_and_one_just_stopped_stays_a_minute(
    inside, monkeypatch
):
    recording_id = inside.call("rec_start", target={"kind": "none"}).recording_id
    inside.set("retention.max_days", "0.000000001")
    later(inside, monkeypatch, DAY_S)
    assert kept(inside) == {recording_id}
    inside.call("rec_stop")
    assert inside.services[Retention].due_at < math.inf
    later(inside, monkeypatch, 1)
    assert kept(inside) == {recording_id}
    later(inside, monkeypatch, GRACE_S + 1)
    assert kept(inside) == set()


def test_one_being_exported_stays_until_its_reel_could_be_fetched_and_no_other_pays(
    inside, monkeypatch
):
    ids = [store(inside.home.recordings, days, 4) for days in (3, 2, 1)]
    go, render = threading.Event(), jobs.render
    monkeypatch.setattr(jobs, "render", lambda *given: go.wait(60) and render(*given))
    export_id = inside.call("rec_export", recording_id=ids[0], wait_ms=0).export_id
    inside.set("retention.max_gb", 0.01)
    with monkeypatch.context() as long_after:
        long_after.setattr(jobs, "GRACE_S", 0)
        while_rendering = kept(inside)
        go.set()
    assert inside.call("export_get", export_id=export_id, wait_ms=60_000).status == "ready"
    assert while_rendering == kept(inside) == set(ids)
    monkeypatch.setattr(jobs, "GRACE_S", 0)
    assert kept(inside) == set(ids[1:])


def test_only_recordings_of_its_own_are_deleted(inside, tmp_path):
    elsewhere, recordings = tmp_path / "archive", inside.home.recordings
    linked = store(elsewhere, 100)
    (recordings / linked).symlink_to(elsewhere / linked)
    (recordings / "rec_notes").mkdir()
    undated = store(recordings, 1)
    os.utime(recordings / undated / "journal.jsonl", (0, 0))
    inside.set("retention.max_days", 30)
    assert kept(inside) == {linked, "rec_notes", undated}


def test_one_that_cannot_be_deleted_is_named_and_does_not_save_the_others(inside):
    stuck, _ = (store(inside.home.recordings, days) for days in (50, 40))
    (inside.home.recordings / f"{stuck}.deleting" / "in the way").mkdir(parents=True)
    inside.set("retention.max_days", 30)
    assert kept(inside) == {stuck, f"{stuck}.deleting"}
    assert f"could not delete {stuck}" in inside.notices()


def test_settings_that_cannot_be_read_delete_nothing(inside):
    old = store(inside.home.recordings, 100)
    inside.home.settings.write_text('[retention]\nmax_days = 30\nmax_gb = "lots"\n')
    assert kept(inside) == {old}
    assert "Retention deletes nothing. `retention.max_gb`" in inside.notices()


@pytest.mark.parametrize("text", ["-1", "1,5", "10GB", "nan", "inf", "1e400", ""])
def test_a_limit_that_is_no_plain_number_is_refused(inside, text):
    assert "gigabytes" in refused("invalid_request", inside.set, "retention.max_gb", text).next


def test_a_call_after_the_machine_slept_brings_on_the_sweep_that_was_due(inside, monkeypatch):
    store(inside.home.recordings, 29)
    inside.set("retention.max_days", 30)
    assert kept(inside)

    async def sleep_and_wake():
        keeping = asyncio.create_task(inside.services[Retention].keep())
        await asyncio.sleep(0)
        later(inside, monkeypatch, 2 * DAY_S)
        inside.services[Owner].meet(inside.caller())
        news = await inside.services[Announcer].since(0, None, 60)
        keeping.cancel()
        return [each.type for each in news.events]

    assert inside.wait(sleep_and_wake()) == ["recording.deleted"]


def test_a_daemon_sweeps_as_it_starts_and_as_soon_as_a_limit_is_lowered(fresh):
    ids = [store(fresh.home / "recordings", days) for days in (40, 20, 1)]
    (fresh.home / "settings.toml").write_text("[retention]\nmax_days = 30\n")
    client = fresh.start().client()
    eventually(lambda: not (fresh.home / "recordings" / ids[0]).exists())
    assert (fresh.home / "recordings" / ids[1]).exists()
    fresh.data("config", "set", "retention.max_days", "7")
    eventually(lambda: not (fresh.home / "recordings" / ids[1]).exists())
    assert [item.recording_id for item in client.rec_list().items] == ids[2:]
