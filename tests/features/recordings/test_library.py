import json
import shutil
import sqlite3
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.components import require, require_program
from tests.support.install import Install
from tests.support.refusals import refused
from tests.support.staged import Staged, number_in

NONE = {"kind": "none"}


def record(client, label, *notes, **options):
    recording_id = client.rec_start(NONE, label=label, **options).recording_id
    for note in notes:
        client.rec_mark(note)
    client.rec_stop()
    return recording_id


def found(client, *query, **options):
    return [item.recording_id for item in client.rec_list(*query, **options).items]


@pytest.fixture
def staged(shared):
    staged = Staged(shared.home / "recordings", f"rec_{uuid.uuid4().hex[:16]}")
    staged.show(0)
    action = staged.begin(1000)
    staged.move(1010, 1500)
    staged.end(1100, action)
    staged.show(9000)
    staged.stop(10_000)
    return staged.folder


def test_the_catalog_finds_words_in_labels_and_notes_newest_first(client):
    project = uuid.uuid4().hex
    first = record(client, "Straße checkout", "100% of 注文 done", project=project)
    second = record(client, "Login", "checkout 'quoted' \"twice\"", project=project)
    for query, ids in {
        None: [second, first],
        "CHECKOUT": [second, first],
        "strasse done": [first],
        "注文": [first],
        "%": [first],
        "'quoted' \"": [second],
        "login done": [],
    }.items():
        assert found(client, query, project=project) == ids
    page = client.rec_list(project=project, limit=1)
    assert (page.total, page.next_offset) == (2, 1)
    assert found(client, project=project, offset=1) == [first]


def test_an_open_recording_is_found_by_what_was_just_said(client):
    recording_id, word = client.rec_start(NONE).recording_id, uuid.uuid4().hex
    assert found(client, word) == []
    client.rec_action_begin(word)
    assert [(i.recording_id, i.state) for i in client.rec_list(word).items] == [
        (recording_id, "recording")
    ]


def test_deleting_removes_the_folder_and_the_listing_but_not_while_recording(client):
    recording_id = client.rec_start(NONE, label=(word := uuid.uuid4().hex)).recording_id
    path = Path(client.rec_get().path)
    refused("already_recording", client.rec_delete, recording_id)
    client.rec_stop()
    client.rec_delete(recording_id)
    assert not list(path.parent.glob(f"{path.name}*"))
    assert found(client, word) == []
    refused("not_found", client.rec_get, recording_id)


@pytest.mark.parametrize("recording_id", ["..", "../recordings", "/etc", "rec_" + "0" * 16, "\0"])
def test_an_id_that_is_not_a_recordings_is_not_found(client, recording_id):
    refused("not_found", client.rec_delete, recording_id)
    refused("not_found", client.export_get, recording_id)


def test_frames_show_the_picture_before_an_action_and_after_it_has_settled(client, staged):
    def shown(frame):
        return Path(frame.path).name, number_in(np.asarray(Image.open(frame.path)))

    frames = client.rec_frames(staged.id, "evt-001").frames
    assert list(map(shown, frames)) == [("evt-001.before.jpg", 0), ("evt-001.after.jpg", 1490)]
    for at_ms, picture in [(0, 0), (1100, 1090), (8999, 1490), (9000, 9000)]:
        assert shown(client.rec_frames(staged.id, at_ms=at_ms).frames[0])[1] == picture
    refused("invalid_request", client.rec_frames, staged.id)
    refused("invalid_request", client.rec_frames, staged.id, at_ms=10_001)
    refused("not_found", client.rec_frames, staged.id, "../evt-001")


def test_the_same_options_give_the_same_export_and_a_lost_one_is_made_again(client, staged):
    first = client.rec_export(staged.id)
    assert (first.status, first.progress, first.package_path) == ("ready", 1.0, None)
    assert "not masked" in first.notices[0]
    assert client.rec_export(staged.id, "clips_only") == first == client.export_get(first.export_id)
    assert client.export_cancel(first.export_id) == first
    assert client.rec_export(staged.id, "padded").export_id != first.export_id
    Path(first.artifact.path).unlink()
    assert client.rec_export(staged.id).artifact == first.artifact


def test_a_failed_export_is_tried_again(client, staged):
    video = staged.video.read_bytes()
    staged.video.write_bytes(b"")
    failed = client.rec_export(staged.id)
    assert (failed.status, failed.artifact) == ("failed", None)
    assert "video.flv" in failed.error
    assert client.rec_get(staged.id).health.missing[0].reason == "the video file is cut short"
    staged.video.write_bytes(video)
    shutil.rmtree(staged.exports)
    staged.exports.write_text("in the way")
    failed = client.rec_export(staged.id)
    assert (failed.status, failed.artifact) == ("failed", None)
    staged.exports.unlink()
    again = client.rec_export(staged.id)
    assert (again.export_id, again.status) == (failed.export_id, "ready")


def test_a_cancelled_export_leaves_no_file(shared, client):
    staged = Staged(shared.home / "recordings", f"rec_{uuid.uuid4().hex[:16]}")
    staged.show(0)
    staged.stop(20 * 24 * 3600 * 1000)
    export = client.rec_export(staged.folder.id, "padded", wait_ms=0)
    assert export.status == "rendering"
    assert client.rec_export(staged.folder.id, "padded", wait_ms=0).export_id == export.export_id
    assert client.export_cancel(export.export_id).status == "cancelled"
    assert list(staged.folder.path.glob("exports/*")) == []
    assert client.events_poll().events[-1].type == "export.cancelled"


def test_an_open_recording_exports_what_it_has_so_far(client):
    client.rec_start({"kind": "terminal"})
    client.rec_mark("First")
    early = client.rec_export()
    client.rec_mark("Second")
    assert [len(export.placements) for export in (early, client.rec_export())] == [1, 2]


def test_a_reel_is_served_in_ranges_and_nothing_outside_its_folder_is(shared, client, staged):
    reel = Path(client.rec_export(staged.id).artifact.path).read_bytes()
    (link,) = client.rec_get(staged.id).exports
    (staged.path / "leak").symlink_to(shared.home / "token")
    with shared.http() as http:
        part = http.get(link.track_url, headers={"Range": "bytes=4-11"})
        assert (part.status_code, part.content) == (206, reel[4:12])
        assert http.get(link.track_url, headers={"Authorization": ""}).status_code == 401
        for path in ("leak", "..%2F..%2Ftoken", "%2Fetc%2Fpasswd", "exports", "%00"):
            assert http.get(f"/library/recordings/{staged.id}/files/{path}").status_code == 404


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100, None])
def test_the_catalog_is_rebuilt_and_one_bad_recording_hides_no_other(fresh, damage):
    client = fresh.start().client()
    good, bad, gone = (record(client, label, "needle") for label in ("good", "bad", "gone"))
    fresh.data("daemon", "stop")
    (fresh.home / "recordings" / bad / "journal.jsonl").write_bytes(bytes(100))
    shutil.rmtree(fresh.home / "recordings" / gone)
    catalog = fresh.home / "catalog.sqlite"
    catalog.unlink() if damage is None else catalog.write_bytes(damage)
    fresh.start()
    assert found(client, "needle") == [good]
    assert client.rec_get().recording_id == good
    refused("unreadable", client.rec_get, bad)
    reindexed = fresh.data("reindex")
    assert (reindexed["recordings"], reindexed["unreadable"]) == (2, [bad])
    client.rec_delete(bad)
    assert found(client) == [good]


@pytest.mark.long
def test_a_catalog_damaged_deep_inside_is_rebuilt_when_that_shows(fresh):
    client = fresh.start().client()
    first = record(client, "first")
    fresh.data("daemon", "stop")
    with closing(sqlite3.connect(fresh.home / "catalog.sqlite")) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'words'").fetchone()
    with (fresh.home / "catalog.sqlite").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    fresh.start()
    second = record(client, "second")
    assert found(client) == [second, first]


@pytest.mark.long
def test_a_full_disk_still_lets_the_owner_stop_read_restart_and_delete(tmp_path):
    with Install(tmp_path) as user:
        user.home.mkdir()
        script = """
            set -e; mount -t tmpfs -o size=4m none "$GAPREEL_HOME"; trap 'gapreel daemon stop' EXIT
            fill() { cat /dev/zero >>"$GAPREEL_HOME/ballast" 2>/dev/null || true; }
            gapreel rec start --target none; gapreel rec mark kept; fill
            gapreel rec mark "$(printf %9000s . | tr ' ' x)" --json || true
            gapreel rec stop --json; gapreel rec get --json
            gapreel daemon stop; gapreel daemon start; gapreel rec delete last --json
        """
        namespace = [require_program("unshare"), "--mount", "--map-root-user"]
        trial = subprocess.run([*namespace, "true"], capture_output=True)
        require(trial.returncode == 0, "A private mount namespace", "allow user namespaces")
        done = subprocess.run([*namespace, "sh", "-c", script], env=user.env, capture_output=True)
    assert done.returncode == 0, done
    mark, stop, get, delete = (json.loads(x) for x in done.stdout.splitlines() if x[:1] == b"{")
    assert (mark["code"], stop["ok"], delete["ok"]) == ("disk_full", True, True)
    assert [event["note"] for event in get["data"]["events"] if "note" in event] == ["kept"]
    assert not get["data"]["health"]["complete"]
