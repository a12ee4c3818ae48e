"""Files that were damaged at rest, at seeded places."""

import random
import re
import shutil
from contextlib import closing

import pytest

from gapreel.features.reels.reel import copy_reel
from gapreel.recording import account
from gapreel.recording.library import Library
from gapreel.timeline.cut import plan_cut
from gapreel.timeline.journal import unseal
from gapreel_sdk import GapreelError
from gapreel_sdk.arguments import RecList
from gapreel_sdk.home import Home
from tests.support import ffmpeg
from tests.support.staged import Staged, number_in, sealed

GOOD, BAD = "rec_0000000a00000000", "rec_0000000b00000000"
SEEDS = [range(15), pytest.param(range(15, 400), marks=pytest.mark.long)]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Two recordings of six seconds, each picture spelling its time, with a mark every second."""
    home = Home(tmp_path_factory.mktemp("sound"))
    for recording_id in (GOOD, BAD):
        staged = Staged(home.recordings, recording_id)
        for second in range(0, 6000, 1000):
            staged.move(second, second + 900, every_ms=100)
            staged.mark(second + 900, "needle")
        staged.stop(6000)
    with closing(Library(home)) as library:
        library.reconcile()
    return home


@pytest.fixture
def copy(sound, tmp_path):
    return lambda name: Home(shutil.copytree(sound.path, tmp_path / str(name)))


def truncate(data, chance):
    return data[: chance.randrange(len(data) - 1)]


def zero_tail(data, chance):
    return truncate(data, chance).ljust(len(data), b"\0")


def zero_block(data, chance):
    at = chance.randrange(len(data) - 512)
    return data[:at] + bytes(512) + data[at + 512 :]


def harm(path, damage, seed):
    path.write_bytes(damage(path.read_bytes(), random.Random(seed)))


def states(library):
    return {item.recording_id: item.state for item in library.search(RecList()).items}


def reel(folder, timeline):
    path = folder.path / "reel.mp4"
    copy_reel(folder, timeline, plan_cut(timeline, "padded"), path, lambda _: None)
    return path


@pytest.mark.parametrize("seeds", SEEDS, ids=len)
@pytest.mark.parametrize("damage", [truncate, zero_tail, zero_block])
@pytest.mark.parametrize("name", ["journal.jsonl", "video.flv"])
def test_damage_is_named_or_refused_and_hides_no_other_recording(copy, name, damage, seeds):
    for seed in seeds:
        home = copy(seed)
        harm(home.recordings / BAD / name, damage, seed)
        if seed % 2:
            home.catalog.unlink()
        with closing(Library(home)) as library:
            library.reconcile()
            assert (states(library).keys(), states(library)[GOOD]) == ({GOOD, BAD}, "stopped")
            folder, state = library.folder(BAD), "unreadable"
            try:
                timeline = library.timeline(folder)
                state = timeline.state
                assert not account.health(folder, timeline).complete, seed
                reel(folder, timeline)
            except GapreelError as error:
                assert (error.code, name in error.message) == ("unreadable", True), seed
            assert states(library)[BAD] == state, seed


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 30))]
)
def test_a_reel_lacks_no_picture_but_those_that_health_names(copy, seed):
    with closing(Library(copy(seed))) as library:
        folder = library.folder(BAD)
        timeline = library.timeline(folder)
    first = timeline.keys[1].offset
    harm(folder.video, lambda data, chance: data[:first] + zero_block(data[first:], chance), seed)
    holes = account.health(folder, timeline).missing
    shown = {number_in(pixels) for _, pixels in ffmpeg.all_frames(reel(folder, timeline))}
    taken = {at for at in range(0, 6000, 100) if at % 1000 < 900}
    assert shown <= taken
    assert all(any(h.start_ms <= at <= h.end_ms for h in holes) for at in taken - shown)
    assert 0 < sum(hole.end_ms - hole.start_ms for hole in holes) <= 3000


@pytest.mark.parametrize(
    "edit",
    [
        (rb'"at_ms":\d+', b'"at_ms":-5'),
        (rb'"at_ms":5900', b'"at_ms":' + b"9" * 400),
        (rb'"offset":\d+', b'"offset":-1'),
        (rb'"offset":\d+', b'"offset":' + b"9" * 30),
        (rb"2026-01-02T03:04:05Z", b"0001-01-01T00:00:00+14:00"),
    ],
    ids=lambda edit: edit[1][:20].decode(),
)
def test_a_journal_that_parses_but_makes_no_sense_hides_no_other(copy, edit):
    home = copy("edited")
    journal = home.recordings / BAD / "journal.jsonl"
    lines = journal.read_bytes().splitlines()[:-1]
    journal.write_bytes(sealed(*(re.sub(*edit, unseal(line).content) for line in lines)))
    with closing(Library(home)) as library:
        assert library.reindex().recordings == 2
        assert states(library)[GOOD] == "stopped"


def rot(data, chance):
    at = chance.choice([found.start() for found in re.finditer(rb"[a-z_]{4}", data)])
    return data[:at] + chance.choice([b"\xff\xfe", b'"}', b"\0\0"]) + data[at + 2 :]


@pytest.mark.parametrize("seeds", SEEDS, ids=len)
@pytest.mark.parametrize("damage", [truncate, zero_tail, zero_block, rot])
def test_a_damaged_catalog_still_lists_every_recording(copy, damage, seeds):
    for seed in seeds:
        home = copy(seed)
        harm(home.catalog, damage, seed)
        with closing(Library(home)) as library:
            library.reconcile()
            assert states(library).keys() == {GOOD, BAD}, seed
