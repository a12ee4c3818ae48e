"""No changed byte or cut of a terminal's file passes for a whole recording."""

import random
import shutil
from contextlib import closing

import pytest

from gapreel.capture.terminal.rows import RowsReader, blocks, text_lines
from gapreel.features.reels.frames import frame_at
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.recording.late_secrets import remove_secrets
from gapreel.recording.library import Library
from gapreel.recording.recovery import NEVER_CLOSED
from gapreel.timeline.model import ROWS_CUT_SHORT, ROWS_DAMAGED, Moment, read_timeline
from gapreel_sdk.arguments import RecList
from gapreel_sdk.home import Home
from tests.support.refusals import refused
from tests.support.texts import Written, shown, stored_text
from tests.survival.test_changed_bytes import change, holes
from tests.survival.test_damage import harm, truncate, zero_block, zero_tail

END_MS = 200_000


def written(recordings):
    """A screen every 20 s spells its time, and every third is a whole one."""
    recording = Written(recordings, "terminal")
    for at_ms in range(0, END_MS, 20_000):
        recording.screen(at_ms, "kept: plum-quince", f"at {at_ms}")
    return recording


def record(recordings):
    recording = written(recordings)
    return recording.folder, recording.stop(END_MS)


def blocks_of(folder):
    return list(blocks.whole_blocks(folder.rows.read_bytes()))


def test_every_changed_byte_is_named(tmp_path):
    folder, timeline = record(tmp_path)
    data, chance = folder.rows.read_bytes(), random.Random(1)
    assert holes(folder, timeline) == []
    for at, old in enumerate(data):
        for new in {old ^ 1 << chance.randrange(8), ord("2")} - {old}:
            folder.rows.write_bytes(data[:at] + bytes([new]) + data[at + 1 :])
            assert account.summary(folder, timeline).outcome == "damaged", (at, new)
            assert holes(folder, timeline), (at, new)


def test_a_cut_anywhere_is_named_from_the_last_whole_screen(tmp_path):
    folder, timeline = record(tmp_path)
    data, whole = folder.rows.read_bytes(), blocks_of(folder)
    for end in range(len(data)):
        folder.rows.write_bytes(data[:end])
        last_ms = max((block.last_ms for block in whole if block.end <= end), default=0)
        assert holes(folder, timeline) == [(last_ms, END_MS, ROWS_CUT_SHORT)], end
    folder.rows.unlink()
    assert holes(folder, timeline) == [(0, END_MS, ROWS_CUT_SHORT)]


@pytest.mark.parametrize("order", ["b", "ba", "aab", "ab+"])
def test_lost_swapped_repeated_and_added_bytes_are_named(tmp_path, order):
    folder, timeline = record(tmp_path)
    data, (_, a, b, *_) = folder.rows.read_bytes(), blocks_of(folder)
    parts = {"a": data[a.start : a.end], "b": data[b.start : b.end], "+": b"+"}
    folder.rows.write_bytes(data[: a.start] + b"".join(map(parts.get, order)) + data[b.end :])
    assert [reason for *_, reason in holes(folder, timeline)] == [ROWS_DAMAGED]


def test_a_spoiled_block_costs_only_the_screens_up_to_the_next_whole_one(tmp_path):
    folder, timeline = record(tmp_path)
    change(folder.rows, blocks_of(folder)[4].start + 25)
    assert holes(folder, timeline) == [(60_000, 120_000, ROWS_DAMAGED)]
    refused("unreadable", frame_at, folder, timeline, 80_000)
    assert frame_at(folder, timeline, 120_000)
    assert "at 120000" in shown(folder, Moment(120_000))
    assert any("is damaged" in line for line in text_lines(RowsReader(folder.rows)))


@pytest.mark.parametrize("damage", [truncate, zero_tail, zero_block])
def test_taking_out_a_secret_keeps_damage_where_it_was(tmp_path, damage):
    for seed in range(15):
        folder, timeline = record(tmp_path / str(seed))
        harm(folder.rows, damage, seed)
        before = [hole[:2] for hole in holes(folder, timeline)]
        remove_secrets(folder, ["plum-quince"])
        assert before and [hole[:2] for hole in holes(folder, timeline)] == before, seed
        assert "quince" not in stored_text(folder.rows)


@pytest.mark.parametrize("is_cut", [False, True])
def test_recovery_forgives_a_half_written_block_and_no_other_loss(tmp_path, is_cut):
    home, recording = Home(tmp_path / "home"), written(tmp_path)
    folder = Folder(shutil.copytree(recording.folder.path, home.recordings / recording.folder.id))
    recording.stop(END_MS)
    data, last = folder.rows.read_bytes(), blocks_of(folder)[-1]
    folder.rows.write_bytes(data[: last.start] if is_cut else data + data[last.start : -3])
    with closing(Library(home)) as library:
        library.reconcile()
    reasons = [reason for *_, reason in holes(folder, read_timeline(folder.journal))]
    assert reasons == [ROWS_CUT_SHORT] * is_cut + [NEVER_CLOSED]


def test_recovery_journals_the_screens_that_only_the_rows_know_of(tmp_path):
    home, (made, _) = Home(tmp_path / "home"), record(tmp_path)
    folder = Folder(shutil.copytree(made.path, home.recordings / made.id))
    folder.journal.write_bytes(b"".join(folder.journal.read_bytes().splitlines(True)[:-3]))
    with closing(Library(home)) as library:
        timeline = library.timeline(folder)
    assert (timeline.state, timeline.duration_ms) == ("interrupted", 180_000)
    assert [run.first_ms for run in timeline.motions] == [*range(0, END_MS, 20_000)]
    assert "at 180000" in shown(folder)


def test_a_listing_notices_damage_that_came_after_it_was_last_asked_for(tmp_path):
    home = Home(tmp_path)
    folder, _ = record(home.recordings)
    with closing(Library(home)) as library:
        library.reconcile()
        assert library.search(RecList()).items[0].outcome == "ok"
        change(folder.rows, 60)
        assert library.search(RecList()).items[0].outcome == "damaged"
