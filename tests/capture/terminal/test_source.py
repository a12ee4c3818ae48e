import threading
import time
import tracemalloc

import pytest

from gapreel.capture.terminal import TerminalSource, theme
from gapreel.capture.terminal.sampler import Sampler
from gapreel.capture.terminal.source import SAMPLE_INTERVAL_S
from gapreel.recording.live import Origin
from gapreel.timeline.scrub import Scrubber

LEFT_OUT = "… some output is not shown …"


def test_the_first_screen_holds_what_came_before_the_start(on_air):
    _, viewer = on_air(before=lambda source: source.write(b"early"))
    assert [screen.at_ms for screen in viewer.screens] == [0]
    assert viewer.image.size == (1280, 720)
    assert viewer.lines == ["$ job", "early"]


def test_stop_ends_the_thread_and_is_safe_without_start(on_air):
    TerminalSource(Scrubber(), "never started").stop()
    threads = set(threading.enumerate())
    source, _ = on_air()
    source.write(b"a")
    (thread,) = set(threading.enumerate()) - threads
    source.stop()
    assert not thread.is_alive()


def test_a_transcript_takes_no_thread_no_video_and_no_more_rows(on_air):
    threads = set(threading.enumerate())
    source, viewer = on_air()
    source.use_transcript("claude")
    step = viewer.recording.begin_action("Shell: make", Origin("stream"))
    viewer.recording.end_action(step.id, "ok", output="built")
    assert set(threading.enumerate()) <= threads
    viewer.end()
    assert {path.name for path in viewer.folder.path.iterdir()} == {
        "journal.jsonl",
        "terminal.rows",
    }
    assert len(viewer.records) == 1
    assert viewer.lines[-1].endswith("built")


def test_input_that_changes_nothing_stores_nothing(on_air):
    source, viewer = on_air()
    source.write(b"\x07\x1b]0;title\x07")
    source.stop()
    assert len(viewer.records) == 1


def test_a_screen_bears_the_time_of_its_last_input(on_air):
    source, viewer = on_air()
    source.write(b"a")
    viewer.wait_for_text("\na")
    time.sleep(0.002)
    earliest = viewer.recording.clock.now_ms()
    source.write(b"last")
    latest = viewer.recording.clock.now_ms()
    viewer.wait_for_text("last")
    assert earliest <= viewer.screens[-1].at_ms <= latest


def test_screens_come_no_faster_than_they_are_sampled(on_air):
    began = time.monotonic()
    source, viewer = on_air()
    for n in range(100):
        source.write(b"tick %d\n" % n)
        time.sleep(0.003)
    viewer.wait_for_text("tick 99")
    assert len(viewer.screens) - 1 <= (time.monotonic() - began) / SAMPLE_INTERVAL_S + 1


def test_a_spinner_is_flicker_and_is_sampled_slowly(on_air):
    source, viewer = on_air()
    began = time.monotonic()
    for turn in range(80):
        source.write(f"\r{chr(0x2801 + turn)} Working".encode())
        time.sleep(0.02)
    source.write(b"\r\x1b[Kdone\n")
    viewer.end()
    assert len(viewer.screens) <= 5 + 2 * (time.monotonic() - began)
    assert [run.flicker for run in viewer.timeline.motions][-2:] == [True, False]
    assert viewer.lines == ["$ job", "done"]


def test_an_update_that_never_ends_is_shown_after_all(on_air):
    source, viewer = on_air()
    source.write(b"\x1b[?2026hheld back")
    viewer.wait_for_text("held back")
    source.write(b"\x1b[?2026h to the end")
    source.stop()
    assert viewer.lines[-1] == "held back to the end"


@pytest.mark.parametrize("size", [(1, 1), (80, 24), (1000, 1), (1, 1000), (1000, 1000), (0, 0)])
def test_any_terminal_size_is_drawn_on_the_same_canvas(on_air, size):
    source, viewer = on_air()
    source.resize(*size)
    source.write(b"\x1b[2J\x1b[H!")
    source.stop()
    assert viewer.lines == ["!"]
    assert viewer.image.size == (1280, 720)


def test_a_tall_terminal_keeps_its_rows_far_above_and_below_the_cursor(on_air):
    source, viewer = on_air(columns=80, rows=150)
    source.write(b"first\x1b[150Hlast\x1b[75H")
    source.stop()
    assert [line for line in viewer.text if line] == ["$ job", "first", "last"]


def test_all_that_scrolls_away_is_kept_and_wrapped_rows_are_joined(on_air):
    lines = ["ERROR", "", "word " * 50 + "end", *map(str, range(3000))]
    source, viewer = on_air(columns=40, rows=10)
    source.write("\n".join(lines).encode())
    source.catch_up().result()
    viewer.wait_for_text("2999")
    assert viewer.text == ["$ job", *lines]


@pytest.mark.long
def test_of_a_flood_the_first_and_last_lines_are_kept_and_the_gap_is_named(on_air):
    source, viewer = on_air()
    source.write(b"ERROR\n" + b"".join(b"%060d\n" % n for n in range(200_000)))
    viewer.wait_for_text("199999")
    text = viewer.text
    gap = text.index(LEFT_OUT)
    assert 500 < gap < len(text) - 500 < 10_000
    assert text[:gap] == ["$ job", "ERROR", *(f"{n:060}" for n in range(gap - 2))]
    assert text[:gap:-1] == [f"{199_999 - n:060}" for n in range(len(text) - gap - 1)]


@pytest.mark.long
def test_a_gap_in_the_flood_of_a_program_that_moves_its_cursor_is_named_too(on_air):
    source, viewer = on_air()
    source.write(b"".join(b"status\n\x1b[A\x1b[K%060d\n" % n for n in range(20_000)))
    viewer.wait_for_text("19999")
    assert LEFT_OUT in viewer.text


def flood(source, piece, megabytes):
    for _ in range(megabytes * 2**20 // len(piece)):
        source.write(piece)


def test_a_flood_of_lines_ends_on_its_last_lines_in_their_colour(on_air):
    source, viewer = on_air()
    source.write(b"\x1b[32m")
    flood(source, b"the same line again\n" * 3000, 200)
    source.write("".join(f"line {n}\n" for n in range(10)).encode())
    source.stop()
    assert viewer.lines == ["the same line again"] * 15 + [f"line {n}" for n in range(10)]
    assert viewer.scene.body[0][0][1].ink == theme.GREEN


def test_a_flood_on_one_row_keeps_the_lines_above_it(on_air):
    source, viewer = on_air()
    source.write(b"scrolls away\n" * 50_000 + b"Downloading\n")
    flood(source, b"\r[=====     ] 50%" * 3000, 20)
    source.write(b"\r\x1b[Kdone")
    source.stop()
    assert viewer.lines[-3:] == ["scrolls away", "Downloading", "done"]


def test_a_flood_keeps_a_switch_of_screens_that_it_drops(on_air):
    source, viewer = on_air()
    source.write(b"\x1b[?1049h" + b"\x1b[Hframe" * 500_000 + b"\x1b[?1049lback")
    source.stop()
    assert viewer.lines == ["$ job", "back"]


def test_a_huge_inline_image_leaves_no_garbage(on_air):
    source, viewer = on_air()
    source.write(b"\x1b]1337;File=:" + b"QUJD" * 2_000_000 + b"\x07\nshown")
    source.stop()
    assert viewer.lines == ["$ job", "", "shown"]


def test_input_is_taken_in_bounded_memory_while_the_disk_is_stuck(on_air):
    source, viewer = on_air()
    with viewer.recording.track.paused(lambda record: record):
        source.write(b"first")
        tracemalloc.start()
        try:
            flood(source, b"x" * 65536, 100)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 8 * 2**20
    source.write(b"\nthe last line")
    viewer.wait_for_text("the last line")


def test_a_fault_in_emulating_is_reported_and_the_next_input_is_stored(on_air, monkeypatch, caplog):
    source, viewer = on_air()
    with monkeypatch.context() as patch:
        patch.setattr(Sampler, "print", lambda _, data: int(data))
        source.write(b"private words")
        viewer.wait_until(lambda: viewer.timeline.holes)
    source.write(b"again")
    viewer.wait_for_text("again")
    viewer.wait_until(lambda: not viewer.recording.film.lost)
    assert "ValueError" in caplog.text
    assert "private words" not in caplog.text


def test_rows_that_could_not_be_written_are_a_hole_and_the_screen_comes_back(on_air, monkeypatch):
    def refuse(file, data):
        raise OSError(28, "No space left on device")

    source, viewer = on_air(rows=3)
    with monkeypatch.context() as patch:
        patch.setattr("gapreel.capture.terminal.rows.writer.append_whole", refuse)
        source.write(b"one\ntwo\nthree\nfour")
        viewer.wait_until(lambda: viewer.timeline.holes)
    viewer.end()
    assert [hole.reason for hole in viewer.timeline.holes] == [
        "the terminal's rows could not be stored: No space left on device"
    ]
    assert viewer.text == [LEFT_OUT, "two", "three", "four"]
