import io
import json
import random
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.timeline import events as e
from gapreel.timeline.excerpt import holes_within
from gapreel.timeline.journal import append_whole, read_header, read_lines, seal, unseal
from gapreel.timeline.model import JOURNAL_DAMAGED, read_timeline
from gapreel_sdk import GapreelError
from tests.support.staged import header, sealed, write_journal


def mark(number):
    return e.Marked(
        at_ms=number * 10, id=f"evt-{number}", note="é\n ", severity="info", source="sdk"
    )


@pytest.fixture
def path(tmp_path):
    return write_journal(tmp_path / "journal.jsonl", header(), mark(1), mark(2), mark(3))


def test_a_journal_cut_at_any_byte_gives_every_whole_line(path):
    data = path.read_bytes()
    for end in range(data.index(b"\n"), len(data)):
        path.write_bytes(data[:end])
        timeline = read_timeline(path)
        assert len(timeline.steps) == data[:end].count(b"}") - 1
        assert timeline.holes == []


def test_a_line_after_a_torn_one_is_read(path):
    path.write_bytes(path.read_bytes()[:-20])
    assert [step.id for step in read_timeline(write_journal(path, mark(4))).steps] == [
        "evt-1",
        "evt-2",
        "evt-4",
    ]


def test_a_damaged_line_is_named_as_a_hole(path):
    path.write_bytes(path.read_bytes().replace(b'"evt-2"', bytes(7)))
    timeline = read_timeline(path)
    assert [step.id for step in timeline.steps] == ["evt-1", "evt-3"]
    assert timeline.holes == [(10, 30, "part of the journal is damaged")]


def test_an_unknown_kind_is_kept_with_its_fields(path):
    with path.open("ab") as file:
        file.write(seal(b'{"kind": "hologram", "at_ms": 99, "depth": 3}', file.tell()))
    with path.open("rb") as file:
        read_header(file)
        *_, (_, last) = read_lines(file)
    assert last.model_dump() == {"kind": "hologram", "at_ms": 99, "depth": 3}
    assert (read_timeline(path).duration_ms, read_timeline(path).holes) == (99, [])


@pytest.mark.parametrize("stored", [bytes, sealed])
def test_a_later_version_is_refused_with_the_way_out(path, stored):
    path.write_bytes(stored(b'{"format": "gapreel-journal", "version": 3}'))
    with pytest.raises(GapreelError, match=r"format version 3.*Upgrade Gapreel"):
        read_timeline(path)


def test_every_line_is_json_with_its_offset_and_checksum(path):
    data = path.read_bytes()
    for line in data.splitlines():
        fields = json.loads(line)
        assert fields["pos"] == data.index(line)
        assert int(fields["crc"], 16) == zlib.crc32(line[: line.rindex(b',"crc"')])


def test_every_changed_byte_is_named_as_damage(path):
    data, chance = write_journal(path, e.Closed(at_ms=40)).read_bytes(), random.Random(2)
    for at, old in enumerate(data):
        for new in {*b"\n 13", old ^ 1, old ^ 32, chance.randrange(256)} - {old}:
            path.write_bytes(data[:at] + bytes([new]) + data[at + 1 :])
            try:
                assert read_timeline(path).damage, (at, new)
            except GapreelError as error:
                assert at <= data.index(b"\n") and "damaged" in error.message, (at, new)


@pytest.mark.parametrize("order", [(0, 1, 3), (0, 2, 3), (0, 1, 2, 2, 3), (0, 2, 1, 3)], ids=str)
def test_lost_repeated_and_swapped_lines_are_named_and_the_rest_are_read(path, order):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[number] for number in order))
    timeline = read_timeline(write_journal(path, e.Closed(at_ms=40)))
    assert {step.id for step in timeline.steps} == {f"evt-{number}" for number in order[1:]}
    assert (timeline.state, bool(timeline.damage)) == ("stopped", True)


def test_a_line_that_was_stripped_of_its_checksum_is_damage(path):
    *lines, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines, unseal(last).content, b"\n"]))
    assert read_timeline(path).damage


def test_a_line_can_be_sealed_again_in_place_with_shorter_content(path):
    stored = path.read_bytes().splitlines(keepends=True)[2]
    content, position = unseal(stored)
    shorter = content.replace(b"evt-2", b"x").ljust(len(content))
    path.write_bytes(path.read_bytes().replace(stored, seal(shorter, position)))
    timeline = read_timeline(path)
    assert ([step.id for step in timeline.steps], timeline.holes) == (["evt-1", "x", "evt-3"], [])
    assert len(unseal(seal(shorter, position)).content) == len(content)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"action_begin"', b'"action_begim"'),
        (b'"action_end"', b'"action_enf"'),
        (b'"failed"', b'"faimed"'),
        (b'"info"', b'"inf0"'),
        (b'"evt-001"', b'"evt-009"'),
    ],
)
def test_version_1_has_no_checksums_but_a_line_that_cannot_be_is_damage(path, old, new):
    (frozen,) = Path(__file__).parents[1].glob("formats/v1/recordings/*/journal.jsonl")
    path.write_bytes(frozen.read_bytes() + b'{"kind": "hologram", "at_ms": 99}\n')
    assert read_timeline(write_journal(path, mark(4))).holes == []
    path.write_bytes(frozen.read_bytes().replace(old, new, 1))
    timeline = read_timeline(path)
    assert timeline.damage
    assert {action.status for action in timeline.actions} <= {"ok", "failed", "unfinished"}


def test_a_damaged_line_is_a_hole_in_every_stretch_of_the_recording(path):
    path.write_bytes(path.read_bytes().replace(b"evt-1", b"evt-7"))
    assert holes_within(read_timeline(path).holes, (25, 31)) == [(25, 25, JOURNAL_DAMAGED)]


@settings(deadline=None)
@given(st.lists(st.binary() | st.sampled_from([b"[]", b"1", b'{"kind": []}', b"[" * 9999])))
def test_no_rubbish_hides_the_lines_around_it(tmp_path_factory, rubbish):
    path = write_journal(tmp_path_factory.mktemp("journal") / "journal.jsonl", header(), mark(1))
    path.write_bytes(path.read_bytes() + b"\n".join(rubbish))
    assert [step.id for step in read_timeline(write_journal(path, mark(2))).steps] == [
        "evt-1",
        "evt-2",
    ]


def test_a_lost_picture_is_a_hole_until_it_is_back_or_the_end(path):
    lost = [e.PictureLost(at_ms=40, reason="minimised"), e.PictureBack(at_ms=50)]
    write_journal(path, *lost, e.PictureLost(at_ms=60, reason="closed"), e.Closed(at_ms=90))
    assert read_timeline(path).holes == [(40, 50, "minimised"), (60, 90, "closed")]


def test_a_write_that_fails_half_way_leaves_nothing():
    class FullDisk(io.BytesIO):
        def write(self, data):
            if self.tell() >= 8:
                raise OSError("full")
            return super().write(data[:4])

    file = FullDisk(b"kept")
    with pytest.raises(OSError, match="full"):
        append_whole(file, b"0123456789")
    assert file.getvalue() == b"kept"
