"""The masked rows that the emulator hands over to be kept."""

from gapreel.capture.terminal.emulator import Emulator
from gapreel.timeline.scrub import Scrubber

SECRET = "walrus-pickle-thunder-marmot"


def after(output, columns=20, rows=3):
    emulator = Emulator(Scrubber([SECRET]), columns, rows)
    emulator.feed(output.encode())
    return emulator


def test_rows_that_scroll_away_are_handed_over_once_and_masked():
    emulator = after(f"first\nis {SECRET}\n\n\n")
    assert [(line.text, line.wraps) for line in emulator.scrolled_away()] == [
        ("first", False),
        ("is " + "\0" * 17, True),
        ("\0" * 11, False),
    ]
    assert emulator.scrolled_away() == []


def test_a_row_that_has_not_changed_is_the_same_object():
    emulator = after("\x1b[?25lstill\nmoving")
    before = emulator.lines(20, 3)
    emulator.feed(b" on")
    still, moving, _ = emulator.lines(20, 3)
    assert still is before[0] and moving.text == "moving on"
