"""The rows' file gives back what it was given, and notices any change to its bytes."""

import random

import pytest

from gapreel.capture.terminal.cells import BAR, Line, Style
from gapreel.capture.terminal.rows import (
    QuietLine,
    RowsReader,
    RowsWriter,
    Screen,
    ScrolledAway,
    blocks,
)
from gapreel_sdk.errors import GapreelError

STYLES = [Style(), Style(0xFF0000, 0x112233, bold=True), Style(italic=True, struck=True), BAR[1]]


def some_line(chance):
    texts = ["", "ok", "漢字 é", '"\\', "\0\0\0", str(chance.random())]
    runs = [(chance.choice(texts), chance.choice(STYLES)) for _ in range(chance.randrange(4))]
    return Line(tuple(runs), chance.random() < 0.2)


def some_records(seed, count):
    chance, lines, at_ms = random.Random(seed), [Line()] * 6, 0
    for _ in range(count):
        at_ms += chance.choice([1, 90, 700, 9000])
        match chance.randrange(7):
            case 0:
                yield QuietLine(at_ms, chance.randrange(5), some_line(chance))
            case 1:
                yield ScrolledAway(at_ms, lines[:2], chance.random() < 0.5)
                lines = [*lines[2:], some_line(chance), some_line(chance)]
            case 2:
                lines = chance.choices([*lines, Line()], k=chance.choice([6, 6, 9]))
            case _:
                lines = [some_line(chance) if chance.random() < 0.3 else line for line in lines]
        yield Screen(at_ms, 40, lines)


def write(path, records, **how):
    writer = RowsWriter(path)
    for number, record in enumerate(records):
        writer.add(record)
        if number % 3 == 0:
            writer.flush()
    writer.close(**how)
    return path


@pytest.mark.parametrize("seed", range(5))
def test_records_come_back_in_order_and_the_screen_of_any_time_is_found(tmp_path, seed):
    records = list(some_records(seed, 300))
    screens = [record for record in records if isinstance(record, Screen)]
    reader = RowsReader(write(tmp_path / "rows", records))
    assert list(reader.records()) == records
    assert (reader.losses, reader.is_finished, reader.has_torn_end) == ([], True, False)
    assert reader.screen_at(screens[0].at_ms - 1) is None
    for at in random.Random(seed).sample(range(1, 280), 40):
        assert reader.screen_at(screens[at].at_ms) == screens[at]
        assert reader.screen_at(screens[at].at_ms - 1) == screens[at - 1]
        stretch = reader.screens(screens[at].at_ms - 1, screens[at + 20].at_ms)
        assert list(stretch) == screens[at - 1 : at + 21]


def test_a_second_writer_goes_on_where_the_first_stopped(tmp_path):
    records = list(some_records(1, 40))
    write(tmp_path / "rows", records[:20], finished=False)
    assert not RowsReader(tmp_path / "rows").is_finished
    reader = RowsReader(write(tmp_path / "rows", records[20:]))
    assert (list(reader.records()), reader.losses) == (records, [])


@pytest.mark.long
def test_any_changed_byte_or_cut_is_noticed_and_nothing_false_is_read(tmp_path):
    records = list(some_records(2, 30))
    whole = write(tmp_path / "rows", records).read_bytes()
    for at in range(len(whole)):
        flipped = whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]
        for content in (flipped, whole[:at], whole[:at] + whole[at + 1 :]):
            (tmp_path / "rows").write_bytes(content)
            reader = RowsReader(tmp_path / "rows")
            assert reader.losses or not reader.is_finished
            assert all(record in records for record in reader.records())


def test_reading_goes_on_at_the_next_whole_screen_after_damage(tmp_path):
    records = list(some_records(3, 200))
    content = bytearray(write(tmp_path / "rows", records).read_bytes())
    lost = list(blocks.whole_blocks(bytes(content)))[5]
    del content[lost.start : lost.end]
    (tmp_path / "rows").write_bytes(content)
    reader = RowsReader(tmp_path / "rows")
    [(start_ms, end_ms)] = reader.losses
    assert start_ms <= lost.first_ms < end_ms <= lost.last_ms + 90_000
    assert reader.screen_at(records[-1].at_ms) == records[-1]


def test_a_later_version_is_refused_by_name(tmp_path):
    (tmp_path / "rows").write_bytes(blocks.first_line(2))
    with pytest.raises(GapreelError, match="format version 2"):
        RowsReader(tmp_path / "rows")
