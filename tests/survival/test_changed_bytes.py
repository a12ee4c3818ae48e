"""No single changed byte of a journal or a video passes for a whole recording."""

import json
import random
import shutil
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

from gapreel.features.reels.frames import frame_at
from gapreel.features.reels.reel import copy_reel
from gapreel.features.tapes.making import make_tape
from gapreel.media.video import Video
from gapreel.recording import account, entries
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.timeline.cut import plan_cut
from gapreel.timeline.model import VIDEO_CUT_SHORT, VIDEO_DAMAGED, read_timeline
from gapreel_sdk import GapreelError
from gapreel_sdk.arguments import RecList
from gapreel_sdk.home import Home
from tests.support import ffmpeg
from tests.support.refusals import refused
from tests.support.staged import Staged, number_in


def record(recordings, status="ok"):
    """Each picture spells its time. There are key frames at 0, 1000, 2000 and 3000."""
    staged = Staged(recordings)
    staged.move(0, 600, every_ms=200)
    for second in (1000, 2000):
        step = staged.begin(second)
        staged.move(second + 200, second + 600, every_ms=200)
        staged.end(second + 600, step, status if second == 2000 else "ok")
    return staged.folder, staged.stop(3000)


def change(path, at, new=None):
    data = path.read_bytes()
    path.write_bytes(data[:at] + bytes([data[at] ^ 1 if new is None else new]) + data[at + 1 :])


def tags_of(folder, timeline):
    with Video(folder.video, timeline.keys) as video:
        return list(video.tags(video.key_offset(0)))


def holes(folder, timeline):
    return [tuple(dict(hole).values()) for hole in account.health(folder, timeline).missing]


def test_every_changed_byte_of_a_video_is_named(tmp_path):
    folder, timeline = record(tmp_path)
    data, chance = folder.video.read_bytes(), random.Random(1)
    assert holes(folder, timeline) == []
    for at, old in enumerate(data):
        # A tag's two types, and the digit of the version before.
        others = {9, 18, ord("1")} if at < timeline.keys[0].offset else set()
        for new in {old ^ 1 << chance.randrange(8), *others} - {old}:
            folder.video.write_bytes(data[:at] + bytes([new]) + data[at + 1 :])
            assert account.summary(folder, timeline).outcome == "damaged", (at, new)
            assert holes(folder, timeline), (at, new)


@pytest.mark.parametrize("name", ["journal.jsonl", "video.flv"])
@pytest.mark.parametrize("status", ["ok", "failed"])
def test_no_changed_byte_gives_a_complete_recording_or_a_listing_that_says_ok(
    tmp_path, name, status
):
    home = Home(tmp_path)
    folder, _ = record(home.recordings, status)
    sound = {path: path.read_bytes() for path in (folder.journal, folder.video)}
    data, chance = sound[folder.path / name], random.Random(3)
    ends = [at for at, byte in enumerate(data) if byte == 10][:30]
    places = [*ends, *range(len(data) - 20, len(data)), *chance.sample(range(len(data)), 100)]
    with closing(Library(home)) as recordings:
        recordings.reconcile()
        for at in places:
            assert recordings.search(RecList()).items[0].outcome == status
            change(folder.path / name, at, data[at] ^ chance.randrange(1, 256))
            (listed,) = recordings.search(RecList()).items
            assert listed.outcome != "ok" and (listed.damaged or listed.state == "unreadable"), at
            try:
                assert holes(folder, recordings.timeline(folder)), at
            except GapreelError as error:
                assert error.code == "unreadable", at
            for path, content in sound.items():
                path.write_bytes(content)


def test_a_video_cut_at_any_tag_or_inside_one_is_named(tmp_path):
    folder, timeline = record(tmp_path)
    data = folder.video.read_bytes()
    for before, tag in pairwise(tags_of(folder, timeline)):
        for end in (tag.offset, tag.offset + 2, tag.end - 1):
            folder.video.write_bytes(data[:end])
            assert holes(folder, timeline) == [(before.at_ms, 3000, VIDEO_CUT_SHORT)]


@pytest.mark.parametrize("order", ["b", "ba", "aab"])
def test_lost_swapped_and_repeated_pictures_are_named(tmp_path, order):
    folder, timeline = record(tmp_path)
    data, (_, a, b, *_) = folder.video.read_bytes(), tags_of(folder, timeline)
    tags = {"a": data[a.offset : a.end], "b": data[b.offset : b.end]}
    folder.video.write_bytes(data[: a.offset] + b"".join(map(tags.get, order)) + data[b.end :])
    assert [reason for *_, reason in holes(folder, timeline)] == [VIDEO_DAMAGED]


@pytest.mark.parametrize(
    ("spoiled_ms", "hole", "shown"),
    [(0, (0, 1000), {400, 1200, 1400}), (1200, (1000, 2000), {0, 200, 400})],
)
def test_a_spoiled_picture_costs_only_those_up_to_the_next_key_frame(
    tmp_path, spoiled_ms, hole, shown
):
    folder, timeline = record(tmp_path)
    tag = next(tag for tag in tags_of(folder, timeline) if tag.at_ms == spoiled_ms)
    change(folder.video, tag.offset + 25)
    assert holes(folder, timeline) == [(*hole, VIDEO_DAMAGED)]
    refused("unreadable", frame_at, folder, timeline, spoiled_ms)
    assert frame_at(folder, timeline, hole[1])
    copy_reel(folder, timeline, plan_cut(timeline, "padded"), tmp_path / "r.mp4", lambda _: None)
    numbers = {number_in(pixels) for _, pixels in ffmpeg.all_frames(tmp_path / "r.mp4")}
    assert numbers == shown | {1400, 2200, 2400}


def test_ffmpeg_plays_a_stored_video_without_a_complaint(tmp_path):
    folder, _ = record(tmp_path)
    assert ffmpeg.decodes_cleanly(folder.video)
    numbers = {number_in(pixels) for _, pixels in ffmpeg.all_frames(folder.video)}
    assert numbers == {0, 200, 400, 1200, 1400, 2200, 2400}


def test_a_new_catalog_reads_a_large_video_only_when_it_is_listed_and_then_once(
    tmp_path, monkeypatch
):
    home = Home(tmp_path)
    folder, timeline = record(home.recordings)
    change(folder.video, timeline.keys[1].offset + 25)
    monkeypatch.setattr(entries, "_MOST_BYTES_CHECKED_IN_BULK", 0)
    opened, real_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda *a, **k: opened.append(a[0]) or real_open(*a, **k))
    with closing(Library(home)) as recordings:
        recordings.reconcile()
        assert folder.video not in opened
        assert recordings.search(RecList(outcome="ok")).total == 0
        assert opened.count(folder.video) == 1
        opened.clear()
        assert recordings.search(RecList(outcome="damaged")).total == 1
        assert opened == []


def test_a_tape_of_a_damaged_journal_is_neither_ok_nor_trusted(tmp_path):
    folder, _ = record(tmp_path, "failed")
    folder.journal.write_bytes(folder.journal.read_bytes().replace(b"failed", b"faimed"))
    tape = make_tape(read_timeline(folder.journal), folder.journal).tape
    assert tape.run.status == "interrupted"
    assert "Steps may be missing" in tape.model_dump_json()


@pytest.mark.parametrize("name", ["journal.jsonl", "video.flv"])
def test_every_view_names_damage_that_came_after_it_was_last_asked_for(fresh, tmp_path, name):
    made, timeline = record(tmp_path)
    folder = Folder(shutil.copytree(made.path, fresh.home / "recordings" / made.id))
    client = fresh.start().client()
    assert client.rec_list().items[0].outcome == "ok"
    sound = client.rec_export(folder.id, package=True)
    at = timeline.steps[1].end_offset if name == "journal.jsonl" else timeline.keys[1].offset
    change(folder.path / name, at + 25)

    assert [item.outcome for item in client.rec_list(outcome="damaged").items] == ["damaged"]
    assert "damaged" in fresh.cli("rec", "list").out
    for view in (client.rec_get(folder.id), client.rec_evidence(folder.id)):
        assert (view.outcome, view.health.complete) == ("damaged", False)
    assert "is damaged" in client.rec_context(folder.id).text
    assert '"damaged"' in client.sess_otlp(folder.id).model_dump_json()
    export = client.rec_export(folder.id, package=True)
    assert export.export_id != sound.export_id
    assert any("is damaged" in notice for notice in export.notices)
    package = Path(export.package_path)
    contents = json.loads((package / "timeline.json").read_text())
    assert (contents["outcome"], len(contents["health"]["missing"])) == ("damaged", 1)
    assert "Damaged" in (package / "summary.md").read_text().splitlines()[0]
    assert client.rec_export(folder.id, purpose="demo", wait_ms=50_000).status == "ready"
